"""Tiers, required and forbidden edges, row weights and `to_model`, in all three searches."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import pgmext as px
from pgmext import reference
from pgmext.core import Dag
from pgmext.structure import data_augmentation, mcmc
from tests.structure.tables import every_dag, random_network, sample, with_gaps
from tests.structure.test_averaging import by_enumeration, edge_probabilities

pytestmark = pytest.mark.filterwarnings("ignore:An edge has a standard error")


@pytest.fixture(params=[px.ScoreSearch, px.ConstraintSearch, px.StructureAveraging])
def kind(request, monkeypatch):
    monkeypatch.setattr(data_augmentation, "IMPUTATIONS", 10)
    return request.param


@pytest.mark.parametrize("missing", [0, 0.25])
def test_knowledge_holds_against_the_data(kind, missing):
    frame = with_gaps(sample("cancer", 1000), missing)
    search = kind(
        tiers=[["Xray", "Dyspnoea"], ["Cancer"]],
        required_edges=[("Pollution", "Xray")],
        forbidden_edges=[("Smoker", "Cancer"), ("Cancer", "Smoker")],
    ).fit(frame)
    edges = getattr(search, "edge_probabilities_", search.adjacency_matrix_)
    assert edges.loc["Pollution", "Xray"] == pytest.approx(1)
    assert not edges.loc["Cancer", ["Xray", "Dyspnoea", "Smoker"]].any()
    assert not edges.loc["Smoker", "Cancer"]


def test_expert_knowledge_equals_the_same_settings(kind):
    from pgmpy.causal_discovery import ExpertKnowledge

    frame, tiers = sample("gene", 500).assign(D=[0, 1] * 250), [["C"], ["A", "B"]]
    space = set(permutations("ABCD", 2)) - {("A", "B")}
    expert = ExpertKnowledge([("C", "B")], [("D", "A")], tiers, space)
    plain = kind(tiers=tiers, required_edges=[("D", "A")], forbidden_edges=[("C", "B"), ("A", "B")])
    assert kind(expert_knowledge=expert).fit(frame).to_dict() == plain.fit(frame).to_dict()


@pytest.mark.parametrize("missing", [0, 0.2])
def test_whole_weights_equal_repeated_rows(kind, missing):
    frame = with_gaps(sample("gene", 120), missing).astype(object)
    weights = np.random.default_rng(0).integers(5, size=120)
    frame.loc[weights == 0, "A"] = "only in rows that do not count"
    repeated = frame.loc[frame.index.repeat(weights)]
    assert kind().fit(frame, sample_weight=weights).to_dict() == kind().fit(repeated).to_dict()


def test_two_halves_of_a_row_equal_the_row(kind):
    frame = sample("gene", 200)
    halves = kind().fit(pd.concat([frame, frame]).assign(w=0.5), sample_weight="w")
    assert halves.to_dict() == kind().fit(frame).to_dict()


def test_fractional_weights_are_not_rounded():
    search = px.ScoreSearch().fit(pd.DataFrame({"A": [0, 1]}), sample_weight=[0.5, 2.25])
    expected = 0.5 * np.log(0.5 / 2.75) + 2.25 * np.log(2.25 / 2.75) - np.log(2.75) / 2
    assert search.score_ == pytest.approx(expected)


def test_a_counted_column_is_not_taken_for_an_identifier():
    counts = pd.DataFrame({"month": [*"abcdefghijkl"], "n": 50})
    assert px.ScoreSearch().fit(counts, sample_weight="n").to_dict()["rows"] == 600


def test_the_model_is_fitted_to_the_weighted_rows(kind):
    counts = pd.DataFrame({"A": [*"xxyy"], "B": [*"uvuv"], "n": [29, 9, 4, 44]})
    model = kind(tiers=["A", "B"]).fit(counts, sample_weight="n").to_model()
    assert model.get_cpds("B").values == pytest.approx(np.array([[0.75, 0.1], [0.25, 0.9]]))


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({"tiers": [["A"], ["B", "A"]]}, None, "'A' is in two tiers"),
        ({"tiers": [["a"]]}, None, "Did you mean 'A'"),
        ({"tiers": "AB"}, None, "a list of lists"),
        ({"tiers": [["A"], ["B"]], "required_edges": [("B", "A")]}, None, "against the tiers"),
        ({"expert_knowledge": [("A", "B")]}, None, "pgmpy's ExpertKnowledge, not list"),
        ({}, [1, 1], "a weight for each of the 10 rows"),
        ({}, [-1] * 10, "not negative"),
        ({}, [0.1] * 10, "these sum to 1"),
    ],
)
def test_bad_knowledge_or_weights_are_named(kind, settings, weights, message):
    with pytest.raises(px.PgmextError, match=message):
        kind(**settings).fit(sample("gene", 10), sample_weight=weights)


@pytest.mark.parametrize(("method", "tolerance"), [("exact", 1e-9), ("mcmc", 0.05)])
def test_the_average_is_over_the_allowed_graphs(method, tolerance, monkeypatch):
    monkeypatch.setattr(mcmc, "BLOCK", 4)
    monkeypatch.setattr(mcmc, "SWEEPS", 30)
    frame = sample(random_network(5, 2, 3), 80)
    dags, logs = by_enumeration(frame)
    allowed = [0 in dag[1] and 1 in dag[2] and 4 not in dag[3] for dag in dags]
    expected = edge_probabilities(dags, softmax(np.where(allowed, logs, -np.inf)))
    required = [("v0", "v1"), ("v1", "v2")]
    average = px.StructureAveraging(method=method, tiers=["v3", "v4"], required_edges=required)
    edges = average.fit(frame).edge_probabilities_.to_numpy()
    assert edges == pytest.approx(expected, abs=tolerance)
    assert all(set(required) <= set(graph) for graph, _ in average.graphs_)


def test_pc_directs_what_all_equivalent_graphs_with_a_given_edge_share():
    classes = {}
    for dag in every_dag(4):
        arcs = frozenset((u, v) for v in range(4) for u in dag[v])
        links = frozenset(map(frozenset, arcs))
        triples = ((x, v, y) for v in range(4) for x, y in permutations(dag[v], 2))
        v_structures = frozenset(t for t in triples if frozenset(t[::2]) not in links)
        classes.setdefault((links, v_structures), {})[arcs] = Dag(range(4), dag)
    for members in classes.values():
        given = [(0, 1), (1, 2)]
        if agreeing := [arcs for arcs in members if arcs >= set(given)]:
            dag = members[agreeing[0]]

            def separated(x, y, given, significance_level, dag=dag):
                return reference.d_separated(dag, [x], [y], given)

            search = px.ConstraintSearch(separated, required_edges=given)
            graph = search.fit(pd.DataFrame(columns=range(4))).causal_graph_
            assert graph.directed_edges == frozenset.intersection(*agreeing)


def test_pc_says_which_edges_the_user_decided():
    knowledge = {"required_edges": [("A", "B")], "forbidden_edges": [("A", "C"), ("C", "A")]}
    search = px.ConstraintSearch(**knowledge).fit(sample("gene", 3000))
    assert str(search.why("B", "A")) == "B and A are adjacent: the edge is required."
    assert "no test parted them, but the edge is ruled out" in str(search.why("A", "C"))
    assert "No test parted 1 pair whose edge is ruled out" in str(search)


def test_pc_leaves_out_an_edge_whose_only_allowed_direction_closes_a_cycle():
    def never(x, y, given, significance_level):
        return False

    search = px.ConstraintSearch(never, forbidden_edges=[("A", "B"), ("B", "C"), ("C", "A")])
    edges = set(search.fit(pd.DataFrame(columns=[*"ABC"])).causal_graph_.edges)
    assert len(edges) == 2
    assert edges < {("B", "A"), ("C", "B"), ("A", "C")}
