"""Finding the table among a file's cells: below a title, above a footnote, between empty rows.

A row with anything in it is left out only where it cannot be data. Where it might be, the error
names the setting that decides.
"""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Integers, Labels, ParseError, listing
from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath
from pgmext.io.tables.cells import Verbatim, fold, is_gap, read_cells, readings
from pgmext.io.tables.grids import HEAD, Cell, Column, Grid, read_grid

_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_UNIT = re.compile(r"\([^(),]*\)|\[[^][,]*\]")
_MOST_NOTES = 10  # rows below the data

Row: TypeAlias = dict[int, Cell]
"""A row's filled cells, by column."""


class Table(NamedTuple):
    """A file's data rows. Each column holds only the values that they use."""

    path: FilePath
    names: list[str]
    columns: list[Column]
    rows: Integers  # as a spreadsheet would number them

    def place(self, column: int, value: int) -> str:
        """Where a value first appears."""
        row = self.rows[(self.columns[column].codes == value).argmax()]
        return f"row {row}, column {self.names[column]!r}"


def find_table(path: FilePath, settings: Settings, variables: Sequence[Hashable] = ()) -> Table:
    """The table in a file. A model's `variables` help to find the header."""
    grid = read_grid(path, settings)
    columns = [column._replace(values=read_cells(column.values)) for column in grid.columns]
    if grid.names is not None:
        rows = np.arange(len(columns[0].codes) if columns else 0)
        return _table(path, [str(read_cells([name])[0]) for name in grid.names], columns, rows)
    rows = _filled_rows(columns)
    if settings.skip:
        if beyond := [row for row in settings.skip if not rows.size or row > rows[-1] + 1]:
            raise ParseError(f"cannot skip row {beyond[0]}, which lies past the end", path)
        rows = rows[~np.isin(rows + 1, list(settings.skip))]
    if not rows.size:
        raise ParseError("expected a table, found an empty file", path)
    if settings.header is None:
        header = _find_header(path, columns, rows, variables)
        _check_title(path, columns, rows[:HEAD], header)
    elif (header := settings.header - 1) not in rows:
        raise ParseError(f"expected the header in row {settings.header}, which is empty", path)
    raw = [column.values[column.codes[header]] for column in grid.columns]
    names = [str(name) for name in read_cells(raw)]
    rows = rows[rows > header]
    if settings.skip is None:
        _check_ends(path, columns, rows, modelled=bool(variables))
    _check_lengths(path, grid, names, rows)
    table = _table(path, names, columns, rows)
    if settings.separator is None and grid.fields and len(table.names) == 1:
        _check_separator(table)
    if settings.skip is None:
        _check_repeats(table)
    return table


def _is_empty(cell: Cell) -> bool:
    return cell == "" and not isinstance(cell, Verbatim)


def _empty(column: Column, rows: Integers) -> Integers:
    """Those of `rows` whose cell is empty."""
    empty = [code for code, cell in enumerate(column.values) if cell == "" and _is_empty(cell)]
    return rows[np.isin(column.codes[rows], empty)] if empty else rows[:0]


def _filled_rows(columns: list[Column]) -> Integers:
    rows = empty = np.arange(len(columns[0].codes) if columns else 0)
    for column in columns:
        empty = _empty(column, empty)
    return np.delete(rows, empty)


def _rows(columns: list[Column], numbers: Integers) -> list[Row]:
    rows: list[Row] = [{} for _ in numbers]
    for at, (codes, values, _) in enumerate(columns):
        for row, code in zip(rows, codes[numbers].tolist(), strict=True):
            if not _is_empty(values[code]):
                row[at] = values[code]
    return rows


def _shown(row: int, cells: Row) -> str:
    return f"row {row + 1} ({listing((str(cell)[:30] for cell in cells.values()), most=4)})"


def _find_header(
    path: FilePath, columns: list[Column], rows: Integers, variables: Sequence[Hashable]
) -> int:
    numbers = rows[:HEAD].tolist()
    head = _rows(columns, rows[:HEAD])
    if variables:
        known = set(map(fold, variables))
        named = [len(known.intersection(map(fold, cells.values()))) for cells in head]
        if max(named):
            at = named.index(max(named))
            if not any(named[:at]) or max(named) > 1:
                return numbers[at]
    at = _below_title(head, numbers)
    choices: list[tuple[str, object, str]] = [("header", numbers[at] + 1, "if it does")]
    if (later := _second_header(head, numbers, at)) is not None:
        choices.append(("header", numbers[later] + 1, f"if row {numbers[later] + 1} does"))
    elif not _is_data(head[at], head[:at] + head[at + 1 :], titled=at > 0):
        return numbers[at]
    elif at == len(head[0]) == 1:
        choices.append(("separator", ";", f"if {_shown(numbers[0], head[0])} heads one column"))
    cause = f"a row must name the columns, and {_shown(numbers[at], head[at])} may not."
    raise AmbiguousTableError(cause, path, *choices)


