"""Data files as observations of discrete variables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import nullcontext, suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import Model, as_network, is_measurement, why_not_discrete
from pgmext.core import MISSING, Labels, Network, ParseError, code_type, count_of, listing, unknown
from pgmext.core.intervals import locate
from pgmext.core.labels import plain
from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import DOUBTFUL_MARKS, Verbatim, alike, is_empty, is_missing, readings
from pgmext.io.tables.layout import read_sheet
from pgmext.io.tables.measurements import read_numbers
from pgmext.io.tables.sheet import Column, Sheet

_WORD = re.compile(r"[^\W\d_]+")
_ALLELES = re.compile(r"(?:([a-z])\1+)+")


def read_data(
    path: FilePath,
    model: Model | None = None,
    *,
    case: str | Mapping[Any, str] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    skip: Collection[int] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file as a spreadsheet or a person saved it.

    Empty cells, ``?``, ``NA``, ``N/A`` and ``NaN`` are missing values, and ``None`` is a state. The
    keyword arguments are needed only where a file is ambiguous, and the error then names the one
    to pass.

    Parameters
    ----------
    path : str or path
        A file, or a folder of Parquet files.
    model : DiscreteBayesianNetwork, optional
        Columns take its variables' labels and all their states, in its order, and any other value
        is an error, but for a number where the states are intervals. A column that names no
        variable is kept, and keeps its letter case.
    case : {"keep", "merge"} or mapping from column to one of them, optional
        Whether spellings that differ only in letter case, or spell one number, are several states
        or one. By default ``Yes`` and ``YES`` are one, ``AA`` and ``Aa`` are two, and ``M`` beside
        ``m``, or ``3.1`` beside ``3.10``, is an error.
    sheet : str or int, optional
        A workbook's sheet, by name or counted from one.
    header : int, optional
        The row that names the columns, counted from one.
    skip : collection of int, optional
        Rows that are not data, such as units or totals, counted from one.
    separator : str, optional
    decimal : {".", ","}, optional
    encoding : str, optional
        By default, Unicode or the Windows code page that fits best.
    missing : collection of str, optional
        More marks for a missing value, such as ``["*", "-999"]``. With ``[]``, only empty cells
        are missing.

    Returns
    -------
    DataFrame
        A categorical for each column. An unnamed first column becomes the index. A column that
        looks like a measurement or an identifier stays plain numbers or text.

    See Also
    --------
    pgmext.io.read_table : The same files as numbers, dates and text.
    pgmext.io.write_data

    Examples
    --------
    >>> from pathlib import Path
    >>> path = Path("trial.csv")
    >>> _ = path.write_text("Pain trial\\nPain;Dose\\nNone;0\\nmild ;\\nMILD;2\\n?;2\\n")
    >>> read_data(path)
       Pain Dose
    0  None    0
    1  mild  NaN
    2  mild    2
    3   NaN    2
    """
    settings = Settings(sheet, header, skip, separator, decimal, encoding, missing, case=case)
    data = read_sheet(path, settings, None if model is None else as_network(model), keep="inner")
    data.log()
    columns = {name: as_states(data, column, name) for name, column in labelled(data).items()}
    index = columns.pop("") if next(iter(columns)) == "" and len(columns) > 1 else None
    return data.frame(columns) if index is None else data.frame(columns).set_axis(np.asarray(index))


def labelled(sheet: Sheet, others: Iterable[Hashable] = ()) -> dict[Hashable, Column]:
    """Each column under its variable, or its name among `others`, or else the file's name."""
    names = Labels(Labels(dict.fromkeys([*sheet.states, *others])).respell(sheet.names))
    if sheet.states and not any(name in sheet.states for name in names):
        expected = f"expected columns named for the model's variables ({listing(sheet.states)})"
        if sheet.separator and len(names) == 1:
            sheet.ask(f"{expected}, found {names[0]}.", ("separator", " ", "if spaces part them"))
        raise ParseError(f"{expected}, found {listing(names)}", sheet.path)
    names.require_distinct("column", f" in {sheet.path}")
    for name in sheet.settings.case if isinstance(sheet.settings.case, Mapping) else ():
        if name not in (*names, *sheet.names):
            raise unknown(name, names, "column", " in case")
    return dict(zip(names, sheet.columns, strict=True))


