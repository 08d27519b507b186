from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.io import find_network
from pgmext.structure.structural_em import ObservedScore
from tests.structure.tables import (
    hamming_distance,
    plain_score,
    random_network,
    rare_mediator,
    rarely_measured,
    sample,
    with_gaps,
)


def test_the_collider_is_found_though_no_row_is_complete():
    frame = sample("gene", 3000).assign(D=[0, 1] * 1500, E=[0, 1] * 1500)
    frame = frame.mask(np.arange(3000)[:, None] % 5 == np.arange(5))
    graph = px.ScoreSearch().fit(frame).causal_graph_
    assert set(graph.edges) - {("D", "E"), ("E", "D")} == {("A", "C"), ("B", "C")}
    assert graph.degree["D"] == 1


def test_the_score_is_the_bic_of_the_observed_cells():
    rows = [(0, 0)] * 36 + [(0, 1)] * 4 + [(1, 1)] * 16 + [(1, 0)] * 4 + [(1, None)] * 60
    likelihood = np.dot([40, 80, 36, 4, 16, 4], np.log([1 / 3, 2 / 3, 0.9, 0.1, 0.8, 0.2]))
    search = px.ScoreSearch().fit(pd.DataFrame(rows, columns=["A", "B"]))
    assert search.score_ == pytest.approx(likelihood - 3 * np.log(120) / 2, abs=0.02)


def test_imputing_invents_no_edge():
    noise = pd.DataFrame(np.random.default_rng(0).integers(3, size=(500, 6)))
    assert not px.ScoreSearch().fit(with_gaps(noise, 0.5)).causal_graph_.edges


def test_missingness_that_depends_on_observed_cells_invents_no_edge():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(2000, 3)), columns=[*"ABC"])
    frame["C"] = frame.C.mask(frame.A != frame.B)  # in the complete rows, A equals B
    assert not px.ScoreSearch().fit(frame).causal_graph_.edges


def test_the_rules_hold_with_missing_values():
    frame = with_gaps(sample("gene", 500), 0.2)
    rules = {"required_edges": [("A", "B")], "forbidden_edges": [("A", "C"), ("C", "A")]}
    edges = set(px.ScoreSearch(**rules).fit(frame).causal_graph_.edges)
    assert ("A", "B") in edges
    assert not edges & {("A", "C"), ("C", "A")}


def links(search):
    return {frozenset((edge["parent"], edge["child"])) for edge in search.to_dict()["edges"]}


def test_the_edge_to_a_rarely_measured_column_is_found_in_19_of_20_seeds():
    searches = (px.ScoreSearch().fit(rarely_measured(seed)) for seed in range(20))
    assert sum(links(search) == {frozenset("YA"), frozenset("YB")} for search in searches) >= 19


@pytest.mark.parametrize("score", ["bic", "bdeu", "k2"])
@pytest.mark.parametrize("method", ["hill-climb", "order"])
def test_the_observed_cells_propose_edges_among_many_columns(score, method):
    noise = pd.DataFrame(np.random.default_rng(1).integers(2, size=(2000, 70))).add_prefix("n")
    frame = rarely_measured(0, 0.85, 100, 2000).join(noise.iloc[:, : 70 if score == "bic" else 9])
    assert frozenset("YB") in links(px.ScoreSearch(score, method).fit(frame))


def test_a_rarely_measured_cause_is_found_as_a_parent():
    a, b, noise = np.random.default_rng(0).random((3, 5000)) < [[0.5], [0.5], [0.1]]
    frame = pd.DataFrame({"A": a, "B": np.where(np.arange(5000) < 250, b, np.nan)})
    graph = px.ScoreSearch().fit(frame.assign(Y=(a | b) ^ noise)).causal_graph_
    assert set(graph.edges) == {("A", "Y"), ("B", "Y")}


def test_a_gain_counts_observed_cells_only():
    frame = rarely_measured(0)
    local = plain_score(frame[["Y", "B"]].dropna(), "bic")
    expected = local(1, (0,)) - local(1, ()) - np.log(5000 / 250) / 2  # charged for 5,000 rows
    weakest = px.ScoreSearch().fit(frame).to_dict()["edges"][-1]
    assert weakest["gain"] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_no_edge_more_or_less_scores_better(seed):
    frame = sample(random_network(5, seed, 3), 1500)
    frame = with_gaps(frame, np.array([0.9, 0.8, 0.3, 0.05, 0]), seed)
    search, pairs = px.ScoreSearch().fit(frame), set(permutations(frame, 2))
    edges = {(edge["parent"], edge["child"]) for edge in search.to_dict()["edges"]}
    for pair in sorted(pairs):
        if nx.is_directed_acyclic_graph(nx.DiGraph(other := list(edges ^ {pair}))):
            forced = px.ScoreSearch(required_edges=other, forbidden_edges=pairs - set(other))
            assert forced.fit(frame).score_ <= search.score_ + 0.01


def test_too_little_memory_for_em_is_refused():
    with pytest.raises(px.TooLargeError, match="the limit is 100 bytes"):
        px.ScoreSearch(max_memory=100).fit(with_gaps(sample("asia", 200), 0.2))


@pytest.mark.slow
def test_structural_em_beats_the_complete_rows_on_alarm():
    frame, truth = with_gaps(sample("alarm", 5000), 0.1), find_network("alarm")
    found = (px.ScoreSearch().fit(rows).dag_ for rows in (frame, frame.dropna()))
    every_row, complete_rows = (hamming_distance(dag, truth) for dag in found)
    assert every_row <= min(4, complete_rows / 2)


@pytest.mark.slow
def test_no_added_edge_scores_better_among_twelve_variables():
    shares = np.array([0.9, 0.85, 0.8, 0.5, 0.3, 0.1] + [0] * 6)
    search = px.ScoreSearch().fit(with_gaps(sample(random_network(12, 4, 3), 1500), shares, 4))
    observed = ObservedScore(search.data_, search.formula_, search.space_, search.max_memory_)
    for u, v in permutations(range(12), 2):
        if v not in search.dag_.ancestors([u]):
            graph = [sum(1 << p for p in parents) for parents in search.dag_.parents]
            graph[v] |= 1 << u
            assert observed.total(graph) <= search.score_ + 0.01


@pytest.mark.parametrize("seed", range(4))
def test_a_rarely_measured_mediator_takes_the_place_of_its_cause(seed):
    search = px.ScoreSearch(tiers=[*"ABMC"]).fit(rare_mediator(seed))
    assert links(search) == set(map(frozenset, ["AB", "BM", "MC"]))


def test_survey_weights_that_were_not_scaled_are_pointed_out():
    with pytest.warns(UserWarning, match="these 200 count as 300,100"):
        px.ScoreSearch().fit(sample("gene", 200), sample_weight=np.full(200, 1500.5))


@pytest.mark.parametrize("score", ["bic", "bdeu"])
def test_a_gain_is_what_a_fresh_fit_without_the_edge_loses(score):
    frame = with_gaps(sample("cancer", 20_000), 0.3)
    search, pairs = px.ScoreSearch(score).fit(frame), set(permutations(frame, 2))
    gains = {(edge["parent"], edge["child"]): edge["gain"] for edge in search.to_dict()["edges"]}
    assert len(gains) > 2
    for edge, gain in gains.items():
        rest = set(gains) - {edge}
        forced = px.ScoreSearch(score, required_edges=rest, forbidden_edges=pairs - rest)
        assert search.score_ - forced.fit(frame).score_ == pytest.approx(gain, abs=0.1)
