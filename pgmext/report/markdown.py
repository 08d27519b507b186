"""Reports as GitHub-flavoured Markdown, with equations between ``$$``."""

import re
from collections.abc import Mapping, Sequence

from pgmext.core import printable
from pgmext.report.blocks import Block, Code, Equation, Figure, Heading, Sentence, Table
from pgmext.report.latex import escape_math

# An underscore inside a word is no emphasis, and is common enough in names to leave readable.
_MARKUP = re.compile(r"[\\`*\[\]#~^$@{]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+:|]))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(blocks: Sequence[Block], files: Mapping[Figure, str]) -> str:
    """Markdown that links to the picture files of the figures that have one."""
    parts = []
    for block in blocks:
        match block:
            case Heading(text, level):
                parts.append(f"{'#' * min(level, 6)} {escape(text)}")
            case Sentence(text):
                parts.append(_LIST_MARKER.sub(r"\1\\", escape(text).strip()))
            case Code():
                parts.append(_fenced(block))
            case Table() if block.header:
                parts.append(_table(block))
            case Equation():
                parts.append(_equation(block))
            case Figure(caption) if block in files:
                caption = escape(caption).strip()
                parts.append(f"![{caption}]({files[block]})")
    return "\n\n".join(parts)


def escape(text: str) -> str:
    r"""Markdown that shows `text` as it is.

    >>> print(escape("[low] <b> *a_b*"))
    \[low\] &lt;b&gt; \*a_b\*
    """
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def _fenced(code: Code) -> str:
    fence = max(["``", *re.findall("`+", code.text)], key=len) + "`"
    return "\n".join([f"{fence}python", *map(printable, code.lines), fence])


def _table(table: Table) -> str:
    header, *rows = (
        [escape(str(cell)).replace("|", r"\|") for cell in row]
        for row in (table.header, *table.rows)
    )
    rule = ["--:" if right else ":--" for right in table.numeric]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def _equation(equation: Equation) -> str:
    rows = []
    for left, step, reason in equation.lines:
        if left and step:
            row = f"{left.latex()} &= {step.latex()}"
        else:
            row = rf"&\quad = {step.latex()}" if step else f"&{equation.left.latex()}"
        rows.append(f"{row} && {escape_math(reason)}" if reason else row)
    body = " \\\\\n".join(rows)
    return f"$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n$$"
