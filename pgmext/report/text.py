"""Reports as plain text, the same at any width of terminal."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rich.cells import cell_len

from pgmext.core import printable
from pgmext.report.blocks import Block, Code, Equation, Figure, Heading, Math, Sentence, Table
from pgmext.report.equations import Expression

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
    if text.isascii() or not encoding or encoding == "utf-8":
        return text
    lacking = {
        ord(c): _STAND_INS[c]
        for c in _STAND_INS.keys() & set(text)
        if not c.encode(encoding, "ignore")
    }
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def _table(table: Table, shown: Callable[[str], str]) -> Iterator[str]:
    rows = [table.header, *table.rows] if any(table.header) else table.rows
    columns = []
    for cells, right in zip(zip(*rows, strict=True), table.numeric, strict=False):
        texts = list(map(str, cells))
        if shown(whole := "".join(texts)) != whole:  # seldom, so one look at the column saves time
            texts = list(map(shown, texts))
        width = len if whole.isascii() else cell_len
        widest, pad = max(map(width, texts)), str.rjust if right else str.ljust
        columns.append([pad(text, widest + len(text) - width(text)) for text in texts])
    return ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _equation(equation: Equation, shown: Callable[[str], str]) -> Iterator[str]:
    steps = [(shown(step.text()), shown(why) and f"[{shown(why)}]") for step, why in equation.steps]
    if len(steps) == 1:
        line = f"{shown(equation.left.text())} = {'   '.join(filter(None, steps[0]))}"
        if cell_len(line) <= EQUATION_WIDTH:
            yield line
            return
    yield from _wrapped("", equation.left, shown)
    # Reasons line up in a column beside the steps that leave room for them.
    room = EQUATION_WIDTH - 7 - max((cell_len(reason) for _, reason in steps), default=0)
    column = max((cell_len(text) for text, _ in steps if cell_len(text) <= room), default=0)
    for (step, _), (text, reason) in zip(equation.steps, steps, strict=True):
        if cell_len(text) <= column:
            yield f"  = {text}{' ' * (column - cell_len(text))}   {reason}".rstrip()
            continue
        yield from _wrapped("  = ", step, shown)
        if reason:
            yield " " * (column + 7) + reason


def _wrapped(lead: str, math: Math, shown: Callable[[str], str]) -> Iterator[str]:
    """Lines that break between terms, and between words only in a term too long for any line."""
    lines = [lead]
    for term in map(shown, Expression.of(math).text_terms):
        fits = cell_len(_HANGING + term.rstrip()) <= EQUATION_WIDTH
        for piece in [term] if fits else re.split("(?<= )", term):
            if lines[-1] != lead and cell_len(lines[-1] + piece.rstrip()) > EQUATION_WIDTH:
                lines.append(_HANGING)
            lines[-1] += piece
    return map(str.rstrip, lines)
