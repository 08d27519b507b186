"""`predict_proba` on every variable: ``python -m tests.benchmarks.batches [PYTHON]``.

PYTHON is an interpreter that has compiled-knowledge, which needs Python 3.12 or later. The peers'
times leave out their planning and compiling. Ours include it, and the DataFrames in and out.
"""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum

import pgmext as px
from pgmext.bridge import decode_frame
from pgmext.core import MISSING, Dataset
from pgmext.io import find_network
from tests.benchmarks.peers import STANDARD, as_evidence, partial_rows, to_pyagrum
from tests.benchmarks.timing import print_table, race


def rows_of(name, count):
    network = find_network(name)
    codes = partial_rows(network, count)
    return network, codes, decode_frame(Dataset(network.variables, network.states, codes))


def circuit_seconds(network, codes, last_answer):
    families = [network.family(v) for v in range(len(network))]
    job = pickle.dumps((families, [table.tolist() for table in network.cpds], codes.T.tolist()))
    command = [sys.argv[1], str(Path(__file__).with_name("circuits.py"))]
    seconds, theirs = pickle.loads(subprocess.check_output(command, input=job))
    # For an observed cell they give its indicator, and we its posterior given the other cells.
    unobserved = np.repeat(codes[:, -1] == MISSING, network.cards)
    np.testing.assert_allclose(last_answer[unobserved], np.array(theirs)[unobserved], atol=1e-9)
    return seconds / codes.shape[1]


def against_peers(name):
    def peer(engine):
        for evidence in some:
            engine.setEvidence(evidence)
            engine.makeInference()
            [engine.posterior(v) for v in network.variables if v not in evidence]

    def ours():
        return px.ExactInference(network).predict_proba(frame)

    network, codes, frame = rows_of(name, 10_000)
    some, model = as_evidence(network, codes[:, :100]), to_pyagrum(network)
    kinds = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
    times = race({"ours": ours} | {kind: partial(peer, kind(model)) for kind in kinds}, 2)
    own, circuit = times.pop("ours") / len(frame), "not run"
    if sys.argv[1:]:
        circuit = circuit_seconds(network, codes[:, -2000:], ours().iloc[-1]) / own
    return name, 1000 * own, circuit, min(times.values()) / len(some) / own


def against_single_queries(name):
    def singles():
        engine = px.ExactInference(network)
        return [engine.marginals(evidence) for evidence in findings]

    network, codes, frame = rows_of(name, 100)
    findings = as_evidence(network, codes)
    rivals = {"batch": lambda: px.ExactInference(network).predict_proba(frame), "single": singles}
    times = race(rivals, 1 if len(network) > 120 else 3)
    return name, 10 * times["batch"], times["single"] / times["batch"]


if __name__ == "__main__":
    print_table(
        ["10,000 rows", "ms a row", "× compiled-knowledge", "× pyAgrum"],
        map(against_peers, ["alarm", "hepar2", "insurance", "hailfinder", "pathfinder"]),
    )
    print_table(["100 rows", "ms a row", "× single queries"], map(against_single_queries, STANDARD))
