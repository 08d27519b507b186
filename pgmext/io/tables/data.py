"""Tables of observations of discrete variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import Model, as_network
from pgmext.core import MISSING, Labels, ParseError, listing, unknown
from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.case import is_genotype, same_state
from pgmext.io.tables.cells import Verbatim, fold, is_gap, plain, readings, tidy
from pgmext.io.tables.grids import Cell
from pgmext.io.tables.layout import Table, find_table
from pgmext.io.tables.numbers import NumberReader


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
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file as a spreadsheet or a person saved it.

    Empty cells, ``?``, ``NA``, ``N/A`` and ``NaN`` are gaps, and ``None`` is a state. The keyword
    arguments are needed only where a file is ambiguous, and the error then names the one to pass.

    Parameters
    ----------
    path : str or path
    model : DiscreteBayesianNetwork, optional
        Columns take its variables' labels and all their states, in its order, and any other value
        is an error. A column that names no variable is kept, and keeps its letter case.
    case : {"keep", "merge"} or mapping from column to one of them, optional
        Whether spellings that differ only in letter case are several states or one. By default
        ``Yes`` and ``YES`` are one, ``AA`` and ``Aa`` are two, and ``M`` beside ``m`` is an error.
    sheet : str or int, optional
        A workbook's sheet, by name or counted from one.
    header : int, optional
        The row that names the columns, counted from one.
    skip : collection of int, optional
        Rows that are not data, such as units or totals, counted from one.
    separator : str, optional
    decimal : {".", ","}, optional
    encoding : str, optional
        For text that is neither Unicode nor Western European.

    Returns
    -------
    DataFrame
        A categorical for each column. An unnamed first column becomes the index.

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
    settings = Settings(case, sheet, header, skip, separator, decimal, encoding)
    network = None if model is None else as_network(model)
    declared = network.states_by_label if network else {}
    table = find_table(path, settings, list(declared))
    names = _name_columns(table, Labels(declared))
    for name in case if isinstance(case, Mapping) else ():
        if name not in (*names, *table.names):
            raise unknown(name, names, "column", " in case")
    numbers = NumberReader(table, decimal)
    columns = {}
    for at, name in enumerate(names):
        choice = settings.case_of(name, table.names[at])
        if name in declared:
            states, codes = declared[name], _match(table, at, declared[name], choice, numbers)
        else:
            # Beside a model, such a column is an id or a note, and its spellings are its own.
            choice = choice or ("keep" if declared else None)
            states, codes = _discover(table, at, choice, numbers)
        lookup = np.array(codes, np.min_scalar_type(-len(states) - 1))
        categories = pd.Index(list(states), tupleize_cols=False)
        columns[at] = pd.Categorical.from_codes(
            lookup.take(table.columns[at].codes), categories, validate=False
        )
    index = np.asarray(columns.pop(0)) if names[0] == "" and len(names) > 1 else None
    frame = pd.DataFrame(columns, index, copy=False)
    frame.columns = pd.Index([names[at] for at in columns], tupleize_cols=False)
    return frame


def _name_columns(table: Table, variables: Labels) -> Labels:
    """Each column's variable, or else its own name."""
    folded = _unique(variables, fold)
    exact = {code for name in table.names if (code := variables.find(name)) is not None}
    codes = []
    for name in table.names:
        code = variables.find(name)
        codes.append(folded.get(fold(name)) if code is None else code)
        if code is None and codes[-1] in exact:  # a column t beside the variable T's own
            codes[-1] = None
    if variables and all(code is None for code in codes):
        raise ParseError(
            f"expected columns named for the model's variables ({listing(variables)}), "
            f"found {listing(table.names)}",
            table.path,
        )
    pairs = zip(table.names, codes, strict=True)
    names = Labels(name if code is None else variables[code] for name, code in pairs)
    names.require_distinct("column", f" in {table.path}")
    return names


def _unique(labels: Sequence[Hashable], key: Callable[[Any], Hashable]) -> dict[Hashable, int]:
    """The labels' codes by `key`, where no two share it."""
    codes = defaultdict(list)
    for code, label in enumerate(labels):
        codes[key(label)].append(code)
    return {value: own[0] for value, own in codes.items() if len(own) == 1 and value is not None}


def _match(
    table: Table, at: int, states: Labels, case: str | None, numbers: NumberReader
) -> list[int]:
    """The declared state that each of a column's values stands for."""
    by_text = _unique(states, lambda state: tidy(str(state)))
    by_fold = _unique(states, fold) if case != "keep" else {}
    by_number = _unique(states, lambda state: readings(str(state)).get("."))

    def match(position: int, cell: Cell) -> int:
        if cell == "" and not isinstance(cell, Verbatim):
            return MISSING
        if (code := states.find(cell)) is not None or (code := by_text.get(cell)) is not None:
            return code
        code = by_fold.get(fold(cell))
        if is_gap(cell, exact=case == "keep") and (code is None or not is_gap(str(states[code]))):
            return MISSING
        if code is None or (case != "merge" and is_genotype(str(cell))):
            fits: set[int | None] = {
                by_number[x] for x in readings(cell).values() if x in by_number
            }
            if len(fits) > 1 or (fits and numbers.decimal):
                fits = {by_number.get(numbers.number(at, position))}
            code = fits.pop() if fits else None
        if code is None:
            error = unknown(cell, states, "state", f" in {table.place(at, position)}")
            raise ParseError(str(error), table.path)
        return code

    return [match(position, cell) for position, cell in enumerate(table.columns[at].values)]


def _discover(
    table: Table, at: int, case: str | None, numbers: NumberReader
) -> tuple[Labels, list[int]]:
    """A column's states, and the one that each of its values stands for."""
    column = table.columns[at]
    values: list[Any] | None = numbers.column(at)
    if values is None:
        gaps = [is_gap(cell, exact=case == "keep") for cell in column.values]
        values = [None if gap else str(x) for x, gap in zip(column.values, gaps, strict=True)]
        if case != "keep":
            merged = _merge_spellings(table, at, values, case)
            values = [merged.get(position, value) for position, value in enumerate(values)]
    found: Iterable[Any] = dict.fromkeys(value for value in values if value is not None)
    states = Labels(found if column.ordered else sorted(found))
    return states, [states.codes.get(value, MISSING) for value in values]


def _merge_spellings(
    table: Table, at: int, texts: list[str | None], case: str | None
) -> dict[int, str]:
    """The commonest spelling, for each value that is one of several spellings of a state."""
    column, name = table.columns[at], table.names[at]
    groups = defaultdict(list)
    for position, text in enumerate(texts):
        if text is not None and not isinstance(column.values[position], Verbatim):
            groups[fold(text)].append((position, text))
    twins = [group for group in groups.values() if len(group) > 1]
    counts = np.bincount(column.codes, minlength=len(texts)).tolist() if twins else []
    merged: dict[int, str] = {}
    for group in twins:
        uses: dict[str, int] = defaultdict(int)
        for position, text in group:
            uses[text] += counts[position]
        spellings = set(map(plain, uses))
        same = len(spellings) == 1 or same_state(spellings)
        if same is None and case is None:
            raise AmbiguousTableError(
                f"column {name!r} holds {listing(map(repr, sorted(uses)))}, "
                "which differ only in letter case.",
                table.path,
                ("case", {name: "merge"}, "if they are one state"),
                ("case", {name: "keep"}, "if they are not"),
            )
        if same is not False:
            commonest = max(uses, key=lambda text: (uses[text], text))
            merged.update((position, commonest) for position, _ in group)
    return merged