def as_states(sheet: Sheet, column: Column, name: Hashable, on_unknown: str | None = None) -> Any:
    """A column as the states of the variable `name`, or if there is none as those that it holds.

    `on_unknown` is that of `encode_frame`.
    """
    case = sheet.settings.case_of(name, column.name)
    if not sheet.network or name not in sheet.states:
        return _own_states(sheet, column, name, case)
    states = sheet.states[name]
    # A cell is a state by its spelling, or else by its number.
    codes = _number_codes(sheet, column, sheet.network, name, case)
    for index, cell in enumerate(column.values):
        if (code := _find_state(sheet, states, cell, case)) is not None:
            codes[index] = code
        elif codes[index] == MISSING and column.counts[index]:
            if on_unknown != "missing":
                error = unknown(cell, states, "state", f" in {sheet.place(column, index)}")
                remedy = " --on-unknown missing takes it as a missing value." if on_unknown else ""
                raise ParseError(f"{error}{remedy}", sheet.path)
            count = count_of(int(column.counts[index]), "cell")
            sheet.notes.append(f"read the unknown state {cell!r} of {name!r} as missing ({count})")
    return _categorical(column, codes, states)


def _find_state(sheet: Sheet, states: Labels, cell: Any, case: str | None) -> int | None:
    """The code of the state that a cell spells, MISSING if it is a mark for that, or else None."""
    if (code := MISSING if is_empty(cell) else states.find(cell)) is not None:
        return code
    if case == "merge" or not (case or _is_genotype(str(cell))):
        code = states.find_in_any_case(cell)
    is_doubtful = cell in DOUBTFUL_MARKS and sheet.settings.missing is None
    is_state = code is not None and is_missing(str(states[code]))  # n/a is N/A, but NA is no sodium
    if (is_doubtful or sheet.is_missing(str(cell))) and not is_state:
        sheet.notes.append(f"read {cell!r} as missing")
        return MISSING
    return code


def _number_codes(
    sheet: Sheet, column: Column, network: Network, name: Hashable, case: str | None
) -> list[int]:
    """For each of a column's values, the state that is its number or holds it, or MISSING."""
    states, cells, none = sheet.states[name], column.values, [None] * len(column.values)
    if intervals := network.intervals(network.variable(name)):
        numeric = [x if readings(x) and not sheet.is_missing(x) else None for x in cells]
        numbers = read_numbers(sheet, column, numeric) or none
        return locate(intervals, np.array(numbers, float)).tolist()
    codes = states.codes_by(lambda state: readings(str(state)).get("."))
    codes.pop(None, None)
    if not codes or all(cell == "" or states.find(cell) is not None for cell in cells):
        return [MISSING] * len(cells)
    numeric = [_narrowed(cell, codes, sheet.settings.decimal) for cell in cells]
    return [codes.get(x, MISSING) for x in _number_states(sheet, column, numeric, case) or none]


def _narrowed(cell: Any, numbers: Collection[Hashable], decimal: str | None) -> Any:
    """None for text, and the number itself where only one reading of 1,500 is among `numbers`."""
    values = set(readings(cell).values())
    if len(values) > 1 and not decimal and len(fits := values.intersection(numbers)) == 1:
        return fits.pop()
    return cell if values else None


