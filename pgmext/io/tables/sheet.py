"""A file's cells in columns, which each use reads in its own way.

A column is held as its distinct values and a code for each row, so that giving it a meaning costs
time by the distinct value and not by the cell.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pgmext.core import Floats, Integers, Labels, Network, listing
from pgmext.io.settings import AmbiguousTableError, Choice, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import DOUBTFUL_MARKS, is_empty, is_missing, readings

HEAD = 100  # the rows that are searched for the separator and the header, and show a column's kind

_PROGRAMS_NUMBERS = re.compile(r"(?:(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e[+-]?\d+)?)?\0)*+")
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}\0)")  # a point that cannot be marking thousands


@dataclass(eq=False)
class Column:
    """Row ``r`` holds ``values[codes[r]]``, which the file spells ``raw[codes[r]]``."""

    codes: Integers
    values: list[Any]  # an empty cell is the empty string
    raw: list[Any]
    name: str = ""
    ordered: bool | None = None  # None unless the file declares the values as categories

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, but for a cell or two."""
        head = Counter(self.values[code] for code in self.codes[:HEAD].tolist())
        numbers = sum(count for cell, count in head.items() if readings(cell))
        return numbers > max(2, sum(head[cell] for cell in head if not is_missing(cell)) / 2)

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """Its values, if all are numbers as programs write them. These are checked all at once."""
        text = "\0".join(self.values) + "\0" if {*map(type, self.values)} == {str} else "other"
        if _PROGRAMS_NUMBERS.fullmatch(text) and ("." not in text or _DECIMAL_POINT.search(text)):
            return np.array([float(cell or "nan") for cell in self.values])
        return None

    @cached_property
    def numbers(self) -> Floats:
        """Each row's number or NaN, by the decimal mark that fits: good enough to find a total."""
        if self.plain_numbers is not None:
            return self.plain_numbers[self.codes]
        fits = list(map(readings, self.values))
        mark = "," if any("." not in fit for fit in fits if fit) else "."
        return np.array([fit.get(mark) for fit in fits], float)[self.codes]

    def holds(self, text: str, rows: Integers | slice = slice(None)) -> Any:
        """Whether the cell of each of `rows` is this plain text."""
        matches = np.array([type(cell) is str and cell == text for cell in self.values], bool)
        return matches.take(self.codes[rows])

    def as_it_came(self) -> Any:
        """Its cells as the file spells them."""
        return np.array(list(map(str, self.raw)), object)[self.codes]

    def typed(self, values: list[Any]) -> pd.Series:
        """The column with other `values`, in their own type. None is a missing value."""
        series = pd.Series(np.array(values, object)[self.codes], dtype=object)
        if {*map(type, values)} <= {int, float, type(None)} and series.hasnans:
            is_long = any(type(value) is int and abs(value) > 2**53 for value in values)
            return pd.Series(pd.array(series.tolist())) if is_long else series.astype(float)
        return series.infer_objects()


@dataclass
class Sheet:
    """A file's cells: all as `formats` gives them, or only the data once `layout` has cut them."""

    path: FilePath
    settings: Settings
    network: Network | None  # the model that the data is for
    columns: list[Column] = field(default_factory=list)
    rows: Any = None  # the number that a spreadsheet gives each
    is_typed: bool = False  # Parquet: the format names the columns, and every row is data
    notes: list[str] = field(default_factory=list)  # what was left out or assumed, as phrases
    separator: str | None = None
    lengths: Callable[[Integers], Integers] | None = None  # CSV: the cells that rows really have

    @cached_property
    def states(self) -> Mapping[Hashable, Labels]:
        """The model's, by variable."""
        return self.network.states_by_label if self.network else {}

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def ask(self, cause: str, *choices: Choice) -> NoReturn:
        raise AmbiguousTableError(cause, self.path, *choices)

    def note_rows(self, what: str, rows: Any) -> None:
        if len(rows):
            self.notes.append(f"{what} row{'s' * (len(rows) > 1)} {listing(rows, most=5)}")

    def summary(self) -> str:
        """The notes, in one line."""
        return f"{self.path}: {listing(dict.fromkeys(self.notes))}."

    def log(self) -> None:
        """Tell a library's user what a command would say on stderr."""
        if self.notes:
            logging.getLogger("pgmext").warning(self.summary())

    def row(self, index: int) -> list[Any]:
        return [column.values[column.codes.item(index)] for column in self.columns]

    def shown(self, index: int) -> str:
        """A row for a message: its number and its first cells."""
        cells = (str(cell)[:30] for cell in self.row(index) if cell != "")
        return f"row {self.rows[index]} ({listing(cells, most=4)})"

    def place(self, column: Column, code: int) -> str:
        """Where a value first appears."""
        return f"row {self.rows[(column.codes == code).argmax()]}, column {column.name!r}"

    def observed(self, column: Column, *, ask: bool = True) -> list[Any]:
        """A column's values, with None for each that marks a missing value."""
        cells = column.values
        marks = [cell for cell in cells if cell in DOUBTFUL_MARKS and type(cell) is str]
        if marks and ask and self.settings.missing is None and "**" not in cells:  # ** is a rating
            cause = f"{marks[0]!r} in {self.place(column, cells.index(marks[0]))} may be missing."
            otherwise: Choice = "missing", [], "if only empty cells are"
            self.ask(cause, ("missing", marks, "if it is"), otherwise)
        missing = dict.fromkeys(filter(self.is_missing, cells))
        self.notes += [f"read {cell!r} as missing" for cell in missing if cell != ""]
        return [None if cell in missing and self.is_missing(cell) else cell for cell in cells]

    def is_missing(self, cell: Any) -> bool:
        if not (marks := self.settings.missing):
            return is_missing(cell) if marks is None else is_empty(cell)
        return is_missing(cell) or Labels(marks).find(cell) is not None

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some cell of a column of numbers cannot be read without."""
        columns = [[x for x in column.values if not self.is_missing(x)] for column in self.columns]
        fits = (readings(x) for cells in columns if all(map(readings, cells)) for x in cells)
        return {mark for fit in fits if len(fit) == 1 for mark in fit}

    def frame(self, columns: Mapping[Any, Any]) -> pd.DataFrame:
        """A DataFrame whose labels stay as they are, even tuples."""
        frame = pd.DataFrame(dict(enumerate(columns.values())), range(len(self.rows)), copy=False)
        frame.columns = pd.Index(list(columns), tupleize_cols=False)
        return frame
