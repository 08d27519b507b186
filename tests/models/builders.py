"""Markov, dynamic and noisy models for the tests and the benchmark."""

import networkx as nx
import numpy as np
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork, DynamicBayesianNetwork

import pgmext as px


def cpd(variable, values, parents=(), states=("yes", "no")):
    names = {name: list(states) for name in (variable, *parents)}
    cards = [len(states)] * len(parents)
    return TabularCPD(variable, len(states), values, list(parents), cards, names)


def root(variable, p):
    return cpd(variable, [[p], [1 - p]], states=("True", "False"))


def assemble(cpds):
    """A model, without the quadratic time of pgmpy's add_edge and add_cpds."""
    model = DiscreteBayesianNetwork()
    model.add_nodes_from([x.variable for x in cpds])
    nx.DiGraph.add_edges_from(model, [(u, x.variable) for x in cpds for u in x.variables[1:]])
    model.cpds = list(cpds)
    return model


def misconception(scale=1.0):
    """Koller and Friedman (2009), figure 4.1. Z is 7,201,840."""
    model = DiscreteMarkovNetwork(["AB", "BC", "CD", "DA"])
    factors = {"AB": [30, 5, 1, 10], "BC": [100, 1, 1, 100], "CD": [1, 100, 100, 1]}
    for scope, values in (factors | {"DA": [100, 1, 1, 100]}).items():
        model.add_factors(DiscreteFactor(list(scope), [2, 2], scale * np.array(values)))
    return model


def umbrella():
    """Russell and Norvig's umbrella world, with the sensor's CPD given once."""
    model = DynamicBayesianNetwork([(("Rain", 0), ("Rain", 1)), (("Rain", 0), ("Umbrella", 0))])
    model.add_cpds(
        cpd(("Rain", 0), [[0.5], [0.5]]),
        cpd(("Rain", 1), [[0.7, 0.3], [0.3, 0.7]], [("Rain", 0)]),
        cpd(("Umbrella", 0), [[0.9, 0.2], [0.1, 0.8]], [("Rain", 0)]),
    )
    return model


def diagnosis(diseases, findings, causes, seed=0):
    """Two layers of noisy-OR, with each disease's prior and each finding's (strengths, leak)."""
    rng = np.random.default_rng(seed)
    priors = {f"D{i}": p for i, p in enumerate(rng.uniform(0.001, 0.05, diseases))}
    gates = {
        f"F{j}": (
            {f"D{i}": rng.uniform(0.05, 0.9) for i in rng.choice(diseases, causes, replace=False)},
            rng.uniform(0.001, 0.05),
        )
        for j in range(findings)
    }
    cpds = [*map(root, priors, priors.values()), *(px.noisy_or(f, *x) for f, x in gates.items())]
    return assemble(cpds), priors, gates
