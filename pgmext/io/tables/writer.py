"""Writing CSV that a spreadsheet shows as text and `read_data` reads back unchanged."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd

from pgmext.core import PgmextError
from pgmext.io.source import FilePath, suffix, write_bytes
from pgmext.io.tables.cells import FORMULA_STARTS, escape, readings

_NEEDS_QUOTES = re.compile(r'[,;\t|"\r\n]')


def write_data(
    frame: pd.DataFrame, target: FilePath | IO[str], *, verbatim: Collection[Hashable] = ()
) -> None:
    """Write a DataFrame as CSV in UTF-8, without its index.

    Text that a spreadsheet would run as a formula, or that would be read back as something else,
    gets a leading apostrophe, which `read_data` removes.

    Parameters
    ----------
    frame : DataFrame
        A column labelled ``(variable, state)`` is headed ``variable=state``.
    target : str, path or text stream
        A file is replaced whole or not at all. ``.tsv`` takes tabs, and ``.gz`` compresses.
    verbatim : collection of column labels, optional
        Columns of text that is only carried through. Nothing but a formula gets an apostrophe.

    See Also
    --------
    read_data

    Examples
    --------
    >>> import sys
    >>> write_data(pd.DataFrame({"Test": ["+", "NA", None], "Dose": [-1, None, 2]}), sys.stdout)
    Test,Dose
    '+,-1
    'NA,
    ,2
    """
    if hasattr(target, "write"):
        target.write(_text(frame, ",", verbatim))
    elif suffix(target) in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".html", ".md", ".tex"):
        raise PgmextError(f"Data is written as CSV, so end {str(target)!r} in .csv or .tsv.")
    else:
        separator = "\t" if suffix(target) == ".tsv" else ","
        write_bytes(target, _text(frame, separator, verbatim).encode())


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text.

    >>> is_formula("=A1"), is_formula("+1-555"), is_formula("+4915112345678"), is_formula("-")
    (True, True, False, False)
    """
    text = text.strip()
    return len(text) > 1 and text.startswith(FORMULA_STARTS) and not readings(text)


def _text(frame: pd.DataFrame, separator: str, verbatim: Collection[Hashable]) -> str:
    levels = isinstance(frame.columns, pd.MultiIndex)
    names = escape([_heading(label) if levels else str(label) for label in frame.columns])
    header = [_quoted(f"'{name}" if readings(name) else name) for name in names]
    columns = [_cells(column, name in verbatim) for name, column in frame.items()]
    if columns:  # a row of empty cells would be skipped as an empty row
        columns[0][frame.isna().all(axis=1).to_numpy()] = "NaN"
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return "\n".join([separator.join(header), *map(separator.join, rows), ""])


def _heading(levels: Sequence[Hashable]) -> str:
    return "=".join(str(level) for level in levels if level != "")


def _cells(column: pd.Series, verbatim: bool) -> Any:
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    if all(type(value) in (int, float) for value in values):
        whole = all(abs(value) < 2**53 and value == int(value) for value in values)
        texts = [repr(int(value) if whole else value) for value in values]
    elif verbatim:
        texts = [_quoted(f"'{text}" if is_formula(text) else text) for text in map(str, values)]
    else:
        texts = list(map(_quoted, escape(list(map(str, values)))))
    return np.array([*texts, ""], object)[codes]


def _quoted(text: str) -> str:
    if "\0" in text or re.search("[\ud800-\udfff]", text):
        raise PgmextError(f"A CSV file cannot hold the text {text!r}.")
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
