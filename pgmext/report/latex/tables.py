"""Tables that fit the page.

TeX measures the columns and runs a long table over pages. Only a wide table needs a decision,
which goes by its count of characters: the longest columns wrap, and where that is not enough the
columns are dealt over several tables, each of which repeats the first.
"""

from collections.abc import Iterator

from pgmext.report.blocks import Bar, Table
from pgmext.report.latex.characters import breakable

MOST_UNBROKEN_ROWS = 12
_LINE, _GUTTER, _BAR, _NARROWEST = 96, 3, 14, 16  # in characters


def table_lines(table: Table) -> Iterator[str]:
    """One ``longtable`` or more."""
    lengths = [max(map(_length, cells)) for cells in zip(table.header, *table.rows, strict=True)]

    def fits(columns: list[int], limit: int) -> bool:
        return sum(min(lengths[n], limit) + _GUTTER for n in columns) <= _LINE + _GUTTER

    panels = [[0]]
    for n in range(1, len(lengths)):
        if not fits([*panels[-1], n], _NARROWEST):
            panels.append([0])
        panels[-1].append(n)
    for panel in panels:
        limit = next(limit for limit in range(_LINE, 0, -1) if fits(panel, limit))
        yield from _longtable(table, {n: lengths[n] > limit for n in panel}, limit)


def _length(cell: str | Bar) -> float:
    """Capitals and characters beyond ASCII count for more."""
    if isinstance(cell, Bar):
        return _BAR
    return sum(1.6 if c.isupper() else 1 if c.isascii() else 2 for c in cell)


def _longtable(table: Table, wraps: dict[int, bool], limit: int) -> Iterator[str]:
    numeric = table.numeric
    wrapping = {False: f"L{{{limit / _LINE:.2f}}}", True: f"R{{{limit / _LINE:.2f}}}"}
    kinds = (wrapping[numeric[n]] if wraps[n] else "lr"[numeric[n]] for n in wraps)
    header, *rows = (
        " & ".join(_cell(row[n], limit / 2 if wraps[n] else _LINE) for n in wraps) + r" \row"
        for row in (table.header, *table.rows)
    )
    # A short table stays on one page, unless wrapping may have made it long.
    unbroken = len(rows) <= MOST_UNBROKEN_ROWS and not any(wraps.values())
    yield rf"\{'short' if unbroken else 'long'}rows{{{''.join(kinds)}}}"
    yield f"{{{header if any(table.header) else ''}}}{{%"
    yield from rows
    yield "}"


def _cell(cell: str | Bar, longest_word: float) -> str:
    if isinstance(cell, Bar):
        return rf"\sharebar{{{cell.length:.3f}}}"
    text = breakable(cell, longest_word)
    # A rule would take an opening bracket as the start of its options.
    return "{}" + text if text.lstrip().startswith("(") else text
