"""Data files as numbers, dates and text, such as points to fit or losses."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from pgmext.io.settings import Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import Verbatim
from pgmext.io.tables.layout import read_sheet
from pgmext.io.tables.numbers import read_numbers
from pgmext.io.tables.sheet import Sheet, plain_column

_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")  # as accountants write -3: (3) or 3-
_TIME = r"((?:[T ]\d.*)?)"
_NEEDS_ORDER = re.compile(rf"(\d\d?)[-/.](\d\d?|[A-Za-z]{{3}})[-/.](\d\d|\d{{4}}){_TIME}")
_PLAIN_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d|(?:\d\d?[ -])?[A-Za-z]{{3,9}}\.?(?: \d\d?,?)?"
    rf"[ -]\d{{4}}){_TIME}"
)
_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}


def read_table(
    path: FilePath,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    skip: Collection[int] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] | None = None,
    dates: str | None = None,
    century: int | None = None,
) -> pd.DataFrame:
    """Read a file as `read_data` does, but as numbers, dates and text instead of states.

    Parameters
    ----------
    path, sheet, header, skip, separator, decimal, encoding, missing
        As for `read_data`.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order in dates such as 01/02/2024, where no other date in the column shows it.
    century : int, optional
        The first of the hundred years in which two-digit years lie, such as 1900, 1950 or 2000.

    Returns
    -------
    DataFrame
        An unnamed first column is named by the empty string. Times with a zone are put in UTC.

    See Also
    --------
    read_data

    Examples
    --------
    >>> from pathlib import Path
    >>> path = Path("growth.csv")
    >>> _ = path.write_text("Day;Height\\n30.01.2024;1,5\\n02.02.2024;2\\n")
    >>> read_table(path)
             Day  Height
    0 2024-01-30     1.5
    1 2024-02-02     2.0
    """
    settings = Settings(
        None, sheet, header, skip, separator, decimal, encoding, missing, dates, century
    )
    data = read_sheet(path, settings)
    return data.frame(data.names, (measure(data, column) for column in range(len(data.names))))


def measure(sheet: Sheet, column: int) -> Any:
    """A column as numbers if all its cells are, or else as dates, or else as it is."""
    cells, codes = sheet.observed(column), sheet.columns[column].codes
    numbers = read_numbers(sheet, column, cells)
    if numbers is None:
        signed = [_NEGATIVE.sub(r"-\1\2", x) if type(x) is str else x for x in cells]
        if (numbers := read_numbers(sheet, column, signed)) is not None:
            sheet.notes.append("read a number in brackets, or before a minus sign, as negative")
    if numbers is not None:
        return plain_column(numbers, codes)
    if not any(isinstance(cell, Verbatim) for cell in cells):
        texts = [cell if cell is None else str(cell) for cell in cells]
        if (days := _dates(sheet, column, texts)) is not None:
            return days.take(codes)
    return plain_column([str(cell) if isinstance(cell, str) else cell for cell in cells], codes)


def _dates(sheet: Sheet, column: int, texts: Sequence[str | None]) -> pd.DatetimeIndex | None:
    """The texts as dates, or None if one is no date."""
    parts = {}
    for code, text in enumerate(texts):
        if match := _NEEDS_ORDER.fullmatch(text or ""):
            parts[code] = match.groups()
        elif text is not None and not _PLAIN_DATE.fullmatch(text):
            return None
    given, century = sheet.settings.dates, sheet.settings.century
    fits: dict[str, dict[int, str]] = {}
    for order in [given] if given else _FIRST:
        dates = {code: _year_first(fields, order, century) for code, fields in parts.items()}
        fits |= {order: dates} if all(dates.values()) else {}
    if not fits:
        return None
    order, dates = next(iter(fits.items()))
    for code, fields in parts.items():
        if any(other[code] != dates[code] for other in fits.values()):
            choices = [("dates", fit, f"if the {_FIRST[fit]} comes first") for fit in fits]
            sheet.ask(f"{texts[code]!r} in {sheet.place(column, code)} is ambiguous.", *choices)
        if len(fields[2]) == 2 and century is None:
            years = [("century", year, f"for {year} to {year + 99}") for year in (2000, 1950, 1900)]
            sheet.ask(f"{texts[code]!r} in {sheet.place(column, code)} has no century.", *years)
    if parts and not given:
        sheet.notes.append(f"read the dates of {sheet.names[column]!r} {_FIRST[order]} first")
    try:
        spelled = [dates.get(code, text) for code, text in enumerate(texts)]
        return pd.to_datetime(spelled, format="mixed", utc=True).tz_localize(None)
    except (ValueError, OverflowError):
        return None


def _year_first(fields: Sequence[str], order: str, century: int | None) -> str:
    """A date's three fields and its time, in ISO order; empty if they cannot be in this `order`."""
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    is_month = month.isalpha() or int(month) <= 12
    if not (len(year) > 1 and is_month and day.isdecimal() and int(day) <= 31):
        return ""
    start = century or 2000
    full = start + (int(year) - start) % 100 if len(year) == 2 else year
    return f"{full}-{month:0>2}-{day:0>2}{fields[3]}"
