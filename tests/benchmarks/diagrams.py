"""Influence diagrams of 10 to 200 nodes, against pyAgrum's LIMID solver.

Both start from a diagram already in their own form, forget nothing, and end with the expected
utility and every decision's best actions. Their values must agree. "With rules" adds our `policies`
and their rules, and pyAgrum's `optimalDecision`, which is only an array. pyAgrum is asked to
remember only where forgetting would change the value, since that slows it many times on a chain.
"""

import numpy as np
import pyagrum
from pyagrum import influence_diagram

from tests.benchmarks.timing import geometric_mean, print_table, race
from tests.decisions.diagrams import filled, process, solve

SIZES = (10, 25, 50, 100, 200)


def markov(rng, nodes):
    """A Markov decision process: a third of the nodes are decisions."""
    return process(nodes // 3)


def cohort(rng, nodes):
    """A test and a treatment, and then a Markov chain with a utility at each step."""
    graph = {"S0": [], "D0": [], "O": ["S0", "D0"], "D1": ["O", "D0"], "U0": ["D0"]}
    for t in range(1, (nodes - 3) // 2 + 1):
        graph |= {f"S{t}": [f"S{t - 1}", "D1"], f"U{t}": [f"S{t}"]}
    return graph


def scattered(rng, nodes):
    """A random network with three decisions, of which each observes one more variable."""
    graph, causes = {}, []
    turns = np.linspace(0, nodes, 5, dtype=int)[1:-1].tolist()
    for i in range(nodes):
        recent = causes[-8:]
        parents = rng.permutation(recent)[:2].tolist()
        if i in turns:
            name = f"D{turns.index(i)}"
            earlier = [f"D{turns.index(i) - 1}"] * (i > turns[0])
            parents = [next(v for v in reversed(causes) if v[0] == "X"), *earlier]
        elif i - 1 in turns or i % 8 == 7 or i == nodes - 1:
            name, parents = f"U{i}", list(dict.fromkeys([causes[-1], *parents]))
        else:
            name = f"X{i}"
        graph[name] = parents
        causes += [name] * (name[0] != "U")
    return graph


def to_pyagrum(diagram):
    peer, names = influence_diagram.InfluenceDiagram(), diagram.variables
    add = {
        "chance": peer.addChanceNode,
        "decision": peer.addDecisionNode,
        "utility": peer.addUtilityNode,
    }
    for name, kind, card in zip(names, diagram.kinds, diagram.network.cards, strict=True):
        add[kind](pyagrum.LabelizedVariable(name, name, card))
    for v, kind in enumerate(diagram.kinds):
        for parent in reversed(diagram.parents[v]):
            peer.addArc(names[parent], names[v])
        if kind == "chance":
            peer.cpt(names[v]).fillWith(diagram.network.cpds[v].ravel().tolist())
        elif kind == "utility":
            peer.utility(names[v]).fillWith(diagram.utilities[v].ravel().tolist())
    return peer


def compare(diagram, remember):
    peer, order = to_pyagrum(diagram), [diagram.variables[v] for v in diagram.decisions]

    def theirs(decisions=()):
        inference = influence_diagram.ShaferShenoyLIMIDInference(peer)
        if remember:
            inference.addNoForgettingAssumption(order)
        inference.makeInference()
        return inference.MEU()["mean"], [inference.optimalDecision(name) for name in decisions]

    assert np.isclose(solve(diagram).expected_utility, theirs()[0], rtol=1e-9)
    rivals = {
        "ours": lambda: solve(diagram),
        "rules": lambda: [policy.rules for policy in solve(diagram).policies.values()],
        "theirs": theirs,
        "their decisions": lambda: theirs(order),
    }
    return race(rivals)


def main():
    rows = []
    for family in (markov, cohort, scattered):
        for nodes in SIZES:
            rng = np.random.default_rng(nodes)
            diagram = filled(rng, family(rng, nodes))
            seconds = compare(diagram, remember=family is scattered)
            ours, rules, theirs, decided = seconds.values()
            rows.append(
                [family.__name__, len(diagram), 1000 * ours, theirs / ours, decided / rules]
            )
    print_table(["diagram", "nodes", "solve, ms", "times pyAgrum's speed", "with rules"], rows)
    solving, with_rules = (geometric_mean(row[column] for row in rows) for column in (-2, -1))
    print(f"\nGeometric mean: {solving:.2f}x (target: 2x); with rules, {with_rules:.2f}x")


if __name__ == "__main__":
    main()
