"""Dynamic and noisy-OR models, from a new engine: ``python -m tests.benchmarks.models``."""

from functools import partial

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import DBNInference

import pgmext as px
from tests.benchmarks.timing import print_table, race
from tests.models.builders import diagnosis, umbrella


def marginals(model, evidence):
    return px.ExactInference(model).marginals(evidence)


def seconds(function, *arguments):
    return race({"": partial(function, *arguments)}, rounds=1)[""]


def smoothing():
    model = umbrella()  # DBNInference takes only unnamed states, and needs every CPD
    model.cpds = [
        TabularCPD(x.variable, 2, x.get_values(), x.variables[1:], x.cardinality[1:])
        for x in model.cpds
    ]
    model.initialize_initial_state()
    for slices in (100, 1000, 10_000):
        seen = np.random.default_rng(0).integers(2, size=slices).tolist()
        evidence = {("Umbrella", t): state for t, state in enumerate(seen)}
        rivals = {"ours": partial(marginals, model, evidence)}
        if slices == 100:
            rain = [("Rain", t) for t in range(slices)]
            rivals["theirs"] = partial(DBNInference(model).query, rain, evidence)
        times = race(rivals, rounds=3 if slices == 100 else 1)
        ratio = times["theirs"] / times["ours"] if "theirs" in times else ""
        yield slices, times["ours"], times.get("theirs", ""), ratio


def noisy():
    for diseases, findings, causes in [(500, 1, 500), (500, 4000, 10), (500, 4000, 40)]:
        model, priors, gates = diagnosis(diseases, findings, causes)
        evidence = {name: str(i < 10) for i, name in enumerate(list(gates)[:60])}

        def posteriors(model=model, priors=priors, evidence=evidence):
            return px.ExactInference(model).query(list(priors), evidence, joint=False)

        yield findings, causes, seconds(posteriors), seconds(marginals, model, evidence)


if __name__ == "__main__":
    print_table(["slices", "s", "DBNInference s", "ratio (target 20)"], smoothing())
    print_table(["findings", "causes of each", "500 diseases, s", "all variables, s"], noisy())
