"""Sensitivity and the next measurement, against the engine's own passes and against pyAgrum.

A fifth of the variables are observed, afresh for each query, with labels in and out. A *pass* is
``ExactInference.marginals``. *First* calls start from the pgmpy model and include planning;
*later* ones reuse an ``ExactInference``.
"""

import pyagrum

import pgmext as px
from pgmext.bridge import to_model
from pgmext.io import find_network
from tests.benchmarks.peers import as_evidence, partial_rows, to_pyagrum
from tests.benchmarks.timing import print_table, race

QUERIES = {
    "asia": 100,
    "alarm": 50,
    "hepar2": 30,
    "win95pts": 30,
    "pathfinder": 5,
    "andes": 5,
    "pigs": 3,
    "munin": 1,
}


def findings(network, count, target):
    rows = as_evidence(network, partial_rows(network, count))
    return [{name: state for name, state in row.items() if name != target} for row in rows]


def in_passes(model, cases, ask):
    """Milliseconds a query for a pass and for `ask`, first and later."""
    engine = px.ExactInference(model)
    seconds = race(
        {
            "first pass": lambda: [px.ExactInference(model).marginals(case) for case in cases],
            "first": lambda: [ask(model, case) for case in cases],
            "later pass": lambda: [engine.marginals(case) for case in cases],
            "later": lambda: [ask(engine, case) for case in cases],
        }
    )
    return {name: 1000 * total / len(cases) for name, total in seconds.items()}


def row_of(ms):
    return [
        ms["first"],
        ms["first"] / ms["first pass"],
        ms["later"],
        ms["later"] / ms["later pass"],
    ]


def sensitivities():
    for name, count in QUERIES.items():
        network = find_network(name)
        query = network.decode({network.order[0]: 0})
        cases = findings(network, count, *query)
        ms = in_passes(to_model(network), cases, lambda m, e, q=query: px.sensitivity(m, q, e))
        yield [name, sum(table.size for table in network.cpds), *row_of(ms)]


def pyagrum_by_pair(peer, target, evidence):
    """An engine for each candidate, since InformationTheory narrows one to its pair."""
    values = {}
    for name in peer.names() - {target, *evidence}:
        inference = pyagrum.LazyPropagation(peer)
        inference.setEvidence(evidence)
        values[name] = pyagrum.InformationTheory(inference, target, name).mutualInformationXY()
    return values


def pyagrum_all_pairs(peer, target, evidence):
    """One engine that is told of every pair beforehand: the fastest way that we found."""
    inference = pyagrum.LazyPropagation(peer)
    inference.setEvidence(evidence)
    candidates = peer.names() - {target, *evidence}
    for name in candidates:
        inference.addJointTarget({target, name})
    inference.addAllTargets()
    return {
        name: pyagrum.InformationTheory(inference, target, name).mutualInformationXY()
        for name in candidates
    }


def ranking(network, target):
    model, peer, cases = to_model(network), to_pyagrum(network), findings(network, 10, target)
    ms = in_passes(model, cases, lambda model, case: px.next_measurement(model, target, None, case))
    row = [target, network.cards[network.variable(target)], *row_of(ms)]
    ours = px.next_measurement(model, target, evidence=cases[0]).values
    for rank in (pyagrum_by_pair, pyagrum_all_pairs):
        assert max(abs(ours[v] - bits) for v, bits in rank(peer, target, cases[0]).items()) < 1e-6
        seconds = race({"peer": lambda rank=rank: [rank(peer, target, case) for case in cases]})
        theirs = 1000 * seconds["peer"] / len(cases)
        row.append(f"{theirs / ms['first']:.1f}x, {theirs / ms['later']:.1f}x")
    return row


def main():
    timed = ["first, ms", "in first passes", "later, ms", "in later passes"]
    print("\nSensitivity to every cell (target: at most 5 passes)")
    print_table(["network", "cells", *timed], sensitivities())
    print("\nThe next measurement on hepar2 (targets: about a pass a state; 10x pyAgrum)")
    against = [f"pyAgrum {way} (first, later)" for way in ("by pair", "all pairs")]
    rows = (ranking(find_network("hepar2"), target) for target in ("PBC", "Cirrhosis"))
    print_table(["target", "states", *timed, *against], rows)


if __name__ == "__main__":
    main()
