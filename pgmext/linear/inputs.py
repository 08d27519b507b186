"""Users' columns as finite floats.

A float holds 16 digits, and a time in nanoseconds has 19. So dates count in days from the earliest,
and whole numbers that differ only in their last digits count from the least, subtracted exactly.
"""

import datetime
from collections.abc import KeysView, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd

from pgmext.core import Floats, PgmextError, listing

DAY = pd.Timedelta(days=1)
_MOST_COPIED = 100_000
_DATES = frozenset({"date", "datetime", "datetime64", "period"})
_NUMBERS = frozenset({"boolean", "decimal", "floating", "integer", "mixed-integer-float", "empty"})


@dataclass(frozen=True)
class ColumnEncoder:
    """How a column is named and measured.

    Attributes
    ----------
    name : str
    origin : pandas.Timestamp, int or None
        For dates and for very long whole numbers, the one that counts as zero.
    """

    name: str
    origin: pd.Timestamp | int | None = None

    @classmethod
    def of(cls, values: Any, role: str) -> Self:
        """The column that holds `values`. `role` names it if it has no name of its own."""
        name = role if getattr(values, "name", None) is None else str(values.name)
        series = _series(values, name)
        if not holds_dates(series):
            return cls(name, _exact_origin(series, name))
        earliest = _dates(series, name).min()
        return cls(name, pd.Timestamp(0) if earliest is pd.NaT else earliest)

    def encode(self, values: Any) -> Floats:
        """`values` as numbers. The result may share their memory."""
        series = _series(values, self.name)
        if not isinstance(self.origin, pd.Timestamp):
            numbers = _numbers(series, self.name)
            if self.origin is not None and np.isfinite(numbers).all():
                numbers = np.array([Decimal(str(value)) - self.origin for value in series], float)
        else:
            dates = _dates(series, self.name)
            if dates.dt.tz is None and self.origin.tz is not None:
                dates = dates.dt.tz_localize(self.origin.tz, ambiguous="NaT", nonexistent="NaT")
            elif dates.dt.tz is not None and self.origin.tz is None:
                raise PgmextError(f"{self.name} was fitted to dates with no time zone; give none.")
            numbers = ((dates - self.origin) / DAY).to_numpy(float)
        if len(numbers) and not np.isfinite([numbers.min(), numbers.max()]).all():
            bad = np.flatnonzero(~np.isfinite(numbers))
            what = "infinite" if np.isinf(numbers[bad[0]]) else "missing (NaN)"
            alike = bad[np.isinf(numbers[bad]) == np.isinf(numbers[bad[0]])]
            raise PgmextError(
                f"{self.name} is {what} in row{'s' * (len(alike) > 1)} "
                f"{listing(series.index[alike], 5)}. Every value must be finite."
            )
        return numbers

    def decode(self, numbers: Floats) -> Any:
        """Numbers as dates, if the column holds dates."""
        if not isinstance(self.origin, pd.Timestamp):
            return numbers
        return self.origin.as_unit("us") + np.round(numbers * 86400e6).astype("timedelta64[us]")


@dataclass(frozen=True, eq=False)
class Points:
    """The rows that a curve was fitted to: x of shape (rows, 1), y, and how each was encoded."""

    x: Floats
    y: Floats
    x_encoder: ColumnEncoder
    y_name: str

    @classmethod
    def of(cls, x: Any, y: Any) -> Self:
        encoder, y_name = ColumnEncoder.of(x, "x"), response_name(y)
        inputs, responses = encoder.encode(x), ColumnEncoder(y_name).encode(y)
        if len(inputs) != len(responses):
            raise PgmextError(
                f"x and y must have the same length, not {len(inputs):,} and {len(responses):,}."
            )
        if not len(inputs):
            raise PgmextError("There are no rows to fit.")
        labelled = isinstance(x, pd.Series) and isinstance(y, pd.Series)
        if labelled and not x.index.equals(y.index) and x.index.isin(y.index).all():
            raise PgmextError(
                "x and y have the same row labels in different orders. "
                "Pass y[x.index] to pair them by label, or y.to_numpy() to pair them by position."
            )
        if len(inputs) <= _MOST_COPIED:  # the caller may reuse its arrays before the report is made
            inputs, responses = inputs.copy(), responses.copy()
        return cls(inputs[:, None], responses, encoder, y_name)


def response_name(y: Any) -> str:
    """The name of `y`, which is refused if floats would lose the differences between its values."""
    encoder = ColumnEncoder.of(y, "y")
    if isinstance(encoder.origin, int) and _series(y, "y").dtype.kind != "f":
        raise PgmextError(
            f"The values of {encoder.name} differ only in digits that a prediction cannot hold. "
            f"Subtract {encoder.origin} from them first."
        )
    return encoder.name


def _exact_origin(series: pd.Series, name: str) -> int | None:
    """The least value, if as floats the values would keep under half the digits of their range."""
    if series.dtype.kind == "m" or series.empty:
        return None
    numbers = _numbers(series, name)
    size = max(-numbers.min(), numbers.max())
    if 2**50 < size < np.inf and np.ptp(numbers) < size / 2**26 and series.nunique() > 1:
        return int(min(Decimal(str(value)) for value in series))
    return None


def holds_dates(series: pd.Series) -> bool:
    return pd.api.types.infer_dtype(series) in _DATES


def _series(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, KeysView | ValuesView):
        values = list(values)
    try:
        if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            values = np.atleast_1d(values)
            values = values[:, 0] if values.shape[1:] == (1,) else values
        series = pd.Series(values, copy=False)
    except ValueError:
        raise PgmextError(f"{name} must be one column of values, not a table of them.") from None
    return pd.Series(series.to_numpy(), series.index) if series.dtype == "category" else series


def _dates(series: pd.Series, name: str) -> pd.Series:
    if isinstance(series.dtype, pd.PeriodDtype):
        return series.dt.to_timestamp()
    if series.dtype.kind == "M":
        return series
    dates = []
    for row, value in series.items():
        try:
            dates.append(_date(value))
        except (TypeError, ValueError):
            raise PgmextError(
                f"{name} holds dates, such as 2024-01-31, but row {row} has {value!r}."
            ) from None
    zones = {str(date.tz) for date in dates if date is not pd.NaT}
    if len(zones) > 1 and "None" in zones:
        raise PgmextError(f"{name} mixes dates with a time zone and dates without one.")
    return pd.Series(pd.to_datetime(dates, utc=len(zones) > 1), series.index)


def _date(value: Any) -> Any:
    if isinstance(value, pd.Period):
        return value.to_timestamp()
    if isinstance(value, datetime.date | np.datetime64) or pd.isna(value):
        return pd.Timestamp(value)
    datetime.datetime.fromisoformat(value)  # refuses 01/02/2024, but would drop nanoseconds
    return pd.Timestamp(value)


def _numbers(series: pd.Series, name: str) -> Floats:
    kind = pd.api.types.infer_dtype(series)
    if kind in ("timedelta", "timedelta64"):
        return (pd.to_timedelta(series) / DAY).to_numpy(float)
    if kind in _DATES:
        raise PgmextError(f"{name} must hold numbers, not dates.")
    if kind not in _NUMBERS:
        for row, value in series.dropna().items():
            if not _is_number(value):
                raise PgmextError(f"{name} must hold numbers, but row {row} has {value!r}.")
    if series.dtype.kind == "f" and isinstance(series.dtype, np.dtype):
        return series.to_numpy(float)
    return series.to_numpy(float, na_value=np.nan)


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return not isinstance(value, complex)
