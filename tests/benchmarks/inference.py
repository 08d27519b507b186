"""Single queries against pyAgrum and pgmpy: ``python -m tests.benchmarks.inference [NETWORK ...]``.

Every query has fresh evidence on a fresh fifth of the variables, with labels in and out. Each
engine is built, and has answered once, before it is timed; the last table times that start.
"""

import sys
from collections import Counter
from functools import partial

import numpy as np
import pyagrum

import pgmext as px
from pgmext.plugins.inference import ExactInference
from tests.benchmarks.peers import STANDARD, as_evidence, partial_rows, to_pyagrum
from tests.benchmarks.timing import geometric_mean, print_table, race

from pgmpy.inference import VariableElimination  # isort: skip

JUNCTION_TREES = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
# pgmpy's default order cannot label so many variables, or runs out of memory, on these.
BEYOND_PGMPY = {"link", "munin1"}


class Case:
    def __init__(self, name):
        self.name, self.model = name, px.example_network(name)
        self.network = network = px.as_network(self.model)
        self.peer = to_pyagrum(network)
        heavy = len(network) > 120 or sum(table.size for table in network.cpds) > 10**4
        count = 5 if name == "link" else 21 if heavy else 201  # pyAgrum takes seconds on link
        rng = np.random.default_rng(0)
        self.queries = [
            (evidence, str(rng.choice([v for v in network.variables if v not in evidence])))
            for evidence in as_evidence(network, partial_rows(network, count))
        ]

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

    ours = ExactInference(case.model)
    rivals = {kind: partial(peer, kind(case.peer)) for kind in JUNCTION_TREES}
    evidence, target = case.queries[0]
    theirs = rivals[JUNCTION_TREES[0]](evidence, target)[target].tolist()
    np.testing.assert_allclose([*ours.marginals(evidence)[target].values()], theirs, atol=1e-6)
    times = case.milliseconds(rivals | {"ours": lambda evidence, _: ours.marginals(evidence)})
    own = times.pop("ours")
    return own, min(times.values()) / own


def one_target(case):
    def peer(engine, evidence, target):
        engine.setEvidence(evidence)
        engine.setTargets({target})
        engine.makeInference()
        return engine.posterior(target)

    def query(engine, evidence, target):
        return engine.query([target], evidence, show_progress=False)

    kinds = (*JUNCTION_TREES, pyagrum.VariableElimination)
    rivals = {kind: partial(peer, kind(case.peer)) for kind in kinds}
    rivals["ours"] = partial(query, ExactInference(case.model))
    if case.name not in BEYOND_PGMPY:
        rivals["pgmpy"] = partial(query, VariableElimination(case.model))
    times = case.milliseconds(rivals)
    own, pgmpy = times.pop("ours"), times.pop("pgmpy", None)
    return own, min(times.values()) / own, pgmpy and pgmpy / own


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


def table(cases):
    rows = []
    for case in cases:
        jobs = (all_marginals, one_target, best_configuration, first_answer)
        rows.append([cell for job in jobs for cell in job(case)])
        yield [case.name, len(case.network), *(cell or "–" for cell in rows[-1])]
    columns = [[cell for cell in column if cell] for column in zip(*rows, strict=True)]
    yield ["geometric mean", "", *(geometric_mean(cells) if cells else "–" for cells in columns)]


if __name__ == "__main__":
    header = (
        "network,nodes,all marginals (ms),× pyAgrum,one target (ms),× pyAgrum,× pgmpy,"
        "best configuration (ms),× pyAgrum,plan and first answer (ms),× pgmpy"
    )
    print_table(header.split(","), table(map(Case, sys.argv[1:] or STANDARD)))
