"""Checks on the table that a search is given."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pgmext.bridge import encode_frame
from pgmext.core import MISSING, Dataset, Integers, Labels, PgmextError, TooLargeError

MAX_COLUMNS = 2000
MAX_STATES = 200
_MOST_WHOLE, _MOST_FRACTIONAL = 50, 25  # a column of more different numbers is a measurement


class UnusableColumnError(PgmextError):
    """A column is empty, continuous or an identifier."""


def discrete_data(frame: pd.DataFrame | Dataset) -> Dataset:
    """Code a table, or say which of its columns are no discrete variables."""
    data = frame if isinstance(frame, Dataset) else encode_frame(frame)
    if not data.codes.size:
        raise PgmextError(f"The table has no {'rows' if data.variables else 'columns'}.")
    if len(data.variables) > MAX_COLUMNS:
        raise TooLargeError(
            f"A search takes at most {MAX_COLUMNS:,} columns, "
            f"and the table has {len(data.variables):,}."
        )
    faults = list(filter(None, map(_fault, data.variables, data.states, data.codes)))
    if faults:
        more = [f"{len(faults) - 5:,} more columns cannot be used."] if faults[5:] else []
        raise UnusableColumnError(" ".join(faults[:5] + more))
    return data


def _fault(name: Hashable, states: Labels, codes: Integers) -> str:
    if codes.max() == MISSING:
        return f"Column {name!r} is empty: leave it out."
    if len(states) < 10:
        return ""
    counts = np.bincount(codes[codes != MISSING])
    seen = [states[s] for s in np.flatnonzero(counts)]
    scattered = len(seen) >= 10 and len(seen) > counts.sum() / 2
    numbers = pd.to_numeric([str(state).replace(",", ".") for state in seen], errors="coerce")
    numeric = np.isfinite(numbers).mean() > 0.9
    whole = numeric and not np.any(numbers[np.isfinite(numbers)] % 1)
    spread = f"{len(seen):,} different values in {counts.sum():,} cells"
    unique = len(seen) == counts.sum()
    many = len(seen) > (_MOST_WHOLE if whole else _MOST_FRACTIONAL)
    if numeric and (many or scattered) and not (whole and unique):
        return (
            f"Column {name!r} looks continuous, with {spread}: "
            "cut it into a few ranges, as pandas.qcut does, or leave it out."
        )
    if scattered or len(seen) > MAX_STATES:
        merge = "" if unique else ", or merge its values into fewer states"
        return f"Column {name!r} looks like an identifier, with {spread}: leave it out{merge}."
    if len(states) > MAX_STATES:
        return (
            f"Column {name!r} declares {len(states):,} categories, and the limit is "
            f"{MAX_STATES}: remove the unused ones."
        )
    return ""
