import pickle

import networkx as nx
import numpy as np
import pytest

from pgmext.bridge import as_dag
from pgmext.core import (
    Annotation,
    Captions,
    Dag,
    Labels,
    Network,
    ParseError,
    PgmextError,
    memory_limit,
    write_atomically,
)


def die(*distribution):
    return Network(["Die"], [range(len(distribution))], [()], [distribution])


def test_a_rounded_distribution_is_normalised_for_computing_and_kept_as_given():
    network = die(0.33, 0.33, 0.33)
    assert network.cpds[0] == pytest.approx([1 / 3] * 3, abs=1e-15)
    assert network.given_cpds[0].tolist() == [0.33] * 3


def test_a_distribution_within_rounding_error_is_left_alone():
    assert die(0.3, 0.7 + 1e-13).cpds[0].tolist() == [0.3, 0.7 + 1e-13]


@pytest.mark.parametrize(
    ("distribution", "fault"),
    [((0.5, 0.48), "sums to 0.98"), ((1.1, -0.1), "negative"), ((np.nan, 1), "NaN")],
)
def test_a_bad_distribution_is_named(distribution, fault):
    with pytest.raises(PgmextError, match=rf"P\(B \| A=y\) .*{fault}"):
        Network("AB", ["xy", "xy"], [(), (0,)], [[0.5, 0.5], [[0.5, 0.5], distribution]])


def test_the_callers_arrays_are_copied():
    cpd = np.array([0.5, 0.5])
    network = Network("A", ["xy"], [()], [cpd])
    cpd[:] = 0
    assert network.cpds[0].tolist() == [0.5, 0.5]


def test_a_cycle_is_spelled_out():
    with pytest.raises(PgmextError, match=r"cycle: (B → C → B|C → B → C)"):
        Dag("ABCD", [(), (0, 2), (1,), (2,)])


def test_repeated_states_are_refused():
    with pytest.raises(PgmextError, match="'x' appears more than once in variable 'A'"):
        Network("A", ["xx"], [()], [[0.5, 0.5]])


@pytest.mark.parametrize(
    ("labels", "asked", "code"),
    [([2, 1], 1, 1), ([1, "1"], "1", 1), (["2", "1"], 1.0, 1), ("ab", 0, None), ("ab", [], None)],
)
def test_labels_are_matched_by_value_then_by_spelling_and_never_by_position(labels, asked, code):
    assert Labels(labels).find(asked) == code


def test_a_parse_error_survives_a_trip_between_processes():
    assert str(pickle.loads(pickle.dumps(ParseError("no", "a.bif", 3)))) == "a.bif, line 3: no"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(TypeError):
        write_atomically(path, None)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_write_goes_through_a_link_and_keeps_the_permissions(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_atomically(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write_atomically(path, b"new")
    assert path.read_text() == "old"


def test_booleans_from_pandas_find_states_spelled_as_words():
    assert [Labels(["TRUE", "FALSE"]).find(value) for value in (np.False_, True)] == [1, 0]


def test_a_whole_float_and_its_text_find_each_other():
    assert (Labels([0.5, 1.0]).find("1.0"), Labels(["0.5", "1.0"]).find(1.0)) == (1, 1)


def test_none_is_not_taken_for_the_state_called_none():
    assert Labels(["None", "Mild"]).find(None) is None


def test_a_bare_graph_keeps_its_name_and_captions():
    graph = nx.DiGraph([("N1", "N2")], name="clinic")
    graph.nodes["N1"]["annotation"] = Annotation("Flu")
    cut = as_dag(graph).without_parents([1])
    assert (cut.name, cut.variable("Flu"), Captions(cut).variable("N1")) == ("clinic", 0, "Flu")


@pytest.mark.parametrize("limit", [True, 0, "1GB"])
def test_a_memory_limit_is_a_positive_number(limit):
    with pytest.raises(PgmextError, match="number of bytes"):
        memory_limit(limit)
