"""A file's data rows under their column names, which each use reads in its own way."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pgmext.core import Integers, Labels, listing
from pgmext.io.settings import AmbiguousTableError, Choice, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import DOUBTFUL_MARKS, Cells, is_empty, is_missing, readings


@dataclass
class Sheet:
    """A file's cells: all as `formats` gives them, or only the data once `layout` has cut them."""

    path: FilePath
    settings: Settings
    columns: list[Cells]
    names: list[str] = field(default_factory=list)
    rows: Any = None  # of the data, as a spreadsheet numbers them
    notes: list[str] = field(default_factory=list)  # what was left out or assumed, as phrases
    separator: str | None = None
    lengths: Callable[[Integers], Integers] | None = None  # CSV: the cells that rows really have

    def ask(self, cause: str, *choices: Choice) -> NoReturn:
        raise AmbiguousTableError(cause, self.path, *choices)

    def summary(self) -> str:
        """The notes, in one line."""
        return f"{self.path}: {listing(dict.fromkeys(self.notes))}."

    def log(self) -> None:
        """Tell a library's user what a command would say on stderr."""
        if self.notes:
            logging.getLogger("pgmext").warning(self.summary())

    def place(self, column: int, code: int) -> str:
        """Where a value first appears."""
        row = self.rows[(self.columns[column].codes == code).argmax()]
        return f"row {row}, column {self.names[column]!r}"

    def as_it_came(self, column: int) -> Any:
        """A column's cells as the file spells them."""
        cells = self.columns[column]
        return np.array(list(map(str, cells.raw)), object)[cells.codes]

    def observed(self, column: int, *, ask: bool = True) -> list[Any]:
        """A column's values, with None for each that marks a missing value."""
        cells = self.columns[column].values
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

    def note_rows(self, what: str, rows: Any) -> None:
        if len(rows):
            self.notes.append(f"{what} row{'s' * (len(rows) > 1)} {listing(rows, most=5)}")

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some cell of a column of numbers cannot be read without."""
        columns = [[x for x in cells.values if not self.is_missing(x)] for cells in self.columns]
        fits = (readings(x) for cells in columns if all(map(readings, cells)) for x in cells)
        return {mark for fit in fits if len(fit) == 1 for mark in fit}

    def frame(self, names: Iterable[Any], columns: Iterable[Any]) -> pd.DataFrame:
        frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(self.rows)), copy=False)
        frame.columns = pd.Index(list(names), tupleize_cols=False)
        return frame


def plain_column(values: list[Any], codes: Integers) -> pd.Series:
    """A column in the type of its `values`, of which None is missing."""
    column = pd.Series(np.array(values, object)[codes], dtype=object)
    if {*map(type, values)} <= {int, float, type(None)} and column.hasnans:
        is_long = any(type(value) is int and abs(value) > 2**53 for value in values)
        return pd.Series(pd.array(column.tolist())) if is_long else column.astype(float)
    return column.infer_objects()


def row_shown(number: int, cells: Iterable[Any]) -> str:
    return f"row {number} ({listing((str(cell)[:30] for cell in cells if cell != ''), most=4)})"
