"""States that stand for intervals, so that a number can find its state.

A state's name says which numbers it holds, in the spelling of whatever made it: ``(0, 5]``
(`pandas.cut`), ``(-inf-5.55]`` (Weka), ``0 - 5`` (Hugin), ``0 to 5`` (Netica), ``<5``, ``65+``,
``below 5``, ``65 or more``. With no brackets an interval holds both its ends, unless another one
starts at its upper end.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise, starmap
from math import inf, isnan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgmext.core.labels import Labels

_NUMBER = r"\s*([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?))\s*"
_RANGE = re.compile(rf"([(\[\]]?){_NUMBER}(?:,|;|-|–|to|\.\.){_NUMBER}([)\]\[]?)")
_RAY = re.compile(rf"(<=|>=|<|>|below|under|above|over|){_NUMBER}(\+|or more|and over|)")
_WORDS = {"below": "<", "under": "<", "above": ">", "over": ">"}
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "∞": "inf", "−": "-"})
_LONGEST = 80  # characters


class Interval(NamedTuple):
    """The numbers from `low` to `high`, and whether it holds each of those two."""

    low: float
    high: float
    holds_low: bool = True
    holds_high: bool = True


class BoundedStates(Labels):
    """States that are intervals whatever their names, for code that has no network at hand."""

    bounds: Sequence[float]

    @classmethod
    def of(cls, states: Labels, bounds: Sequence[float]) -> Labels:
        """With no `bounds`, the `states` as they are."""
        if bounds:
            states = cls(tuple(states))
            states.bounds = bounds
        return states


def intervals_of(states: Iterable[Hashable]) -> list[Interval] | None:
    """The interval that each state names, if all name one and none overlap.

    >>> [interval[:2] for interval in intervals_of(["<5", "5-12", "12+"])]
    [(-inf, 5.0), (5.0, 12.0), (12.0, inf)]
    >>> intervals_of(["low", "high"]), intervals_of([1, 2])
    (None, None)
    """
    if isinstance(states, BoundedStates):
        return list(starmap(Interval, pairwise(states.bounds)))
    intervals = []
    for state in states:
        if (interval := _parse(str(state))) is None:
            return None
        intervals.append(interval)
    if all(interval.low == interval.high for interval in intervals):
        return None
    overlap = any(first.high > second.low for first, second in pairwise(sorted(intervals)))
    return None if overlap else intervals


def locate(intervals: Sequence[Interval], numbers: ArrayLike) -> NDArray[np.intp]:
    """The position of the interval that holds each number, or -1.

    >>> locate(intervals_of(["0 - 10", "10 - 20"]), [0, 10, 20, 21])
    array([ 0,  1,  1, -1])
    """
    x = np.asarray(numbers, np.float64)
    positions = np.full(x.shape, -1)
    # Of two that share an end, the upper one takes it; but a single number is its own state.
    for position, (low, high, holds_low, holds_high) in sorted(
        enumerate(intervals), key=lambda item: (item[1].low == item[1].high, item[1])
    ):
        above, below = x >= low if holds_low else x > low, x <= high if holds_high else x < high
        positions[above & below] = position
    return positions


def as_number(value: object) -> float | None:
    """A number, or its text, as a float. True, False and NaN are not numbers."""
    with suppress(ValueError):
        number = float(str(value))
        return None if isnan(number) else number
    return None


def _parse(name: str) -> Interval | None:
    text = name.strip("'\"\\ ").translate(_SIGNS).lower()
    if len(text) > _LONGEST:
        return None
    if match := _RANGE.fullmatch(text):
        opening, low, high, closing = match.groups()
        # Without brackets, "1,5" is a decimal fraction or a pair.
        if bool(opening) != bool(closing) or ("," in text and not opening):
            return None
        interval = Interval(float(low), float(high), opening in "[", closing in "]")
        return interval if interval.low <= interval.high else None
    if match := _RAY.fullmatch(text):
        sign, end, plus = _WORDS.get(match[1], match[1]), float(match[2]), match[3]
        if sign.startswith("<"):
            return Interval(-inf, end, holds_high=sign == "<=")
        return Interval(end, inf if sign or plus else end, holds_low=sign != ">")
    return None
