"""A file's data rows under their column names, which each use reads in its own way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pgmext.core import Integers, Labels, listing
from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import DOUBTFUL_MARKS, Cells, is_empty, is_missing, readings


@dataclass
class Sheet:
    """A file's cells: all as `formats` gives them, or only the data once `layout` has cut them."""

    path: FilePath
    settings: Settings
    columns: list[Cells]
    names: list[str] = field(default_factory=list)
    rows: Integers = field(default_factory=lambda: np.arange(0))  # as a spreadsheet numbers them
    notes: list[str] = field(default_factory=list)  # what was left out or assumed, as phrases
    separator: str | None = None
    lengths: Callable[[Integers], Integers] | None = None  # CSV: the cells that rows really have

    def ask(self, cause: str, *choices: tuple[str, Any, str]) -> NoReturn:
        raise AmbiguousTableError(cause, self.path, *choices)

    def summary(self) -> str:
        """The notes, in one line."""
        return f"{self.path}: {listing(dict.fromkeys(self.notes))}."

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
        if ask and self.settings.missing is None and "**" not in cells:  # ** shows a rating
            for mark in sorted(DOUBTFUL_MARKS.intersection(cells)):
                if type(cells[code := cells.index(mark)]) is str:
                    self.ask(
                        f"{mark!r} in {self.place(column, code)} may mark a missing value.",
                        ("missing", [mark], "if it does"),
                        ("missing", [], "if only empty cells are missing"),
                    )
        values = [None if self.is_missing(cell) else cell for cell in cells]
        self.note_missing(cell for cell, value in zip(cells, values, strict=True) if value is None)
        return values

    def is_missing(self, cell: Any) -> bool:
        if self.settings.missing is None:
            return is_missing(cell)
        if not self._marks:
            return is_empty(cell)
        return is_missing(cell) or self._marks.find(cell) is not None

    def note_missing(self, cells: Iterable[Any]) -> None:
        self.notes += [f"read {cell!r} as missing" for cell in cells if cell != ""]

    @cached_property
    def _marks(self) -> Labels:
        return Labels(self.settings.missing or ())

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some cell of a column of numbers cannot be read without."""
        marks: set[str] = set()
        for column in self.columns:
            cells = [cell for cell in column.values if not self.is_missing(cell)]
            if all(map(readings, cells)):
                marks.update(*(numbers for numbers in map(readings, cells) if len(numbers) == 1))
        return marks

    def frame(self, names: Iterable[Any], columns: Iterable[Any]) -> pd.DataFrame:
        frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(self.rows)), copy=False)
        frame.columns = pd.Index(list(names), tupleize_cols=False)
        return frame


def plain_column(values: list[Any], codes: Integers) -> pd.Series:
    """A column in the type of its `values`, of which None is missing."""
    kinds = {*map(type, values)} - {type(None)}
    column = pd.Series(np.array(values, object)[codes], dtype=object)
    if kinds <= {int, float} and column.hasnans:
        is_long = kinds == {int} and max(abs(value or 0) for value in values) > 2**53
        return pd.Series(pd.array(column.tolist())) if is_long else column.astype(float)
    return column.infer_objects()


def rows_named(rows: Iterable[int]) -> str:
    """A few row numbers.

    >>> rows_named([2]), rows_named([2, 5])
    ('row 2', 'rows 2, 5')
    """
    rows = list(rows)
    return f"row{'s' * (len(rows) > 1)} {listing(rows, most=5)}"


def row_shown(number: int, cells: Iterable[Any]) -> str:
    return f"row {number} ({listing((str(cell)[:30] for cell in cells if cell != ''), most=4)})"
