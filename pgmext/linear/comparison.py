"""Polynomials of each degree compared by their evidence: the result, and its report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmext.core import Floats, check_memory, count_of
from pgmext.linear.design import chunks
from pgmext.linear.figures import draw_comparison
from pgmext.linear.gaussian_prior import GaussianPrior
from pgmext.linear.inputs import Points
from pgmext.linear.outliers import find_outliers
from pgmext.linear.polynomials import DegreePrior, PolynomialFit, degree_weights, fit_polynomials
from pgmext.linear.posterior import interpolated
from pgmext.report import (
    Bar,
    Blocks,
    Figure,
    Heading,
    Picture,
    Report,
    Reportable,
    Table,
    format_number,
    format_probability,
)

_LIKELY = 0.001  # the table goes a little past the last degree this probable
_CLEAR = 0.75
_FLOAT_DIGITS = 16
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def compare_polynomials(
    x: ArrayLike,
    y: ArrayLike,
    max_degree: int | None = None,
    prior: GaussianPrior | None = None,
    degree_prior: DegreePrior | None = None,
) -> "PolynomialComparison":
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
    points = Points(x, y)
    fit = fit_polynomials(points.x, points.y, prior, degree_weights(max_degree, degree_prior))
    log_likelihoods = np.array([model.fit for model in fit.average.models])
    squares = np.array([fit.qr.residual(size) for size in fit.basis.sizes])
    columns = {
        "log_evidence": fit.log_evidence,
        "probability": fit.average.probabilities,
        "fit": log_likelihoods,
        "penalty": log_likelihoods - fit.log_evidence,
        "rms_residual": fit.response.half * np.sqrt(squares / fit.qr.rows),
        "prior": fit.degree_prior,
    }
    table = pd.DataFrame(columns, pd.RangeIndex(len(squares), name="degree"))
    return PolynomialComparison(
        table, fit.best_degree, len(points.y), fit.qr.rows, prior, fit.max_degree, fit, points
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
        model, posterior = self.model, self.model.posterior(degree)
        inputs = self.points.x_encoder.encode(x)

        def interval(values: Floats) -> Floats:
            return posterior.interval(model.features(values[:, None], posterior.size), level, noise)

        blocks = chunks(len(inputs), posterior.size)
        mean = np.hstack([model.mean(inputs[rows, None], degree) for rows in blocks])
        low, high = interpolated(interval, inputs)
        index = x.index if isinstance(x, pd.Series) else None
        return pd.DataFrame({"mean": mean, "low": low, "high": high}, index)

    def weights(self, degree: int | None = None, level: float = 0.95) -> pd.DataFrame:
        """The posterior of the coefficient of each power of x, for `degree` or the best one.

        The columns are ``mean``, ``std``, and the ends ``low`` and ``high`` of an interval.
        """
        columns = self.model.coefficients(self.best_degree if degree is None else degree, level)
        return pd.DataFrame(columns, pd.RangeIndex(len(columns["mean"]), name="power"))

    def least_squares(self, degree: int) -> Floats:
        """The maximum-likelihood coefficients of 1, x, x² and so on."""
        weights = self.model.least_squares(degree)
        return self.model.basis.to_powers(len(weights)) @ weights

    def sample_weights(self, count: int, degree: int | None = None, seed: int | None = 0) -> Floats:
        """Posterior draws of the coefficients, a row each, for `degree` or the best one."""
        posterior = self.model.posterior(self.best_degree if degree is None else degree)
        return posterior.draw(count, seed) @ self.model.to_powers(posterior.size).T

    def sample_curves(
        self, x: ArrayLike, count: int, degree: int | None = None, seed: int | None = 0
    ) -> Floats:
        """Posterior draws of the curve at `x`, a row each. By default each draws its degree."""
        draws = self.model.posterior(degree).draw(count, seed)
        inputs = self.points.x_encoder.encode(x)
        check_memory(8.0 * count * len(inputs), f"Drawing {count:,} curves")
        return draws @ self.model.features(inputs[:, None], draws.shape[1]).T

    def plot(self, level: float = 0.95) -> Picture:
        """The data, the averaged fit and its band, a few degrees' fits, and the evidence."""
        return draw_comparison(self.model, self.points, level)

    def report(self, level: float = 0.95) -> Report:
        subject = f"{self.points.y_name} against {self.points.x_encoder.name}"
        caption = f"The fit of {subject}, and the evidence for each degree."
        return Report(
            [
                Heading(f"Polynomial fit of {subject}"),
                " ".join(_verdict(self)),
                _outlier_note(self.points, *self._outliers) if self.outliers else "",
                Figure(caption, lambda: self.plot(level)),
                *_evidence(self),
                *_coefficients(self, level),
            ]
        )

    def _facts(self) -> dict[str, object]:
        return {
            "x": self.points.x_encoder.name,
            "y": self.points.y_name,
            "origin": self.origin,
            "outliers": self.outliers,
            "degree_without_outliers": self._outliers[1],
            "weights": self.weights(),
        }


