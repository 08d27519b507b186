"""Fitted models on plain arrays: polynomials of every degree, or one given design matrix.

Polynomials of rising degree are nested, so one QR factor gives the evidence of them all, and Bayes'
rule turns that into P(degree | data) (MacKay, "Bayesian interpolation", 1992).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from pgmext.core import Floats, PgmextError, whole_number
from pgmext.linear.basis import Basis
from pgmext.linear.evidence import (
    crowding,
    default_posterior,
    gaussian_posterior,
    intercept_evidence,
    last_place,
    without_rounding,
)
from pgmext.linear.monomials import monomial_posteriors
from pgmext.linear.posterior import ModelAverage, WeightPosterior
from pgmext.linear.priors import DegreePrior, GaussianPrior, check_prior, degree_weights
from pgmext.linear.qr import EPSILON, QR, Span
from pgmext.linear.ties import one_per_x, row_weights

_Settings = tuple[int | None, GaussianPrior | None, DegreePrior | None]

_USUAL_WEIGHTS = 100
_WORST_CONDITION = 1e13
_LARGEST_FEATURE = 1e120  # its square, times any g, still fits a float


@dataclass(frozen=True, eq=False)
class PolynomialFit:
    """Polynomials of each degree. With several inputs, each is a sum of one for every input.

    Attributes
    ----------
    average : ModelAverage
        A model for each degree from zero.
    degree_prior : ndarray of shape (degrees,)
    mix, powers : ndarray of shape (weights, weights)
        They take the models' weights to those of `basis`, and to those of plain powers.
    coefficients : list of ndarray
        For each degree, the posterior mean weights of plain powers.
    step : float
        The rounding of y that intervals allow for, where a few points fit better than it.
    settings : tuple
        The arguments of `of` after the data.
    """

    basis: Basis
    qr: QR
    response: Span
    average: ModelAverage
    degree_prior: Floats
    mix: Floats
    powers: Floats
    coefficients: list[Floats]
    step: float
    settings: _Settings

    @classmethod
    def of(
        cls,
        x: Floats,
        y: Floats,
        max_degree: int | None,
        prior: GaussianPrior | None,
        degree_prior: DegreePrior | None,
    ) -> Self:
        """Fit finite `x` of shape (rows, inputs) to finite `y`."""
        check_prior(prior)
        settings = max_degree, prior, degree_prior
        fit = cls._weighted(x, y, None if prior else row_weights(x, y), settings)
        # Replicates that share an error agree so well that a curve through them all would win.
        most = min(2 * fit.basis.sizes[fit.best_degree], fit.qr.rows - 1)
        if not prior and fit.best_degree > 3 and (counted := one_per_x(x, most)) is not None:
            once = cls._weighted(x, y, counted, settings)
            if once.best_degree < fit.best_degree and once.average.noise > 2 * fit.average.noise:
                return once
        return fit

    @classmethod
    def _weighted(cls, x: Floats, y: Floats, counted: Floats | None, settings: _Settings) -> Self:
        max_degree, prior, degree_prior = settings
        weights = degree_weights(max_degree, degree_prior)
        if max_degree is None and degree_prior is None:
            count = len(y) if counted is None else round(counted.sum())
            weights = weights[: 1 + max(1, min(count - 1, _USUAL_WEIGHTS) // x.shape[1])]
        basis, response = Basis.of(x, len(weights) - 1), Span.of(y)
        weights = weights[: len(basis.sizes)]
        if not weights.any():
            raise PgmextError(
                f"The distinct values of x allow degrees up to {len(weights) - 1}, "
                "and degree_prior gives none of those any weight."
            )

        def design(rows: slice) -> Floats:
            block = basis(x[rows], spare=1)
            block[:, -1] = response(y[rows])
            return block

        qr = QR.of(design, len(y), basis.sizes[-1] + 1, counted)
        if prior is None:
            unit, qr = float(response.half), without_rounding(qr, basis.span, response)
            models, mix = _default_posteriors(qr, basis, response)
            with np.errstate(over="ignore", invalid="ignore"):  # only for x in absurd units
                powers = basis.powers() @ mix
                means = [unit * powers[: m.size, : m.size] @ (m.shares @ m.means) for m in models]
        else:
            unit = 1.0
            models, mix, powers, means = monomial_posteriors(x, y, qr, basis, response, prior)
        logs = np.where(weights > 0, [model.log_evidence for model in models], -np.inf)
        odds = weights * np.exp(logs - logs.max())
        step = 0.0 if prior else _hidden_step(qr, basis.sizes[odds.argmax()], y, unit)
        models = [replace(m, noise=np.maximum(m.noise, (step / unit) ** 2 / 12)) for m in models]
        average = ModelAverage(models, odds / odds.sum(), unit)
        weights = weights / weights.sum()
        return cls(basis, qr, response, average, weights, mix, powers, means, step, settings)

    @property
    def best_degree(self) -> int:
        return int(self.average.probabilities.argmax())

    def by_degree(self) -> pd.DataFrame:
        """Each degree's evidence, its parts and its probability."""
        evidence, fits = np.array([(m.log_evidence, m.fit) for m in self.average.models]).T
        squares = np.array([self.qr.residual(size) for size in self.basis.sizes])
        columns = {
            "log_evidence": evidence,
            "probability": self.average.probabilities,
            "fit": fits,
            "penalty": fits - evidence,
            "rms_residual": self.response.half * np.sqrt(squares / self.qr.rows),
            "prior": self.degree_prior,
        }
        return pd.DataFrame(columns, pd.RangeIndex(len(evidence), name="degree"))

    def by_power(self, degree: int, level: float) -> pd.DataFrame:
        """The posterior of each coefficient of one degree."""
        model = self.only(degree)
        size = len(model.weights)
        columns = model.describe(self.powers[:size, :size], level)
        columns["mean"] = self.coefficients[degree]
        return pd.DataFrame(columns, pd.RangeIndex(size, name="power"))

    def mean(self, x: Floats) -> Floats:
        """The mean over degrees, unless beyond the data it strays from the most probable curve.

        Out there a degree of negligible probability can be large enough to carry the mean off.
        """
        features, best = self.features(x), self.only(self.best_degree)
        mean, rows = self.average.mean(features), np.flatnonzero(self.is_beyond(x))
        curve, std = best.mean(features[rows]), best.std(features[rows], noise=True)
        mean[rows] = np.where(np.abs(mean[rows] - curve) > std, curve, mean[rows])
        return mean

    def is_beyond(self, x: Floats) -> NDArray[np.bool_]:
        return np.abs(self.basis.span(x)).max(axis=1) > 1 + 1e-9

    def features(self, x: Floats, size: int | None = None) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            columns = self.basis(x)[:, :size]
        if not np.abs(columns).max(initial=0) < _LARGEST_FEATURE:
            raise PgmextError("An x lies too far beyond the data to evaluate a polynomial there.")
        return columns @ self.mix[:size, :size]

    def only(self, degree: int | None) -> ModelAverage:
        """The model of one degree, or with None the average of all."""
        if degree is None:
            return self.average
        models = self.average.models
        if whole_number(degree, "degree") >= len(models):
            raise PgmextError(f"Degree {degree} was not fitted: the highest is {len(models) - 1}.")
        return ModelAverage([models[degree]], np.ones(1), self.average.unit)

    def least_squares(self, degree: int) -> Floats:
        """The maximum-likelihood weights of the basis."""
        size = len(self.only(whole_number(degree, "degree")).weights)
        r = self.qr.r[:size]
        if np.linalg.cond(r[:, :size]) > _WORST_CONDITION:
            raise PgmextError(
                f"The x values are too bunched to fix a least-squares fit of degree {degree}. "
                "Take a lower degree, or the logarithm of x."
            )
        weights = solve_triangular(r[:, :size], r[:, -1]) * self.response.half
        weights[0] += self.response.centre
        return weights


