"""Columns of numbers, with a decimal point or a decimal comma."""

from collections.abc import Sequence
from typing import Any

from pgmext.io.tables.cells import readings
from pgmext.io.tables.sheet import Sheet


def read_numbers(sheet: Sheet, column: int, cells: Sequence[Any]) -> list[Any] | None:
    """A number for each of a column's observed `cells`, or None if one is text.

    The numbers are ints if all of them are whole.
    """
    decimal = sheet.settings.decimal
    numbers: list[Any] | None = sheet.columns[column].plain_numbers
    if numbers is not None and decimal != ",":
        numbers = [None if cell is None else x for cell, x in zip(cells, numbers, strict=True)]
    elif all(cell is None or _fits(cell, decimal) for cell in cells):
        fits = [_fits(cell, decimal) for cell in cells]
        doubts = [code for code, fit in enumerate(fits) if len(set(fit.values())) > 1]
        mark = _decimal_mark(sheet, column, cells, doubts[0]) if doubts else "."
        numbers = [fit.get(mark, next(iter(fit.values()), None)) for fit in fits]
    else:
        return None
    whole = all(isinstance(x, int | None) or (x.is_integer() and abs(x) < 2**53) for x in numbers)
    return [x if x is None else int(x) if whole else float(x) for x in numbers]


def _fits(cell: Any, decimal: str | None) -> dict[str, int | float]:
    """Where the decimal mark is given, a cell that needs the other one is no number."""
    return {mark: x for mark, x in readings(cell).items() if decimal in (None, mark)}


def _decimal_mark(sheet: Sheet, column: int, cells: Sequence[Any], code: int) -> str:
    """The mark in a cell such as 1,500 or 1.500, which may be parting thousands."""
    cell, marks = cells[code], sheet.decimal_marks
    if not marks and "." in cell and sheet.separator != ";":
        # A program writes 1.200 and 950.000, or 1.2 and 950, but never 1.200 and 950.
        pointed = [text for text in map(str, cells) if "." in text]
        mixed = len(pointed) < len(cells) - list(cells).count(None)
        if not (mixed and any(text.endswith("0") for text in pointed)):
            return "."
    if len(marks) != 1:
        fit = readings(cell)
        sheet.ask(
            f"{cell!r} in {sheet.place(column, code)} could be {fit['.']} or {fit[',']}.",
            ("decimal", ".", "for the first"),
            ("decimal", ",", "for the second"),
        )
    sheet.notes += ["read the comma as the decimal mark"] * (marks == {","})
    return min(marks)
