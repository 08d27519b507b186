import os
import re
import subprocess
import sys
from functools import cache
from importlib import import_module

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.io import find_network
from pgmext.structure import family_scores
from tests.structure.tables import (
    BNLEARN_TABLES,
    bnlearn_case,
    every_dag,
    hamming_distance,
    plain_score,
    random_network,
    sample,
    total,
)

METHODS = "hill-climb", "order", "exact"
SCORES = "bic", "bdeu", "k2"


def parents_of(search):
    return tuple(search.dag_.parents)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(("size", "rows"), [(4, 15), (4, 400), (5, 150)])
def test_the_exact_search_finds_the_best_of_all_dags(score, size, rows):
    frame = sample(random_network(size, rows, 3, cards=(1, 2, 3, 4)), rows)
    local = plain_score(frame, score)
    search = px.ScoreSearch(score, "exact").fit(frame)
    best = max(total(local, dag) for dag in every_dag(size))
    assert search.score_ == pytest.approx(best, abs=1e-9)
    assert total(local, parents_of(search)) == pytest.approx(best, abs=1e-9)


def test_the_exact_search_finds_the_best_dag_that_the_rules_allow():
    frame = sample(random_network(4, 3, 3), 500).assign(v3=0)
    local = plain_score(frame, "bic")
    allowed = [
        dag for dag in every_dag(4) if max(map(len, dag)) <= 2 and 3 in dag[0] and 1 not in dag[2]
    ]
    rules = {"required_edges": [("v3", "v0")], "forbidden_edges": [("v1", "v2")]}
    search = px.ScoreSearch("bic", "exact", 2, **rules).fit(frame)
    assert search.score_ == pytest.approx(max(total(local, dag) for dag in allowed), abs=1e-9)


def test_the_exact_search_finds_parents_that_only_help_together():
    bits = np.random.default_rng(0).integers(2, size=(400, 4))
    frame = pd.DataFrame(bits).assign(parity=bits.sum(axis=1) % 2)
    assert max(map(len, parents_of(px.ScoreSearch().fit(frame)))) == 4


def test_the_exact_score_does_not_depend_on_the_column_order():
    frame = sample(random_network(10, 1, 3), 300)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    first, second = (px.ScoreSearch("k2", "exact", 3).fit(f).score_ for f in (frame, shuffled))
    assert first == pytest.approx(second, abs=1e-9)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("seed", range(3))
def test_no_single_change_improves_what_hill_climbing_returns(score, seed):
    frame = sample(random_network(7, seed, 3), 300)
    local = plain_score(frame, score)
    search = px.ScoreSearch(score, "hill-climb").fit(frame)
    edges = set(search.dag_.edges)
    neighbours = [edges ^ {(a, b)} for a in range(7) for b in range(7) if a != b]
    neighbours += [edges ^ {(a, b), (b, a)} for a, b in edges]
    scores = [
        total(local, [sorted(a for a, b in other if b == v) for v in range(7)])
        for other in neighbours
        if nx.is_directed_acyclic_graph(nx.DiGraph(list(other)))
    ]
    assert search.score_ == pytest.approx(total(local, parents_of(search)), abs=1e-9)
    assert max(scores) <= search.score_ + 1e-6


def test_the_order_search_reaches_an_optimum_that_hill_climbing_misses():
    frame = sample("sachs", 5000)
    climbed, ordered, best = (px.ScoreSearch("bic", m, 3).fit(frame).score_ for m in METHODS)
    assert climbed < best - 10
    assert ordered == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_the_rules(method):
    frame = sample("asia", 3000)
    required = [("xray", "asia"), ("asia", "dysp")]
    forbidden = [("smoke", "bronc"), ("bronc", "smoke")]
    search = px.ScoreSearch("bic", method, 1, required_edges=required, forbidden_edges=forbidden)
    graph = search.fit(frame).causal_graph_
    assert set(required) <= set(graph.edges)
    assert not set(forbidden) & set(graph.edges)
    assert max(degree for _, degree in graph.in_degree) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("score", SCORES)
def test_a_constant_column_gets_no_edge(method, score):
    frame = sample("gene", 300).assign(constant="same")
    assert px.ScoreSearch(score, method).fit(frame).causal_graph_.degree["constant"] == 0