def _hidden_step(qr: QR, size: int, y: Floats, unit: float) -> float:
    """The step to which y is rounded, if a few points fit closer than its variance, step² / 12."""
    spare = qr.rows - size
    # Luck keeps rounded values on a line for longer: it takes only a slope near a round number.
    step = last_place(y) if spare < (20 if size == 2 else 8) else 0.0
    return step if qr.residual(size) < spare * (step / unit) ** 2 / 12 else 0.0


def _default_posteriors(
    qr: QR, basis: Basis, response: Span
) -> tuple[list[WeightPosterior], Floats]:
    # For evenly spread x, these give every column a norm near one.
    scales = np.sqrt((2 * basis.degrees[1:] + 1) / qr.rows)
    scales /= crowding(int(np.count_nonzero(basis.degrees == 1)), qr.rows)
    models = [default_posterior(qr, scales[: n - 1], response) for n in basis.sizes]
    mix = np.diag([1, *scales])
    mix[0, 1:] = -scales * qr.r[0, 1:-1] / qr.r[0, 0]
    return models, mix


@dataclass(frozen=True, eq=False)
class LinearFit:
    """A linear model of given columns.

    Its features are the columns less `centre` and times `scales`, after a constant if it has an
    intercept.
    """

    average: ModelAverage
    centre: Floats
    scales: Floats
    has_intercept: bool

    @classmethod
    def of(cls, x: Floats, y: Floats, prior: GaussianPrior | None) -> Self:
        """Fit finite `x` of shape (rows, columns) to finite `y`."""
        check_prior(prior)
        n, width = x.shape
        if prior is not None:
            qr = QR.of(lambda rows: np.column_stack([x[rows], y[rows]]), n, width + 1, None)
            average = ModelAverage([gaussian_posterior(qr, prior)], np.ones(1), 1.0)
            return cls(average, np.zeros(width), np.ones(width), has_intercept=False)
        span, response = Span.of(x), Span.of(y)

        def design(rows: slice) -> Floats:
            return np.column_stack([np.ones_like(y[rows]), span(x[rows]), response(y[rows])])

        qr = QR.of(design, n, width + 2, row_weights(x, y))
        norms = np.linalg.norm(qr.r[1:, 1:-1], axis=0)
        scales = np.divide(1, norms, out=np.zeros(width), where=norms > 8 * EPSILON * np.sqrt(n))
        scales /= crowding(int(np.count_nonzero(scales)), qr.rows)
        model = default_posterior(without_rounding(qr, span, response), scales, response)
        if qr.rows < n:  # other designs may tie other rows, and all must share one constant
            shift = intercept_evidence(n, n * response(y).var(), response)
            shift -= intercept_evidence(qr.rows, qr.residual(1), response)
            model = replace(model, log_evidence=model.log_evidence + shift)
        centre = span.centre + span.half * qr.r[0, 1:-1] / qr.r[0, 0]
        average = ModelAverage([model], np.ones(1), float(response.half))
        return cls(average, centre, scales / span.half, has_intercept=True)

    def features(self, x: Floats) -> Floats:
        columns = (x - self.centre) * self.scales
        return np.column_stack([np.ones(len(x)), columns]) if self.has_intercept else columns

    def mean(self, x: Floats) -> Floats:
        return self.average.mean(self.features(x))

    def weights_of(self, weights: Floats) -> Floats:
        """The features' weights, on the last axis, as those of the columns in their own units."""
        if not self.has_intercept:
            return weights
        slopes = weights[..., 1:] * self.scales
        return np.concatenate([weights[..., :1] - slopes @ self.centre[:, None], slopes], axis=-1)
