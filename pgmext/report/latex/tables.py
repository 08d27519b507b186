"""Tables that fit the page.

TeX lines up the columns and runs a long table over pages. Only a wide table needs a decision,
which goes by an estimate of each column's width: the widest columns wrap, and where that is not
enough the columns continue in further tables, each of which repeats those that identify a row.
"""

import re
import string
from collections.abc import Iterator

from pgmext.report.blocks import Bar, Table
from pgmext.report.latex.characters import breakable, escape

MOST_UNBROKEN_ROWS = 12
_MOST_REPEATED_COLUMNS = 8

# Widths count in digits. No character is wider than a W.
_LINE, _GUTTER, _BAR, _NARROWEST, _W = 95, 2.4, 14, 16, 2.1
_CHARACTERS = (
    dict.fromkeys(string.ascii_lowercase, 1.1)
    | dict.fromkeys(string.ascii_uppercase + string.punctuation + "mw", 1.7)
    | dict.fromkeys(string.digits + "aceorsz-()/", 1.0)
    | dict.fromkeys("fijlt .,:|", 0.7)
    | dict.fromkeys("MW", _W)
)


def table_lines(table: Table) -> Iterator[str]:
    """One ``longtable`` or more."""
    widths = [max(map(_width, set(cells))) for cells in zip(table.header, *table.rows, strict=True)]

    def fits(columns: list[int], limit: int) -> bool:
        return sum(min(widths[n], limit) + _GUTTER for n in columns) <= _LINE + _GUTTER

    repeated = _identifying_columns(table)
    parts = [list(range(min(len(repeated) + 1, len(widths))))]
    for n in range(len(repeated) + 1, len(widths)):
        if not fits([*parts[-1], n], _NARROWEST):
            parts.append(repeated.copy())
        parts[-1].append(n)
    numeric = table.numeric
    for columns in parts:
        limit = next(limit for limit in range(_LINE, 0, -1) if fits(columns, limit))
        yield from _longtable(table, {n: widths[n] > limit for n in columns}, limit, numeric)


def _width(cell: str | Bar) -> float:
    return _BAR if isinstance(cell, Bar) else sum([_CHARACTERS.get(c, _W) for c in cell])


def _identifying_columns(table: Table) -> list[int]:
    """The fewest leading columns that tell the rows apart, as a CPD's parents do, or the first."""
    for count in range(1, min(len(table.header), _MOST_REPEATED_COLUMNS + 1)):
        if len({tuple(row[:count]) for row in table.rows}) == len(table.rows):
            return list(range(count))
    return [0]


def _longtable(
    table: Table, wraps: dict[int, bool], limit: int, numeric: list[bool]
) -> Iterator[str]:
    """The columns that are keys of `wraps`. Those that wrap are `limit` wide."""
    wrapping = [f"{side}{{{limit / _LINE:.3f}}}" for side in "LR"]
    kinds = ((wrapping if wraps[n] else "lr")[numeric[n]] for n in wraps)
    header, *rows = (
        " & ".join(_cell(row[n], limit if wraps[n] else None) for n in wraps) + r" \row"
        for row in (table.header, *table.rows)
    )
    # A short table stays on one page, unless wrapping may have made it long.
    unbroken = len(rows) <= MOST_UNBROKEN_ROWS and not any(wraps.values())
    yield rf"\{'short' if unbroken else 'long'}rows{{{''.join(kinds)}}}"
    yield f"{{{header if any(table.header) else ''}}}{{%"
    yield from rows
    yield "}"


def _cell(cell: str | Bar, limit: int | None) -> str:
    if isinstance(cell, Bar):
        return rf"\sharebar{{{cell.length:.3f}}}"
    text = escape(cell) if limit is None else _wrapping(cell, limit)
    # A rule would take an opening bracket as the start of its options.
    return "{}" + text if text.lstrip().startswith("(") else text


def _wrapping(cell: str, limit: int) -> str:
    """Text that may break after an equals sign, and within a word only if that is too wide."""
    words = re.split("(?<=[ =])", cell)
    parts = (breakable(w, int(limit / _W)) if _width(w) > limit else escape(w) for w in words)
    return "".join(parts).replace("=", r"=\wordbreak{}")