@pytest.mark.parametrize("method", METHODS)
def test_one_column_or_one_row_gives_a_graph_without_edges(method):
    for frame in (pd.DataFrame({"A": [0, 1]}), pd.DataFrame({"A": [0], "B": [1]})):
        graph = px.ScoreSearch(method=method).fit(frame).causal_graph_
        assert (list(graph), list(graph.edges)) == (list(frame), [])


def test_auto_is_exact_only_on_a_small_problem():
    assert px.ScoreSearch().fit(sample("asia", 1000)).method_ == "exact"
    assert px.ScoreSearch(max_parents=1).fit(sample("insurance", 50)).method_ == "order"


def test_the_exact_search_refuses_too_many_variables():
    with pytest.raises(px.TooLargeError, match="at most 26 variables, and the data has 37"):
        px.ScoreSearch(method="exact").fit(sample("alarm", 50))


def test_the_exact_search_names_the_parent_limit_that_would_fit():
    frame = pd.DataFrame(np.eye(24, dtype=int))
    with pytest.raises(px.TooLargeError, match="Set max_parents to 6 or less"):
        px.ScoreSearch("bdeu", "exact").fit(frame)


def test_a_score_object_brings_its_settings():
    frame = sample("gene", 100)
    local = plain_score(frame, "bdeu", 10)
    best = max(total(local, dag) for dag in every_dag(3))
    assert px.ScoreSearch(px.BDeu(frame, 10)).fit(frame).score_ == pytest.approx(best)


@pytest.mark.filterwarnings("ignore:.*deprecated:FutureWarning")
@pytest.mark.parametrize("library", ["pgmext", "pgmpy.structure_score", "pgmpy.estimators"])
@pytest.mark.parametrize(("name", "settings"), [("BIC", ()), ("BDeu", (7,)), ("K2", ())])
def test_a_score_object_brings_its_declared_states(library, name, settings):
    frame = sample("gene", 60).astype(str)
    states = {"A": ["active", "inactive", "dormant"]}
    score = getattr(import_module(library), name)(frame, *settings, state_names=states)
    declared = frame.assign(A=pd.Categorical(frame.A, states["A"]))
    local = plain_score(declared, name.lower(), *settings)
    best = max(total(local, dag) for dag in every_dag(3))
    assert px.ScoreSearch(score).fit(frame).score_ == pytest.approx(best)


@pytest.mark.filterwarnings("ignore:.*deprecated:FutureWarning")
@pytest.mark.parametrize(
    ("library", "name"),
    [
        ("pgmpy.structure_score", "AIC"),
        ("pgmpy.structure_score", "LogLikelihood"),
        ("pgmpy.estimators", "AIC"),
        ("pgmpy.estimators", "BDeu"),
        ("pgmpy.estimators.StructureScore", "LogLikeliHood"),
    ],
)
def test_pgmpys_other_scores_give_pgmpys_best(library, name):
    frame = sample("gene", 200).astype(str)
    score = getattr(import_module(library), name)(frame)
    local = cache(lambda v, parents: score.local_score("ABC"[v], tuple("ABC"[u] for u in parents)))
    best = max(total(local, dag) for dag in every_dag(3))
    assert px.ScoreSearch(score).fit(frame).score_ == pytest.approx(best)


def test_a_score_that_cannot_be_computed_is_not_taken_for_its_base_class():
    from pgmpy.structure_score import BIC, BDs

    frame = sample("gene", 20).astype(str)
    for kind in BDs, type("Mine", (BIC,), {}), type("Mine", (px.BIC,), {}):
        with pytest.raises(px.PgmextError, match=f"cannot compute the score {kind.__name__}"):
            px.ScoreSearch(kind(frame)).fit(frame)


@pytest.mark.parametrize("rule", [{"required_edges": ["AB"]}, {"forbidden_edges": ["BA"]}])
def test_a_direction_that_the_user_gave_is_fixed_with_what_follows_from_it(rule):
    flips = np.random.default_rng(0).random((2000, 3)) < [0.5, 0.1, 0.1]
    chain = pd.DataFrame(flips.cumsum(axis=1) % 2, columns=[*"ABC"])
    text = str(px.ScoreSearch(**{key: [tuple(*edges)] for key, edges in rule.items()}).fit(chain))
    assert re.search(r"A → B +\S+ +fixed by the user\n", text)
    assert re.search(r"B → C +\S+ +fixed\n", text)


