import numpy as np
import pandas as pd
import pytest

from pgmext.core import (
    Annotation,
    Network,
    Not,
    PgmextError,
    decode_evidence,
    encode_evidence,
    encode_query,
    spell,
)
from tests.networks import gene


def variable(states, **annotation):
    uniform = np.full(len(states), 1 / len(states))
    return Network("A", [states], [()], [uniform], annotations={0: Annotation(**annotation)})


@pytest.mark.parametrize(
    ("finding", "coded", "spelled"),
    [
        ("y", 1, "A=y"),
        (["y"], 1, "A=y"),
        (Not("x", "z"), 1, "A=y"),
        ({"x": 0, "y": 1, "z": 0}, 1, "A=y"),
        ({"z", "x"}, [1, 0, 1], "A∈{x, z}"),
        (Not("y"), [1, 0, 1], "A∈{x, z}"),
        ({"z": 3, "x": 0.5, "y": 0}, [0.5, 0, 3], "A~(x: 0.5, y: 0, z: 3)"),
        (pd.Series({"x": 0, "y": 0.5, "z": 0}), [0, 0.5, 0], "A~(x: 0, y: 0.5, z: 0)"),
    ],
)
def test_each_kind_of_finding_is_coded_and_comes_back(finding, coded, spelled):
    network = variable("xyz")
    evidence = encode_evidence(network, {"A": finding})
    assert np.array(evidence[0]).tolist() == coded
    labelled = decode_evidence(network, evidence)
    assert spell(labelled) == spelled
    assert np.array(encode_evidence(network, labelled)[0]).tolist() == coded


@pytest.mark.parametrize(
    ("finding", "fault"),
    [
        ([], "no state"),
        (Not(*"xyz"), "no state"),
        (Not("w"), "Unknown state 'w'"),
        ({"x": 1, "y": 2}, "one weight for each"),
        ({"x": 1, "y": -2, "z": 1}, "none negative"),
        ({"x": 0, "y": 0, "z": 0}, "not all zero"),
        ({"x": "much", "y": 0, "z": 0}, "finite numbers"),
        ([0.1, 0.3, 0.6], "states or a likelihood"),
    ],
)
def test_a_bad_finding_is_refused(finding, fault):
    with pytest.raises(PgmextError, match=fault):
        encode_evidence(variable("xyz"), {"A": finding})


@pytest.mark.parametrize("states", [[0, 1, 2], ["<5", "5-9", ">=9"]])
def test_a_list_of_weights_is_never_taken_for_states(states):
    with pytest.raises(PgmextError, match="states or a likelihood"):
        encode_evidence(variable(states), {"A": [0, 1, 1]})


def test_a_state_that_is_a_tuple_stays_one_state():
    assert encode_evidence(variable([("x", "y"), "x", "y"]), {"A": ("x", "y")}) == {0: 0}


@pytest.mark.parametrize("number", [63, 63.0, "63", np.float32(63)])
def test_a_number_finds_its_interval(number):
    assert encode_evidence(variable(["(-inf, 50]", "(50, inf)"]), {"A": number}) == {0: 1}


def test_a_number_finds_a_named_state_by_its_bounds():
    assert variable(["young", "old"], bounds=(0, 50, 120)).state(0, 50) == 1


def test_a_number_outside_every_interval_is_refused():
    with pytest.raises(PgmextError, match="130 is in none of the intervals of 'A'"):
        variable(["0-50", "50-120"]).state(0, 130)


def test_captions_stand_for_names():
    network = variable(["s0", "s1"], caption="Flu", state_captions=("no", "yes"))
    assert encode_evidence(network, {"Flu": "yes"}) == {0: 1}


def test_a_variable_cannot_be_given_twice():
    with pytest.raises(PgmextError, match="'A' is given twice"):
        encode_evidence(variable("xy", caption="Flu"), {"Flu": "x", "A": "y"})


def test_an_intervention_cuts_the_causes_and_is_certain():
    query = encode_query(gene(), "A", {"B": "active"}, {"C": "inactive"})
    assert (query.network.parents[2], query.network.cpds[2].tolist()) == ((), [0, 1])
    assert (query.do, query.evidence) == ({2: 1}, {1: 0})


@pytest.mark.parametrize(("target", "evidence"), [("C", {}), ("A", {"C": "active"})])
def test_a_variable_that_is_set_is_neither_queried_nor_observed(target, evidence):
    with pytest.raises(PgmextError, match="C cannot be both"):
        encode_query(gene(), target, evidence, {"C": "inactive"})
