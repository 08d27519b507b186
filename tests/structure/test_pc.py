from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy import ci_tests

import pgmext as px
from pgmext import reference
from pgmext.core import Dag
from pgmext.io import find_network
from pgmext.structure.counting import RowCounter
from pgmext.structure.cpdag import orient
from pgmext.structure.independence import ObservedTest
from tests.structure.tables import (
    equivalence_class,
    every_dag,
    gene_population,
    random_network,
    rare_mediator,
    sample,
    with_gaps,
)


def by_oracle(dag):
    def separated(x, y, given, significance_level):
        return reference.d_separated(dag, dag.select(x), dag.select(y), dag.select(given))

    return px.ConstraintSearch(separated).fit(pd.DataFrame(columns=list(dag.variables)))


def test_with_d_separation_every_dag_on_four_variables_gives_its_class():
    classes = {}
    for parents in every_dag(4):
        dag = Dag("ABCD", parents)
        arcs = {("ABCD"[a], "ABCD"[b]) for a, b in dag.edges}
        classes.setdefault(frozenset(by_oracle(dag).causal_graph_.edges), []).append(arcs)
    assert len(classes) == 185  # the number of equivalence classes (Gillispie and Perlman, 2001)
    assert all(pattern == set().union(*members) for pattern, members in classes.items())


@pytest.mark.parametrize("seed", range(15))
def test_with_d_separation_a_random_dag_gives_its_class(seed):
    dag = random_network(8, seed, 4)
    result = by_oracle(dag)
    assert set(result.causal_graph_.edges) == equivalence_class(dag)
    assert equivalence_class(result.dag_) == equivalence_class(dag)


def test_with_d_separation_a_set_of_six_is_found():
    dag = Dag("XabcdefY", [(), *[(0,)] * 6, range(1, 7)])
    assert by_oracle(dag).separating_sets_[frozenset("XY")] == tuple("abcdef")


@pytest.mark.slow
def test_with_d_separation_child_gives_its_class():
    dag = find_network("child")
    assert set(by_oracle(dag).causal_graph_.edges) == equivalence_class(dag)


@pytest.mark.parametrize("test", ["chi_square", "g_sq"])
def test_the_gene_collider_is_found(test):
    search = px.ConstraintSearch(test).fit(gene_population())
    assert set(search.causal_graph_.edges) == {("A", "C"), ("B", "C")}
    assert search.separating_sets_ == {frozenset("AB"): ()}


@pytest.mark.parametrize(("name", "test"), [("chi_square", px.ChiSquare), ("g_sq", px.GTest)])
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_testing_in_batches_equals_testing_one_at_a_time(name, test, gaps):
    frame = with_gaps(sample(random_network(9, 2, 3, cards=(2, 3, 4)), 1500), gaps)
    batched, single = (px.ConstraintSearch(t).fit(frame).run_ for t in (name, test(frame)))
    assert (batched.arrows == single.arrows).all()
    assert batched.separations.keys() == single.separations.keys()
    assert any(len(found.given) > 1 for found in batched.separations.values())
    for pair, found in batched.separations.items():
        assert found[:3] == single.separations[pair][:3]
        assert found[3:] == pytest.approx(single.separations[pair][3:], abs=1e-9)


def test_the_column_order_changes_nothing():
    frame = sample("insurance", 300)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    first, second = (px.ConstraintSearch().fit(f) for f in (frame, shuffled))
    assert set(first.causal_graph_.edges) == set(second.causal_graph_.edges)
    assert first.separating_sets_ == second.separating_sets_


def test_every_pair_is_an_edge_or_has_a_separating_set():
    frame = sample("asia", 500)
    search = px.ConstraintSearch().fit(frame)
    edges = set(map(frozenset, search.causal_graph_.edges))
    assert set(map(frozenset, combinations(frame, 2))) - edges == set(search.separating_sets_)


def test_contradictory_tests_still_give_a_dag_with_the_same_edges_and_arrows():
    search = px.ConstraintSearch().fit(sample("alarm", 1000))
    result, graph = search.run_, nx.DiGraph(search.dag_.edges)
    assert result.conflicts
    assert graph.number_of_edges() == result.adjacent.sum() / 2
    assert all(graph.has_edge(*arrow) for arrow in np.argwhere(result.arrows))


def test_of_two_contradictory_colliders_the_first_stands():
    path = nx.to_numpy_array(nx.path_graph(4), dtype=bool)
    arrows, conflicts = orient(path, [(1, 2, 3), (0, 1, 2)])
    assert (np.argwhere(arrows).tolist(), conflicts) == ([[1, 2], [3, 2]], 1)


