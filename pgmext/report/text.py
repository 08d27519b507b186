"""Reports as plain text, the same at any width of terminal."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rich.cells import cell_len

from pgmext.core import printable
from pgmext.report.blocks import Bar, Block, Code, Equation, Figure, Heading, Sentence, Table

BAR_WIDTH = 20
EQUATION_WIDTH = 100
_HANGING = " " * 6
# What stands for our own signs where the output's encoding lacks them.
_STAND_INS = {
    **dict(zip("█−–—·×≈∝₀₁₂₃₄₅₆₇₈₉", "#---**~~0123456789", strict=True)),
    "→": "->",
    "←": "<-",
    "↔": "<->",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "∈": " in ",
    "±": "+/-",
    "…": "...",
    "⊥": "_|_",
    "⫫": "_||_",
    "Σ": "sum",
    "Π": "prod",
    "∫": "integral",
    "√": " sqrt",
    "∞": "inf",
    "ε": "eps",
    "θ": "theta",
    "μ": "mu",
    "π": "pi",
    "σ": "sigma",
}


def render(blocks: Sequence[Block], encoding: str | None = None) -> str:
    """Text without figures. Sentences are left for the terminal to wrap."""
    shown = partial(encodable, encoding=encoding)
    levels = [block.level for block in blocks if isinstance(block, Heading)]
    # One title and its sections read well bare; a longer document needs its levels told apart.
    rules = {1: "=", 2: "-"} if levels.count(1) > 1 or max(levels, default=1) > 2 else {}
    lines: list[str] = []
    previous = None
    for block in blocks:
        if isinstance(block, Figure):
            continue
        if lines and (isinstance(block, Heading) or not isinstance(previous, Heading)):
            lines.append("")
        match block:
            case Heading(text, level):
                lines.append(shown(text))
                if level in rules:
                    lines.append(rules[level] * cell_len(lines[-1]))
            case Sentence(text):
                lines.append(shown(text))
            case Code():
                lines.extend(map(shown, block.lines))
            case Table():
                lines.extend(_table(block, shown))
            case Equation():
                lines.extend(_equation(block, shown))
        previous = block
    return "\n".join(lines)


def encodable(text: str, encoding: str | None) -> str:
    r"""Printable `text`, with a stand-in or an escape for each character that `encoding` lacks.

    >>> print(encodable("café → Łeba", "cp1252"))
    café -> \u0141eba
    """
    text = printable(text)
    if text.isascii() or not encoding:
        return text
    lacking = {
        ord(c): _STAND_INS[c]
        for c in _STAND_INS.keys() & set(text)
        if not c.encode(encoding, "ignore")
    }
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def cell_text(cell: str | Bar) -> str:
    """A table cell as printable characters."""
    return "█" * round(cell.length * BAR_WIDTH) if isinstance(cell, Bar) else printable(cell)


def _table(table: Table, shown: Callable[[str], str]) -> Iterator[str]:
    rows = [table.header, *table.rows] if any(table.header) else table.rows
    columns = []
    for n, right in enumerate(table.numeric):
        cells = [shown(cell_text(row[n])) for row in rows]
        widest = max(map(cell_len, cells), default=0)
        padded = ((" " * (widest - cell_len(cell)), cell) for cell in cells)
        columns.append([space + cell if right else cell + space for space, cell in padded])
    return ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _equation(equation: Equation, shown: Callable[[str], str]) -> Iterator[str]:
    left = shown(equation.left.text())
    steps = [(shown(step.text()), shown(reason)) for step, reason in equation.steps]
    if len(steps) == 1:
        [(step, reason)] = steps
        line = f"{left} = {step}   [{reason}]" if reason else f"{left} = {step}"
        if cell_len(line) <= EQUATION_WIDTH:
            yield line
            return
    yield from _wrapped(left, "")
    # Reasons line up in a column beside the steps that leave room for them.
    room = EQUATION_WIDTH - max((cell_len(reason) + 9 for _, reason in steps), default=0)
    column = max((cell_len(step) for step, _ in steps if cell_len(step) <= room), default=0)
    for step, reason in steps:
        if reason and cell_len(step) <= column:
            yield f"  = {step}{' ' * (column - cell_len(step))}   [{reason}]"
            continue
        yield from _wrapped(step, "  = ")
        if reason:
            yield f"{' ' * (column + 7)}[{reason}]"


def _wrapped(expression: str, lead: str) -> list[str]:
    # A null, which printable text never holds, keeps each term that fits a line in one piece.
    terms = re.split(r" (?=[-·×*/+−=] )", expression)
    room = EQUATION_WIDTH - len(_HANGING)
    glued = " ".join(term.replace(" ", "\0") if len(term) <= room else term for term in terms)
    lines = textwrap.wrap(
        glued,
        EQUATION_WIDTH,
        initial_indent=lead,
        subsequent_indent=_HANGING,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]
