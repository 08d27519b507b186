import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pgmext import reference
from pgmext.bridge import encode_frame
from pgmext.core import Dag, Network, PgmextError, TooLargeError
from pgmext.parameters import Prior, add_counts, fit_counts, fit_em
from tests.networks import awkward_network, gene
from tests.parameters.samples import flat, gene_rows, in_chunks, sample_frame

AB = Dag("AB", [(), (0,)])


def test_the_lectures_rows_give_its_frequencies():
    a, b, c = fit_counts(gene(), gene_rows(), Prior(0)).network.cpds
    assert_allclose([a[0], b[0], *c[..., 0].ravel()], [4 / 12, 3 / 12, 1, 2 / 3, 1 / 2, 0])


def test_the_default_prior_gives_the_lectures_smoothed_cpd():
    a, _, c = fit_counts(gene(), gene_rows()).network.cpds
    assert_allclose([a[0], *c[..., 0].ravel()], [5 / 14, 2 / 3, 3 / 5, 2 / 4, 1 / 8])


@pytest.mark.parametrize("seed", range(20))
def test_weighted_counts_equal_the_reference(seed):
    rng = np.random.default_rng(seed)
    network = awkward_network(rng)
    frame, weights = sample_frame(rng, network, 30), rng.random(30)
    coded = encode_frame(frame)
    expected = [reference.counts(coded, network.family(v), weights) for v in range(len(network))]
    fit = fit_counts(network, frame.astype(int).iloc[:, ::-1], sample_weight=weights)
    assert_allclose(flat(fit.counts), flat(expected))


@pytest.mark.parametrize(
    "name",
    ["asia", "breast-cancer", "house-votes-84", "lizards", "mushroom", "primary-tumor", "sachs"],
)
def test_cpds_equal_bnlearns(reference_data, name):
    known = json.loads((reference_data / "bnlearn" / f"{name}.json").read_text())
    frame = pd.read_csv(reference_data / "data" / known["data"], dtype=str).dropna()
    graph = nx.DiGraph(known["arcs"])
    graph.add_nodes_from(known["fit"]["mle"])
    states = {name: known["states"][name] for name in graph}
    for method, size in {"mle": 0, "bayes_iss1": 1, "bayes_iss10": 10}.items():
        prior = Prior(equivalent_sample_size=size)
        network = fit_counts(graph, frame, prior, state_names=states).network
        for variable, table in known["fit"][method].items():
            v = network.variable(variable)
            axes = [network.family(v).index(network.variable(axis)) for axis in table["axes"]]
            # bnlearn leaves a column with no data undefined.
            expected = np.nan_to_num(np.array(table["values"], float), nan=1 / network.cards[v])
            assert_allclose(network.cpds[v].transpose(axes).ravel(), expected, atol=1e-12)


COLUMN_TYPES = {
    "string": lambda x: x.map({0: "no", 1: "yes"}).astype("string"),
    "object": lambda x: x.map({0: "no", 1: "yes"}).astype(object),
    "categorical": lambda x: x.map({0: "no", 1: "yes"}).astype("category"),
    "boolean": lambda x: x.map({0: False, 1: True}),
    "nullable boolean": lambda x: x.astype("boolean"),
    "integer": lambda x: x if x.hasnans else x.astype(int),
    "nullable integer": lambda x: x.astype("Int64"),
    "float": lambda x: x.astype(float),
    "nullable float": lambda x: x.astype("Float64"),
}


@pytest.mark.parametrize("convert", COLUMN_TYPES.values(), ids=COLUMN_TYPES)
@pytest.mark.parametrize(("fit", "gaps"), [(fit_counts, 0), (fit_em, 2)])
def test_every_column_type_gives_the_same_cpds(convert, fit, gaps):
    rows = [(1, 1), (1, 1), (1, 0), (0, 0)] + [(1, None)] * gaps
    frame = pd.DataFrame(rows, columns=["A", "B"]).apply(convert)
    a = (4 + gaps) / (6 + gaps)
    assert_allclose(flat(fit(AB, frame).network.cpds), [1 - a, a, 2 / 3, 1 / 3, 2 / 5, 3 / 5])


def test_whole_numbers_beside_a_missing_value_stay_whole():
    states = fit_em(AB, pd.DataFrame({"A": [1, 2], "B": [3, None]})).network.states
    assert repr(states) == "((1, 2), (3,))"


def test_unused_categories_are_kept_in_their_order():
    levels = ["low", "mid", "high"]
    frame = pd.DataFrame({"A": pd.Categorical(["high", "low"], levels), "B": [0, 1]})
    network = fit_counts(AB, frame, Prior(0)).network
    assert (network.states[0], network.cpds[0].tolist()) == (tuple(levels), [0.5, 0, 0.5])


