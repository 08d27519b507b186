"""Polynomials of every degree, fitted to plain arrays.

Polynomials of rising degree are nested, so one QR factor gives the evidence of them all, and Bayes'
rule turns that into P(degree | data) (MacKay, "Bayesian interpolation", 1992).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy.linalg import solve_triangular

from pgmext.core import Floats, PgmextError, TooLargeError, whole_number
from pgmext.linear.default_prior import crowding, default_posterior, zero_rounding_errors
from pgmext.linear.design import QR, LegendreBasis, Span
from pgmext.linear.gaussian_prior import GaussianPrior, PowerPosteriors, check_prior
from pgmext.linear.posterior import ModelAverage, WeightPosterior
from pgmext.linear.ties import hidden_rounding, one_per_x, tie_weights

_USUAL_DEGREE = 20
_HIGHEST_DEGREE = 50
_USUAL_WEIGHTS = 100
_WORST_CONDITION = 1e13
_LARGEST_FEATURE = 1e120  # its square, times any g, still fits a float

DegreePrior: TypeAlias = Sequence[float] | Mapping[int, float] | Floats


def degree_weights(max_degree: int | None, degree_prior: DegreePrior | None) -> Floats | None:
    """The prior weight of each degree from zero, or None if the degrees are left to the data."""
    highest = None if max_degree is None else whole_number(max_degree, "max_degree")
    given = {} if degree_prior is None else _by_degree(degree_prior)
    last = max(given, default=highest)
    if last is None:
        return None
    if highest not in (None, last):
        raise PgmextError(
            f"degree_prior ends at degree {last}, but max_degree is {highest}. "
            "Leave max_degree out, or make them agree."
        )
    if last > _HIGHEST_DEGREE:
        raise TooLargeError(f"Degrees go up to {_HIGHEST_DEGREE}, not {last}.")
    return np.array([given.get(degree, 0.0) if given else 1.0 for degree in range(last + 1)])


def _by_degree(degree_prior: DegreePrior) -> dict[int, float]:
    try:
        pairs = degree_prior.items() if hasattr(degree_prior, "items") else enumerate(degree_prior)
        given = {degree: float(weight) for degree, weight in pairs}
    except (TypeError, ValueError):
        given = {}
    if not (all(weight >= 0 for weight in given.values()) and 0 < sum(given.values()) < math.inf):
        raise PgmextError(
            "degree_prior must give the degrees finite weights, none negative and not all zero, "
            f"as a list from degree 0 or as a dictionary; not {degree_prior!r}."
        )
    return {whole_number(degree, "A degree in degree_prior"): w for degree, w in given.items()}


class PolynomialFit:
    """Polynomials of each degree. With several inputs, each is a sum of one for every input.

    Attributes
    ----------
    prior, asked
        The priors as stated: on the weights, and on the degrees as `degree_weights` gives it.
    degree_prior, log_evidence : ndarray of shape (degrees,)
        For each degree from zero that x allows.
    average : ModelAverage
        The posterior of each degree, and its probability.
    rounding : float
        The step of y that intervals allow for, where a few points fit better than it; or zero.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        prior: GaussianPrior | None,
        asked: Floats | None,
        row_weights: Floats | None = None,
    ) -> None:
        self.prior, self.asked = prior, asked
        self.max_degree = _USUAL_DEGREE if asked is None else len(asked) - 1
        if asked is None:
            count = len(y) if row_weights is None else round(row_weights.sum())
            affordable = max(1, min(count - 1, _USUAL_WEIGHTS) // x.shape[1])
            asked = np.ones(1 + min(affordable, self.max_degree))
        self.basis = basis = LegendreBasis(x, len(asked) - 1)
        allowed = asked[: len(basis.sizes)]
        if not allowed.any():
            raise PgmextError(
                f"The distinct values of x allow degrees up to {len(allowed) - 1}, "
                "and degree_prior gives none of those any weight."
            )
        self.degree_prior = allowed / allowed.sum()
        self.response = response = Span(y)
        shape = len(y), len(basis.terms)
        self.qr = qr = QR(lambda rows: (basis(x[rows]), response(y[rows])), shape, row_weights)

        if prior:
            self._powers = PowerPosteriors(x, y, qr, basis, prior)
            models, self._to_basis = self._powers.models, self._powers.to_basis
        else:
            models, self._to_basis = self._default_posteriors()

        self.log_evidence = np.array([model.log_evidence for model in models])
        logs = np.where(allowed > 0, self.log_evidence, -np.inf)
        odds = allowed * np.exp(logs - logs.max())
        self.best_degree = int(odds.argmax())
        unit = 1.0 if prior else float(response.half)
        size = basis.sizes[self.best_degree]
        self.rounding = 0.0 if prior else hidden_rounding(qr, size, y, unit)
        if self.rounding:
            least = (self.rounding / unit) ** 2 / 12
            models = [replace(m, noise_variance=m.noise_variance.clip(least)) for m in models]
        self.average = ModelAverage(models, odds / odds.sum(), unit)

    def _default_posteriors(self) -> tuple[list[WeightPosterior], Floats]:
        """Each degree's posterior, and the matrix that takes its weights to those of the basis."""
        qr, basis = self.qr, self.basis
        zero_rounding_errors(qr, basis.span, self.response)
        # For evenly spread x, these give every column a norm near one.
        scales = np.sqrt((2 * basis.degrees[1:] + 1) / qr.rows)
        scales /= crowding(int(np.count_nonzero(basis.degrees == 1)), qr.rows)
        to_basis = np.diag([1, *scales])
        to_basis[0, 1:] = -scales * qr.means[:-1]
        models = [default_posterior(qr, scales[: size - 1], self.response) for size in basis.sizes]
        return models, to_basis

    def posterior(self, degree: int | None) -> ModelAverage:
        """That of one degree, or with None the average of all."""
        if degree is None:
            return self.average
        models = self.average.models
        if whole_number(degree, "degree") >= len(models):
            raise PgmextError(f"Degree {degree} was not fitted: the highest is {len(models) - 1}.")
        return ModelAverage([models[degree]], np.ones(1), self.average.unit)

    def features(self, x: Floats, size: int | None = None) -> Floats:
        """The columns that the posteriors' weights multiply, or the first `size` of them."""
        return self._columns(x, size) @ self._to_basis[:size, :size]

    def _columns(self, x: Floats, size: int | None) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            columns = self.basis(x, size)
            if np.linalg.norm(columns) < _LARGEST_FEATURE:
                return columns
        raise PgmextError("An x lies too far beyond the data to evaluate a polynomial there.")

    def mean(self, x: Floats, degree: int | None = None) -> Floats:
        """The curve of one degree, or the mean of all.

        Beyond the data, a degree of negligible probability can be large enough to carry the mean
        off. Where it strays from the most probable curve, that curve takes its place.
        """
        weights = self.posterior(degree).weights
        size = len(weights)
        mean = self._columns(x, size) @ (self._to_basis[:size, :size] @ weights)
        if degree is None and (beyond := self.is_beyond(x)).any():
            best, features = self.posterior(self.best_degree), self.features(x[beyond])
            curve, std = best.mean(features), best.std(features, noise=True)
            mean[beyond] = np.where(np.abs(mean[beyond] - curve) > std, curve, mean[beyond])
        return mean

    def is_beyond(self, x: Floats) -> np.ndarray:
        return np.abs(self.basis.span(x)).max(axis=1) > 1 + 1e-9

    def to_powers(self, size: int) -> Floats:
        """With one input, the coefficients of 1, x, x² and so on in the first `size` features."""
        if self.prior:
            return self._powers.to_powers[:size, :size]
        with np.errstate(over="ignore", invalid="ignore"):  # only for x in absurd units
            return self.basis.to_powers(size) @ self._to_basis[:size, :size]

    def coefficients(self, degree: int, level: float) -> dict[str, Floats]:
        """With one input, the posterior of the coefficient of each power."""
        columns = self.posterior(degree).describe(self.to_powers(degree + 1), level)
        if self.prior:
            columns["mean"] = self._powers.coefficients[: degree + 1, degree]
        return columns

    def least_squares(self, degree: int) -> Floats:
        """The maximum-likelihood weights of the basis."""
        size = self.posterior(whole_number(degree, "degree")).size
        r = self.qr.r[:size]
        if np.linalg.cond(r[:, :size]) > _WORST_CONDITION:
            raise PgmextError(
                f"The x values are too bunched to fix a least-squares fit of degree {degree}. "
                "Take a lower degree, or the logarithm of x."
            )
        weights = solve_triangular(r[:, :size], r[:, -1]) * self.response.half
        weights[0] += self.response.centre
        return weights


def fit_polynomials(
    x: Floats, y: Floats, prior: GaussianPrior | None, asked: Floats | None
) -> PolynomialFit:
    """Fit finite `x` of shape (rows, inputs) to finite `y`, allowing for rows that repeat."""
    check_prior(prior)
    if prior:
        return PolynomialFit(x, y, prior, asked)
    fit = PolynomialFit(x, y, None, asked, tie_weights(x, y, Span(x)))
    # Replicates that share an error agree so well that a curve through them all would win.
    most = min(2 * fit.basis.sizes[fit.best_degree], fit.qr.rows - 1)
    if fit.best_degree > 3 and (row_weights := one_per_x(x, fit.basis.span, most)) is not None:
        once = PolynomialFit(x, y, None, asked, row_weights)
        if once.best_degree < fit.best_degree and once.average.noise > 2 * fit.average.noise:
            return once
    return fit
