"""A comparison of polynomials in words and tables."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from pgmext.core import count_of
from pgmext.linear.figures import draw_comparison
from pgmext.linear.inputs import Points
from pgmext.linear.models import PolynomialFit
from pgmext.linear.priors import degree_weights
from pgmext.report import (
    Bar,
    Block,
    Figure,
    Heading,
    Sentence,
    Table,
    format_number,
    format_probability,
)

_LIKELY = 0.001  # the table goes a little past the last degree this probable
_CLEAR = 0.75
_FLOAT_DIGITS = 16
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def summarise(
    fit: PolynomialFit, points: Points, outliers: list[int], degree_without: int, level: float
) -> Iterator[Block]:
    subject = f"{points.y_name} against {points.x_encoder.name}"
    yield Heading(f"Polynomial fit of {subject}")
    yield Sentence(" ".join(_verdict(fit, points)))
    if outliers:
        named = " and ".join(_point(points, row) for row in outliers)
        verb, them = ("is an outlier", "it") if len(outliers) == 1 else ("are outliers", "them")
        yield Sentence(
            f"The point{'s' * (len(outliers) > 1)} {named} {verb}, far from the curve that the "
            f"others follow. Without {them}, degree {degree_without} is the most probable. "
            f"All other figures here include {them}."
        )
    caption = f"The fit of {subject}, and the evidence for each degree."
    yield Figure(caption, lambda: draw_comparison(fit, points, level))
    yield Heading("Evidence by degree", 2)
    yield from _evidence(fit)
    yield Heading(f"Coefficients of degree {fit.best_degree}", 2)
    yield from _coefficients(fit, points, level)


def _verdict(fit: PolynomialFit, points: Points) -> Iterator[str]:
    best, probability = fit.best_degree, pd.Series(fit.average.probabilities)
    (asked, prior, degree_prior), highest = fit.settings, len(probability) - 1
    given, shown = count_of(len(points.y), "point"), probability.map(format_probability)
    yield f"Given {given}, degree {best} is the most probable, at {shown[best]}."
    if probability[best] < _CLEAR:
        second = probability.drop(best).idxmax()
        yield f"The data does not settle it: degree {second} has {shown[second]}."
    if prior is None and best + 1 < fit.qr.rows and fit.qr.residual(best + 1) == 0:
        yield "It passes through every point, to within rounding."
        if fit.step:
            yield f"So few can do that by luck, so intervals allow for rounding to {fit.step:g}."
    elif prior is None:
        yield f"The noise has a standard deviation of about {format_number(fit.only(best).noise)}."
    if fit.qr.rows < len(points.y):
        yield f"Some points are copies or err alike, so all of them count as {fit.qr.rows:,}."
    capped = highest + 1 < len(degree_weights(asked, degree_prior))
    if best == highest:
        advice = "" if capped else " Raise the maximum degree, or try another kind of curve."
        yield f"It is the highest degree tried, so a higher one may be right.{advice}"
    if capped and (best == highest or asked is not None or degree_prior is not None):
        values = count_of(highest + 1, "distinct value")
        yield f"With {values} of {points.x_encoder.name}, no degree above {highest} can be tried."


def _point(points: Points, row: int) -> str:
    encoder, x = points.x_encoder, points.x[row, 0]
    if isinstance(encoder.origin, pd.Timestamp):
        place = _date(encoder.decode(x))
    else:
        place = f"{x:.15g}" if encoder.origin is None else str(encoder.origin + round(x))
    return f"({encoder.name} = {place}, {points.y_name} = {points.y[row]:.15g})"


def _evidence(fit: PolynomialFit) -> Iterator[Block]:
    table = fit.by_degree()
    shown = table.loc[: table.index[table["probability"] >= _LIKELY].max() + 3]
    uneven = table["prior"].nunique() > 1
    header = ["degree", "rms residual", "fit", "penalty", "log evidence"]
    rows: list[list[str | Bar]] = [
        [
            str(row.Index),
            format_number(row.rms_residual),
            *(f"{value:z.2f}" for value in (row.fit, row.penalty, row.log_evidence)),
            *[format_probability(row.prior)] * uneven,
            format_probability(row.probability),
            Bar(row.probability),
        ]
        for row in shown.itertuples()
    ]
    yield Table([*header, *["prior"] * uneven, "probability", ""], rows)
    notes = ["Log evidence is the fit less a penalty for complexity."]
    _, prior, _ = fit.settings
    if prior is None:
        notes.append("It holds up to one constant shared by all degrees: only differences count.")
    if len(shown) < len(table):
        rest = format_probability(table["probability"].iloc[len(shown) :].sum())
        notes.insert(0, f"Higher degrees, up to {len(table) - 1}, share a probability of {rest}.")
    yield Sentence(" ".join(notes))


def _coefficients(fit: PolynomialFit, points: Points, level: float) -> Iterator[Block]:
    origin = points.x_encoder.origin
    name = points.x_encoder.name if origin is None else "t"
    weights = fit.by_power(fit.best_degree, level)
    digits = _digits(fit, weights["mean"])
    rows = [
        [_term(name, row.Index), *format_interval(row.mean, row.low, row.high, digits)]
        for row in weights.itertuples()
    ]
    yield Table(["term", "mean", f"{100 * level:g}% from", "to"], rows)
    if isinstance(origin, pd.Timestamp):
        yield Sentence(f"t is the number of days since {_date(origin)}.")
    elif origin is not None:
        yield Sentence(f"t is {points.x_encoder.name} less {origin}.")
    if digits == _FLOAT_DIGITS:
        yield Sentence(
            f"These terms nearly cancel, because {name} lies far from zero for its range. "
            f"To evaluate them elsewhere, first subtract a typical {name} and fit again."
        )


def _digits(fit: PolynomialFit, means: Sequence[float]) -> int:
    """Enough for the printed polynomial to be the fitted one, though its terms cancel."""
    span = fit.basis.span
    reach = math.log10(abs(span.centre[0]) + span.half[0])
    sizes = [math.log10(abs(mean)) + power * reach for power, mean in enumerate(means) if mean]
    lost = max(sizes, default=-math.inf) - math.log10(fit.response.half)
    return int(min(_FLOAT_DIGITS, 5 + max(0, lost)))


def format_interval(mean: float, low: float, high: float, digits: int = 0) -> list[str]:
    """The three, in enough digits to tell the ends apart; or the mean in `digits`."""
    ratio = max(abs(low), abs(high)) / (high - low) if 0 < high - low < math.inf else 1e10
    telling = int(min(12, 3.5 + math.log10(ratio)))
    return [
        f"{mean:z.{digits}g}" if digits else format_number(mean, telling),
        *(format_number(x, telling) for x in (low, high)),
    ]


def _term(name: str, power: int) -> str:
    return "1" if power == 0 else name + str(power).translate(_SUPERSCRIPTS) * (power > 1)


def _date(date: pd.Timestamp) -> str:
    return str(date.date() if date == date.normalize() and date.tz is None else date)
