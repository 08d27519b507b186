"""Tables of numbers, dates and text, such as points to fit or losses."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import is_gap, readings
from pgmext.io.tables.grids import Column
from pgmext.io.tables.layout import Table, find_table
from pgmext.io.tables.numbers import NumberReader

_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")
_TIME = r"(?:[T ]\d.*)?"
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](?:\d\d){{1,2}}{_TIME}")
_PLAIN_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-\d\d|(?:\d\d?[ -])?[A-Za-z]{{3,9}}\.?(?: \d\d?,?)?"
    rf"[ -]\d{{4}}|\d\d?-[A-Za-z]{{3}}-\d\d){_TIME}"
)


def read_table(
    path: FilePath,
    *,
    sheet: str | int | None = None,
    header: int | None = None,
    skip: Collection[int] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """Read a file as `read_data` does, but as numbers, dates and text instead of states.

    Parameters
    ----------
    path, sheet, header, skip, separator, decimal, encoding
        As for `read_data`.
    dates : {"dmy", "mdy"}, optional
        The order in dates such as 01/02/2024, where no other date in the column shows it.

    Returns
    -------
    DataFrame
        An unnamed first column is named by the empty string. Times with a zone are put in UTC.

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
    table = find_table(
        path, Settings(None, sheet, header, skip, separator, decimal, encoding, dates)
    )
    table.columns[:] = map(_signed, table.columns)
    numbers = NumberReader(table, decimal)
    columns = {}
    for at, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        if (found := numbers.column(at)) is not None:
            values = np.array([np.nan if number is None else number for number in found], object)
            columns[name] = pd.Series(values[column.codes]).infer_objects()
        else:
            texts = [None if is_gap(cell) else str(cell) for cell in column.values]
            days = _dates(table, at, texts, dates)
            columns[name] = pd.Series(texts if days is None else days).array.take(column.codes)
    return pd.DataFrame(columns)


def _signed(column: Column) -> Column:
    """A column of numbers with its accountant's negatives, ``(3)`` and ``3-``, as ``-3``."""
    if not any(str(cell).endswith((")", "-")) for cell in column.values):
        return column
    cells = [_NEGATIVE.sub(r"-\1\2", x) if type(x) is str else x for x in column.values]
    numeric = all(is_gap(cell) or readings(cell) for cell in cells)
    return column._replace(values=cells) if numeric else column


def _dates(
    table: Table, at: int, texts: Sequence[str | None], order: str | None
) -> pd.DatetimeIndex | None:
    """The texts as dates, or None if one is no date."""
    given = [text for text in texts if text is not None]
    if not all(_PLAIN_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text) for text in given):
        return None
    pairs = {t: (int(m[1]), int(m[2])) for t in given if (m := _YEAR_LAST.fullmatch(t))}
    fits = {
        name
        for name, month in (("dmy", 1), ("mdy", 0))
        if order in (None, name) and all(pair[month] <= 12 for pair in pairs.values())
    }
    doubtful = [text for text, (first, second) in pairs.items() if first != second]
    if len(fits) > 1 and doubtful:
        raise AmbiguousTableError(
            f"{doubtful[0]!r} in {table.place(at, texts.index(doubtful[0]))} could be two dates.",
            table.path,
            ("dates", "dmy", "if the day comes first"),
            ("dates", "mdy", "if the month does"),
        )
    if fits == {"dmy"}:  # pandas' own dayfirst would also turn 2024-01-02 round
        texts = [re.sub(r"^(\d+)(.)(\d+)", r"\3\2\1", t) if t in pairs else t for t in texts]
    try:
        return pd.to_datetime(texts, format="mixed", utc=True).tz_localize(None) if fits else None
    except (ValueError, OverflowError):
        return None
