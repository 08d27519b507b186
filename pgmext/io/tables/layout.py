"""Finding the header and the data rows among a file's cells, by position alone.

The header is the row that names the most of a model's variables, or else the first row below the
title. A title is made of lone cells, or of narrower rows that an empty row closes.
"""

from dataclasses import replace
from functools import cache
from statistics import median_high, mode
from typing import Any, TypeAlias

import numpy as np

from pgmext.core import Integers, Network, ParseError, count_of, listing
from pgmext.core.labels import fold
from pgmext.io.settings import Choice, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import is_empty, readings, unescape
from pgmext.io.tables.formats import read_columns
from pgmext.io.tables.sheet import HEAD, Sheet
from pgmext.io.tables.totals_and_notes import check_rows

_Row: TypeAlias = dict[int, Any]
"""A row's filled cells, by column."""


def read_sheet(path: FilePath, settings: Settings, network: Network | None, keep: str) -> Sheet:
    """The data in a file. A `network`'s variables and states help to tell it from what is not.

    `keep` says which rows of empty cells are rows of missing values: "none", "all", or the "inner"
    ones, unless a title or double spacing shows that the file is laid out for the eye.
    """
    grid = Sheet(path, settings, network)
    grid.columns = read_columns(grid)
    grid.rows = np.arange(len(grid.columns[0].codes) if grid.columns else 0) + 1
    if grid.is_typed:
        return _cut(grid, grid.rows - 1)
    rows, empty = _filled_and_empty(grid)
    header = settings.header - 1 if settings.header else _find_header(grid, rows[:HEAD])
    if header not in rows:
        raise ParseError(f"expected the header in row {settings.header}, which is empty", path)
    title, rows, empty = rows[rows < header], rows[rows > header], empty[empty > header]
    names = unescape([column.raw[column.codes[header]] for column in grid.columns])
    names = ["", *names] if _has_row_labels(grid, header, rows) else names
    for column, name in zip(grid.columns, names, strict=False):
        column.name = str(name)
    sheet = _cut(grid, rows)
    check_rows(sheet, only_variables=keep == "all")
    _check_lengths(grid, header, rows)
    is_plain = not title.size and not (len(rows) > 2 and (np.diff(rows) > 1).all())
    inner = empty[empty < rows[-1]]
    kept = empty if keep == "all" else inner if keep == "inner" and is_plain else empty[:0]
    if kept.size and grid.lengths and len(sheet.columns) > 1:
        kept = kept[grid.lengths(kept) > 1]  # a line without separators is no row of several cells
    sheet = _cut(grid, np.union1d(rows, kept)) if kept.size else sheet
    _check_names(sheet, header + 1)
    sheet.note_rows("left out the title", title + 1)
    sheet.note_rows("left out the empty", np.setdiff1d(inner, kept) + 1)
    sheet.note_rows("kept the empty", kept + 1)
    return sheet


def _filled_and_empty(grid: Sheet) -> tuple[Integers, Integers]:
    """The rows of each kind, counted from zero, without those to skip."""
    if max(skip := grid.settings.skip or (), default=0) > len(grid.rows):
        raise ParseError(f"cannot skip row {max(skip)}, past the end", grid.path)
    rows = empty = np.delete(grid.rows - 1, [row - 1 for row in skip])
    for column in grid.columns:
        empty = empty[column.holds("", empty)] if empty.size else empty
    if len(empty) == len(rows):
        raise ParseError("expected a table, found an empty file", grid.path)
    return np.setdiff1d(rows, empty, assume_unique=True), empty


def _find_header(grid: Sheet, candidates: Integers) -> int:
    """The header among the first filled rows, unless it or the title above it may be data."""
    rows = candidates.tolist()
    head = [{i: x for i, x in enumerate(grid.row(row)) if not is_empty(x)} for row in rows]
    known, folded = set(map(fold, grid.states)), cache(fold)
    named = [len(known.intersection(map(folded, cells.values()))) for cells in head]
    first = named.index(max(named)) if any(named) else _below_title(head, rows)
    cause = f"a row must name the columns, and {grid.shown(rows[first])}"
    choices: list[Choice] = [("header", rows[first] + 1, "if it is the header")]
    if first > 0:
        choices.append(("header", rows[0] + 1, f"if row {rows[0] + 1} is"))
    if not any(named) and _may_be_data(head, first, rows):
        if first == len(head[0]) == 1:
            choices.append(("separator", ";", "if there is one column"))
        grid.ask(f"{cause} may not.", *choices)
    for index, cells in enumerate(head[1:first], 1):  # a title holds no column of values
        numbers = [column for column, cell in cells.items() if readings(cell)]
        stacked = any(readings(head[index - 1].get(column)) for column in numbers)
        if stacked or len(numbers) == len(cells) > 1 or any(_recurs(head, index, i) for i in cells):
            grid.ask(f"{cause} may have data above it, in {grid.shown(rows[index])}.", *choices)
    return rows[first]


