"""Raw columns as discrete variables: numbers are binned, and identifiers are left out.

Bins hold about equally many rows. Each cut point may move by a quarter of a bin to land on a round
number. A bin's name, such as ``40 to 50``, is all that is needed to find it again from a number.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgmext.bridge import is_measurement, why_not_discrete
from pgmext.bridge.frames import as_floats
from pgmext.core import Floats, Labels, PgmextError, whole_number
from pgmext.report import Blocks, Heading, Reportable, Table
from pgmext.structure.search_data import split_weights

Bins: TypeAlias = int | Mapping[Any, int | Sequence[float] | None] | None

BINS = 4
_IDENTIFIER_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[Dd]$")


class LeftOutWarning(UserWarning):
    """Some columns or cells were not used."""


@dataclass(frozen=True)
class Binning(Reportable):
    """The cut points of each column that was binned, and the reason for each that was left out."""

    cut_points: dict[Hashable, list[float]]
    left_out: dict[Hashable, str]

    def __bool__(self) -> bool:
        return bool(self.cut_points or self.left_out)

    def _blocks(self) -> Blocks:
        if self:
            yield Heading("Columns", 2)
        if self.cut_points:
            yield "These were binned. A number on a cut point is in the bin above it."
            rows = ([name, ", ".join(map(_spelled, x))] for name, x in self.cut_points.items())
            yield Table(["column", "cut points"], rows)
        yield from self.reasons()

    def reasons(self) -> list[str]:
        """A sentence for each kind of column that was left out."""
        columns = defaultdict(list)
        for name, reason in self.left_out.items():
            columns[reason].append(repr(name))
        return [f"Left out as {reason}: {', '.join(names)}." for reason, names in columns.items()]

    def warn(self) -> None:
        if reasons := " ".join(self.reasons()):
            warnings.warn(f"{reasons} A column that bins names is kept.", LeftOutWarning, 3)


def bin_columns(
    data: pd.DataFrame,
    bins: Bins = None,
    sample_weight: Any = None,
    *,
    default: int = BINS,
    needed: Collection[Hashable] = (),
) -> tuple[pd.DataFrame, Binning]:
    """The data with its measurements binned (discretized), less identifiers and empty columns.

    `bins` is that of `learn_network`, with `default` bins where it gives no number. A `needed`
    column is never left out.

    Examples
    --------
    >>> data, binning = bin_columns(pd.DataFrame({"id": range(96), "age": [*range(18, 66)] * 2}))
    >>> list(data["age"].cat.categories), binning.left_out
    (['below 30', '30 to 40', '40 to 55', '55 or more'], {'id': 'an identifier'})
    """
    columns, weights = split_weights(data, sample_weight)
    if not isinstance(bins, Mapping):
        default, bins = default if bins is None else bins, {}
    whole_number(default, "bins", least=2)
    names = Labels(columns)
    chosen = {names[names.code(name, "column", " in bins")]: x for name, x in bins.items()}
    binned, binning = data.copy(deep=False), Binning({}, {})
    for name, column in columns.items():
        if name in chosen:
            kind = "states" if chosen[name] is None else "numbers"
            binned[name] = column.astype("category")
        else:
            kind = _kind(name, column, weights, name in needed)
        if kind == "numbers":
            numbers = _numbers(column)
            if cuts := _cut_points(name, chosen.get(name, default), numbers, weights):
                binning.cut_points[name], binned[name] = cuts, _binned(numbers, cuts)
        elif kind != "states":
            binning.left_out[name] = kind
    return binned.drop(columns=list(binning.left_out)), binning


def _kind(name: Hashable, column: pd.Series, weights: Floats, needed: bool) -> str:
    """What a column holds, "states" or "numbers", or else the reason to leave it out."""
    shown = column.notna().to_numpy() & (weights > 0)
    if not shown.any():
        return "states" if needed else "empty"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "states"
    values = column[shown].drop_duplicates().infer_objects()
    cells, sample = max(shown.sum(), weights[shown].sum()), values[:1000].tolist()
    if values.dtype.kind not in "iuf":
        fault = why_not_discrete(name, sample, cells * len(sample) / len(values))
        if is_measurement(sample) or "looks continuous" in fault:
            return "numbers"
        return "an identifier or free text" if fault and not needed else "states"
    whole = bool((values == values.round()).all())
    if whole and is_measurement(sample) and not needed:
        serial = len(values) == cells and float(values.max()) - float(values.min()) < 3 * cells
        if serial or _IDENTIFIER_NAME.search(str(name)):
            return "an identifier"
    scattered = len(values) > max(cells / 2, 9 if whole else 2)
    return "numbers" if scattered or is_measurement(sample) else "states"


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind in "iuf":
        return as_floats(column)
    numbers = pd.to_numeric(column.astype(str), errors="coerce")
    if len(strays := column[numbers.isna() & column.notna()]):
        raise PgmextError(
            f"Column {column.name!r} cannot be binned: {strays.iloc[0]!r} in row {strays.index[0]} "
            "is no number. Correct the cell or, if the values are states, say so with "
            f"bins={{{column.name!r}: None}} (--bins {column.name}=none)."
        )
    return as_floats(numbers)


def _cut_points(name: Hashable, choice: Any, numbers: Floats, weights: Floats) -> list[float]:
    if np.ndim(choice):
        cuts = [float(cut) for cut in choice if isinstance(cut, Real) and np.isfinite(float(cut))]
        if not cuts or cuts != sorted(set(cuts)) or len(cuts) < len(choice):
            raise PgmextError(
                f"The cut points of {name!r} must be finite and increasing, not {choice!r}."
            )
        return cuts
    whole_number(choice, f"The number of bins of {name!r}", least=2)
    counted = np.isfinite(numbers) & (weights > 0)
    values, positions = np.unique(numbers[counted], return_inverse=True)
    if len(values) < 2:
        return []
    count, rows = min(choice, len(values)), np.bincount(positions, weights[counted])
    # A value that fills several bins counts as one, which leaves the others for the rest.
    rest = rows.sum() - np.r_[0, np.sort(rows)[:-count:-1].cumsum()]
    one_bin = max((rest / np.arange(count, 0, -1)).min(), rest[0] / count / 10)
    totals = np.minimum(rows, one_bin).cumsum()
    below = totals[:-1] / totals[-1]  # the share of rows below each place where a cut can go
    by_place = {}
    for place in np.unique([np.abs(below - k / count).argmin() for k in range(1, count)]):
        leeway = 0 if rows[place : place + 2].max() > one_bin else 0.25 / count
        near = np.flatnonzero(np.abs(below - below[place]) <= leeway)
        cut = _roundest(float(values[near[0]]), float(values[near[-1] + 1]))
        by_place[values.searchsorted(cut)] = cut
    return sorted(by_place.values())


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits above `low` and up to `high`. A last 5 counts as half.

    >>> _roundest(38, 43), _roundest(52, 57), _roundest(0, 1), _roundest(0.0123, 0.0141)
    (40.0, 55.0, 1.0, 0.013)
    """
    middle, first = (low + high) / 2, -int(np.floor(np.log10(high - low))) - 1
    for digits in range(first, first + 3):
        for cut in (round(middle, digits), round(high, digits), round(2 * middle, digits) / 2):
            if low < cut <= high:
                return float(cut) + 0.0  # never -0
    return high


def _binned(numbers: Floats, cuts: list[float]) -> pd.Categorical:
    ends = list(map(_spelled, cuts))
    inner = [f"{low} to {high}" for low, high in pairwise(ends)]
    states = [f"below {ends[0]}", *inner, f"{ends[-1]} or more"]
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers, "right"))
    return pd.Categorical.from_codes(codes, states, ordered=True)


def _spelled(number: float) -> str:
    return repr(number).removesuffix(".0")
