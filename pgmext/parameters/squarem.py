"""Running EM to its fixed point, accelerated by squared extrapolation.

EM creeps when much is missing: each step is nearly the last one again, a little shorter. SQUAREM
reads the rate of shrinking from two steps and leaps to where they lead. A leap that lowers the
objective is dropped, so the objective never falls.

R. Varadhan and C. Roland (2008), Scandinavian Journal of Statistics 35, 335-353.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import sqrt
from typing import TypeAlias

import numpy as np

from pgmext.core import Entries, Floats

_GROWTH = 4  # of the longest leap allowed, each time that it is taken


@dataclass(frozen=True, eq=False)
class Point:
    """Tables, their objective and expected counts, and the tables that plain EM goes to next."""

    tables: Floats
    objective: float
    counts: Floats
    following: Floats

    @property
    def change(self) -> float:
        """The most that plain EM would change a probability."""
        return float(np.abs(self.following - self.tables).max())


Step: TypeAlias = Callable[[Floats], Point]


def ascend(step: Step, cells: Entries, start: Floats) -> Iterator[Point]:
    """The best point so far, after each pass over the data. Ends if rounding hides the gain."""
    longest = float(_GROWTH)
    yield (first := step(start))
    while (second := step(first.following)).objective >= first.objective:
        yield second
        length, tables = _extrapolate(cells, first, second, longest)
        if length <= 1:
            first = second
            continue
        leap = step(tables)
        yield (best := _higher(second, leap))
        # A leap disturbs the quick directions, and one plain step settles them.
        yield (first := _higher(best, step(leap.following)))
        if first is best:
            longest = max(_GROWTH, length / _GROWTH)
        elif length == longest:
            longest *= _GROWTH


def _extrapolate(
    cells: Entries, first: Point, second: Point, longest: float
) -> tuple[float, Floats]:
    """The length of the leap, in plain steps, and the tables where it lands."""
    # The likelihood is nearly round in the square roots of the counts, so steps are measured there.
    here, middle, end = np.sqrt([first.tables, second.tables, second.following])
    rows = cells.spread(cells.totals(second.counts) + 1)
    move, bend = middle - here, end - 2 * middle + here
    length = min(longest, sqrt(rows @ move**2) / max(sqrt(rows @ bend**2), 1e-150))
    aim = (here + 2 * length * move + length**2 * bend) ** 2
    # EM is slow to leave zero, so no cell may leap too close to it.
    return length, cells.normalise(np.maximum(aim, second.following / 10))


def _higher(held: Point, offered: Point) -> Point:
    return offered if offered.objective >= held.objective else held
