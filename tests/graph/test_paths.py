from itertools import islice, pairwise

import networkx as nx
import numpy as np
import pytest

from pgmext.bridge import as_dag
from pgmext.core import Dag
from pgmext.graph import Conditioned, d_connected


def random_query(seed):
    """A graph whose labels are its codes, and three disjoint sets."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 9))
    order, density = rng.permutation(size).tolist(), rng.uniform(0.2, 0.6)
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from(
        (a, b) for i, a in enumerate(order) for b in order[i + 1 :] if rng.random() < density
    )
    x, y, *others = rng.permutation(size).tolist()
    groups = [[x], [y], [], []]
    for v in others:
        groups[rng.choice(4, p=[0.08, 0.08, 0.3, 0.54])].append(v)
    return graph, *groups[:3]


def is_open(graph, path, given):
    for a, v, b in zip(path, path[1:], path[2:], strict=False):
        if graph.has_edge(a, v) and graph.has_edge(b, v):
            if not {v, *nx.descendants(graph, v)} & set(given):
                return False
        elif v in given:
            return False
    return True


def every_path(graph, x, y, given):
    """Whether each simple path is open, by the definition."""
    return {
        tuple(path): is_open(graph, path, given)
        for source in x
        for path in nx.all_simple_paths(graph.to_undirected(), source, y)
        if not set(path[1:-1]) & {*x, *y}
    }


@pytest.fixture(scope="module")
def cases():
    queries = map(random_query, range(400))
    return [
        (g, x, y, z, Conditioned(as_dag(g), z), every_path(g, x, y, z)) for g, x, y, z in queries
    ]


def test_every_simple_path_is_listed_once_and_judged_by_the_definition(cases):
    for _, x, y, _, graph, expected in cases:
        assert sorted((p.nodes, p.open) for p in graph.paths(x, y)) == sorted(expected.items())


def test_open_paths_come_first_and_then_short_ones(cases):
    for _, x, y, _, graph, _ in cases:
        keys = [(not path.open, len(path.nodes)) for path in graph.paths(x, y)]
        assert keys == sorted(keys)


def test_the_one_open_path_is_a_shortest_open_simple_path(cases):
    for _, x, y, _, graph, expected in cases:
        open_paths = [path for path, is_open in expected.items() if is_open]
        shortest = [path for path in open_paths if len(path) == min(map(len, open_paths))]
        route = graph.open_route(x, y)
        assert tuple(route) in shortest if shortest else route is None


def test_d_connected_agrees_with_networkx_for_observed_variables_too(cases):
    for g, x, _, given, graph, _ in cases:
        others = set(g) - set(x)
        expected = {v for v in others if not nx.is_d_separator(g, set(x), {v}, set(given) - {v})}
        assert d_connected(graph.dag, x, given) == expected | set(x)


def test_an_observed_source_is_connected_to_nothing():
    assert d_connected(Dag("ab", [(), (0,)]), [1], given=[1]) == set()


def test_a_collider_is_opened_by_its_nearest_observed_descendant():
    dag = Dag(["a", "b", "c", "d", "far", "near"], [(), (), (0, 1), (2,), (3,), (2,)])
    assert Conditioned(dag, [4, 5]).trace([0, 2, 1]).steps[0].opened_by == "near"


def test_a_dense_dead_end_is_not_enumerated():
    # The clique hangs from the only path, and holds over 10**40 simple paths that lead nowhere.
    graph = nx.DiGraph([(a, b) for a in range(2, 42) for b in range(a + 1, 42)] + [(0, 2), (2, 1)])
    dag = as_dag(graph)
    paths = Conditioned(dag, []).paths(dag.select(0), dag.select(1))
    assert [path.nodes for path in paths] == [(0, 2, 1)]


def test_a_long_open_path_is_found_among_countless_short_blocked_ones():
    graph = nx.DiGraph((a, b) for a in range(40) for b in range(a + 1, 40))
    graph.add_edges_from([("x", 0), ("y", 39), *pairwise(["x", *range(100, 160), "y"])])
    dag = as_dag(graph)
    paths = Conditioned(dag, []).paths(dag.select("x"), dag.select("y"))
    assert [(len(p.nodes), p.open) for p in islice(paths, 3)] == [
        (62, True),
        (4, False),
        (5, False),
    ]


def test_a_path_that_is_too_wide_keeps_its_ends_and_its_blocker():
    chain = Conditioned(Dag("abcdefghij", [(), *([v] for v in range(9))]), [5])
    assert chain.trace(range(10)).spell(width=21) == "a → b → … → f → … → j"


@pytest.mark.parametrize(
    ("parents", "reason"),
    [
        ([(), (), (), ()], "no path joins them"),
        ([(), (2,), (0,), ()], "a → c → b is blocked at c (head-to-tail, observed)"),
        (
            [(2,), (2,), (), (0, 1)],
            "a ← c → b is blocked at c (tail-to-tail, observed), "
            "and every other path is blocked too",
        ),
    ],
)
def test_the_reason_for_a_separation(parents, reason):
    assert Conditioned(Dag("abcd", parents), [2]).why_separated([0], [1]) == reason
