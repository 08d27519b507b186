"""Rows among the data that may be none: totals, notes, units, or the start of another table.

They are found by position and arithmetic, so in any language, and are never left out unasked.
Two ideas do the work. A cell is *foreign* if it is text among numbers, or a value that its column
holds nowhere else. A row is a *total* if its text is foreign and its numbers are sums or means of
other rows, beyond what chance would give. Rows are counted here from the first row of data.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np

from pgmext.core import Floats
from pgmext.core.labels import Labels, fold
from pgmext.io.tables.cells import Verbatim, is_empty, readings
from pgmext.io.tables.sheet import HEAD, Column, Sheet

_FOOT = 10  # the last rows, which are searched for totals and notes


def check_rows(sheet: Sheet, *, only_variables: bool) -> None:
    """Ask about all doubtful rows at once, unless `skip` has answered.

    If `only_variables` of the model are used, a row that is empty in their columns does no harm.
    """
    kinds = {row: kind for run, kind in _Search(sheet).doubtful_rows() for row in run}
    named = zip(Labels(sheet.states).respell(sheet.names), sheet.columns, strict=True)
    used = [column for name, column in named if name in sheet.states]
    positions = [x for x in sorted(kinds) if not only_variables or any(c[x] != "" for c in used)]
    rows: Any = sheet.rows[positions].tolist()
    if not rows or sheet.settings.skip is not None:
        sheet.note_rows("kept the doubtful", rows)
        return
    first, them = positions[0], "it" if len(rows) == 1 else "them"
    if len(rows) > _FOOT and len(rows) == len(sheet.rows) - first:
        rows = range(rows[0], rows[-1] + 1)
    choices: Any = [("skip", rows, f"to leave {them} out"), ("skip", [], f"to keep {them}")]
    if "header" in kinds[first] and first < len(sheet.rows) - 1:
        choices.append(("header", rows[0], "if it names the columns"))
    sheet.ask(f"{sheet.shown(first)} looks like {kinds[first]}.", *choices)


class _Search:
    """The test for each kind of row. A model's states are never foreign."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.columns, self.size = sheet, sheet.columns, len(sheet.rows)
        self.states = {fold(state) for states in sheet.states.values() for state in states}

    def doubtful_rows(self) -> Iterator[tuple[Iterable[int], str]]:
        """Each run of doubtful rows, and what it looks like, with the surest verdicts last."""
        foot = range(max(2, self.size - _FOOT), self.size)
        if len(self.columns) > 1:
            yield takewhile(self._stands_out, reversed(foot)), "a total or a note"
        apart = np.diff(self.sheet.rows) > 1
        after_empty = np.flatnonzero(apart & (not apart.all())) + 1  # unless all are double-spaced
        start = next(filter(self._starts_anew, after_empty.tolist()), self.size)
        yield range(start, self.size), "a note, or the header of another table"
        total = next((row for row in foot if self._is_total(row, slice(row))), self.size)
        yield range(total, self.size), "a total or a mean of the rows above"
        if last := next((column for column in self.columns[::-1] if column.is_numeric), None):
            yield _subtotals(last.numbers), "a subtotal"
        if self._stands_out(0):
            yield [0], "units or a second header"
        elif self.size > 3 and self._is_total(0, slice(1, None)):
            yield [0], "a total of the rows below"
        named = [column for column in self.columns if column.name]
        if len(named) > 1 and all(x.name in x.values for x in named):  # files joined end to end
            repeats = np.all([column.holds(column.name) for column in named], axis=0)
            yield np.flatnonzero(repeats), "the header, repeated"

    def _is_foreign(self, column: Column, row: int) -> bool:
        cell = column[row]
        if isinstance(cell, Verbatim) or fold(cell) in self.states:
            return False
        if column.is_numeric:
            return not readings(cell)
        respelled = (value != cell and fold(value) == fold(cell) for value in column.values[:HEAD])
        return bool(column.counts[column.codes[row]] == 1) and not any(respelled)

    def _filled(self, row: int) -> list[Column]:
        return [column for column in self.columns if not self.sheet.is_missing(column[row])]

    def _foreign_row(self, row: int) -> list[Column]:
        """The columns that a row fills, if all of its cells are foreign."""
        columns = self._filled(row)
        return columns if all(self._is_foreign(column, row) for column in columns) else []

    def _stands_out(self, row: int) -> bool:
        """Whether a foreign row has text among numbers, or is too new among values that recur."""
        columns = self._foreign_row(row)
        surprises = list(filter(_recurs, columns))
        is_lone = len(columns) == 1 < len(self.columns)
        is_new = self.size > 7 and len(surprises) + is_lone > 1
        is_number = row > 0 and any(readings(column[row]) for column in surprises)
        return is_new or is_number or any(column.is_numeric for column in columns)

    def _starts_anew(self, row: int) -> bool:
        """Whether a row below an empty one is a note, a title or a header."""
        count, width = len(self._foreign_row(row)), len(self.columns)
        if row == self.size - 1:  # no header, as nothing follows
            return 0 < count < width or self._stands_out(row)
        is_title = count > 0 and width > 1 and bool(self._foreign_row(row + 1))
        return count > 1 or is_title or self._stands_out(row)

    def _is_total(self, row: int, others: slice) -> bool:
        """Whether a row's numbers are sums or means of the `others`, and not by chance.

        Its text must be foreign. The less that stands out, and if rows of numbers follow, the more
        the arithmetic must show. A word that ends a first column of numbers needs none.
        """
        first, filled, beside = self.columns[0], self._filled(row), row - 1 if row else 1
        numeric = [column for column in filled if readings(column[row]) and column.is_numeric]
        labels = [column for column in filled if column not in numeric]
        new = (self._is_foreign(x, row) and _series(x[row]) != _series(x[beside]) for x in labels)
        if not (numeric and all(new)):
            return False
        below = range(row + 1, self.size)[:_FOOT]
        is_word = first in labels and first.is_numeric and not re.search(r"\d", str(first[row]))
        if is_word and row and not any(readings(first[later]) for later in below):
            return True
        stands_out = any(column.is_numeric or _recurs(column) for column in labels)
        is_set_apart = bool(labels) or is_empty(first[row])
        weights = []  # a point or a few for each number that is a sum or a mean
        for column in numeric:
            if not column.numbers.any():  # zeros show nothing either way
                continue
            weights.append(_weight(column, row, others, 0.011 * stands_out))
            if weights.count(0) > len(numeric) / 2 * is_set_apart:  # a total may hold ratios too
                return False
        # The points that it takes, by how much else sets the row apart.
        needed = 1 if stands_out else 2 if labels else 3 if is_set_apart else 6
        is_last = not any(readings(column[later]) for column in numeric for later in below)
        return sum(weights) >= (needed if is_last and all(weights) else max(needed + 1, 3))


