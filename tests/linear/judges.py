"""The models' definitions, computed slowly and in other ways than the package does."""

import math
from fractions import Fraction

import numpy as np
from numpy.polynomial import chebyshev, legendre
from scipy import integrate, special

from pgmext import BayesianLinearModel, compare_polynomials


def legendre_design(x, degree, new=None):
    """The default prior's columns, at `x` or at other points."""

    def columns(points):
        t = (2 * np.asarray(points, float) - x.min() - x.max()) / (x.max() - x.min())
        return legendre.legvander(t, degree)[:, 1:]

    scales = np.sqrt((2 * np.arange(1, degree + 1) + 1) / len(x))
    return (columns(x if new is None else new) - columns(x).mean(axis=0)) * scales


class DefaultModel:
    """The default prior on centred columns: ridge regression, under adaptive quadrature in g."""

    def __init__(self, design, y):
        self.design, self.mean, self.y, self.n = design, y.mean(), y - y.mean(), len(y)
        self.top = max(map(self._log_integrand, np.arange(-8.0, 90)))
        self.mass = self._integral(lambda *_: 1)
        self.log_factor = self.top + math.log(self.mass)  # against the intercept alone

    def expect(self, function):
        """The posterior mean of function(ridge weights, root of their precision, noise scale²)."""
        return self._integral(function) / self.mass

    def cdf(self, row, value, noise=True):
        def given_g(weights, root, variance):
            spread = noise + 1 / self.n + (np.linalg.solve(root.T, row) ** 2).sum()
            z = (value - self.mean - row @ weights) / math.sqrt(variance * spread)
            return special.stdtr(self.n - 1, z)

        return self.expect(given_g)

    def _ridge(self, log_g):
        size = self.design.shape[1]
        ridge = np.eye(size, size + 1) * math.exp(-log_g / 2)
        r = np.linalg.qr(np.vstack([np.column_stack([self.design, self.y]), ridge]), "r")
        return np.linalg.solve(r[:-1, :-1], r[:-1, -1]), r[:-1, :-1], r[-1, -1] ** 2 / (self.n - 1)

    def _log_integrand(self, log_g, ridge=None):
        _, root, variance = ridge or self._ridge(log_g)
        determinant = 2 * np.log(np.abs(root.diagonal())).sum() + len(root) * log_g
        prior = math.log(self.n / 2 / math.pi) - log_g - self.n * math.exp(-log_g)
        return (prior - determinant - (self.n - 1) * math.log(variance / self.y.var(ddof=1))) / 2

    def _integral(self, function):
        def integrand(log_g):
            ridge = self._ridge(log_g)
            return math.exp(self._log_integrand(log_g, ridge) - self.top) * function(*ridge)

        return integrate.quad(integrand, -8, 90, points=[0, 5, 10, 20, 40], epsrel=1e-11)[0]


def exact_gaussian(design, y, weight_variance, noise_variance):
    """log N(y; 0, K), and K⁻¹y, by elimination on the dense K in fractions."""
    design = np.array([[Fraction(cell) for cell in row] for row in design])
    y = np.array([Fraction(value) for value in y])
    n = len(y)
    covariance = design @ design.T * Fraction(weight_variance)
    system = np.column_stack([covariance + np.eye(n, dtype=object) * Fraction(noise_variance), y])
    determinant = Fraction(1)
    for k in range(n):
        determinant *= system[k, k]
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    log_determinant = math.log(determinant.numerator) - math.log(determinant.denominator)
    squares = float(y @ system[:, -1])
    return -(n * math.log(2 * math.pi) + log_determinant + squares) / 2, system[:, -1]


def trial(rng, n, fresh=0):
    """A degree from 0 to 6, and n + `fresh` noisy points of a random polynomial of that degree."""
    degree = int(rng.integers(7))
    coefficients = rng.standard_normal(degree + 1)
    coefficients[-1] += math.copysign(0.5, coefficients[-1])
    x = rng.uniform(-1, 1, n + fresh)
    signal = chebyshev.chebval(x, coefficients)
    noise = rng.choice([0.03, 0.1, 0.3]) * (signal[:n].std() if degree else 1)
    return degree, x, signal + rng.normal(0, noise, len(x))


def tied_trial(rng, kind, n=15, fresh=20):
    """The degree, the rows to fit and new points, with `n` distinct x and ties of one `kind`."""
    degree = int(rng.integers(5))
    coefficients = rng.standard_normal(degree + 1)
    coefficients[-1] += math.copysign(0.5, coefficients[-1])
    repeats, noise, step = TIES[kind]
    x = np.r_[np.repeat(rng.uniform(-1, 1, n), repeats), rng.uniform(-1, 1, fresh)]
    y = chebyshev.chebval(x, coefficients) + rng.normal(0, noise, len(x))
    y = y if step is None else step * np.round(y / step)
    rows = np.arange(n * repeats)
    copied = {"two rows copied": rows[:2], "all rows copied": rows, "replicates copied": rows}
    rows = np.r_[rows, copied.get(kind, rows[:0])]
    return degree, (x[rows], y[rows]), (x[-fresh:], y[-fresh:])


# Measurements at each x, their noise, and the step to which they are rounded.
TIES = {
    "clean": (1, 0.1, None),
    "two rows copied": (1, 0.1, 0.01),
    "all rows copied": (1, 0.1, None),
    "replicates that all round alike": (3, 0.001, 0.3),
    "replicates that mostly round alike": (3, 0.05, 0.3),
    "clean replicates": (3, 0.1, None),
    "replicates that tie by chance": (3, 0.1, 0.1),
    "replicates copied": (3, 0.1, None),
}


def tied_quality(kind, trials):
    """How often the true degree is found, and how often 95% intervals hold a new point."""
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(trials):
        degree, rows, (x, y) = tied_trial(rng, kind)
        result = compare_polynomials(*rows)
        band = result.predict(x)
        covered = (band["low"] <= y) & (y <= band["high"])
        outcomes.append((result.best_degree == degree, covered.mean()))
    return np.mean(outcomes, axis=0)


def wide_quality(rows, columns, noise, trials):
    """The median of noise_ over the truth, and coverage, for a signal of unit variance."""
    rng, ratios, covered = np.random.default_rng(0), [], []
    for _ in range(trials):
        design = rng.normal(size=(rows + 20, columns))
        y = design @ rng.normal(0, columns**-0.5, columns) + rng.normal(0, noise, rows + 20)
        model = BayesianLinearModel().fit(design[:rows], y[:rows])
        band = model.predict_interval(design[rows:])
        ratios.append(model.noise_ / noise)
        covered.append((band["low"] < y[rows:]) & (y[rows:] < band["high"]))
    return np.median(ratios), np.mean(covered)


def sine(n, noise=0.2, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, n)
    return x, np.sin(2 * np.pi * x) + rng.normal(0, noise, n)
