"""Every function and command that the last release had, timed against that release.

    python -m tests.benchmarks.release [WORD ...]

Only jobs that hold one of the words are run. The release comes from the clone's history, and needs
beautifulsoup4. Each side has a process of its own, and they take turns. Results are printed, as
some do their work only then.
"""

import compileall
import multiprocessing
import os
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.timing import clock, print_table, with_mean

ROOT = Path(__file__).parents[2]
RELEASE = "79c5098"
PACKAGES = ["pgmext", "course_models"]
SETUP = """
import numpy as np, pandas as pd, pgmext as px
from pgmpy.inference import VariableElimination
asia, alarm, hepar2, pigs = map(px.example_network, ["asia", "alarm", "hepar2", "pigs"])
seen = {"CVP": "HIGH", "BP": "LOW", "HRBP": "HIGH"}
event = {"HYPOVOLEMIA": "TRUE"}
full, holed = (px.read_data(f"{name}.csv", alarm) for name in ("2000", "2000-incomplete"))
many = dict(full.drop(columns=list(event)).iloc[0, :12])
few = full.iloc[:, :9]
warm = px.ExactInference(alarm)
loss = pd.DataFrame({"TRUE": [0, 9], "FALSE": [1, 0]}, ["treat", "wait"])
loss = loss.rename_axis(columns="HYPOVOLEMIA")
joint = px.ExactInference(asia).query(["smoke", "lung", "bronc", "dysp"])
x, y = pd.read_csv("20000-points.csv").to_numpy().T
X = np.vander(x, 6)
scanner = px.SimulatedScanner(px.phantom(48))
scan = scanner.measure([0, 1, 2, 3, 5, 8, 13, 21])
counted = px.PriorCountEstimator().fit(alarm, full)
pgmpy = VariableElimination(alarm)
def audited():
    with px.audit():
        return [pgmpy.query([name], seen, show_progress=False) for name in list(alarm)[:9]
                if name not in seen][0]
"""
CALLS = [
    "px.ExactInference(asia).query(['lung'], {'xray': 'yes'}).values[0]",
    "px.ExactInference(alarm).query(['HYPOVOLEMIA'], seen).values[0]",
    "len(px.ExactInference(hepar2).marginals({'jaundice': 'present'}))",
    "len(px.ExactInference(pigs).marginals())",
    "warm.query(['HYPOVOLEMIA'], seen).values[0]",
    "warm.marginals(seen)",
    "warm.log_probability(seen)",
    "warm.map_query(['HYPOVOLEMIA', 'LVFAILURE'], seen)",
    "warm.most_probable(seen, k=3)",
    "len(px.ExactInference(alarm).predict_proba(holed, ['BP']))",
    "len(px.ExactInference(alarm).impute(holed))",
    "len(px.ExactInference(alarm).score_samples(holed))",
    "px.explain(asia, 'lung', {'xray': 'yes', 'dysp': 'yes', 'asia': 'yes'})",
    "px.explain(alarm, 'HYPOVOLEMIA', seen)",
    "px.explain(alarm, 'HYPOVOLEMIA', many)",
    "px.explaining_away(asia, {'lung': 'yes'}, {'xray': 'yes'}, {'tub': 'yes'})",
    "px.trace_dseparation(alarm, 'HYPOVOLEMIA', 'INTUBATION', ['BP'])",
    "px.derive(asia, {'lung': 'yes'}, {'xray': 'yes', 'dysp': 'yes'})",
    "px.derive(alarm, event, {'CVP': 'LOW'}).render('latex')",
    "px.sensitivity(alarm, event, seen)",
    "px.moments(asia, {'a': lambda lung: lung == 'yes', 'b': lambda tub: tub == 'yes'})",
    "px.check_imap(asia.subgraph(joint.variables), joint)",
    "px.network_from_joint(joint)",
    "px.decide(alarm, loss, seen)",
    "px.next_measurement(alarm, 'HYPOVOLEMIA', evidence=seen)",
    "px.next_measurement(alarm, loss=loss, evidence=seen)",
    "px.PriorCountEstimator().fit(alarm, full)",
    "px.MissingDataEM().fit(alarm, holed)",
    "px.credible_interval(counted, event, seen)",
    "px.BIC(full).local_score('BP', ('CO', 'TPR'))",
    "px.ChiSquare(full).is_independent('BP', 'HR', ['CO'])",
    "px.ScoreSearch().fit(few)",
    "px.ScoreSearch().fit(full)",
    "px.ScoreSearch().fit(holed)",
    "px.ConstraintSearch().fit(full)",
    "px.StructureAveraging().fit(few)",
    "px.compare_polynomials(x[:100], y[:100])",
    "px.compare_polynomials(x, y)",
    "px.BayesianLinearModel().fit(X, y).predict(X)",
    "px.BayesianPolynomialRegressor().fit(x[:, None], y).predict(x[:, None])",
    "px.reconstruct(scan)",
    "px.design_scan(scanner, 7)",
    "px.cross_check(asia)",
    "px.compare_networks(alarm, alarm)",
    "audited()",
    "len(px.read_data('20000.csv'))",
    "len(px.read_data('20000-incomplete.csv', alarm))",
    *(f"px.write_network(hepar2, 'a.{kind}')" for kind in ("bif", "net", "xdsl", "xmlbif")),
    *(f"px.read_network('hepar2.{kind}')" for kind in ("bif", "net", "xdsl", "xmlbif")),
]
COMMANDS = [
    "--help",
    "check asia",
    "convert munin munin.xdsl",
    "course inference",
    "decide asia --on lung",
    "derive gene A=active --given C=active",
    "diff alarm alarm",
    "dsep asia tub smoke --given dysp",
    "explain gene A --given C=active B=active",
    "explain alarm HYPOVOLEMIA --given CVP=HIGH BP=LOW --check",
    "fit alarm 2000-incomplete.csv",
    "learn 20000.csv",
    "mpe alarm --given BP=LOW",
    "polyfit 20000-points.csv --x x --y y",
    "predict alarm 20000-incomplete.csv --impute",
    "reconstruct --size 32 --budget 5",
]
names = {}


