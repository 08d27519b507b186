"""The picture of a comparison of polynomials."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgmext.core import PgmextError, printable
from pgmext.linear.inputs import Points
from pgmext.linear.polynomials import PolynomialFit
from pgmext.report import Picture, new_figure
from pgmext.report.pictures import BLUE, GREEN, GREY, INK, ORANGE, PURPLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 5000
_FEW_POINTS: dict[str, Any] = {"s": 16, "c": INK, "alpha": 0.85, "zorder": 4}
_MANY_POINTS: dict[str, Any] = {"s": 5, "c": GREY, "alpha": 0.45, "zorder": 1}


def draw_comparison(fit: PolynomialFit, points: Points, level: float) -> Picture:
    figure = new_figure(8, 6.2)
    panels = figure.subplot_mosaic("cc;ep", height_ratios=[2.3, 1])
    _curves(panels["c"], fit, points, level)
    _evidence(panels["e"], panels["p"], fit)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    for axes in panels.values():
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _curves(axes: "Axes", fit: PolynomialFit, points: Points, level: float) -> None:
    x, count = points.x_encoder, len(points.y)
    drawn = np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False))
    inputs, responses = points.x[drawn, 0], points.y[drawn]
    span, best, highest = fit.basis.span, fit.best_degree, len(fit.basis.sizes) - 1
    grid = span.centre + span.half * np.linspace(-1, 1, 250)
    across, features = x.decode(grid), fit.features(grid[:, None])
    low, high = fit.average.interval(features, level, noise=True)

    label = "data" if len(inputs) == count else f"{len(inputs):,} of {count:,} points"
    style = _FEW_POINTS if len(inputs) <= 200 else _MANY_POINTS
    axes.scatter(x.decode(inputs), responses, lw=0, label=label, **style)
    axes.plot(across, fit.average.mean(features), color=BLUE, lw=2.4, label="average of degrees")
    label = f"{100 * level:g}% of new points"
    axes.fill_between(across, low, high, color=BLUE, alpha=0.15, lw=0, label=label)
    colours = {best // 2: ORANGE, highest: PURPLE, best: GREEN}
    for degree in sorted(colours):
        with suppress(PgmextError):  # the x values may be too bunched to fix the highest
            curve = fit.basis(grid[:, None], degree + 1) @ fit.least_squares(degree)
            label = f"least squares, degree {degree}"
            axes.plot(across, curve, "--", color=colours[degree], lw=1.2, label=label)

    # An overfitted curve, or the band in a wide gap, must not set the scale.
    bottom = min(responses.min(), max(low.min(), np.median(low) - np.ptp(responses)))
    top = max(responses.max(), min(high.max(), np.median(high) + np.ptp(responses)))
    margin = max(0.05 * (top - bottom), 1e-6 * fit.response.half)
    label = f"{x.name} less {x.origin}" if isinstance(x.origin, int) else x.name
    axes.set(xlabel=printable(label), ylabel=printable(points.y_name))
    axes.set_ylim(bottom - margin, top + margin)
    if isinstance(x.origin, pd.Timestamp):
        from matplotlib.dates import ConciseDateFormatter

        axes.xaxis.set_major_formatter(
            ConciseDateFormatter(axes.xaxis.get_major_locator(), x.origin.tz)
        )


def _evidence(logs: "Axes", probabilities: "Axes", fit: PolynomialFit) -> None:
    degrees = range(len(fit.log_evidence))
    colours = [BLUE if degree == fit.best_degree else GREY for degree in degrees]
    shortfall = fit.log_evidence - fit.log_evidence.max()
    # The lowest degrees may fall short by millions, which would flatten the rest.
    depth = min(-shortfall.min(), max(20, -2 * shortfall[-1]))
    logs.plot(degrees, shortfall, color=GREY, lw=1)
    logs.scatter(degrees, shortfall, 18, colours, zorder=3)
    logs.set(ylabel="relative log evidence", ylim=(-1.08 * depth - 0.1, 0.08 * depth + 0.1))
    probabilities.bar(degrees, fit.average.probabilities, color=colours)
    probabilities.set(ylabel="P(degree | data)", ylim=(0, 1))
    ticks = degrees[:: 1 + len(degrees) // 12]
    for axes in (logs, probabilities):
        axes.set(xlabel="degree", xticks=ticks, xlim=(-0.7, len(degrees) - 0.3))