def _own_states(sheet: Sheet, column: Column, name: Hashable, case: str | None) -> Any:
    """A column as the states that it holds.

    An extra column, such as an identifier beside a model's variables, keeps its spellings and
    raises no question.
    """
    is_extra = bool(sheet.states) or name == ""
    is_verbatim = is_extra or len(column.values) > max(1000, len(column.codes) / 2)  # identifiers
    values, numbers = sheet.observed(column, ask=not is_extra), None
    with suppress(AmbiguousTableError) if is_extra else nullcontext():
        numbers = _number_states(sheet, column, values, case or ("keep" if is_extra else None))
    if numbers is None and any(isinstance(value, str) for value in values):
        values = _text_states(sheet, column, values, case or ("keep" if is_verbatim else None))
    values, declared = numbers or values, column.ordered is not None
    states: Any = Labels(dict.fromkeys(value for value in values if value is not None))
    count = sum(compress(column.counts.tolist(), (value is not None for value in values)))
    if not declared and (why_not_discrete(name, states, count) or is_measurement(states)):
        return column.typed(values)  # learners take a categorical's states as meant
    states = states if declared else Labels(sorted(states))
    return _categorical(column, [states.codes.get(value, MISSING) for value in values], states)


def _categorical(column: Column, codes: list[int], states: Labels) -> pd.Categorical:
    rows = np.array(codes, code_type(len(states))).take(column.codes)
    categories = pd.Index(list(states), tupleize_cols=False)
    return pd.Categorical.from_codes(rows, categories, bool(column.ordered), validate=False)


def _number_states(sheet: Sheet, column: Column, cells: list[Any], case: str | None) -> Any:
    """The cells as numbers; None if one is text, or if 3.1 and 3.10 are to stay apart."""
    numbers = read_numbers(sheet, column, cells)
    if numbers is None or case == "merge" or len(set(numbers)) == len(numbers):
        return numbers
    pairs = zip(cells, numbers, strict=True)
    fractions = sorted({cell for cell, number in pairs if type(cell) is str and number % 1})
    if (twins := alike(fractions, lambda text: text.rstrip("0"))) and case is None:
        _ask_if_one_state(sheet, column, twins[0], "spell one number")
    return None if twins else numbers


def _text_states(sheet: Sheet, column: Column, cells: list[Any], case: str | None) -> list[Any]:
    """The cells as text, with each state in its commonest spelling."""
    uses: Counter[str] = Counter()
    for cell, count in zip(cells, column.counts.tolist(), strict=True):
        if cell is not None and case != "keep" and (case or not isinstance(cell, Verbatim)):
            uses[str(cell)] += count
    merged: dict[str, str] = {}
    for group in alike(uses):
        spellings = {plain(text).removesuffix(".") for text in group}
        if case is None and len(spellings) > 1:
            if _is_genotype(min(spellings)):
                continue
            if not _is_one_word(spellings):
                _ask_if_one_state(sheet, column, group, "differ only in letter case")
        commonest = max(group, key=lambda text: (uses[text], text))
        merged |= {text: commonest for text in group if text != commonest}
    sheet.notes += [f"read {text!r} as {state!r}" for text, state in merged.items()]
    return [cell if cell is None else merged.get(str(cell), str(cell)) for cell in cells]


def _is_genotype(text: str) -> bool:
    """Whether every letter comes at least twice running, as alleles do.

    >>> [_is_genotype(text) for text in ("Aa", "AaBB", "R/r", "No")]
    [True, True, True, False]
    """
    return bool(_ALLELES.fullmatch("".join(_WORD.findall(text.casefold()))))


def _is_one_word(spellings: Collection[str]) -> bool:
    """Whether shift or caps lock explains the spellings, in a word too long to be a symbol.

    >>> _is_one_word(["Yes", "yes", "YES"]), _is_one_word(["Co", "CO"])
    (True, False)
    """
    places = zip(*map(_WORD.findall, spellings), strict=False)
    varied = [word for words in places if len(set(words)) > 1 for word in words]
    is_typed = all(word[1:] in (word[1:].lower(), word[1:].upper()) for word in varied)
    return is_typed and any(len(word) > 2 or word.lower() in ("no", "on", "ok") for word in varied)


def _ask_if_one_state(sheet: Sheet, column: Column, spellings: Iterable[str], how: str) -> None:
    cause = f"column {column.name!r} holds {listing(map(repr, sorted(spellings)))}, which {how}."
    merge = "case", {column.name: "merge"}, "if they are one state"
    sheet.ask(cause, merge, ("case", {column.name: "keep"}, "if they are not"))
