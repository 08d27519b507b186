"""Adjustment sets, held against the do-distribution, brute force and the criterion's definition."""

import re
from itertools import chain, combinations, pairwise

import networkx as nx
import numpy as np
import pytest

import pgmext as px
from pgmext.core import Annotation, Network, PgmextError
from pgmext.reasons import adjustment_sets, check_adjustment


def problem(seed, most=7):
    """A graph, one or two exposures and outcomes, the latent variables, and the measured rest."""
    rng = np.random.default_rng(seed)
    size, density = rng.integers(4, most + 1), rng.uniform(0.25, 0.6)
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from(pair for pair in combinations(range(size), 2) if rng.random() < density)
    nodes, (nx_, ny) = rng.permutation(size).tolist(), rng.choice([1, 1, 2], 2)
    ends, rest = nodes[: nx_ + ny], nodes[nx_ + ny :]
    ends = sorted(ends) if rng.random() < 0.7 else ends
    latents = [v for v in rest if rng.random() < 0.2]
    return graph, ends[:nx_], ends[nx_:], latents, [v for v in rest if v not in latents]


def subsets(items):
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def bias(graph, x, y, given, seed):
    """How far the adjustment formula is from the truncated product, with random binary CPDs."""
    rng, factors = np.random.default_rng(seed), {}
    for v in graph:
        cpd = rng.uniform(0.05, 1, [2 if u == v or u in graph.pred[v] else 1 for u in graph])
        factors[v] = cpd / cpd.sum(axis=v, keepdims=True)
    joint = truncated = np.ones([2] * len(graph))
    for v, cpd in factors.items():
        joint, truncated = joint * cpd, truncated * (1 if v in x else cpd)

    def marginal(values, *kept):
        return values.sum(axis=tuple(set(graph) - set(kept)), keepdims=True)

    terms = marginal(joint, *x, *y, *given) / marginal(joint, *x, *given) * marginal(joint, *given)
    return np.abs(marginal(terms, *x, *y) - marginal(truncated, *x, *y)).max()


def causal_paths(graph, x, y):
    paths = (path for a in x for b in y for path in nx.all_simple_paths(graph, a, b))
    return [tuple(path) for path in paths if not set(path[1:]) & set(x)]


def is_open(graph, path, given):
    return all(
        bool({b, *nx.descendants(graph, b)} & set(given))
        if graph.has_edge(a, b) and graph.has_edge(c, b)
        else b not in given
        for a, b, c in zip(path, path[1:], path[2:], strict=False)
    )


def test_a_set_is_valid_exactly_if_it_gives_the_do_distribution():
    verdicts = []
    for seed in range(120):
        graph, x, y, _, measured = problem(seed)
        for given in subsets(measured):
            verdicts.append(bool(check_adjustment(graph, x, y, given)))
            assert verdicts[-1] == (bias(graph, x, y, given, seed) < 1e-13), (seed, given)
    assert 0.2 < np.mean(verdicts) < 0.8


def test_the_sets_are_all_the_minimal_ones_that_give_the_do_distribution():
    counts = set()
    for seed in range(300):
        graph, x, y, latents, measured = problem(seed, most=8)
        valid = [frozenset(z) for z in subsets(measured) if bias(graph, x, y, z, seed) < 1e-13]
        minimal = [z for z in valid if not any(other < z for other in valid)]
        result = adjustment_sets(graph, x, y, latents=latents)
        assert sorted(map(sorted, result.sets)) == sorted(map(sorted, minimal)), seed
        text = str(result)
        assert ("There is none" in text) == (not valid)
        assert ("the empty set serves" in text) == (frozenset() in valid)
        assert ("no causal path" in text) == (not causal_paths(graph, x, y))
        if count := re.search(r"(\d+) minimal set", text):
            assert int(count[1]) == len(minimal)
        counts.add(len(minimal))
    assert {0, 1, 2} <= counts


def test_each_reason_is_true_of_the_path_that_it_shows():
    kinds = set()
    for seed in range(120):
        graph, x, y, latents, measured = problem(seed)
        causal = causal_paths(graph, x, y)
        for given in subsets(measured + latents):
            check = check_adjustment(graph, x, y, given, latents=latents)
            kind = re.search("descends|is on a causal|a non-causal|latent|no non-", check.reason)[0]
            kinds.add(kind)
            assert check.valid == (kind == "no non-")
            if kind == "latent":
                assert check.node in set(given) & set(latents)
            elif kind == "a non-causal":
                path = check.path.nodes
                assert path[0] in x and path[-1] in y and path not in causal
                assert all(graph.has_edge(a, b) or graph.has_edge(b, a) for a, b in pairwise(path))
                assert is_open(graph, path, given)
            elif kind != "no non-":
                top = int(re.search(r"(\d+)(, which)? is on", check.reason)[1])
                assert check.path.nodes in causal and top in check.path.nodes[1:]
                assert check.node in given and nx.has_path(graph, top, check.node)
    assert len(kinds) == 5


def ladder(paths, length):
    """Back-door paths side by side, each of which any of its `length` variables blocks."""
    graph = nx.DiGraph([("x", "y")])
    for path in range(paths):
        nx.add_path(graph, [*(f"{path}.{place}" for place in range(length)), "y"])
        graph.add_edge(f"{path}.0", "x")
    return graph


@pytest.mark.parametrize(("most", "listed", "truncated"), [(27, 27, False), (26, 26, True)])
def test_the_listing_says_when_it_stops(most, listed, truncated):
    result = adjustment_sets(ladder(3, 3), "x", "y", max_sets=most)
    assert (len(set(result.sets)), result.truncated) == (listed, truncated)
    assert ("there are more" in str(result)) == truncated


def test_a_trillion_sets_are_not_waited_for():
    assert len(adjustment_sets(ladder(40, 2), "x", "y").sets) == 100


def test_a_descendant_of_the_exposure_off_the_causal_paths_does_no_harm():
    assert check_adjustment(nx.DiGraph(["xy", "xd"]), "x", "y", "d")


def test_variables_that_a_model_marks_as_latent_are_not_offered():
    from pgmpy.base import DAG

    assert adjustment_sets(DAG(["ux", "uy", "xy"], latents={"u"}), "x", "y").sets == []
    cpds = [np.full([2] * axes, 0.5) for axes in (1, 2, 3)]
    marked = {0: Annotation(latent=True)}
    network = Network("uxy", ["ab"] * 3, [(), (0,), (0, 1)], cpds, annotations=marked)
    assert adjustment_sets(network, "x", "y").sets == []


def test_an_engine_keeps_the_latent_variables_of_its_model():
    model = px.example_network("asia")
    model.latents = {"smoke"}
    assert adjustment_sets(px.ExactInference(model), "lung", "dysp").sets == [{"bronc"}]


def test_an_outcome_cannot_be_adjusted_for():
    with pytest.raises(PgmextError, match="'y' is in both y and given"):
        check_adjustment(nx.DiGraph(["xy"]), "x", "y", "y")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "There are 2 minimal sets"),
        ("--latent smoke,bronc", "Open: lung ← smoke → bronc → dysp"),
        ("--given smoke", "{smoke} is an adjustment set"),
        ("--for smoke xray", "xray descends from either, which is on a causal path"),
    ],
)
def test_the_command_lists_checks_and_draws(cli, tmp_path, options, words):
    picture = tmp_path / "graph.svg"
    status, out, _ = cli("adjust", "asia", "lung", "dysp", *options.split(), "--plot", picture)
    assert (status, words in out, picture.exists()) == (0, True, True)
