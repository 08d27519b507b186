"""Counting against pgmpy, EM against pyAgrum, and ten million rows in chunks."""

import logging
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pyagrum as gum
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteMLE

import pgmext as px
from pgmext.io import find_network
from pgmext.parameters import fit_em
from tests.benchmarks.timing import print_table, race
from tests.parameters.samples import sample_frame

COLUMN_TYPES = {
    "categorical": lambda frame: frame,
    "string": lambda frame: frame.astype(str),
    "integer": lambda frame: frame.apply(lambda column: column.cat.codes).astype(int),
}


def bare_model(network):
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network.variables)
    model.add_edges_from([(network.variables[u], network.variables[v]) for u, v in network.edges])
    return model


def counting(name, kind, rows=100_000):
    network = find_network(name)
    frame = COLUMN_TYPES[kind](sample_frame(np.random.default_rng(0), network, rows))
    model = bare_model(network)
    ours, theirs = race(
        {
            "pgmext": lambda: px.PriorCountEstimator(0).fit(model, frame),
            "pgmpy": lambda: DiscreteMLE().fit(model, frame),
        }
    ).values()
    return name, kind, 1e3 * ours, 1e3 * theirs, theirs / ours


def em_iteration(name, rows=2000, their_rows=200):
    """Milliseconds an iteration. pyAgrum's time is linear in the rows, so it is given fewer."""
    network = find_network(name)
    frame = sample_frame(np.random.default_rng(0), network, rows, missing=0.2)
    model, iterations = bare_model(network), {}
    template = gum.BayesNet()
    for variable, states in zip(network.variables, network.states, strict=True):
        template.add(gum.LabelizedVariable(variable, "", list(states)))
    template.addArcs(network.edges)

    def ours():
        iterations["pgmext"] = len(px.MissingDataEM().fit(model, frame).history_)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        frame[:their_rows].to_csv(path, index=False, na_rep="?")
        learner = gum.BNLearner(str(path), template, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1)
    learner.useEM(1e-12)
    learner.EMsetMaxIter(2)

    def theirs():
        learner.learnParameters(template.dag())
        iterations["pyAgrum"] = learner.EMnbrIterations()

    whole = race({"pgmext": ours})["pgmext"]
    mine = whole / iterations["pgmext"]
    other = race({"pyAgrum": theirs}, 1)["pyAgrum"] / iterations["pyAgrum"] * rows / their_rows
    return name, iterations["pgmext"], whole, 1e3 * mine, round(1e3 * other), round(other / mine)


def in_chunks(method, chunks, size=100_000):
    """Alarm's rows, a chunk at a time. EM reads them once to survey and once to iterate."""
    network, em = find_network("alarm"), method != "counting"
    frame = sample_frame(np.random.default_rng(0), network, size, missing=0.02 * em)

    def run():
        fit_em(network, lambda: (frame.copy() for _ in range(chunks)), max_iter=1)

    seconds = race({method: run}, 1)[method]
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return method, f"{chunks * size:,}", seconds, 1e6 * seconds / (chunks * size), peak / 2**20


def interval(name, rows, missing):
    rng, network = np.random.default_rng(0), find_network(name)
    frame = sample_frame(rng, network, rows, missing)
    fit, first, *last = fit_em(network, frame), network.order[0], *network.order[-3:]
    question = network.decode({first: 0}), network.decode(dict.fromkeys(last, 0))
    found = []
    times = race({name: lambda: found.append(px.credible_interval(fit, *question, data=frame))}, 1)
    return name, f"{rows:,}", f"{missing:.0%}", found[0].imputations, times[name]


def main():
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    gum.setNumberOfThreads(1)
    print_table(
        ["counting 100,000 rows", "columns", "pgmext, ms", "pgmpy, ms", "ratio (target 5)"],
        (counting(name, kind) for name in ("alarm", "hepar2") for kind in COLUMN_TYPES),
    )
    print_table(
        [
            "EM, 2,000 rows, a fifth missing",
            "iterations",
            "whole fit, s",
            "an iteration, ms",
            "pyAgrum's, ms",
            "ratio (target 200)",
        ],
        map(em_iteration, ["alarm", "hepar2"]),
    )
    print_table(
        ["alarm in chunks", "rows", "s", "µs a row", "peak MiB"],
        (in_chunks(method, n) for method in ("counting", "one EM iteration") for n in (10, 100)),
    )
    print_table(
        ["credible interval", "rows", "missing", "imputations", "s"],
        (interval(name, 2000, missing) for name in ("alarm", "hepar2") for missing in (0, 0.2)),
    )


if __name__ == "__main__":
    main()
