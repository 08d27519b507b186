"""Users' columns as finite floats.

A float holds 16 digits, and a time in nanoseconds has 19. So dates count in days from the earliest,
and whole numbers that differ only in their last digits count from the least, subtracted exactly.
"""

import datetime
from collections.abc import Callable, KeysView, ValuesView
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pgmext.core import Floats, PgmextError, listing

_DAY = pd.Timedelta(days=1)
_MOST_COPIED = 100_000
_DATES = frozenset({"date", "datetime", "datetime64", "period"})
_NUMBERS = frozenset({"boolean", "decimal", "floating", "integer", "mixed-integer-float", "empty"})


class ColumnEncoder:
    """How a column is named and measured. `role` names one that has no name of its own.

    Attributes
    ----------
    name : str
    origin : pandas.Timestamp, int or None
        For dates and for very long whole numbers, the one that counts as zero.
    """

    def __init__(self, values: Any, role: str) -> None:
        self.name = _name(values, role)
        series = _series(values, self.name)
        if holds_dates(series):
            earliest = _dates(series).min()
            self.origin = pd.Timestamp(0) if earliest is pd.NaT else earliest
        else:
            self.origin = _exact_origin(series)

    def encode(self, values: Any) -> Floats:
        """`values` as numbers. The result may share their memory."""
        series = _series(values, self.name)
        if not isinstance(self.origin, pd.Timestamp):
            numbers = _finite(_numbers(series), series)
            if self.origin is None:
                return numbers
            return np.array([Decimal(str(value)) - self.origin for value in series], float)
        dates = _dates(series)
        if dates.dt.tz is None:
            dates = dates.dt.tz_localize(self.origin.tz, ambiguous="NaT", nonexistent="NaT")
        elif self.origin.tz is None:
            raise PgmextError(f"{self.name} was fitted to dates with no time zone; give none.")
        return _finite(((dates - self.origin) / _DAY).to_numpy(float), series)

    def decode(self, numbers: Floats | float) -> Any:
        """Numbers as dates, if the column holds dates."""
        if not isinstance(self.origin, pd.Timestamp):
            return numbers
        return self.origin.as_unit("us") + np.round(numbers * 86400e6).astype("timedelta64[us]")

    def spell(self, number: float) -> str:
        """An encoded value as the user would write it."""
        if not isinstance(self.origin, pd.Timestamp):
            return f"{number:.15g}" if self.origin is None else str(self.origin + round(number))
        date = self.decode(number) if number else self.origin  # decoding drops nanoseconds
        return str(date.date() if date == date.normalize() and date.tz is None else date)


class Points:
    """The rows that a curve is fitted to: `x` of shape (rows, 1), `y`, and what they stand for."""

    def __init__(self, x: Any, y: Any) -> None:
        self.x_encoder, self.y_name = ColumnEncoder(x, "x"), _name(y, "y")
        self.x, self.y = self.x_encoder.encode(x)[:, None], encode_responses(y)
        if len(self.x) != len(self.y):
            raise PgmextError(
                f"x and y must have the same length, not {len(self.x):,} and {len(self.y):,}."
            )
        if not len(self.y):
            raise PgmextError("There are no rows to fit.")
        labelled = isinstance(x, pd.Series) and isinstance(y, pd.Series)
        if labelled and not x.index.equals(y.index) and x.index.isin(y.index).all():
            raise PgmextError(
                "x and y have the same row labels in different orders. "
                "Pass y[x.index] to pair them by label, or y.to_numpy() to pair them by position."
            )
        if len(self.y) <= _MOST_COPIED:  # the caller may reuse its arrays before the report is made
            self.x, self.y = self.x.copy(), self.y.copy()

    def spell(self, row: int) -> str:
        x = self.x_encoder
        return f"({x.name} = {x.spell(self.x[row, 0])}, {self.y_name} = {self.y[row]:.15g})"


