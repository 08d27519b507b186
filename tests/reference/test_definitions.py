"""The definitions of each topic, against brute force or scipy."""

from collections import defaultdict
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from pgmext import reference
from pgmext.core import Dag, Network
from pgmext.reference.causal import meets_adjustment, meets_back_door, meets_front_door
from pgmext.reference.counting import power_divergence
from pgmext.reference.dynamic import unroll
from pgmext.reference.equivalence import cpdag, extensions, meek_closure
from pgmext.reference.gaussian import joint_normal
from pgmext.reference.sampling import log_bayes_factor
from pgmext.reference.semigraphoid import closure, elementary

PAIRS = list(combinations(range(4), 2))


@pytest.fixture(scope="module")
def classes():
    """All 543 DAGs on four variables, grouped by the independences that they state."""
    groups = defaultdict(list)
    for choice in product(range(3), repeat=len(PAIRS)):
        edges = {pair[:: (1, -1)[way - 1]] for pair, way in zip(PAIRS, choice, strict=True) if way}
        graph = nx.DiGraph(edges)
        graph.add_nodes_from(range(4))
        if nx.is_directed_acyclic_graph(graph):
            questions = [
                (x, y, {*range(4)} - {x, y, *out})
                for x, y in PAIRS
                for out in combinations(range(4), 2)
            ]
            groups[tuple(nx.is_d_separator(graph, *question) for question in questions)].append(
                edges
            )
    assert len(groups) == 185
    return list(groups.values())


def test_a_cpdag_is_the_union_of_its_class(classes):
    assert all(cpdag(dag) == set().union(*group) for group in classes for dag in group)


def test_the_extensions_of_a_cpdag_are_its_class(classes):
    for group in classes:
        assert sorted(map(sorted, extensions(set().union(*group)))) == sorted(map(sorted, group))


def test_meeks_rules_direct_all_that_known_edges_imply(classes):
    for group in classes:
        for known in (set(edges) for dag in group for edges in combinations(dag, 2)):
            start = set().union(*group) - {edge[::-1] for edge in known}
            assert meek_closure(start) == set().union(*(dag for dag in group if known <= dag))


def test_a_chordless_square_has_no_extension():
    square = {(v, (v + step) % 4) for v in range(4) for step in (1, 3)}
    assert list(extensions(square)) == []


@pytest.mark.parametrize("seed", range(30))
def test_the_adjustment_criterion_says_when_adjusting_gives_the_effect(seed):
    rng = np.random.default_rng(seed)
    parents = [[u for u in range(v) if rng.random() < 0.5] for v in range(5)]
    cpds = [rng.dirichlet([2, 2], [2] * len(given)) for given in parents]
    network = Network(range(5), ["ab"] * 5, parents, cpds)
    x, y, *others = rng.permutation(5).tolist()
    effect = reference.posterior(network.intervene({x: [0, 1]}), [y], {})
    for given in (list(subset) for size in range(4) for subset in combinations(others, size)):
        joint = reference.posterior(network, [x, y, *given], {}).reshape(2, 2, -1)
        adjusted = joint[1] / joint[1].sum(axis=0) @ joint.sum(axis=(0, 1))
        works = np.allclose(adjusted, effect, rtol=0, atol=1e-12)
        assert meets_adjustment(network, {x}, {y}, set(given)) == works
        assert works or not meets_back_door(network, {x}, {y}, set(given))


@pytest.mark.parametrize(
    ("mediator", "outcome", "meets"),
    [((1,), (0, 2), True), ((0, 1), (0, 2), False), ((1,), (0, 1, 2), False)],
)
def test_a_front_door_has_no_confounder_and_no_bypass(mediator, outcome, meets):
    assert meets_front_door(Dag("UXMY", [(), (0,), mediator, outcome]), {1}, {3}, {2}) == meets


def test_the_unrolled_umbrella_world_is_smoothed_as_by_forward_backward():
    sensor = [[0.8, 0.2], [0.1, 0.9]]
    variables = [("R", 0), ("R", 1), ("U", 0), ("U", 1)]
    cpds = [[0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], sensor, sensor]
    days = unroll(Network(variables, [[0, 1]] * 4, [(), (0,), (0,), (1,)], cpds), 5)
    seen = {("U", day): state for day, state in enumerate([1, 1, 0, 1, 1])}
    rain = [reference.probability(days, {("R", day): 1}, seen) for day in range(5)]
    assert rain == pytest.approx([0.8673, 0.8204, 0.3075, 0.8204, 0.8673], abs=5e-5)


CHAIN = joint_normal(np.array([1.0, 0, 0]), np.diag([2.0, -1], -1), np.ones(3))


def test_a_gaussian_chain_has_the_density_of_its_three_links():
    right = stats.norm.logpdf([0.5, 3, -1], [1, 1, -3]).sum()
    assert CHAIN.log_density(np.array([[0.5, 3, -1]])) == pytest.approx(right)


def test_a_gaussian_cause_given_its_effect():
    given = CHAIN.given([1], np.array([7.0]))
    assert (given.mean[0], given.covariance[0, 0]) == pytest.approx((1 + 2 / 5 * 5, 1 / 5))


@pytest.mark.parametrize("power", [1, 0, -1, -2, -0.5, 2 / 3])
@pytest.mark.parametrize("counts", [[[9, 2], [3, 7]], [[9, 2, 4], [3, 7, 1]]])
def test_the_power_divergence_is_scipys(counts, power):
    right = stats.chi2_contingency(counts, lambda_=power)
    assert power_divergence(np.array(counts), power, True) == pytest.approx((right[0], right[2]))


@pytest.mark.parametrize("trials", [1, 30, 5000])
@pytest.mark.parametrize("chance", [0, 1e-4, 0.3, 1])
def test_a_right_chance_is_rejected_less_often_than_the_stated_rate(trials, chance):
    hits = np.arange(trials + 1)
    rejected = log_bayes_factor(hits, np.full(trials + 1, trials), chance) >= np.log(1e6)
    assert stats.binom.pmf(hits, trials, chance)[rejected].sum() <= 1e-6


def test_a_chance_that_is_off_by_four_in_a_hundred_is_rejected_in_ten_thousand_draws():
    assert log_bayes_factor(np.array(5400), np.array(10_000), 0.5) > np.log(1e6 * 100)


@pytest.mark.parametrize("seed", range(10))
def test_the_closure_of_a_graphs_families_is_its_d_separations(seed):
    rng = np.random.default_rng(seed)
    parents = [[u for u in range(v) if rng.random() < 0.4] for v in range(5)]
    families = [([v], set(range(v)) - set(given), given) for v, given in enumerate(parents)]
    everything = elementary(([a], set(range(5)) - {a}, []) for a in range(5))
    dag = Dag(range(5), parents)
    assert closure(families) == {
        (a, b, k) for a, b, k in everything if reference.d_separated(dag, [a], [b], k)
    }