def test_the_report_tells_fixed_directions_from_open_ones():
    frame = sample("gene", 3000).assign(D=[0, 1] * 1500, E=[0, 1] * 1500)
    edges = px.ScoreSearch().fit(frame).to_dict()["edges"]
    found = {frozenset((edge["parent"], edge["child"])): edge["compelled"] for edge in edges}
    assert found == {frozenset("AC"): True, frozenset("BC"): True, frozenset("DE"): False}
    assert edges[0]["gain"] == pytest.approx(3000 * np.log(2) - np.log(3000) / 2)


_EVERYTHING = """
import sys, pgmext as px
from tests.structure.tables import sample, with_gaps
frame = sample("asia", 200)
for search in px.ScoreSearch(method="order"), px.ConstraintSearch(), px.StructureAveraging():
    print(search.fit(frame).render("json"))
print(px.ScoreSearch().fit(with_gaps(frame, 0.1)).render("json"))
assert "pgmpy" not in sys.modules and "sklearn" not in sys.modules
"""


def test_results_need_no_pgmpy_and_do_not_depend_on_the_hash_seed(pytestconfig):
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", _EVERYTHING],
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=pytestconfig.rootpath,
        )
        for seed in "12"
    )
    assert first == second


def _bnlearn_searches():
    settings = {"bic": ("bic", None), "k2": ("k2", None)}
    settings |= {f"bde_iss{size}": ("bdeu", size) for size in (1, 10)}
    for name in BNLEARN_TABLES:
        for key, setting in settings.items():
            marks = [] if key == "bic" and name != "mushroom" else [pytest.mark.slow]
            yield pytest.param(name, key, *setting, marks=marks, id=f"{name}-{key}")


@pytest.mark.parametrize(("name", "key", "score", "size"), list(_bnlearn_searches()))
def test_the_default_search_is_as_good_as_bnlearns_best(reference_data, name, key, score, size):
    answers, frame = bnlearn_case(reference_data, name)
    theirs = [answers["search"][f"{method}_{key}"] for method in ("hc", "tabu")]
    search = px.ScoreSearch(score, max_parents=theirs[0]["maxp"], equivalent_sample_size=size)
    assert search.fit(frame).score_ >= max(found["score"] for found in theirs) - 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ["alarm", "insurance", "hailfinder", "hepar2"])
def test_the_default_search_is_as_good_as_the_true_network(name, seed):
    frame = sample(name, 20_000, seed)
    score, names = px.BIC(frame), frame.columns
    truth = enumerate(find_network(name).parents)
    true_score = sum(score.local_score(names[v], names[list(own)]) for v, own in truth)
    assert px.ScoreSearch().fit(frame).score_ >= true_score


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_default_search_halves_hill_climbings_errors_on_alarm(seed):
    frame, truth = sample("alarm", 20_000, seed), find_network("alarm")
    found = (px.ScoreSearch(method=method).fit(frame) for method in ("auto", "hill-climb"))
    default, climbed = (hamming_distance(search.dag_, truth) for search in found)
    assert default <= climbed / 2


@pytest.mark.parametrize("parents", [(), (3,), (0, 2, 5)])
def test_the_kernel_scores_one_more_parent_as_the_reference_does(parents, monkeypatch):
    monkeypatch.setattr(family_scores, "_LOADING_KERNEL", -1)
    frame = sample(random_network(7, 0, 3, cards=(2, 3, 5)), 400).assign(constant="a")
    search, local = px.ScoreSearch(method="hill-climb").fit(frame), plain_score(frame, "bic")
    families = family_scores.FamilyScores(search.data_, search.formula_, search.space_)
    others, mask = sorted({*range(8)} - {1, *parents}), sum(1 << u for u in parents)
    expected = [local(1, (*parents, u)) - local(1, parents) for u in others]
    assert families.gains(1, mask)[others] == pytest.approx(expected)
    assert vars(families)["_kernel"]


@pytest.mark.parametrize(("rows", "loaded"), [(500, False), (10_000, True)])
def test_the_kernel_is_loaded_only_for_a_search_that_repays_it(rows, loaded, monkeypatch):
    asked = []
    monkeypatch.setattr(family_scores.FamilyScores, "_kernel", property(asked.append))
    px.ScoreSearch().fit(sample("alarm", rows))
    assert bool(asked) == loaded