def start(tree):
    warnings.simplefilter("ignore")
    sys.path.insert(0, tree)
    exec(SETUP, names)
    assert names["px"].__file__.startswith(tree)


def call_seconds(call):
    """The best of the runs that fit in a tenth of a second."""
    code, times = compile(f"str({call})", "call", "eval"), []
    while sum(times) < 0.1:
        before = clock()
        eval(code, names)
        times.append(clock() - before)
    return min(times)


def command_seconds(line):
    before = clock()
    command = [sys.executable, "-m", "pgmext", *line.split()]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": sys.path[0]}, capture_output=True
    )
    assert done.returncode < 2 and b"Traceback" not in done.stderr, done.stderr
    return clock() - before


def prepare(folder):
    """Both sides' code, compiled as an installation is, and the files that the jobs read."""
    from pgmext import example_network, write_network
    from tests.benchmarks.commands import write_data

    archive = folder / "release.tar"
    subprocess.run(["git", "archive", "-o", archive, RELEASE, *PACKAGES], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder / "release")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / "now" / package)
    compileall.compile_dir(folder, quiet=1)
    write_data(folder)
    for kind in ("bif", "net", "xdsl", "xmlbif"):
        write_network(example_network("hepar2"), folder / f"hepar2.{kind}")


def rows(folder, words):
    spawn = multiprocessing.get_context("spawn")
    sides = [ProcessPoolExecutor(1, spawn, start, [f"{folder}/{x}"]) for x in ("release", "now")]
    for timer, jobs in ((call_seconds, CALLS), (command_seconds, COMMANDS)):
        for job in jobs:
            if not words or any(word in job for word in words):
                rounds = [[side.submit(timer, job).result() for side in sides] for _ in range(4)]
                then, now = map(min, zip(*rounds, strict=True))
                yield f"`{job}`", 1000 * then, 1000 * now, now / then


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with TemporaryDirectory() as folder:
        prepare(Path(folder))
        os.chdir(folder)
        print_table(["job", "then, ms", "now, ms", "ratio"], with_mean(rows(folder, sys.argv[1:])))