def encode_responses(y: Any) -> Floats:
    """`y` as numbers, unless floats would lose the differences between them."""
    series = _series(y, _name(y, "y"))
    if series.dtype.kind != "f" and (origin := _exact_origin(series)) is not None:
        raise PgmextError(
            f"The values of {series.name} differ only in digits that a prediction cannot hold. "
            f"Subtract {origin} from them first."
        )
    return _finite(_numbers(series), series)


def holds_dates(series: pd.Series) -> bool:
    return infer_dtype(series) in _DATES


def _name(values: Any, role: str) -> str:
    return role if getattr(values, "name", None) is None else str(values.name)


def _series(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, KeysView | ValuesView):
        values = list(values)
    try:
        if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            values = np.atleast_1d(values)
            values = values[:, 0] if values.shape[1:] == (1,) else values
        series = pd.Series(values, name=name, copy=False)
    except ValueError:
        raise PgmextError(f"{name} must be one column of values, not a table of them.") from None
    if isinstance(series.dtype, pd.CategoricalDtype):
        return pd.Series(series.to_numpy(), series.index, name=name)
    return series


def _numbers(series: pd.Series) -> Floats:
    kind = infer_dtype(series)
    if kind in ("timedelta", "timedelta64"):
        return (pd.to_timedelta(series) / _DAY).to_numpy(float)
    if kind in _DATES:
        raise PgmextError(f"{series.name} must hold numbers, not dates.")
    if kind not in _NUMBERS:
        return np.array(_convert_each(series, _number, "must hold numbers"), float)
    if series.dtype == float:  # looking for missing values would take memory
        return series.to_numpy()
    return series.to_numpy(float, na_value=np.nan)


def _number(value: Any) -> float:
    if isinstance(value, complex):  # numpy's would quietly lose its imaginary part
        raise TypeError
    return float(value)


def _exact_origin(series: pd.Series) -> int | None:
    """The least value, if as floats the values would keep under half the digits of their range."""
    if series.dtype.kind == "m" or series.empty:
        return None
    numbers = _numbers(series)
    size = max(-numbers.min(), numbers.max())
    if 2**50 < size < np.inf and np.ptp(numbers) < size / 2**26 and series.nunique() > 1:
        return int(min(Decimal(str(value)) for value in series))
    return None


def _dates(series: pd.Series) -> pd.Series:
    if isinstance(series.dtype, pd.PeriodDtype):
        return series.dt.to_timestamp()
    if series.dtype.kind == "M":
        return series
    dates = _convert_each(series, _date, "holds dates, such as 2024-01-31")
    zones = {str(date.tz) for date in dates if pd.notna(date)}
    if len(zones) > 1 and "None" in zones:
        raise PgmextError(f"{series.name} mixes dates with a time zone and dates without one.")
    return pd.Series(pd.to_datetime(dates, utc=len(zones) > 1), series.index)


def _date(value: Any) -> pd.Timestamp:
    if isinstance(value, pd.Period):
        return value.to_timestamp()
    if not isinstance(value, datetime.date | np.datetime64):
        datetime.datetime.fromisoformat(value)  # refuses 01/02/2024, but would drop nanoseconds
    return pd.Timestamp(value)


def _convert_each(series: pd.Series, convert: Callable[[Any], Any], rule: str) -> list[Any]:
    """The converted values, with None for a missing one; or an error that names the row."""
    values = []
    for row, value, is_missing in zip(series.index, series, series.isna(), strict=True):
        try:
            values.append(None if is_missing else convert(value))
        except (TypeError, ValueError):
            raise PgmextError(f"{series.name} {rule}, but row {row} has {value!r}.") from None
    return values


def _finite(numbers: Floats, series: pd.Series) -> Floats:
    if len(numbers) and not np.isfinite([numbers.min(), numbers.max()]).all():
        missing = series.index[np.isnan(numbers)]
        rows = missing if len(missing) else series.index[np.isinf(numbers)]
        raise PgmextError(
            f"{series.name} is {'missing (NaN)' if len(missing) else 'infinite'} in "
            f"row{'s' * (len(rows) > 1)} {listing(rows, 5)}. Every value must be finite."
        )
    return numbers