def _below_title(head: list[Row], numbers: list[int]) -> int:
    """The first row after lone cells, or after narrow rows that an empty row closes."""
    widths = list(map(len, head))
    if [*head[0]] == [*range(1, max(map(max, head)) + 1)]:
        return 0  # every column is named but that of the row labels
    for at in range(1, len(head)):
        before, after = max(widths[:at]), max(widths[at + 1 :], default=0)
        apart = numbers[at] > numbers[at - 1] + 1
        if before < widths[at] and (before < after or at == 1) and (before == 1 or apart):
            return at
    # Above a single column, only the empty row shows a title.
    alone = max(widths) == 1 and len(head) > 2 and numbers[1] > numbers[0] + 1
    return int(alone and _is_heading(head[1], head[2:]))


def _second_header(head: list[Row], numbers: list[int], first: int) -> int | None:
    """A later row that reads like a header, after an empty row or a row that leaves holes."""
    for at in range(first + 1, min(first + 10, len(head) - 1)):
        apart = numbers[at] > numbers[at - 1] + 1
        fuller = at == first + 1 and not {*head[at]} <= {0, *head[first]}
        if (fuller and len(head[first]) > 1) or (apart and _is_heading(head[at], head[at + 1 :])):
            return at
    return None


def _is_heading(cells: Row, below: list[Row]) -> bool:
    """Whether each cell is new text above a column of numbers or of much repeated values."""
    for at, cell in cells.items():
        own = _values(below, at)
        regular = len(own) >= 3 * len(set(own)) or all(map(readings, own))
        if not own or not regular or readings(cell) or is_gap(cell) or fold(cell) in own:
            return False
    return True


def _is_data(cells: Row, others: list[Row], titled: bool) -> bool:
    """Whether the cells are numbers or turn up again. Under a title, the first one decides."""
    if 0 not in cells:
        return False
    first, *rest = (
        bool(readings(cell)) or any(row.get(at) == cell for row in others)
        for at, cell in cells.items()
    )
    if titled:
        return first
    # A row of data may start with an identifier, but so does the header "id, 2023, 2024".
    identified = len(rest) > 1 and not all(map(readings, list(cells.values())[1:]))
    return all(rest) and (first or identified)


def _check_title(path: FilePath, columns: list[Column], rows: Integers, header: int) -> None:
    """The rows above the header are left out, so they must not hold the values of a table."""
    at = int(rows.searchsorted(header))
    head = _rows(columns, rows) if at > 1 else []
    for number, cells in enumerate(head[1:at], 1):
        others = head[1:number] + head[number + 1 : at] + head[at + 1 :]
        again = (
            _LETTER_OR_DIGIT.search(str(cell)) and fold(cell) in _values(others, column)
            for column, cell in cells.items()
        )
        if any(again) or (len(cells) > 1 and all(map(readings, cells.values()))):
            raise AmbiguousTableError(
                f"a row must name the columns, and {_shown(header, head[at])} has what may be "
                f"data above it, in {_shown(rows[number], cells)}.",
                path,
                ("header", header + 1, "to leave out the rows above"),
                ("header", int(rows[0]) + 1, f"if row {rows[0] + 1} is the header"),
            )


def _check_ends(path: FilePath, columns: list[Column], rows: Integers, modelled: bool) -> None:
    """Units below the header, and totals or notes below the data, are not observations."""
    if len(rows) < 3:
        return
    first, *below = _rows(columns, rows[:HEAD])
    if not modelled and _is_units(first, below):
        row = int(rows[0])
        raise _doubtful(
            path,
            f"{_shown(row, first)} looks like units or a second header.",
            [row + 1],
            ("header", row + 1, "if it names the columns"),
        )
    if footer := _footer(columns, rows):
        row, cells = next(iter(footer.items()))
        cause = f"{_shown(row, cells)} looks like a total or a note."
        raise _doubtful(path, cause, [row + 1 for row in footer])


def _doubtful(
    path: FilePath, cause: str, rows: list[int], *others: tuple[str, object, str]
) -> AmbiguousTableError:
    them = "it" if len(rows) == 1 else "them"
    leave = ("skip", rows, f"to leave {them} out")
    return AmbiguousTableError(cause, path, leave, ("skip", [], f"to keep {them}"), *others)


