"""`explain` against pgmpy's queries, and a d-separation verdict against networkx."""

import warnings
from functools import partial
from itertools import pairwise
from tempfile import TemporaryDirectory
from time import perf_counter

import networkx as nx
import numpy as np

import pgmext as px
from pgmext.bridge import as_network
from tests.benchmarks.timing import print_table, race
from tests.networks import forward_sample

NODES = 100_000


def question(network, findings, seed):
    """A target with several neighbours, and possible evidence on other variables."""
    rng = np.random.default_rng(seed)
    row = forward_sample(rng, network, 1)[:, 0]
    order = rng.permutation(len(network)).tolist()
    target = next(v for v in order if len(network.children[v]) > 1)
    order.remove(target)
    return network.variables[target], network.decode({v: row[v] for v in order[:findings]})


def pgmpy_numbers(model, target, evidence):
    """The target after each finding, and with each left out."""
    from pgmpy.inference import VariableElimination

    engine, items = VariableElimination(model), list(evidence.items())
    subsets = [items[: at + 1] for at in range(len(items))]
    subsets += [items[:at] + items[at + 1 :] for at in range(len(items))]
    return [engine.query([target], dict(known), show_progress=False).values for known in subsets]


def our_numbers(model, target, evidence):
    result = px.explain(model, target, evidence)
    str(result)
    beliefs = [f.so_far for f in result.findings] + [f.without for f in result.findings]
    return [list(belief.values()) for belief in beliefs]


def explain_against_pgmpy():
    for name, findings, seeds in [("andes", 50, 3), ("alarm", 7, 1), ("hepar2", 40, 1)]:
        model = px.example_network(name)
        for seed in range(seeds):
            query = (model, *question(as_network(model), findings, seed))
            error = np.abs(np.subtract(our_numbers(*query), pgmpy_numbers(*query))).max()
            rivals = {"ours": partial(our_numbers, *query), "pgmpy": partial(pgmpy_numbers, *query)}
            best = race(rivals, rounds=2)
            yield name, findings, best["ours"], best["pgmpy"], best["pgmpy"] / best["ours"], error


def explain_alone():
    for name, findings, seeds in [
        ("pigs", 200, 1),
        ("link", 200, 4),
        ("munin", 20, 1),
        ("munin", 200, 1),
    ]:
        model = px.example_network(name)
        for seed in range(seeds):
            query, start = question(as_network(model), findings, seed), perf_counter()
            result = px.explain(model, *query)
            str(result)
            yield name, findings, perf_counter() - start, result.share_error


def shares_against_pyagrum():
    import pandas as pd
    import pyagrum as gum
    from pyagrum.explain import ConditionalShapValues

    network = as_network(px.example_network("alarm"))
    target, evidence = question(network, 12, 0)
    with TemporaryDirectory() as folder:
        px.write_network(px.example_network("alarm"), f"{folder}/alarm.bif")
        peer = ConditionalShapValues(gum.loadBN(f"{folder}/alarm.bif"), target, logit=False)
    ours = partial(px.explain, network, {target: network.states_by_label[target][0]}, evidence)
    theirs = partial(peer.compute, (pd.DataFrame([evidence]), True))
    values = theirs()[0]
    error = max(abs(f.share - np.ravel(values[f.variable])[0]) for f in ours().findings)
    best = race({"ours": ours, "pyAgrum": theirs}, rounds=1)
    yield best["ours"], best["pyAgrum"], best["pyAgrum"] / best["ours"], error


def large_graphs():
    """Each graph's name, the graph, the two ends, and the observed nodes."""
    rng, names = np.random.default_rng(0), [f"v{v}" for v in range(NODES)]
    chain = nx.DiGraph(pairwise(names))
    yield "chain, open", chain, names[0], names[-1], set()
    yield "chain, blocked", chain, names[-1], names[0], {names[NODES // 2]}
    yield "chain, neighbours", chain, names[0], names[1], set()
    del chain
    graph = nx.empty_graph(names, nx.DiGraph)
    graph.add_edges_from(
        (names[parent], names[v]) for v in range(1, NODES) for parent in rng.integers(0, v, 2)
    )
    yield "random, open", graph, names[-1], names[-2], set(names[100:2000:7])
    yield "random, blocked", graph, names[-1], names[-2], set(graph.pred[names[-2]])


def verdict_against_networkx():
    for name, graph, *query in large_graphs():
        ours = partial(px.trace_dseparation, graph, *query)
        theirs = partial(nx.is_d_separator, graph, *query)
        assert ours().separated == theirs()
        best = race({"ours": ours, "networkx": theirs})
        listed = race({"report": lambda ours=ours: str(ours())}, rounds=1)["report"]
        yield name, best["ours"], best["networkx"], best["networkx"] / best["ours"], listed


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="pgmpy")
    print_table(
        [
            "network",
            "findings",
            "explain (s)",
            "pgmpy's queries (s)",
            "ratio",
            "largest difference",
        ],
        explain_against_pgmpy(),
    )
    print_table(
        ["12 shares on alarm (s)", "pyAgrum (s)", "ratio", "largest difference"],
        shares_against_pyagrum(),
    )
    print_table(["network", "findings", "explain (s)", "error in a share"], explain_alone())
    print_table(
        [f"{NODES:,} nodes", "verdict (s)", "networkx (s)", "ratio", "report with 100 paths (s)"],
        verdict_against_networkx(),
    )
