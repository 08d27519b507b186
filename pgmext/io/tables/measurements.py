"""Data files as numbers, dates and text, such as points to fit or losses."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from pgmext.io.settings import Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import Verbatim, readings
from pgmext.io.tables.layout import read_sheet
from pgmext.io.tables.sheet import Column, Sheet

_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")  # as accountants write -3: (3) or 3-
_TIME = r"((?:[T ]\d.*)?)"
_NEEDS_ORDER = re.compile(rf"(\d\d?)[-/.](\d\d?|[A-Za-z]{{3}})[-/.](\d\d|\d{{4}}){_TIME}")
_NAMED_MONTH = r"(?:\d\d?[ -])?[A-Za-z]{3,9}\.?(?: \d\d?,?)?[ -]\d{4}"
_PLAIN_DATE = re.compile(rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d|{_NAMED_MONTH}){_TIME}")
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
    settings = Settings(sheet, header, skip, separator, decimal, encoding, missing, dates, century)
    data = read_sheet(path, settings, None, keep="none")
    data.log()
    return data.frame({column.name: measure(data, column) for column in data.columns})


def measure(sheet: Sheet, column: Column) -> Any:
    """A column as numbers if all its cells are, or else as dates, or else as it is."""
    cells = sheet.observed(column)
    if (numbers := read_numbers(sheet, column, cells)) is not None:
        return column.typed(numbers)
    signed = [_NEGATIVE.sub(r"-\1\2", x) if type(x) is str else x for x in cells]
    if (numbers := read_numbers(sheet, column, signed)) is not None:
        sheet.notes.append("read a number in brackets, or before a minus sign, as negative")
        return column.typed(numbers)
    texts = [cell if cell is None else str(cell) for cell in cells]
    if Verbatim not in map(type, cells) and (days := _dates(sheet, column, texts)) is not None:
        return days.take(column.codes)
    return column.typed([str(cell) if isinstance(cell, str) else cell for cell in cells])


def read_numbers(sheet: Sheet, column: Column, cells: Sequence[Any]) -> list[Any] | None:
    """A number for each of a column's observed `cells`, or None if one is text.

    The numbers are ints if all of them are whole. Where the decimal mark is given, a cell that
    needs the other one is text.
    """
    marks, plain = set(sheet.settings.decimal or ".,"), column.plain_numbers
    if plain is not None and "." in marks:
        numbers = [cell and x for cell, x in zip(cells, plain.tolist(), strict=True)]
    elif all(cell is None or marks & readings(cell).keys() for cell in cells):
        fits = [{mark: x for mark, x in readings(cell).items() if mark in marks} for cell in cells]
        doubts = [code for code, fit in enumerate(fits) if len(set(fit.values())) > 1]
        mark = _decimal_mark(sheet, column, cells, doubts[0]) if doubts else "."
        numbers = [fit.get(mark, next(iter(fit.values()), None)) for fit in fits]
    else:
        return None
    whole = all(isinstance(x, int | None) or (x.is_integer() and abs(x) < 2**53) for x in numbers)
    return [x if x is None else int(x) if whole else float(x) for x in numbers]


def _decimal_mark(sheet: Sheet, column: Column, cells: Sequence[Any], code: int) -> str:
    """The mark in a cell such as 1,500 or 1.500, as the file's other numbers show it."""
    cell, marks = cells[code], sheet.decimal_marks
    # A program writes 1.200 and 950.000, or 1.2 and 950, but never 1.200 and 950.
    texts = [str(other) for other in cells if other is not None]
    mixed = any("." not in x for x in texts) and any("." in x and x[-1] == "0" for x in texts)
    if not marks and "." in cell and sheet.separator != ";" and not mixed:
        return "."
    if len(marks) != 1:
        point, comma = readings(cell).values()
        cause = f"{cell!r} in {sheet.place(column, code)} could be {point} or {comma}."
        sheet.ask(cause, ("decimal", ".", "for the first"), ("decimal", ",", "for the second"))
    if marks == {","}:
        sheet.notes.append("read the comma as the decimal mark")
    return min(marks)


def _dates(sheet: Sheet, column: Column, texts: Sequence[str | None]) -> pd.DatetimeIndex | None:
    """The texts as dates, or None if one is no date."""
    if not all(x is None or _PLAIN_DATE.fullmatch(x) or _NEEDS_ORDER.fullmatch(x) for x in texts):
        return None
    parts = {i: match for i, x in enumerate(texts) if x and (match := _NEEDS_ORDER.fullmatch(x))}
    given, century = sheet.settings.dates, sheet.settings.century
    orders = [given] if given else _FIRST
    tried = {x: {code: _year_first(parts[code], x, century) for code in parts} for x in orders}
    if not (fits := {order: dates for order, dates in tried.items() if all(dates.values())}):
        return None
    order, dates = next(iter(fits.items()))
    for code, fields in parts.items():
        if any(other[code] != dates[code] for other in fits.values()):
            choices = [("dates", fit, f"if the {_FIRST[fit]} comes first") for fit in fits]
            sheet.ask(f"{texts[code]!r} in {sheet.place(column, code)} is ambiguous.", *choices)
        if len(fields[3]) == 2 and century is None:
            years = [("century", year, f"for {year} to {year + 99}") for year in (2000, 1950, 1900)]
            sheet.ask(f"{texts[code]!r} in {sheet.place(column, code)} has no century.", *years)
    if parts and not given:
        sheet.notes.append(f"read the dates of {column.name!r} {_FIRST[order]} first")
    spelled = [dates.get(code, text) for code, text in enumerate(texts)]
    days = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce").tz_localize(None)
    return days if days.isna().sum() == texts.count(None) else None


def _year_first(fields: re.Match[str], order: str, century: int | None) -> str:
    """A date's three fields and its time, in ISO order; empty if they cannot be in this `order`."""
    year, month, day = (fields[order.index(letter) + 1] for letter in "ymd")
    is_month, start = month.isalpha() or int(month) <= 12, century or 2000
    full = start + (int(year) - start) % 100 if len(year) == 2 else year
    fits = len(year) > 1 and is_month and day.isdecimal() and int(day) <= 31
    return f"{full}-{month:0>2}-{day:0>2}{fields[4]}" if fits else ""
