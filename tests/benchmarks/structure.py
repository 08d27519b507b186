"""Structure learning against pgmpy, pyAgrum and R's bnlearn, on one thread.

Run ``python -m tests.benchmarks.structure [SECTION ...]``. bnlearn is used if Rscript is on the
PATH; conda-forge has it as r-bnlearn. The peers are timed on the search alone, after they have read
the table, and pgmext from a DataFrame of categoricals.
"""

import inspect
import json
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pyagrum

import pgmext as px
from pgmext.io import find_network
from tests.benchmarks.timing import clock, print_table, race
from tests.structure.tables import hamming_distance, random_network, sample, with_gaps

ROWS = 20_000
GIVE_UP = 40  # seconds
FOLDER = tempfile.TemporaryDirectory()

BNLEARN = """
suppressMessages(library(bnlearn))
words <- commandArgs(TRUE)
data <- read.csv(words[1], colClasses = "factor")
search <- parse(text = words[2])
seconds <- replicate(as.integer(words[3]), sum(system.time(suppressWarnings(eval(search)))[1:2]))
cat(min(seconds))
"""

ALONE = """
import json, resource, sys, time, pgmext as px
from tests.structure.tables import sample
frame, search = sample("alarm", 1000).iloc[:, : int(sys.argv[2])], eval(sys.argv[1])
start = time.process_time()
search.fit(frame)
print(json.dumps([time.process_time() - start, resource.getrusage(0).ru_maxrss / 1e6]))
"""


@cache
def table(name):
    frame = sample(name, ROWS)
    return frame.loc[:, frame.nunique() > 1]  # bnlearn refuses a constant column


@cache
def csv_file(name):
    path = Path(FOLDER.name, f"{name}.csv")
    table(name).apply(lambda column: "s" + column.cat.codes.astype(str)).to_csv(path, index=False)
    return str(path)


def bnlearn_seconds(name, call, rounds):
    if not shutil.which("Rscript"):
        return float("nan")
    script = Path(FOLDER.name, "search.R")
    script.write_text(BNLEARN)
    return float(subprocess.check_output(["Rscript", script, csv_file(name), call, str(rounds)]))


def pyagrum_seconds(name):
    learner = pyagrum.BNLearner(csv_file(name))
    learner.setNumberOfThreads(1)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.setMaxTime(GIVE_UP)
    return race({"pyAgrum": learner.learnDAG}, 1)["pyAgrum"]


def seconds(search, frame, rounds=3):
    return race({"ours": lambda: search.fit(frame)}, rounds)["ours"]


def hill_climbing():
    """Hill climbing with BIC on 20,000 rows, in seconds. Target: 4x the faster peer.

    pyAgrum is stopped after 40 s, so a figure near that is a lower bound.
    """
    yield "network", "pgmext", "pyAgrum", "bnlearn", "ratio"
    for name, rounds in ("alarm", 3), ("hepar2", 2), ("andes", 1):
        ours = seconds(px.ScoreSearch(method="hill-climb"), table(name))
        agrum = min(pyagrum_seconds(name) for _ in range(rounds))
        bnlearn = bnlearn_seconds(name, "hc(data)", rounds)
        yield name, ours, agrum, bnlearn, min(agrum, bnlearn) / ours


def pc():
    """PC with chi-square on 20,000 rows, in seconds. Target: 2x bnlearn's pc.stable."""
    yield "network", "pgmext", "bnlearn", "ratio"
    call = 'pc.stable(data, test = "x2-adf", alpha = 0.05, max.sx = 5)'
    for name, rounds in ("alarm", 3), ("insurance", 2), ("hepar2", 1):
        ours = seconds(px.ConstraintSearch(), table(name), rounds)
        theirs = bnlearn_seconds(name, call, rounds)
        yield name, ours, theirs, theirs / ours


def default_search():
    """The default search on 20,000 rows, in seconds. Target: less than pgmpy's hill climbing."""
    from pgmpy.causal_discovery import HillClimbSearch

    yield "network", "pgmext", "pgmpy", "ratio"
    for name in "alarm", "insurance", "hailfinder", "hepar2":
        ours = seconds(px.ScoreSearch(), table(name), 1)
        theirs = seconds(HillClimbSearch("bic-d", show_progress=False), table(name), 1)
        yield name, ours, theirs, theirs / ours


def exact():
    """The exact methods on 1,000 rows of alarm's first columns, with at most three parents."""
    yield "method", "variables", "seconds", "peak GB", "target"
    for search, size, target in (
        ("px.ScoreSearch(method='exact', max_parents=3)", 24, "15 s"),
        ("px.StructureAveraging()", 17, ""),
        ("px.StructureAveraging()", 20, "60 s, 1 GB"),
    ):
        figures = subprocess.check_output([sys.executable, "-c", ALONE, search, str(size)])
        yield f"`{search}`", size, *json.loads(figures), target


def quality():
    """BIC above the true network's, and structural Hamming distance from it, on 20,000 rows."""
    yield "network", "hill climbing BIC", "default BIC", "hill climbing SHD", "default SHD"
    for name in "alarm", "insurance", "hailfinder", "hepar2":
        frame, truth = sample(name, ROWS), find_network(name)
        score, names = px.BIC(frame), frame.columns
        families = enumerate(truth.parents)
        true_score = sum(score.local_score(names[v], names[list(own)]) for v, own in families)
        found = [px.ScoreSearch(method=method).fit(frame) for method in ("hill-climb", "auto")]
        above = [f"{search.score_ - true_score:+,.0f}" for search in found]
        yield name, *above, *(hamming_distance(search.dag_, truth) for search in found)


def missing():
    """The default search on 5,000 rows of alarm, with values missing at random."""
    yield "values missing", "complete rows", "SHD from those", "SHD from all rows", "seconds"
    truth = find_network("alarm")
    for share in 0.05, 0.1:
        frame = with_gaps(sample(truth, 5000), share)
        dropped = px.ScoreSearch().fit(frame.dropna()).dag_
        start = clock()
        kept = px.ScoreSearch().fit(frame).dag_
        taken = clock() - start
        distances = (hamming_distance(dag, truth) for dag in (dropped, kept))
        yield f"{share:.0%}", len(frame.dropna()), *distances, taken


def growth():
    """Wide data, and averaging with missing values, in seconds."""
    yield "job", "seconds"
    for size in 125, 500:
        frame = sample(random_network(size, 0, 3), 2000)
        yield f"ScoreSearch, 2,000 rows of {size} columns", seconds(px.ScoreSearch(), frame, 1)
    frame = with_gaps(sample(random_network(17, 0, 3, cards=(2,)), 435), 0.05)
    yield "averaging, 435 rows of 17, 5% missing", seconds(px.StructureAveraging(), frame, 1)


SECTIONS = {
    f.__name__: f for f in (hill_climbing, pc, default_search, exact, quality, missing, growth)
}

if __name__ == "__main__":
    if not shutil.which("Rscript"):
        print("Rscript is not on the PATH, so bnlearn is left out and its figures read nan.")
    for section in map(SECTIONS.__getitem__, sys.argv[1:] or SECTIONS):
        print(f"\n{inspect.getdoc(section)}")
        rows = section()
        print_table(next(rows), rows)