def _verdict(result: PolynomialComparison) -> Iterator[str]:
    model, best, highest = result.model, result.best_degree, len(result.table) - 1
    probabilities = model.average.probabilities
    given, shown = count_of(result.rows, "point"), format_probability(probabilities[best])
    yield f"Given {given}, degree {best} is the most probable, at {shown}."
    if probabilities[best] < _CLEAR:
        second = np.argsort(-probabilities, stable=True)[1]
        shown = format_probability(probabilities[second])
        yield f"The data does not settle it: degree {second} has {shown}."
    if not result.prior and best + 1 < result.effective_rows and not model.qr.residual(best + 1):
        yield "It passes through every point, to within rounding."
        if step := model.rounding:
            yield f"So few can do that by luck, so intervals allow for rounding to {step:g}."
    elif not result.prior:
        noise = format_number(model.posterior(best).noise)
        yield f"The noise has a standard deviation of about {noise}."
    if (count := result.effective_rows) < result.rows:
        yield f"Some points are copies or err alike, so all of them count as {count:,}."
    capped = highest < result.max_degree
    if best == highest:
        advice = "" if capped else " Raise the maximum degree, or try another kind of curve."
        yield f"It is the highest degree tried, so a higher one may be right.{advice}"
    if capped and (best == highest or model.asked is not None):
        values = f"{count_of(highest + 1, 'distinct value')} of {result.points.x_encoder.name}"
        yield f"With {values}, no degree above {highest} can be tried."


def _outlier_note(points: Points, rows: list[int], degree_without: int) -> str:
    named = " and ".join(map(points.spell, rows))
    one = len(rows) == 1
    subject = f"point {named} is an outlier" if one else f"points {named} are outliers"
    them = "it" if one else "them"
    return (
        f"The {subject}, far from the curve that the others follow. Without {them}, degree "
        f"{degree_without} is the most probable. All other figures here include {them}."
    )


def _evidence(result: PolynomialComparison) -> Blocks:
    probabilities = result.model.average.probabilities
    shown = result.table[: np.flatnonzero(probabilities >= _LIKELY)[-1] + 4]
    columns = {"degree": shown.index, "rms residual": map(format_number, shown["rms_residual"])}
    for name in ("fit", "penalty", "log_evidence"):
        columns[name.replace("_", " ")] = [f"{value:z.2f}" for value in shown[name]]
    if np.ptp(result.model.degree_prior):
        columns["prior"] = map(format_probability, shown["prior"])
    columns["probability"] = map(format_probability, shown["probability"])
    columns[""] = map(Bar, shown["probability"])
    yield Heading("Evidence by degree", 2)
    yield Table(columns, zip(*columns.values(), strict=True))
    note = "Log evidence is the fit less a penalty for complexity."
    if not result.prior:
        note += " It holds up to one constant shared by all degrees: only differences count."
    if len(shown) <= (highest := len(probabilities) - 1):
        rest = format_probability(probabilities[len(shown) :].sum())
        note = f"Higher degrees, up to {highest}, share a probability of {rest}. {note}"
    yield note


def _coefficients(result: PolynomialComparison, level: float) -> Blocks:
    origin, x_name = result.origin, result.points.x_encoder.name
    name = x_name if origin is None else "t"
    weights = result.model.coefficients(result.best_degree, level)
    digits = _digits(result.model, weights["mean"])
    rows = []
    for power, (mean, _, low, high) in enumerate(zip(*weights.values(), strict=True)):
        term = name + str(power).translate(_SUPERSCRIPTS) if power > 1 else ("1", name)[power]
        rows.append([term, f"{mean:z.{digits}g}", *format_interval(low, high)])
    yield Heading(f"Coefficients of degree {result.best_degree}", 2)
    yield Table(["term", "mean", f"{100 * level:g}% from", "to"], rows)
    if isinstance(origin, pd.Timestamp):
        yield f"t is the number of days since {result.points.x_encoder.spell(0)}."
    elif origin is not None:
        yield f"t is {x_name} less {origin}."
    if digits == _FLOAT_DIGITS:
        yield (
            f"These terms nearly cancel, because {name} lies far from zero for its range. "
            f"To evaluate them elsewhere, first subtract a typical {name} and fit again."
        )


def _digits(model: PolynomialFit, means: Floats) -> int:
    """Enough for the printed polynomial to be the fitted one, though its terms cancel."""
    span = model.basis.span
    reach = math.log10(abs(span.centre[0]) + span.half[0])
    sizes = [math.log10(abs(mean)) + power * reach for power, mean in enumerate(means) if mean]
    lost = max(sizes, default=-math.inf) - math.log10(model.response.half)
    return int(min(_FLOAT_DIGITS, 5 + max(0, lost)))


def format_interval(*values: float) -> list[str]:
    """Numbers in enough digits to tell apart the last two, which are the ends of an interval."""
    low, high = values[-2:]
    ratio = max(abs(low), abs(high)) / (high - low) if 0 < high - low < math.inf else 1e10
    return [format_number(value, int(min(12, 3.5 + math.log10(ratio)))) for value in values]
