"""The way from prior to posterior, with a bar for each finding's share."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np

from pgmext.core import count_of, printable, shortened
from pgmext.reasons.explanation.findings import FindingEffect
from pgmext.report import Picture, format_probability, new_figure
from pgmext.report.pictures import BLUE, GREY, INK, RED

_BAR_WIDTH = 20


@dataclass(frozen=True)
class Waterfall:
    """Each of the `steps` starts where the last one ended.

    A step is a label, a share, and its finding unless it stands for several.
    """

    prior: float
    steps: list[tuple[str, float, FindingEffect | None]]
    posterior: float

    @classmethod
    def of(
        cls, prior: float, posterior: float, shown: list[FindingEffect], rest: list[FindingEffect]
    ) -> Self:
        """The findings for, then the `rest` as one step, those against, and those with no share."""
        others = count_of(len(rest), "other finding" if shown else "finding")
        steps = [
            *((f.label, f.share, f) for f in shown if f.share > 0),
            *([(others, math.fsum(f.share for f in rest), None)] if rest else []),
            *((f.label, f.share, f) for f in shown if f.share < 0),
            *((f.label, f.share, f) for f in shown if not f.share),
        ]
        return cls(prior, steps, posterior)

    @cached_property
    def levels(self) -> list[float]:
        """The prior, and the probability after each step."""
        return list(accumulate([self.prior, *(share for _, share, _ in self.steps)]))

    def text_bar(self, start: float, end: float) -> str:
        """A bar of characters that rises or falls from `start` to `end`."""
        longest = max(self.levels) or 1
        a, b = (round(_BAR_WIDTH * max(level, 0) / longest) for level in (start, end))
        return "█" * min(a, b) + "+" * (b - a) + "-" * (a - b)

    def plot(self, event: str) -> Picture:
        """The steps against are hatched."""
        figure = new_figure(7, 1.3 + 0.3 * (len(self.steps) + 1))
        axes, levels = figure.subplots(), self.levels
        bars = [(0.0, self.prior, GREY)]
        for start, (_, share, _) in zip(levels, self.steps, strict=False):
            bars.append((start, share, BLUE if share > 0 else RED))
        for row, (start, length, colour) in enumerate([*bars, (0, self.posterior, GREY)]):
            hatch = "////" if length < 0 else None
            axes.barh(row, length, 0.62, start, color=colour, hatch=hatch, ec="white", lw=0)
            text, tip = format_probability(length, signed=colour != GREY), start + max(length, 0)
            axes.annotate(text, (tip, row), (4, 0), textcoords="offset points", va="center", size=9)
        rows = np.arange(len(levels))
        axes.vlines(levels, rows - 0.31, rows + 1.31, INK, lw=0.6)
        labels = [shortened(printable(label), 44) for label, _, _ in self.steps]
        axes.set_yticks(range(len(labels) + 2), ["prior", *labels, "posterior"])
        axes.set(xlim=(0, 1.16 * max(levels) or 1), xlabel=printable(event))
        axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right"]].set_visible(False)
        return figure
