"""Columns of numbers, with a decimal point or a decimal comma."""

import re
from functools import cached_property

from pgmext.io.settings import AmbiguousTableError
from pgmext.io.tables.cells import is_gap, readings
from pgmext.io.tables.grids import Cell
from pgmext.io.tables.layout import Table

_PLAIN = re.compile(r"(?:(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e[+-]?\d+)?)?\0)*+")
_POINTED = re.compile(r"\.(?!\d{3}\0)")  # a point that cannot be marking thousands


class NumberReader:
    """Reads a table's numbers. Where ``1,500`` could be either, its other numbers decide."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self._table, self.decimal = table, decimal

    def column(self, at: int) -> list[int | float | None] | None:
        """A number for each of a column's values, and None for a gap. None if any is text."""
        cells = self._table.columns[at].values
        numbers: list[int | float | None]
        if self.decimal != "," and _are_plain(cells):
            numbers = [float(cell) if cell != "" else None for cell in cells]
        elif all(is_gap(cell) or self._readings(cell) for cell in cells):
            numbers = [self.number(at, code) for code in range(len(cells))]
        else:
            return None
        if all(isinstance(x, int | None) or (x.is_integer() and abs(x) < 2**53) for x in numbers):
            return [x if x is None else int(x) for x in numbers]
        return [x if x is None else float(x) for x in numbers]

    def number(self, at: int, code: int) -> int | float | None:
        """The number in one value of a column, if it holds one."""
        cell = self._table.columns[at].values[code]
        found = self._readings(cell)
        if len(set(found.values())) < 2:
            return next(iter(found.values()), None)
        marks = self._marks or {"."} & set(str(cell))  # with no sign of commas, 1.500 is plain
        if len(marks) == 1:
            return found[min(marks)]
        raise AmbiguousTableError(
            f"{cell!r} in {self._table.place(at, code)} could be {found['.']} or {found[',']}.",
            self._table.path,
            ("decimal", ".", "for the first"),
            ("decimal", ",", "for the second"),
        )

    def _readings(self, cell: Cell) -> dict[str, int | float]:
        """Where the decimal mark is given, a cell that needs the other one is no number."""
        return {mark: x for mark, x in readings(cell).items() if self.decimal in (None, mark)}

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that some cell of a number column cannot be read without."""
        marks: set[str] = set()
        for column in self._table.columns:
            found = [readings(cell) for cell in column.values if not is_gap(cell)]
            if all(found):
                marks.update(*(own for own in found if len(own) == 1))
        return marks


def _are_plain(cells: list[Cell]) -> bool:
    """Whether these are numbers as programs write them, which are checked all at once."""
    if {*map(type, cells)} != {str}:
        return False
    text = "\0".join(map(str, cells)) + "\0"
    return bool(_PLAIN.fullmatch(text) and ("." not in text or _POINTED.search(text)))