def _below_title(head: list[_Row], rows: list[int]) -> int:
    """The index in `head` of the first row that is wider than a title; 0 if there is no title."""
    widths = list(map(len, head))
    if [*head[0]] == [*range(1, max(map(max, head)) + 1)]:
        return 0  # every column is named but that of the row labels
    for index in range(1, len(head)):
        before, after = max(widths[:index]), max(widths[index + 1 :], default=0)
        apart = rows[index] > rows[index - 1] + 1
        if before < widths[index] and (before < after or index == 1) and (before == 1 or apart):
            return index
    # Above a single column, only the empty row shows a title.
    apart = max(widths) == 1 and len(head) > 4 and rows[1] > rows[0] + 1 and rows[2] == rows[1] + 1
    values = [cells.get(0) for cells in head[2:]]
    regular = 3 * len(set(values)) <= len(values) or all(map(readings, values))
    return int(apart and regular and not _may_be_data(head, 1, rows))


def _may_be_data(head: list[_Row], index: int, rows: list[int]) -> bool:
    """Whether a row's cells are numbers or turn up again, as the names of columns do not."""
    cells = head[index]
    if 0 not in cells:
        return False
    first, *rest = (bool(readings(cells[i])) or _recurs(head, index, i) for i in cells)
    if index:  # the "title" may be the header, of a table with remarks beside some rows
        usual = median_high(map(len, head[index + 1 :] or [cells]))
        return first or (rows[index] == rows[index - 1] + 1 and usual <= len(head[0]))
    # A row of data may start with an identifier, but so does the header "id, 2023, 2024".
    identified = len(rest) > 1 and not all(map(readings, list(cells.values())[1:]))
    return all(rest) and (first or identified)


def _recurs(head: list[_Row], index: int, column: int) -> bool:
    """Whether another row has the same cell in that column."""
    cell = head[index][column]  # with no letter or digit, it is a ruled line
    return any(map(str.isalnum, str(cell))) and sum(row.get(column) == cell for row in head) > 1


def _has_row_labels(grid: Sheet, header: int, rows: Integers) -> bool:
    """Whether the header is one cell short, above distinct labels, as R writes it."""
    first, last = grid.columns[0], grid.columns[-2:][0]  # the very last is the spare one
    if not (grid.lengths and is_empty(last[header])) or last.holds("", rows).all():
        return False
    if grid.separator == "," and readings(last[rows[0]]) and grid.settings.header is None:
        return False  # the extra cell may be the decimals of a number
    lengths = grid.lengths(np.r_[header, rows])
    return len(set(first.codes[rows])) == len(rows) and set(lengths[1:]) == {lengths[0] + 1}


def _cut(grid: Sheet, rows: Integers) -> Sheet:
    """These `rows` with only the values that they use, and no column of neither name nor value."""
    if not rows.size:
        header = listing(filter(None, grid.names))
        raise ParseError(f"expected rows of data below the header ({header})", grid.path)
    chosen = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
    columns = [replace(x, codes=x.codes[chosen], values=list(x.values)) for x in grid.columns]
    for column in columns:
        for code in np.flatnonzero(column.counts == 0) if column.ordered is None else ():
            column.values[code] = ""
    used = [column for column in columns if column.name or not all(map(is_empty, column.values))]
    return replace(grid, columns=used, rows=rows + 1)


def _check_lengths(grid: Sheet, header: int, rows: Integers) -> None:
    """pandas pads a short row with empty cells, but nothing says which of its cells is missing."""
    width = max(index + 1 for index, name in enumerate(grid.names) if name or not index)
    long = ~np.all([column.holds("", rows) for column in grid.columns[width:]], axis=0)
    if not (grid.lengths and (suspect := long | grid.columns[width - 1].holds("", rows)).any()):
        return
    expected, lengths = np.split(grid.lengths(np.r_[header, rows[suspect]]), [1])
    for index in np.flatnonzero((lengths < width) | (long[suspect] & (lengths > expected))):
        row, length = int(rows[suspect][index]) + 1, lengths[index]
        cells = count_of(int(expected[0]), "cell")
        cause = f"expected {cells} in row {row}, as in the header, found {length}."
        labels = [("header", header + 1, "if the first column holds row labels")]
        grid.ask(cause, ("skip", [row], "if it is no data"), *(labels if long.all() else ()))


def _check_names(sheet: Sheet, header: int) -> None:
    """Only the first column may lack a name, and no two may share one."""
    below = ("header", int(sheet.rows[0]), f"if row {sheet.rows[0]} names the columns")
    for number, column in enumerate(sheet.columns[1:], 2):
        if not column.name and sheet.settings.header is None:
            row = sheet.rows[column.holds("").argmin()]
            cause = f"expected a name for column {number}, which row {row} fills."
            sheet.ask(cause, ("header", header, "to read it without one"), below)
        column.name = column.name or f"column {number}"
    if sheet.names.count(name := mode(sheet.names)) > 1:
        sheet.ask(f"the column {name!r} appears more than once.", below)
    if sheet.separator and sheet.settings.separator is None and len(sheet.columns) == 1:
        cells = {*sheet.columns[0].values} - {""}
        for mark in " ,;\t|":  # one column whose name and cells all split alike may be several
            counts, parts = {cell.count(mark) for cell in cells}, name.count(mark)
            if len(cells) > 1 and parts and counts in ({parts}, {parts + 1}):
                split = "separator", mark, "to split it"
                whole = "separator", ";" if mark == "," else ",", "to keep it whole"
                sheet.ask(f"its one column, {name[:60]!r}, looks like several.", split, whole)