def test_why_gives_the_test_the_set_and_the_rows_used():
    cells = {(0, 0, 0): 9, (0, 1, 0): 3, (1, 0, 0): 3, (1, 1, 0): 1, (1, None, 0): 1}
    cells |= {(1, 1, 1): 9, (0, 1, 1): 3, (1, 0, 1): 3, (0, 0, 1): 1}
    rows = [row for row, times in cells.items() for _ in range(10 * times)]
    search = px.ConstraintSearch().fit(pd.DataFrame(rows, columns=[*"XYZ"]))
    assert str(search.why("X", "Y")).split("\n\n") == [
        "X and Y are not adjacent: the chi-square test finds them independent given Z "
        "(statistic 0.00, 2 degrees of freedom, p = 1.000).",
        "It used the 320 of 330 rows that are complete for X, Y, Z.",
    ]
    assert "X and Z are adjacent" in str(search.why("X", "Z"))
    assert "Each test uses the rows that are complete" in str(search)


def test_columns_never_seen_together_are_reported_as_untested():
    frame = pd.DataFrame({"A": [0, 1, None, None], "B": [None, None, 0, 1]})
    assert "removed 1 edge that the data could not test" in str(px.ConstraintSearch().fit(frame))


@pytest.mark.parametrize(
    "build",
    [px.ChiSquare, ci_tests.ChiSquare, partial(ci_tests.PowerDivergence, lambda_="pearson")],
)
def test_a_test_object_keeps_its_settings_and_tests_the_data_given_to_fit(build):
    rows = [(0, 0), (1, 1), (2, 2)] + [(x, y) for x in range(3) for y in range(3)]
    frame = pd.DataFrame(rows, columns=[*"XY"])
    test = build(pd.concat([frame[:3]] * 50))
    search = px.ConstraintSearch(test).fit(frame)
    assert "statistic 1.50, 4 degrees" in str(search.why("X", "Y"))  # 3 × 1/3 + 6 × 1/12
    assert search.ci_test is test and len(test.data) == 150


@pytest.mark.parametrize(("rows", "message"), [(0, "is empty"), (4, "'X' holds states")])
def test_data_that_a_test_object_cannot_take_is_refused(rows, message):
    frame = pd.DataFrame({"X": [0, 1, 2, 3], "Y": [0, 1, 3, 2]})
    with pytest.raises(px.PgmextError, match=message):
        px.ConstraintSearch(ci_tests.Pearsonr(frame)).fit(frame[:rows].astype("category"))


def test_the_report_says_that_a_function_was_not_given_the_data():
    assert "That test was not given this data" in str(by_oracle(Dag("AB", [(), (0,)])))


def test_an_object_that_does_not_keep_its_settings_is_taken_for_a_function():
    class Thinned(px.GTest):
        def __init__(self, data, step):
            super().__init__(data[::step])

    frame = sample("gene", 40)
    assert "not given this data" in str(px.ConstraintSearch(Thinned(frame, 2)).fit(frame))


def test_a_limit_that_leaves_sets_untried_is_reported():
    search = px.ConstraintSearch(max_cond_vars=0).fit(sample("cancer", 5000))
    assert set(search.separating_sets_.values()) == {()}
    assert "No test was given more than 0 variables" in str(search)


def selected_by_effect(seed, direct=0):
    """X → W ← Y, and Y is mostly missing where W is true."""
    x, other, copied, noise, lost = np.random.default_rng(seed).random((5, 4000))
    x = x < 0.5
    y = np.where(copied < direct, x, other < 0.5)
    w = noise < 0.05 + 0.45 * x + 0.45 * y
    return pd.DataFrame({"X": x, "Y": np.where(w & (lost < 0.85), np.nan, y), "W": w})


@pytest.mark.parametrize(("direct", "least", "most"), [(0, 17, 20), (0.4, 0, 0)])
def test_missing_at_random_neither_invents_nor_hides_an_edge(direct, least, most):
    searches = [px.ConstraintSearch().fit(selected_by_effect(seed, direct)) for seed in range(20)]
    parted = [search.separating_sets_ == {frozenset("XY"): ()} for search in searches]
    assert least <= sum(parted) <= most


def test_why_says_when_every_row_was_used():
    assert "It used every row" in str(
        px.ConstraintSearch().fit(selected_by_effect(0)).why("X", "Y")
    )


def test_on_complete_data_the_test_by_em_is_the_g_test():
    frame = sample("gene", 500)
    codes = np.array([frame[name].cat.codes for name in "ABC"])
    statistic, _, p = ObservedTest(RowCounter(codes, [2, 2, 2]))(0, 1, [2])
    assert (statistic, p) == pytest.approx(px.GTest(frame).run_test("A", "B", ["C"]), abs=1e-5)


def test_a_rarely_measured_variable_does_not_part_a_pair_for_want_of_rows():
    searches = (px.ConstraintSearch().fit(rare_mediator(seed)) for seed in range(20))
    assert sum(frozenset("AB") in search.separating_sets_ for search in searches) <= 1
