"""Polynomials of each degree, compared by their evidence."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmext.core import Floats, check_memory
from pgmext.linear.figures import draw_comparison
from pgmext.linear.inputs import Points
from pgmext.linear.models import PolynomialFit
from pgmext.linear.outliers import find_outliers
from pgmext.linear.posterior import interpolated
from pgmext.linear.priors import DegreePrior, GaussianPrior, degree_weights
from pgmext.linear.qr import chunks
from pgmext.linear.summary import summarise
from pgmext.report import Report, Reportable
from pgmext.report.jsonable import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare_polynomials(
    x: ArrayLike,
    y: ArrayLike,
    max_degree: int | None = None,
    prior: GaussianPrior | None = None,
    degree_prior: DegreePrior | None = None,
) -> PolynomialComparison:
    """Fit a polynomial of each degree, and find how probable each is given the data.

    Parameters
    ----------
    x : array_like of shape (rows,)
        Numbers, dates or durations. Dates count in days since the earliest.
    y : array_like of shape (rows,)
    max_degree : int, optional
        By default 20. No degree is tried beyond one less than the number of distinct x.
    prior : GaussianPrior, optional
        The default prior needs no settings and does not depend on the units of x or y.
    degree_prior : sequence or mapping, optional
        The prior weight of each degree, from zero. By default they are equal.

    Returns
    -------
    PolynomialComparison

    See Also
    --------
    BayesianPolynomialRegressor : The same model as a scikit-learn regressor, for several columns.
    BayesianLinearModel : The evidence of any design matrix.

    Examples
    --------
    >>> year = np.arange(1990, 2020)
    >>> price = 0.5 * (year - 2000) ** 2 + np.random.default_rng(0).normal(0, 5, 30)
    >>> result = compare_polynomials(year, price)
    >>> result.best_degree
    2
    >>> result.predict([2010]).round()
       mean   low  high
    0  49.0  40.0  58.0
    """
    points = Points.of(x, y)
    fit = PolynomialFit.of(points.x, points.y, max_degree, prior, degree_prior)
    highest = len(degree_weights(max_degree, degree_prior)) - 1
    return PolynomialComparison(
        fit.by_degree(), fit.best_degree, len(points.y), fit.qr.rows, prior, highest, fit, points
    )


@dataclass(frozen=True, eq=False)
class PolynomialComparison(Reportable):
    """What `compare_polynomials` found.

    Attributes
    ----------
    table : DataFrame
        A row for each degree. ``log_evidence`` is log P(y | degree), and equals ``fit``, the
        posterior mean of the log likelihood, less ``penalty``, the divergence of the posterior
        from the prior. Under the default prior, evidence and penalty hold up to one constant that
        all degrees share, which is set so that degree 0 has no penalty.
        ``probability`` is P(degree | data), ``rms_residual`` is what least
        squares leaves, and ``prior`` is P(degree).
    best_degree : int
        The most probable degree.
    rows, effective_rows : int
        How many were given, and how many they count as if some only repeat others.
    prior : GaussianPrior or None
    max_degree : int
        The highest degree asked for. The table stops earlier if x has too few distinct values.
    model, points
        The fitted arrays, and the data.

    Examples
    --------
    >>> result = compare_polynomials([0, 1, 2, 3, 4, 5], [1, 3, 5, 7, 9, 11])
    >>> result.best_degree, result.least_squares(1).round(9)
    (1, array([1., 2.]))
    """

    table: pd.DataFrame
    best_degree: int
    rows: int
    effective_rows: int
    prior: GaussianPrior | None
    max_degree: int
    model: PolynomialFit = field(repr=False)
    points: Points = field(repr=False)

    @property
    def origin(self) -> pd.Timestamp | int | None:
        """If x holds dates or very long whole numbers, the one from which coefficients count."""
        return self.points.x_encoder.origin

    @cached_property
    def _outliers(self) -> tuple[list[int], int]:
        return find_outliers(self.model, self.points.x, self.points.y)

    @property
    def outliers(self) -> list[int]:
        """The positions, from 0, of up to three points far from the curve of the others."""
        return self._outliers[0]

    def predict(
        self, x: ArrayLike, level: float = 0.95, degree: int | None = None, noise: bool = True
    ) -> pd.DataFrame:
        """The ``mean`` of y at each `x`, and an interval from ``low`` to ``high``.

        Parameters
        ----------
        x : array_like
        level : float
            The probability that the interval holds.
        degree : int, optional
            By default, all degrees are averaged by their probability. Beyond the data, a mean
            that strays from the most probable degree's curve gives way to that curve.
        noise : bool
            Whether the interval is for a new observation, or for the curve itself.
        """
        model, average = self.model, self.model.only(degree)
        inputs = self.points.x_encoder.encode(x)

        def features(values: Floats) -> Floats:
            return model.features(values[:, None], len(average.weights))

        values = np.empty((3, len(inputs)))
        for rows in chunks(len(inputs), len(average.weights)):
            if degree is None:
                values[0, rows] = model.mean(inputs[rows, None])
            else:
                values[0, rows] = average.mean(features(inputs[rows]))
        values[1:] = interpolated(lambda x: average.interval(features(x), level, noise), inputs)
        index = x.index if isinstance(x, pd.Series) else None
        return pd.DataFrame(values.T, index, ["mean", "low", "high"])

    def weights(self, degree: int | None = None, level: float = 0.95) -> pd.DataFrame:
        """The posterior of the coefficient of each power of x, for `degree` or the best one.

        The columns are ``mean``, ``std``, and the ends ``low`` and ``high`` of an interval.
        """
        return self.model.by_power(self.best_degree if degree is None else degree, level)

    def least_squares(self, degree: int) -> Floats:
        """The maximum-likelihood coefficients of 1, x, x² and so on."""
        weights = self.model.least_squares(degree)
        return self.model.basis.powers()[: len(weights), : len(weights)] @ weights

    def sample_weights(self, count: int, degree: int | None = None, seed: int | None = 0) -> Floats:
        """Posterior draws of the coefficients, a row each, for `degree` or the best one."""
        draws = self.model.only(self.best_degree if degree is None else degree).draw(count, seed)
        return draws @ self.model.powers[: draws.shape[1], : draws.shape[1]].T

    def sample_curves(
        self, x: ArrayLike, count: int, degree: int | None = None, seed: int | None = 0
    ) -> Floats:
        """Posterior draws of the curve at `x`, a row each. By default each draws its degree."""
        draws, inputs = self.model.only(degree).draw(count, seed), self.points.x_encoder.encode(x)
        check_memory(8.0 * count * len(inputs), f"Drawing {count:,} curves")
        return draws @ self.model.features(inputs[:, None], draws.shape[1]).T

    def plot(self, level: float = 0.95) -> Figure:
        """The data, the averaged fit and its band, a few degrees' fits, and the evidence."""
        return draw_comparison(self.model, self.points, level)

    def report(self, level: float = 0.95) -> Report:
        return Report(summarise(self.model, self.points, *self._outliers, level))

    def to_dict(self) -> dict[str, Any]:
        names = {"x": self.points.x_encoder.name, "y": self.points.y_name, "origin": self.origin}
        outliers = dict(zip(["outliers", "degree_without_outliers"], self._outliers, strict=True))
        return super().to_dict() | jsonable(names | outliers | {"weights": self.weights()})
