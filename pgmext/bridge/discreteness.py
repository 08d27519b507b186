"""Telling a discrete variable from a measurement or an identifier.

A column whose states nobody declared gets a state for each different value. For ages or ids that
leaves a row or two behind each distribution, and whatever is learned from them is only the prior.
The searches and estimators refuse such a column by the one test here, and `pgmext.prediction` bins
it or leaves it out. Declared states are never put to the test.
"""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from pgmext.core import Floats, PgmextError

_FEWEST = 10  # so few different values are always states
_MOST_FRACTIONAL, _MOST_WHOLE, _MOST_TEXTS = 25, 50, 200
_MOST_NAMED = 5
_MOST_UNBINNED = 12


def is_measurement(values: Sequence[Hashable]) -> bool:
    """Whether a column's different values are so many numbers that bins serve better than states.

    Text that is all digits holds codes. With a few words among it, or with signs such as % and $,
    it is a measurement that needs cleaning.

    >>> is_measurement(range(1, 13)), is_measurement(range(20, 70))
    (False, True)
    >>> is_measurement([str(code) for code in range(20)]), is_measurement([*range(20), "unknown"])
    (False, True)
    """
    if len(values) <= _MOST_UNBINNED:
        return False
    if all(isinstance(value, Real) for value in values):
        return True
    amounts = _numbers([str(value).strip("$€£% ").replace(",", "") for value in values])
    return bool(np.isfinite(amounts).mean() > 0.9 and not np.isfinite(_numbers(values)).all())


def _numbers(values: Sequence[Hashable]) -> Floats:
    return pd.to_numeric([str(value).replace(",", ".") for value in values], errors="coerce")


def require_discrete(
    columns: Iterable[tuple[Hashable, Sequence[Hashable], float]], *, partial: bool = False
) -> None:
    """Refuse the `columns` that fail `why_not_discrete`. Each is a name, values and cells."""
    faults = [fault for column in columns if (fault := why_not_discrete(*column, partial=partial))]
    if rest := faults[_MOST_NAMED:]:
        faults[_MOST_NAMED:] = [f"{len(rest):,} more columns cannot be used."]
    if faults:
        raise PgmextError(
            f"{' '.join(faults)} Values that really are states can be declared, "
            "as a categorical column or by a network."
        )


def why_not_discrete(
    name: Hashable, values: Sequence[Hashable], cells: float, *, partial: bool = False
) -> str:
    """A sentence that says why a column is no discrete variable; empty if it is one.

    Parameters
    ----------
    name : hashable
    values : sequence
        The column's different values.
    cells : float
        The number of its observed cells.
    partial : bool
        More rows may follow, so values that have seldom repeated yet are no fault.

    Examples
    --------
    >>> why_not_discrete("id", range(40), 40)
    "Column 'id' looks like an identifier, with 40 different values in 40 cells: leave it out."
    >>> why_not_discrete("hour", range(24), 500)
    ''
    """
    if len(values) < _FEWEST:
        return ""
    scattered = len(values) > cells / 2 and not partial
    unique = len(values) == cells
    numbers = _numbers(values)
    numeric = np.isfinite(numbers).mean() > 0.9
    whole = numeric and not np.any(numbers[np.isfinite(numbers)] % 1)
    most = _MOST_WHOLE if whole else _MOST_FRACTIONAL if numeric else _MOST_TEXTS
    if len(values) <= most and not scattered:
        return ""
    spread = f"{len(values):,} different values in {cells:,.0f} cells"
    if numeric and not (whole and unique):
        return (
            f"Column {name!r} looks continuous, with {spread}: "
            "cut it into a few ranges, as pandas.qcut and learn_network do, or leave it out."
        )
    merge = "" if unique else ", or merge its values into fewer states"
    return f"Column {name!r} looks like an identifier, with {spread}: leave it out{merge}."
