"""Influence diagrams for tests and benchmarks."""

import numpy as np
import pandas as pd

import pgmext as px
from pgmext.core import Diagram, Network
from tests.networks import awkward_network


def oil():
    """Raiffa's oil wildcatter, whose best policies are worth 22.5."""
    seismic = [[0.1, 0.3, 0.6], [0.3, 0.4, 0.3], [0.5, 0.4, 0.1]]
    result = [np.pad(seismic, [(0, 0), (0, 1)]), [[0, 0, 0, 1]] * 3]
    states = [["dry", "wet", "soaking"], ["yes", "no"], ["closed", "open", "diffuse", "none"]]
    cpds = [[0.5, 0.3, 0.2], [0.5, 0.5], result]
    model = Network(["Oil", "Test", "Result"], states, [(), (), (1, 0)], cpds, "oil")
    profit = pd.DataFrame([[-70, 50, 200], [0, 0, 0]], ["yes", "no"], states[0])
    utilities = {
        "Cost": pd.Series({"no": 0, "yes": -10}).rename_axis("Test"),
        "Profit": profit.rename_axis(index="Drill", columns="Oil"),
    }
    return model, {"Test": [], "Drill": ["Result"]}, utilities


def awkward_diagram(rng):
    """An awkward network with some variables made decisions, and utilities that often tie.

    The graph need not fix the order of the decisions.
    """
    network = max((awkward_network(rng) for _ in range(rng.integers(1, 6))), key=len)
    kinds = ["decision" if rng.random() < 0.35 else "chance" for _ in network.variables]
    parents, arrays = list(network.parents), list(network.cpds)
    for _ in range(rng.integers(1, 5)):
        parents.append(rng.permutation(len(network))[: rng.integers(0, 5)].tolist())
        shape = network.shape(parents[-1])
        arrays.append(rng.integers(-3, 3, shape) if rng.random() < 0.5 else rng.normal(size=shape))
        kinds.append("utility")
    names = [f"v{v}" for v in range(len(kinds))]
    states = [*network.states, *[()] * (len(kinds) - len(network))]
    return Diagram(names, states, kinds, parents, arrays)


def filled(rng, graph):
    """A diagram with random numbers on ``{name: parents}``. D... decides, and U... is a utility."""
    names = list(graph)
    codes = {name: v for v, name in enumerate(names)}
    kinds = [{"D": "decision", "U": "utility"}.get(name[0], "chance") for name in names]
    parents = [[codes[name] for name in family] for family in graph.values()]
    arrays = []
    for kind, family in zip(kinds, parents, strict=True):
        shape = (3,) * len(family) * (kind != "decision")
        chance = kind == "chance"
        arrays.append(rng.dirichlet([1] * 3, shape) if chance else rng.uniform(-50, 50, shape))
    return Diagram(names, ["abc"] * len(names), kinds, parents, arrays)


def process(steps, hidden=False):
    """A Markov decision process, whose state is seen or, if `hidden`, only hinted at."""
    graph = {"S0": []}
    for t in range(steps):
        if hidden:
            graph[f"O{t}"] = [f"S{t}"]
        graph[f"D{t}"] = [f"{'SO'[hidden]}{t}"]
        graph[f"S{t + 1}"] = [f"S{t}", f"D{t}"]
        graph[f"U{t}"] = [f"D{t}", f"S{t + 1}"]
    return graph


def solve(diagram, evidence=None, **options):
    return px.InfluenceDiagram.from_coded(diagram).solve(evidence, **options)
