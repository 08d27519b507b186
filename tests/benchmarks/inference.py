"""Single queries against pyAgrum: ``python -m tests.benchmarks.inference [--all] [NETWORK ...]``.

Every query has fresh evidence on a fresh fifth of the variables, with labels in and out. Engines
are warm. "Break-even" is the number of `marginals` queries whose savings equal the measured time to
compile the circuit, and then that plus the time to load numba. With ``--all``, a second table has
pgmpy, the best configuration, and the start of a new engine.
"""

import argparse
import math
import subprocess
import sys
from collections import Counter
from functools import cache, cached_property, partial
from importlib import import_module

import numpy as np
import pyagrum

import pgmext as px
from pgmext.engine import as_engine
from pgmext.io import find_network
from pgmext.plugins.inference import ExactInference
from tests.benchmarks.peers import STANDARD, as_evidence, cold, partial_rows, to_pyagrum, warming
from tests.benchmarks.timing import print_table, race, with_mean

from pgmpy.inference import VariableElimination  # isort: skip

JUNCTION_TREES = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
# pgmpy's default order cannot label so many variables, or runs out of memory, on these.
BEYOND_PGMPY = {"link", "munin1"}


class Case:
    def __init__(self, name):
        self.name = name
        self.network = network = find_network(name)
        self.peer = to_pyagrum(network)
        heavy = len(network) > 120 or sum(cpd.size for cpd in network.cpds) > 10**4
        count = 5 if name == "link" else 21 if heavy else 201  # pyAgrum takes seconds on link
        rng = np.random.default_rng(0)
        self.queries = [
            (evidence, str(rng.choice([v for v in network.variables if v not in evidence])))
            for evidence in as_evidence(network, partial_rows(network, count))
        ]
        self.warm = ExactInference(network)
        with warming():
            self.compiling = race({"": partial(self.warm.marginals, self.queries[0][0])}, 1)[""]

    @cached_property
    def model(self):
        return px.example_network(self.name)

    def milliseconds(self, rivals, queries=None):
        """Mean time a query. The rivals take turns on four slices of the queries."""
        first, *rest = queries or self.queries
        total = Counter()
        for ask in rivals.values():
            ask(*first)
        for part in (rest[start::4] for start in range(4)):
            total.update(race({k: partial(ask_all, ask, part) for k, ask in rivals.items()}, 1))
        return {name: 1000 * total[name] / len(rest) for name in rivals}


def ask_all(ask, queries):
    for query in queries:
        ask(*query)


def all_marginals(case):
    def peer(engine, evidence, _):
        engine.setEvidence(evidence)
        engine.makeInference()
        return {v: engine.posterior(v) for v in case.network.variables if v not in evidence}

    def ours(engine, evidence, _):
        return engine.marginals(evidence)

    rivals = {kind: partial(peer, kind(case.peer)) for kind in JUNCTION_TREES}
    evidence, target = case.queries[0]
    theirs = rivals[JUNCTION_TREES[0]](evidence, target)[target].tolist()
    np.testing.assert_allclose([*case.warm.marginals(evidence)[target].values()], theirs, atol=1e-6)
    rivals["warm"] = partial(ours, case.warm)
    rivals["dense"] = partial(ours, ExactInference(case.network))
    with cold():
        times = case.milliseconds(rivals)
    warm, dense = times.pop("warm"), times.pop("dense")
    prices = case.compiling, case.compiling + numba_seconds()
    gains = as_engine(case.warm).compiler._ready[0] and dense > 1.3 * warm
    even = [math.ceil(1000 * price / (dense - warm)) if gains else None for price in prices]
    return warm, min(times.values()) / warm, dense / warm, *even


@cache
def numba_seconds():
    """To load the kernel, from numba's cache if there is one."""
    code = "import time, pgmext.engine.batch; start = time.process_time()\n"
    code += "import pgmext.engine.kernel; print(time.process_time() - start)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def query(engine, evidence, target):
    return engine.query([target], evidence, show_progress=False)


def one_target(case):
    def peer(engine, evidence, target):
        engine.setEvidence(evidence)
        engine.setTargets({target})
        engine.makeInference()
        return engine.posterior(target)

    kinds = (*JUNCTION_TREES, pyagrum.VariableElimination)
    rivals = {kind: partial(peer, kind(case.peer)) for kind in kinds}
    times = case.milliseconds(rivals | {"ours": partial(query, case.warm)})
    ours = times.pop("ours")
    return ours, min(times.values()) / ours


def against_pgmpy(case):
    if case.name in BEYOND_PGMPY:
        return [None]
    engines = {"ours": case.warm, "pgmpy": VariableElimination(case.model)}
    times = case.milliseconds({name: partial(query, engine) for name, engine in engines.items()})
    return [times["pgmpy"] / times["ours"]]


def best_configuration(case):
    def peer(engine, evidence, _):
        engine.setEvidence(evidence)
        return engine.mpe()

    def runs(query):
        try:
            return peer(pyagrum.LazyPropagation(case.peer), *query) is not None
        except pyagrum.GumException:
            return False

    ours = ExactInference(case.model)
    rivals = {"ours": lambda evidence, _: ours.most_probable(evidence)}
    queries = list(filter(runs, case.queries)) if len(case.network) < 120 else []
    if len(queries) < 5:
        return case.milliseconds(rivals)["ours"], None
    rivals["peer"] = partial(peer, pyagrum.LazyPropagation(case.peer))
    times = case.milliseconds(rivals, queries)
    return times["ours"], times["peer"] / times["ours"]


def first_answer(case):
    def start(kind):
        for evidence, target in case.queries[:3]:
            kind(case.model).query([target], evidence, show_progress=False)

    kinds = [ExactInference] + [VariableElimination] * (len(case.network) <= 100)
    own, *pgmpy = race({kind: partial(start, kind) for kind in kinds}, 2).values()
    return 1000 * own / 3, pgmpy[0] / own if pgmpy else None


def table(header, jobs, names):
    rows = ([case.name, *(x for job in jobs for x in job(case))] for case in map(Case, names))
    print_table(header.split(","), with_mean(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=STANDARD)
    parser.add_argument("--all", action="store_true")
    options = parser.parse_args()
    import_module("pgmext.engine.kernel")  # so that no network is charged for it

    header = (
        "network,all marginals (ms),× pyAgrum,× dense executor,break-even,with numba's load,"
        "one target (ms),× pyAgrum"
    )
    table(header, (all_marginals, one_target), options.networks)
    if options.all:
        header = (
            "network,one target × pgmpy,best configuration (ms),× pyAgrum,"
            "plan and first answer (ms),× pgmpy"
        )
        table(header, (against_pgmpy, best_configuration, first_answer), options.networks)
