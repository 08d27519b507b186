"""Polynomial comparison against scikit-learn's BayesianRidge, fitted once for each degree.

With ``quality`` as its argument, it runs the seeded trials of degree and coverage instead.
"""

import sys
import tracemalloc
from functools import partial
from itertools import product, starmap

import numpy as np
from numpy.polynomial.legendre import legvander
from sklearn.linear_model import BayesianRidge

from pgmext import BayesianLinearModel, GaussianPrior, compare_polynomials
from tests.benchmarks.timing import print_table, race
from tests.linear.judges import TIES, sine, tied_quality, trial, wide_quality


def ridge_degree(x, y):
    """The peer gets the same well-conditioned columns, built once."""
    design = legvander(2 * (x - x.min()) / np.ptp(x) - 1, min(20, len(x) - 1))
    sizes = range(1, design.shape[1] + 1)
    fits = (BayesianRidge(compute_score=True).fit(design[:, :size], y) for size in sizes)
    return np.argmax([fit.scores_[-1] for fit in fits])


def repeated(times, function, *args, **options):
    return lambda: [function(*args, **options) for _ in range(times)]


def peak_megabytes(run):
    tracemalloc.start()
    run()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def all_degrees(n, target):
    x, y = sine(n)
    times = max(1, 2000 // n)
    rivals = {
        "default": repeated(times, compare_polynomials, x, y),
        "gaussian": repeated(times, compare_polynomials, x, y, prior=GaussianPrior(200, 0.04)),
        "peer": repeated(times, ridge_degree, x, y),
    }
    ours, gaussian, peer = (1000 * seconds / times for seconds in race(rivals, 2).values())
    memory = peak_megabytes(partial(compare_polynomials, x, y))
    return f"{n:,}", f"{ours:.1f}", f"{peer:.0f}", peer / ours, target, peer / gaussian, memory


def intervals(n):
    result, x = compare_polynomials(*sine(n)), np.linspace(0, 1, 1_000_000)
    rivals = {count: partial(result.predict, x[:: len(x) // count]) for count in (100, len(x))}
    return f"{n:,}", *(f"{1000 * seconds:.0f}" for seconds in race(rivals, 1).values())


def one_design(rows, columns):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(rows, columns))
    y = design @ rng.normal(size=columns) + rng.normal(size=rows)
    models = {"ours": BayesianLinearModel(), "peer": BayesianRidge()}
    ours, peer = race({k: partial(model.fit, design, y) for k, model in models.items()}).values()
    return f"{rows:,} x {columns:,}", f"{1000 * ours:.1f}", f"{1000 * peer:.1f}", peer / ours


def quality(n, trials=2000, fresh=5):
    rng, outcomes = np.random.default_rng(n), []
    for number in range(trials):
        degree, x, y = trial(rng, n, fresh)
        result = compare_polynomials(x[:n], y[:n])
        band = result.predict(x[n:])
        covered = np.mean((band["low"] < y[n:]) & (y[n:] < band["high"]))
        peer = ridge_degree(x[:n], y[:n]) == degree if number < trials / 4 else np.nan
        outcomes.append((result.best_degree == degree, peer, covered))
    return n, *(f"{share:.1%}" for share in np.nanmean(outcomes, axis=0))


def wide(columns, noise):
    ratio, covered = wide_quality(20, columns, noise, 200)
    return columns, str(noise), f"{ratio:.2f}", f"{covered:.1%}"


if __name__ == "__main__" and sys.argv[1:] == ["quality"]:
    header = ["points", "true degree", "BayesianRidge", "95% intervals cover"]
    print_table(header, map(quality, [10, 30, 100]))
    rows = ((kind, *(f"{share:.1%}" for share in tied_quality(kind, 500))) for kind in TIES)
    print_table(["rows", "true degree", "95% intervals cover"], rows)
    header = ["columns", "noise", "median `noise_` / noise", "95% intervals cover"]
    print_table(header, starmap(wide, product([19, 40, 400], [0.3, 1, 10])))
elif __name__ == "__main__":
    header = ["points", "ms", "BayesianRidge ms", "ratio", "target", "GaussianPrior ratio", "MB"]
    print_table(header, map(all_degrees, [100, 10_000, 1_000_000], [3, "", 20]))
    header = ["points fitted", "100 intervals, ms", "1,000,000 intervals, ms"]
    print_table(header, map(intervals, [10, 100, 10_000]))
    header = ["design", "ms", "BayesianRidge ms", "ratio"]
    print_table(header, map(one_design, [1000, 200_000, 5000, 200], [10, 50, 500, 3000]))
