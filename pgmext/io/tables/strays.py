"""Rows among the data that may be none: units, totals, notes, or the start of another table.

They are found by position and arithmetic, so in any language, and are never left out unasked.
A cell is *foreign* if it is text among numbers, or a value that its column holds nowhere else.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import numpy as np

from pgmext.core import Floats
from pgmext.core.labels import fold
from pgmext.io.tables.cells import HEAD, Cells, Verbatim, is_empty, is_missing, readings
from pgmext.io.tables.sheet import Sheet, row_shown, rows_named

_FOOT = 10  # the last rows, which are searched for totals and notes


def check_strays(sheet: Sheet, states: Collection[str]) -> None:
    """Ask about all stray rows at once, unless `skip` has answered. Folded `states` are data."""
    strays = sorted(_Survey(sheet, states).strays(), key=lambda stray: stray[0][0])
    if not strays:
        return
    rows = sorted({int(sheet.rows[row]) for positions, _ in strays for row in positions})
    if sheet.settings.skip is not None:
        sheet.notes.append(f"kept {rows_named(rows)} as data")
        return
    (first, *_), kind = strays[0]
    them = "it" if len(rows) == 1 else "them"
    is_long_run = len(rows) > _FOOT and len(rows) == len(sheet.rows) - first
    choices: list[tuple[str, Any, str]] = [
        ("skip", range(rows[0], rows[-1] + 1) if is_long_run else rows, f"to leave {them} out"),
        ("skip", [], f"to keep {them}"),
    ]
    if "header" in kind and first < len(sheet.rows) - 1:
        choices.append(("header", rows[0], "if it names the columns"))
    shown = row_shown(rows[0], (column[first] for column in sheet.columns))
    sheet.ask(f"{shown} looks like {kind}.", *choices)


class _Survey:
    """The tests for each kind of stray row. Rows are counted from the first data row."""

    def __init__(self, sheet: Sheet, states: Collection[str]) -> None:
        self.sheet, self.columns, self.states = sheet, sheet.columns, states
        self.size, self.numbers = len(sheet.rows), cache(self._numbers)

    def strays(self) -> Iterator[tuple[Any, str]]:
        """Each run of doubtful rows, and what it looks like."""
        if (repeats := self._repeated_headers()).size:
            yield repeats, "the header, repeated"
        if self._is_second_header():
            yield [0], "units or a second header"
        elif self.size > 3 and self._is_total(0, slice(1, None)):
            yield [0], "a total or a mean of the rows below"
        foot = range(max(2, self.size - _FOOT), self.size)
        total = next((row for row in foot if self._is_total(row, slice(row))), None)
        if total is not None:
            yield range(total, self.size), "a total or a mean of the rows above"
        apart = np.diff(self.sheet.rows) > 1
        after_empty = np.flatnonzero(apart & (not apart.all())) + 1  # unless all are double-spaced
        if (start := next(filter(self._starts_anew, after_empty.tolist()), None)) is not None:
            yield range(start, self.size), "a note, or the header of another table"
        for row in reversed(foot):
            if not self._is_note(row):
                break
            yield [row], "a total or a note"

    def _is_foreign(self, column: Cells, row: int) -> bool:
        cell = column[row]
        if isinstance(cell, Verbatim) or self.sheet.is_missing(cell) or fold(cell) in self.states:
            return False
        if column.is_numeric:
            return not readings(cell)
        respelled = (value != cell and fold(value) == fold(cell) for value in column.values[:HEAD])
        return bool(column.counts[column.codes[row]] == 1) and not any(respelled)

    def _foreign_row(self, row: int) -> list[Cells]:
        """The columns that a row fills, if all of its cells are foreign."""
        if all(is_missing(column[row]) or self._is_foreign(column, row) for column in self.columns):
            return [column for column in self.columns if not is_missing(column[row])]
        return []

    def _repeats(self, column: Cells) -> bool:
        """Whether its values recur so much that a new one is a surprise."""
        singles = np.count_nonzero(column.counts == 1)
        return bool(singles <= min(4, self.size // 4) and np.count_nonzero(column.counts > 1) > 1)

    def _repeated_headers(self) -> Any:
        """Files that were joined end to end repeat their header."""
        named = [pair for pair in zip(self.sheet.names, self.columns, strict=True) if pair[0]]
        rows = np.arange(self.size if len(named) > 1 else 0)
        for name, column in named:
            codes = [code for code, cell in enumerate(column.values) if cell == name]
            if not (rows := rows[np.isin(column.codes[rows], codes)]).size:
                break
        return rows

    def _is_second_header(self) -> bool:
        columns = self._foreign_row(0)
        surprises = sum(map(self._repeats, columns)) if self.size > 7 else 0
        return surprises > 1 or any(column.is_numeric for column in columns)

    def _starts_anew(self, row: int) -> bool:
        columns = self._foreign_row(row)
        if any(column.is_numeric for column in columns):
            return True
        if row == self.size - 1:  # no header, as nothing follows
            return 0 < len(columns) < len(self.columns)
        return len(self.columns) > 1 and (
            len(columns) > 1 or bool(columns and self._foreign_row(row + 1))
        )

    def _is_note(self, row: int) -> bool:
        """A foreign row of the wrong kind: text below numbers, numbers below text, a lone cell."""
        columns = self._foreign_row(row)
        is_lone = len(columns) == 1 < len(self.columns) and self.size > 7
        return len(self.columns) > 1 and any(
            column.is_numeric or (self._repeats(column) and (is_lone or readings(column[row])))
            for column in columns
        )

    def _is_total(self, row: int, others: slice) -> bool:
        """Whether a row's numbers are sums or means of the `others`, and not by chance.

        Its text must be foreign. The less that stands out, and if rows of numbers follow, the more
        the arithmetic must show.
        """
        numeric = [column for column in self.columns if column.is_numeric and readings(column[row])]
        labels = [c for c in self.columns if not (c in numeric or self.sheet.is_missing(c[row]))]
        beside = row - 1 if row else 1
        if not numeric or not all(
            self._is_foreign(column, row) and _shape(column[row]) != _shape(column[beside])
            for column in labels
        ):
            return False
        stands_out = any(column.is_numeric or self._repeats(column) for column in labels)
        is_set_apart = bool(labels) or is_empty(self.columns[0][row])
        weights = []
        for column in numeric:
            weights.append(self._weight(column, row, others, 0.011 * stands_out))
            if weights.count(0) > len(numeric) / 2 * is_set_apart:  # a total may hold ratios too
                return False
        needed = 1 if stands_out else 2 if labels else 3 if is_set_apart else 6
        below = range(row + 1, self.size)[:_FOOT]
        is_last = not any(readings(column[later]) for column in numeric for later in below)
        return sum(weights) >= (needed if is_last and all(weights) else max(needed + 1, 3))

    def _weight(self, column: Cells, row: int, others: slice, slack: float) -> int:
        """How unlikely chance is to make a cell the sum or the mean of the others: 0 if it is not.

        `slack` allows for a sum of rounded numbers.
        """
        numbers, cell = self.numbers(column), str(column[row])
        value, terms = numbers[row], numbers[others][np.isfinite(numbers[others])]
        is_counter = (np.abs(np.diff(numbers[: max(row, 3) + 1])) == 1).all()  # 1 + 2 = 3 by chance
        if len(terms) < 2 or not np.isfinite(value) or (is_counter and not slack):
            return 0
        decimals = re.search(r"[.,](\d+)$", cell) if value % 1 else None
        rounding = 0.501 * 10.0 ** -len(decimals[1]) if decimals else 1e-9 * abs(value)
        addends, total = np.count_nonzero(terms), terms.sum()
        if addends > 1 and abs(value - total) <= max(rounding, slack * abs(value)):
            return 3 if addends > 2 else 2
        if slack and addends > 3 and abs(value - total / 2) <= rounding:  # below subtotals
            return 1
        if (slack or len(terms) > 2) and np.ptp(terms) and abs(value - terms.mean()) <= rounding:
            return 2 if value % 1 and not (terms % 1).any() else 1
        return 0

    def _numbers(self, column: Cells) -> Floats:
        numbers = column.plain_numbers
        if numbers is None:
            fits = list(map(readings, column.values))
            mark = "," if any("." not in fit for fit in fits if fit) else "."
            numbers = [fit.get(self.sheet.settings.decimal or mark) for fit in fits]
        return np.array(numbers, float)[column.codes]


def _shape(label: object) -> str:
    """What labels of one series share, such as p8, p9, p10 or a, b, c."""
    return re.sub(r"\d+|\b[A-Za-z]\b", "", str(label))
