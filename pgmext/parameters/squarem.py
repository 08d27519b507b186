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
class Iterate:
    """CPDs, their objective and expected counts, and the CPDs that plain EM goes to next."""

    cpds: Floats
    objective: float
    counts: Floats
    following: Floats

    @property
    def change(self) -> float:
        """The most that plain EM would change a probability."""
        return float(np.abs(self.following - self.cpds).max())


EmMap: TypeAlias = Callable[[Floats], Iterate]
"""One E-step and M-step from the given CPDs."""


def squarem(em_map: EmMap, entries: Entries, start: Floats) -> Iterator[Iterate]:
    """The best iterate so far, after each pass over the data. Ends if rounding hides the gain."""
    longest = float(_GROWTH)
    yield (first := em_map(start))
    while (second := em_map(first.following)).objective >= first.objective:
        yield second
        length, cpds = _extrapolate(entries, first, second, longest)
        if length <= 1:
            first = second
            continue
        leap = em_map(cpds)
        yield (best := _higher(second, leap))
        # A leap disturbs the quick directions, and one plain step settles them.
        yield (first := _higher(best, em_map(leap.following)))
        if first is best:
            longest = max(_GROWTH, length / _GROWTH)
        elif length == longest:
            longest *= _GROWTH


def _extrapolate(
    entries: Entries, first: Iterate, second: Iterate, longest: float
) -> tuple[float, Floats]:
    """The length of the leap, in plain steps, and the CPDs where it lands."""
    # The likelihood is nearly round in the square roots of the counts, so steps are measured there.
    here, middle, end = np.sqrt([first.cpds, second.cpds, second.following])
    rows = entries.spread(entries.totals(second.counts) + 1)
    move, bend = middle - here, end - 2 * middle + here
    length = min(longest, sqrt(rows @ move**2) / max(sqrt(rows @ bend**2), 1e-150))
    aim = (here + 2 * length * move + length**2 * bend) ** 2
    # EM is slow to leave zero, so no entry may leap too close to it.
    return length, entries.normalise(np.maximum(aim, second.following / 10))


def _higher(held: Iterate, offered: Iterate) -> Iterate:
    return offered if offered.objective >= held.objective else held
