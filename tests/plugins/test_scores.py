import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import GES, HillClimbSearch
from pgmpy.models import DiscreteMarkovNetwork, LinearGaussianBayesianNetwork

import pgmext as px
from tests.networks import awkward_network
from tests.structure.tables import BNLEARN_TABLES, bnlearn_case, plain_score, sample

SCORES = {"bic": px.BIC, "bdeu": px.BDeu, "k2": px.K2}


@pytest.mark.parametrize("name", BNLEARN_TABLES)
def test_scores_equal_bnlearns(reference_data, name):
    answers, frame = bnlearn_case(reference_data, name)
    ours = {"bic": px.BIC(frame), "k2": px.K2(frame)}
    ours |= {f"bde_iss{size}": px.BDeu(frame, size) for size in (1, 10)}
    parents = {v: [a for a, b in answers["arcs"] if b == v] for v in frame}
    for key, score in ours.items():
        found = {v: score.local_score(v, own) for v, own in parents.items()}
        assert found == pytest.approx(answers["scores"][key]["by_node"], abs=1e-9, rel=0)


@pytest.mark.parametrize("name", SCORES)
def test_unseen_states_and_configurations_are_scored_as_the_reference_does(name):
    rng = np.random.default_rng(0)
    for _ in range(20):
        frame = sample(awkward_network(rng), 12)
        v, *parents = rng.permutation(frame.shape[1])[: rng.integers(1, 6)].tolist()
        found = SCORES[name](frame).local_score(frame.columns[v], frame.columns[parents])
        assert found == pytest.approx(plain_score(frame, name)(v, tuple(parents)), abs=1e-9)


def test_declared_states_count_though_no_row_shows_them():
    score = px.K2(pd.DataFrame({"A": ["x", "x"]}), state_names={"A": ["x", "y", "z"]})
    assert score.local_score("A", ()) == pytest.approx(np.log(1 / 3 * 2 / 4))


def test_memory_follows_the_occupied_cells():
    frame = pd.DataFrame({name: np.arange(3000) for name in "ABCDEFGHIJ"})
    score = px.K2(frame)
    tracemalloc.start()
    found = score.local_score("A", tuple("BCDEFGHIJ"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(3000 * np.log(1 / 3000))
    assert peak < 2**20


@pytest.mark.parametrize("score", SCORES.values())
def test_pgmpys_searches_accept_the_score(score):
    frame = sample("gene", 2000)
    for search in HillClimbSearch(score(frame), show_progress=False), GES(score(frame)):
        edges = set(map(frozenset, search.fit(frame).causal_graph_.edges))
        assert edges >= {frozenset("AC"), frozenset("BC")}


def test_a_whole_model_is_scored_as_pgmpy_does():
    from pgmpy.structure_score import BIC

    model, frame = px.example_network("gene"), sample("gene", 200)
    assert px.BIC(frame).score(model) == pytest.approx(BIC(frame).score(model))


def test_missing_cells_are_refused_and_not_dropped():
    with pytest.raises(px.PgmextError, match=r"missing in B.*ScoreSearch"):
        px.BIC(pd.DataFrame({"A": [0, 1], "B": [0, None]}))


def test_a_variable_cannot_be_its_own_parent():
    with pytest.raises(px.PgmextError, match="twice"):
        px.BIC(sample("gene", 5)).local_score("A", ("A",))


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(LinearGaussianBayesianNetwork, "LinearGaussian"), (DiscreteMarkovNetwork, "not a Markov")],
)
def test_other_kinds_of_model_are_refused(kind, cause):
    with pytest.raises(px.PgmextError, match=cause):
        px.BIC(sample("gene", 50)).score(kind([("A", "B")]))
