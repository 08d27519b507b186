"""Statistical trials of learning. ``python -m tests.parameters.trials`` prints their figures."""

import numpy as np

from pgmext import reference
from pgmext.core import MISSING
from pgmext.io import find_network
from pgmext.parameters import credible_interval, fit_em
from tests.benchmarks.timing import print_table
from tests.networks import forward_sample
from tests.parameters.samples import as_frame

# network, rows, missing, trials
COVERAGE = [
    ("gene", 12, "none", 2000),
    ("asia", 30, "none", 2000),
    ("asia", 300, "none", 2000),
    ("alarm", 200, "none", 1000),
    ("gene", 30, "at random", 1000),
    ("asia", 200, "at random", 300),
    ("asia", 200, "by other values", 300),
]


def remove_cells(rng, codes, missing, share):
    """Remove about `share` of the cells.

    "by other values": every other variable stays complete, and says when its neighbour in the
    list goes missing.
    """
    chances = np.full(codes.shape, share * (missing != "none"))
    if missing == "by other values":
        chances[::2] = 0
        for v in range(1, len(codes), 2):
            usual = codes[v - 1] == np.bincount(codes[v - 1]).argmax()
            chances[v] = np.where(usual, min(0.95, 2 * share / usual.mean()), 0)
    return np.where(rng.random(codes.shape) < chances, MISSING, codes)


def coverage(name, rows, missing, trials):
    """How often the 95% interval holds the truth, where the CPDs are drawn from the prior."""
    rng, graph, hits = np.random.default_rng(0), find_network(name), 0
    for _ in range(trials):
        cpds = [rng.dirichlet(np.ones(t.shape[-1]), t.shape[:-1]) for t in graph.cpds]
        truth = graph.with_cpds(cpds)
        data = as_frame(truth, remove_cells(rng, forward_sample(rng, truth, rows), missing, 0.3))
        case = forward_sample(rng, truth, 1)[:, 0]
        v, *observed = rng.permutation(len(graph))[: rng.integers(1, 5)].tolist()
        state, evidence = int(rng.integers(graph.cards[v])), {u: int(case[u]) for u in observed}
        question = graph.decode({v: state}), graph.decode(evidence)
        interval = credible_interval(fit_em(graph, data), *question, data=data)
        hits += interval.low <= reference.posterior(truth, [v], evidence)[state] <= interval.high
    return hits / trials


def divergences(missing, rows, seed=0):
    """KL divergence from alarm of EM's CPDs, available-case counts, and complete counts."""
    rng, truth = np.random.default_rng(seed), find_network("alarm")
    complete = forward_sample(rng, truth, rows)
    codes = remove_cells(rng, complete, missing, 0.2)
    learned = fit_em(truth, as_frame(truth, codes)).network.cpds
    test = forward_sample(rng, truth, 50_000)

    def score(cpds):
        cells = (cpd[tuple(test[list(truth.family(v))])] for v, cpd in enumerate(cpds))
        return sum(np.log(own).mean() for own in cells)

    rivals = learned, _available_case(truth, codes), _available_case(truth, complete)
    return [float(score(truth.cpds) - score(cpds)) for cpds in rivals]


def _available_case(network, codes):
    cpds = []
    for v, cpd in enumerate(network.cpds):
        family, counts = codes[list(network.family(v))], np.ones(cpd.shape)
        np.add.at(counts, tuple(family[:, (family != MISSING).all(axis=0)]), 1)
        cpds.append(counts / counts.sum(axis=-1, keepdims=True))
    return cpds


if __name__ == "__main__":
    print_table(
        ["missing", "EM", "available-case counts", "counts before values were removed"],
        ([missing, *divergences(missing, 2000)] for missing in ("at random", "by other values")),
    )
    print_table(
        ["network", "rows", "missing", "trials", "covered"],
        ([*trial, f"{coverage(*trial):.1%}"] for trial in COVERAGE),
    )