def test_a_distribution_with_no_data_and_no_prior_is_uniform():
    frame = pd.DataFrame({"A": 0, "B": [0, 0, 1, 2]})
    fit = fit_counts(AB, frame, Prior(0), state_names={"A": [1, 0]})
    assert_allclose(fit.network.cpds[1], [[1 / 3] * 3, [0.5, 0.25, 0.25]])


def test_no_rows_give_the_prior():
    fit = fit_counts(gene(), gene_rows()[:0], Prior(equivalent_sample_size=3, expert=gene()))
    assert_allclose(flat(fit.network.cpds), flat(gene().cpds))


def test_missing_values_are_refused_with_the_way_out():
    frame = gene_rows().rename(index="r{}".format)
    frame.loc["r3", "B"] = None
    with pytest.raises(PgmextError, match=r"B are missing, first in row r3.*MissingDataEM"):
        fit_counts(gene(), frame)


def test_missing_values_in_a_column_outside_the_graph_do_not_matter():
    assert fit_counts(gene(), gene_rows().assign(note=None)).counts[0].tolist() == [4, 8]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (gene_rows().rename(columns={"B": "b"}), {}, "no column for B. Did you mean 'b'"),
        (gene_rows().replace("active", "activ"), {}, "'activ' in row 0, column 'A'"),
        (gene_rows()[["A", "B", "C", "C"]], {}, "'C' appears more than once"),
        (gene_rows(), {"state_names": {"D": [0]}}, "Unknown variable 'D' in state_names"),
        (gene_rows(), {"state_names": {"A": "active"}}, "must be a list of states"),
        (gene_rows(), {"state_names": {"A": [1, 1]}}, "appears more than once"),
        (gene_rows(), {"state_names": ["A"]}, "must be a dict by variable"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises(PgmextError, match=message):
        fit_counts(gene(), frame, **options)


def test_no_rows_and_no_states_is_an_error():
    with pytest.raises(PgmextError, match="no rows, and no states are declared for A, B"):
        fit_counts(AB, pd.DataFrame({"A": [], "B": []}))


def test_huge_cpds_are_refused_before_allocating():
    frame = pd.DataFrame({"A": range(20_000), "B": range(20_000)}, dtype="category")
    with pytest.raises(TooLargeError, match="'B' has 20,000 × 20,000 entries"):
        fit_counts(AB, frame)


def test_added_rows_may_bring_states_that_sort_first():
    fit = fit_counts(AB, pd.DataFrame({"A": ["y"], "B": [2]}))
    fit = add_counts(fit, AB, pd.DataFrame({"A": ["x", "y"], "B": [1, 3]}))
    assert fit.network.states == (("x", "y"), (1, 2, 3))
    assert fit.counts[1].tolist() == [[1, 0, 0], [0, 1, 1]]


def test_rows_cannot_be_added_for_another_graph():
    frame = pd.DataFrame({"A": [0], "B": [0]})
    with pytest.raises(PgmextError, match="graph is not the one"):
        add_counts(fit_counts(AB, frame), Dag("AB", [(1,), ()]), frame)


AGES = pd.DataFrame({"A": np.arange(900) % 300 / 4, "B": np.arange(900) % 2})
LEARNERS = pytest.mark.parametrize("fit", [fit_counts, fit_em])


@LEARNERS
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (AGES, "'A' looks continuous, with 300 different values in 900 cells"),
        (in_chunks(AGES, 20), "'A' looks continuous, with 300 different values in 900 cells"),
        (AGES.assign(A=range(900)), "'A' looks like an identifier"),
        (AGES[:12].assign(A=[*"abcdefghijkl"]), "'A' looks like an identifier"),
    ],
    ids=["ages", "ages in chunks", "ids", "a dozen names"],
)
def test_a_measurement_or_an_identifier_is_refused(fit, data, message):
    with pytest.raises(PgmextError, match=message):
        fit(AB, data)


@LEARNERS
@pytest.mark.parametrize("declared_by", ["categories", "state_names", "model"])
def test_declared_states_are_never_refused(fit, declared_by):
    frame = pd.DataFrame({"A": range(56), "B": 0})
    network = Network("AB", [range(56), [0]], AB.parents, [np.full(56, 1 / 56), np.ones((56, 1))])
    result = fit(
        network if declared_by == "model" else AB,
        frame.astype("category") if declared_by == "categories" else frame,
        state_names={"A": range(56)} if declared_by == "state_names" else None,
    )
    assert result.counts[0].tolist() == [1] * 56


@pytest.mark.parametrize(("rows", "weight"), [(12, 30), (360, 1 / 360)])
def test_weights_do_not_make_months_an_identifier(rows, weight):
    frame = pd.DataFrame({"A": np.arange(rows) % 12, "B": 0, "n": weight})
    assert fit_counts(AB, frame, sample_weight="n").network.cards[0] == 12
