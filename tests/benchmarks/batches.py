"""Against arithmetic circuits: ``python -m tests.benchmarks.batches [--circuits PYTHON] ...``.

All marginals for one query and for 10,000 rows, from a warm engine, with labels in and out. The
peers' times leave out their planning and compiling. Then an EM iteration, against another checkout.
"""

import argparse
import os
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum

import pgmext as px
from pgmext.bridge import decode_frame
from pgmext.core import Dataset
from pgmext.io import find_network
from tests.benchmarks.peers import as_evidence, cold, partial_rows, to_pyagrum, warming
from tests.benchmarks.timing import print_table, race, with_mean

NETWORKS = ["asia", "sachs", "child", "insurance", "alarm", "hailfinder", "hepar2", "pathfinder"]

EM = """
import sys, time, warnings, numpy as np, pgmext as px
from pgmext.bridge import decode_frame
from pgmext.core import Dataset
from tests.networks import forward_sample

warnings.simplefilter("ignore")
for name in sys.argv[1:]:
    model, rng = px.example_network(name), np.random.default_rng(0)
    network = px.as_network(model)
    codes = forward_sample(rng, network, 10_000)
    codes[rng.random(codes.shape) < 0.2] = -1
    frame = decode_frame(Dataset(network.variables, network.states, codes))

    def fit(iterations):
        start = time.process_time()
        history = px.MissingDataEM(max_iter=iterations, tol=0).fit(model, frame).history_
        return np.array([time.process_time() - start, len(history)])

    for _ in range(8):  # enough work to load numba
        fit(12)
    seconds, iterations = np.min([fit(12), fit(12)], 0) - np.min([fit(2), fit(2)], 0)
    print(seconds / iterations)
"""


def circuit_seconds(python, network, queries, expected):
    states = dict(zip(network.variables, map(tuple, network.states), strict=True))
    families = [network.family(v) for v in range(len(network))]
    job = pickle.dumps((states, families, [cpd.tolist() for cpd in network.cpds], queries))
    command = [python, str(Path(__file__).with_name("circuits.py"))]
    seconds, theirs = pickle.loads(subprocess.check_output(command, input=job))
    unobserved = np.repeat([v not in queries[-1] for v in network.variables], network.cards)
    np.testing.assert_allclose(expected[unobserved], np.array(theirs)[unobserved], atol=1e-9)
    return seconds


def against_peers(python, name):
    def peer(engine):
        for evidence in queries[:50]:
            engine.setEvidence(evidence)
            engine.makeInference()
            [engine.posterior(v) for v in network.variables if v not in evidence]

    def singles():
        for evidence in queries:
            engine.marginals(evidence)

    network = find_network(name)
    codes = partial_rows(network, 10_000)
    frame = decode_frame(Dataset(network.variables, network.states, codes))
    queries, engine = as_evidence(network, codes[:, -1000:]), px.ExactInference(network)
    with cold():
        first = race({"": lambda: px.ExactInference(network).predict_proba(frame)}, 1)[""]
    with warming():
        last_row = engine.predict_proba(frame).iloc[-1]
    kinds = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
    rivals = {kind: partial(peer, kind(to_pyagrum(network))) for kind in kinds}
    times = race(rivals | {"query": singles, "rows": partial(engine.predict_proba, frame)})
    query, row = times.pop("query") / len(queries), times.pop("rows") / len(frame)
    circuit = circuit_seconds(python, network, queries, last_row) if python else 0
    ratios = circuit / row, min(times.values()) / 50 / row, first / len(frame) / row
    return name, 1e6 * query, circuit / query, 1e6 * row, *ratios


def em_iterations(other, names=("alarm", "hepar2")):
    def seconds(checkout):
        environment = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-c", EM, *names]
        return map(float, subprocess.check_output(command, cwd=checkout, env=environment).split())

    ours, theirs = seconds(Path(__file__).parents[2]), seconds(other)
    return [(name, 1000 * a, b / a) for name, a, b in zip(names, ours, theirs, strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=NETWORKS)
    parser.add_argument(
        "--circuits", metavar="PYTHON", help="3.12 or later, with compiled-knowledge"
    )
    parser.add_argument("--release", metavar="CHECKOUT", help="another version of pgmext, for EM")
    options = parser.parse_args()
    header = (
        "network,one query (µs),× compiled-knowledge,a row of a batch (µs),× compiled-knowledge,"
        "× pyAgrum,× a new engine"
    )
    rows = map(partial(against_peers, options.circuits), options.networks)
    print_table(header.split(","), with_mean(rows))
    if options.release:
        header = ["10,000 rows, a fifth missing", "an EM iteration (ms)", "× the other version"]
        print_table(header, em_iterations(options.release))
