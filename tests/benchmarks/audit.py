"""What checking costs: an audited query against a plain one, and the commands.

Run with ``python -m tests.benchmarks.audit``.
"""

import subprocess
import sys

import numpy as np

import pgmext as px
from pgmext.bridge import to_model
from pgmext.core import TooLargeError
from pgmext.crosscheck.guard import Budget, guarded
from pgmext.crosscheck.patching import load
from pgmext.io.networks.examples import find_network, standard_files
from tests.benchmarks.timing import geometric_mean, print_table, race
from tests.networks import random_evidence

QUERIES = 3


def affordable_queries(engine, network, share):
    """One target each, leaving out those on which pgmpy would run out of memory."""
    rng = np.random.default_rng(0)
    for _ in range(QUERIES):
        evidence, target = random_evidence(rng, network, share), int(rng.integers(len(network)))
        evidence.pop(target, None)
        query = [network.variables[target]], network.decode(evidence)
        try:
            with guarded(Budget(2**30, 2e8)):
                engine.query(*query)
        except TooLargeError:
            continue
        yield query


def overhead(name, share):
    network = find_network(name)
    engine = load("inference.VariableElimination")(to_model(network))
    queries = list(affordable_queries(engine, network, share))
    if not queries:
        return [name, "too large for pgmpy", "", "", ""]

    def ask():
        for query in queries:
            engine.query(*query)

    plain = race({"plain": ask}, rounds=2)["plain"] / len(queries)
    with px.audit() as log:
        audited = race({"audited": ask}, rounds=2)["audited"] / len(queries)
    return [name, 1e3 * plain, 1e3 * audited, audited / plain, log.unchecked]


def command(*args):
    def run():
        subprocess.run([sys.executable, "-m", "pgmext", *args], capture_output=True, check=False)

    return [f"pgmext {' '.join(args)}", race({"run": run}, rounds=1)["run"]]


def main():
    for share in (0.2, 0.02):
        rows = [overhead(name, share) for name in standard_files()]
        mean = geometric_mean(row[3] for row in rows if row[3])
        header = [f"{share:.0%} observed", "pgmpy, ms", "audited, ms", "ratio", "unchecked"]
        print_table(header, [*rows, ["geometric mean (target: at most 5)", "", "", mean, ""]])
    commands = ["check alarm", "check munin", "doctor", "diff munin munin"]
    header = ["command (target for check alarm: under 15 s)", "seconds"]
    print_table(header, (command(*words.split()) for words in commands))


if __name__ == "__main__":
    main()