def _recurs(column: Column) -> bool:
    """Whether its values recur so much that a new one is a surprise."""
    singles, others = np.sum(column.counts == 1), np.sum(column.counts > 1)
    return bool(singles <= min(4, len(column.codes) // 4) and others > 1)


def _subtotals(numbers: Floats) -> list[int]:
    """Rows that each sum those since the last, all the way down, and the few rows that follow."""
    ends, telling = [-1], 0
    while len(ends) < 2 * telling + _FOOT:  # a chain of mere repeats is given up
        run = np.nan_to_num(numbers[ends[-1] + 1 :][:HEAD], posinf=0, neginf=0)
        sums = np.flatnonzero(np.isclose(run, run.cumsum() / 2, rtol=1e-9, atol=0) & (run != 0))
        if not sums.size:
            break
        ends.append(ends[-1] + 1 + sums[0])
        # Small whole numbers add up by chance, and so does a value that comes twice.
        telling += bool(np.count_nonzero(run[: sums[0]]) > 1 and run[sums[0]] not in range(10))
    is_chain = telling >= max(2, len(ends) / 2) and ends[-1] >= len(numbers) - 3
    return [*ends[1:], *range(ends[-1] + 1, len(numbers))] if is_chain else []


def _weight(column: Column, row: int, others: slice, slack: float) -> int:
    """How unlikely chance is to make a cell the sum or the mean of the others: 0 if it is not.

    `slack` allows for a sum of rounded numbers.
    """
    numbers, cell = column.numbers, str(column[row])
    value, terms = numbers[row], numbers[others][np.isfinite(numbers[others])]
    is_counter = (np.abs(np.diff(numbers[: max(row, 3) + 1])) == 1).all()  # 1 + 2 = 3 by chance
    if len(terms) < 2 or not np.isfinite(value):
        return 0
    decimals = re.search(r"[.,](\d+)$", cell) if value % 1 else None
    rounding = 0.501 * 10.0 ** -len(decimals[1]) if decimals else 1e-9 * abs(value)
    addends, total = int(np.count_nonzero(terms)), terms.sum()
    if addends and abs(value - total) <= max(rounding, slack * abs(value)):
        return 1 if is_counter and not slack else min(addends, 3)
    if (slack or len(terms) > 2) and np.ptp(terms) and abs(value - terms.mean()) <= rounding:
        return 2 if value % 1 and not (terms % 1).any() else 1
    return int(slack > 0 and addends > 3 and abs(value - total / 2) <= rounding)  # after subtotals


def _series(label: object) -> str:
    """What labels of one series share, such as p8, p9, p10 or a, b, c."""
    return re.sub(r"\d+|\b[A-Za-z]\b", "", str(label))
