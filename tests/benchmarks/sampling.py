"""Exact draws against pgmpy's `simulate`, and estimates against pyAgrum's samplers."""

import sys
import time

import numpy as np
import pyagrum

import pgmext as px
from pgmext.io import find_network
from tests.approximate.trials import grid, leaf_findings, scored
from tests.benchmarks.peers import to_pyagrum
from tests.benchmarks.timing import clock, print_table, race

SAMPLERS = [
    "LoopyImportanceSampling",
    "LoopyWeightedSampling",
    "WeightedSampling",
    "ImportanceSampling",
]
SECONDS = 1  # for each estimate


def draws():
    cases = [
        ("asia", {}),
        ("alarm", {}),
        ("hepar2", {}),
        ("alarm", {"HISTORY": "TRUE", "CVP": "HIGH"}),
        ("asia", {"asia": "yes", "xray": "yes"}),
    ]
    for name, evidence in cases:
        model, rows = px.example_network(name), 1000 if evidence else 10_000
        seconds = race(
            {
                "ours": lambda m=model, e=evidence, n=rows: px.ExactInference(m).sample(n, e),
                "pgmpy": lambda m=model, e=evidence, n=rows: m.simulate(
                    n, evidence=e, show_progress=False
                ),
            },
            rounds=2,
        )
        chance = float(np.exp(px.ExactInference(model).log_probability(evidence)))
        yield [name, rows, chance, 1e3 * seconds["ours"], seconds["pgmpy"] / seconds["ours"]]


def estimates(cases=2):
    for name in ("andes", "hepar2", "pigs", "munin1"):
        network = find_network(name)
        peer, results = to_pyagrum(network), []
        for seed in range(cases):
            evidence = leaf_findings(network, seed)
            exact = px.ExactInference(network).marginals(evidence)
            start = clock()
            px.ApproximateInference(network, 100_000).marginals(evidence)
            n, start = int(100_000 * SECONDS / (clock() - start)), clock()
            ours = px.ApproximateInference(network, n, seed).marginals(evidence)
            seconds = clock() - start
            rivals = [rival_error(kind, peer, evidence, exact, seconds) for kind in SAMPLERS]
            results.append([seconds, ours.effective_sample_size, *scored(ours, exact), *rivals])
        seconds, effective, error, covered, *rivals = np.mean(results, axis=0).tolist()
        best = int(np.argmin(rivals))
        yield [
            name,
            seconds,
            round(effective),
            error,
            covered,
            SAMPLERS[best],
            error / rivals[best],
        ]


def rival_error(kind, peer, evidence, exact, seconds):
    """The root mean square error after `seconds`, not counting the sampler's preparation."""
    sampler = getattr(pyagrum, kind)(peer)
    sampler.setEvidence(evidence)
    sampler.setEpsilon(1e-12)
    sampler.setMinEpsilonRate(0)
    sampler.setMaxTime(seconds)
    sampler.makeInference()
    gaps = [sampler.posterior(v).toarray() - list(exact[v].values()) for v in exact]
    return float(np.sqrt(np.mean(np.concatenate(gaps) ** 2)))


def large():
    network = grid(100)
    evidence = dict.fromkeys(np.random.default_rng(0).choice(len(network), 10).tolist(), 1)
    start = time.perf_counter()
    result = px.ApproximateInference(network).marginals(evidence)
    yield ["100 × 100", time.perf_counter() - start, round(result.effective_sample_size)]


TABLES = {
    draws: ["network", "rows", "P(evidence)", "ms", "× pgmpy"],
    estimates: [
        "network",
        "s",
        "effective size",
        "rms error",
        "within two errors",
        "pyAgrum's best",
        "error over its",
    ],
    large: ["grid", "s", "effective size"],
}

if __name__ == "__main__":
    for table, header in TABLES.items():
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print_table(header, table())