def _is_units(cells: Row, below: list[Row]) -> bool:
    """Whether every cell is new text, and some stand in brackets or above numbers."""
    given = {at: cell for at, cell in cells.items() if not is_gap(cell)}
    if any(readings(cell) or fold(cell) in _values(below, at) for at, cell in given.items()):
        return False
    return any(
        all(map(readings, own)) or (_UNIT.fullmatch(str(cell)) and _is_heading({at: cell}, below))
        for at, cell in given.items()
        if len(own := _values(below, at)) > 2 and not isinstance(cell, Verbatim)
    )


def _footer(columns: list[Column], rows: Integers) -> dict[int, Row]:
    """The last rows that start with new text: lone cells that stand apart, and a total."""

    def is_new(row: int, cells: Row) -> bool:
        at, label = next(iter(cells.items()))
        codes = columns[at].codes
        text = not readings(label) and not is_gap(label)
        return text and np.count_nonzero(codes[rows] == codes[row]) == 1

    numbers = rows[-_MOST_NOTES - 1 :].tolist()
    tail = list(zip(numbers, _rows(columns, rows[-len(numbers) :]), strict=True))
    start = len(tail)
    for at in reversed(range(1, len(tail))):
        if len(tail[at][1]) > 1 or not is_new(*tail[at]):
            break
        if numbers[at] > numbers[at - 1] + 1 and len(tail[at - 1][1]) > 1:
            start = at
    row, cells = tail[start - 1]
    label = str(next(iter(cells.values())))
    if _TOTAL.fullmatch(label) and any(map(readings, cells.values())) and is_new(row, cells):
        start -= 1
    return dict(tail[start:])


def _values(rows: list[Row], at: int) -> list[str]:
    """What the rows hold in one column, folded and without gaps."""
    return [fold(row[at]) for row in rows if at in row and not is_gap(row[at])]


def _check_lengths(path: FilePath, grid: Grid, names: list[str], rows: Integers) -> None:
    """pandas pads a short row with empty cells, but nothing says which of its cells is missing."""
    width = max(at + 1 for at, name in enumerate(names) if name or not at)
    suspects = _empty(grid.columns[width - 1], rows)
    if grid.fields and suspects.size:
        for row, found in zip(suspects, grid.fields(suspects), strict=True):
            if found < width:
                problem = (
                    f"expected {width} cells in row {row + 1}, as in the header, found {found}"
                )
                raise ParseError(problem, path)


def _table(path: FilePath, names: list[str], columns: list[Column], rows: Integers) -> Table:
    if not rows.size:
        header = listing(filter(None, names))
        raise ParseError(f"expected rows of data below the header ({header})", path)
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    chosen = slice(rows[0], rows[-1] + 1) if unbroken else rows
    others = np.delete(np.arange(len(columns[0].codes)), rows)
    table = Table(path, [], [], rows + 1)
    for at, (name, column) in enumerate(zip(names, columns, strict=True)):
        column = _cut(column, chosen, others)
        if not name and all(map(_is_empty, column.values)):
            continue
        if not name and table.columns:
            row = np.setdiff1d(rows, _empty(columns[at], rows))[0] + 1
            raise ParseError(f"expected a name for column {at + 1}, which row {row} fills", path)
        table.names.append(name)
        table.columns.append(column)
    Labels(table.names).require_distinct("column", f" in {path}")
    return table


def _cut(column: Column, rows: Integers | slice, others: Integers) -> Column:
    """The column's `rows`, with the values that only the `others` held made empty."""
    codes, values = column.codes[rows], list(column.values)
    for code in np.unique(column.codes[others]).tolist():
        if code not in codes:
            values[code] = ""
    return Column(codes, values, column.ordered)


def _check_separator(table: Table) -> None:
    """One column whose name and cells all split alike is probably several."""
    name, cells = table.names[0], {*table.columns[0].values} - {""}
    for mark in " ,;\t|":
        counts = {len(str(cell).strip().split(mark)) for cell in (name, *cells)}
        if len(cells) > 1 and len(counts) == 1 and counts != {1}:
            raise AmbiguousTableError(
                f"its one column, {name[:60]!r}, looks like several.",
                table.path,
                ("separator", mark, "to split it"),
                ("separator", ";" if mark == "," else ",", "to keep it whole"),
            )


def _check_repeats(table: Table) -> None:
    """Files that were joined end to end repeat their header, which is no observation."""
    found = []
    for name, (codes, values, _) in zip(table.names, table.columns, strict=True):
        if name:
            if name not in values:
                return
            found.append(np.isin(codes, [code for code, x in enumerate(values) if x == name]))
    if len(found) > 1 and all(np.array_equal(found[0], own) for own in found):
        rows = table.rows[found[0]].tolist()
        verb = "row {} repeats" if len(rows) == 1 else "rows {} repeat"
        raise _doubtful(table.path, f"{verb.format(listing(rows))} the header.", rows)
