"""The document around the blocks. TeX measures and breaks everything, by the preamble's macros."""

import re
from collections.abc import Mapping, Sequence
from itertools import starmap, zip_longest
from pathlib import Path

from pgmext.report.blocks import Bar, Block, Code, Equation, Figure, Heading, Math, Sentence, Table
from pgmext.report.latex.characters import breakable, spell

_HEADINGS = {1: "section", 2: "subsection"}
_MOST_UNBROKEN_ROWS = 12
_MOST_KEY_COLUMNS = 8
_LAST_RESORT = re.compile(r"\{=\}|[0-9]{20}")  # to break before a state, or inside a long number


def render(blocks: Sequence[Block], files: Mapping[Figure, str]) -> str:
    """A whole document that includes the picture files of the figures that have one."""
    preamble = Path(__file__).with_name("preamble.tex").read_text("utf-8")
    body = []
    for block, following in zip_longest(blocks, blocks[1:]):
        if isinstance(block, Heading) and isinstance(following, Table):
            body.append(rf"\needlines{{{8 + min(len(following.rows), _MOST_UNBROKEN_ROWS)}}}")
        body.append(_block(block, files))
    return "\n\n".join([preamble + r"\begin{document}", *filter(None, body), r"\end{document}"])


def _block(block: Block, files: Mapping[Figure, str]) -> str:
    match block:
        case Heading(text, level) if level > 3:
            return rf"\subsubsection*{{\mdseries\itshape {_prose(text)}}}"
        case Heading(text, level):
            return rf"\{_HEADINGS.get(level, 'subsubsection')}*{{{_prose(text)}}}"
        case Sentence(text):
            return _prose(text)
        case Code():
            lines = " \\\\\n".join(map(_typed, block.lines))
            return _within("flushleft", f"\\ttfamily\\small\n{lines}")
        case Table() if block.header:
            return _table(block)
        case Equation():
            return _within("working", "\n".join(starmap(_step, block.lines)))
        case Figure(caption) if block in files:
            picture = rf"\fitpicture{{{files[block]}}}\\*"
            return _within("center", f"{picture}\n{{\\small {_prose(caption)}\\par}}")
    return ""


def _prose(text: str) -> str:
    return spell(breakable(text))


def _table(table: Table) -> str:
    keys, sides = _key_columns(table), "".join("lr"[right] for right in table.numeric)
    longest = 11 if keys < 4 else 4  # unbroken letters; many keys leave narrow columns
    header, *rows = (
        rf"\row{{{' & '.join(_cell(cell, longest) for cell in row)}}}"
        for row in (table.header, *table.rows)
    )
    command = "shortrows" if len(rows) <= _MOST_UNBROKEN_ROWS else "longrows"
    opening = rf"\{command}{{{sides}}}{{{keys}}}{{{header if any(table.header) else ''}}}{{%"
    return "\n".join([opening, *rows, "}"])


def _key_columns(table: Table) -> int:
    """How many leading columns it takes to tell the rows apart, as a CPD's parents do; or one."""
    for count in range(1, min(len(table.header), _MOST_KEY_COLUMNS + 1)):
        if len({tuple(row[:count]) for row in table.rows}) == len(table.rows):
            return count
    return 1


def _cell(cell: str | Bar, longest: int) -> str:
    """Where it must wrap, it does so at a space or after an equals sign rather than in a word."""
    if isinstance(cell, Bar):
        return rf"\sharebar{{{cell.length:.3f}}}"
    return r"=\allowbreak{}".join(spell(breakable(part, longest)) for part in cell.split("="))


def _step(left: Math | None, right: Math | None, reason: str) -> str:
    """A line of an equation, as a paragraph, so that TeX breaks it where it must."""
    formula = (left.latex() if left else r"\quad") + (f" = {right.latex()}" if right else "")
    formula = _LAST_RESORT.sub(r"\g<0>\\penalty5000 ", formula)
    return rf"\step{{{spell(formula)}}}{{{_prose(reason)}}}" + ("" if right else r"\nopagebreak")


def _typed(line: str) -> str:
    """A line of code, with its indentation and its straight quotes."""
    source = breakable(line).replace("'", r"\textquotesingle{}").replace(" ", r"\ ")
    return r"\mbox{}" + spell(source)


def _within(environment: str, content: str) -> str:
    return f"\\begin{{{environment}}}\n{content}\n\\end{{{environment}}}"
