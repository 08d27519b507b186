"""The few kinds of block that every report is made of.

All text in a block is plain text. Each renderer owns its escaping.

A new kind of block is a class here and a member of `Block`. Then give it a ``case`` in `text`,
`markdown`, `html` and `latex.document`, and its JSON in `reportable`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from pgmext.core import PgmextError
from pgmext.report.pictures import Picture

# A cell that starts as a number does and holds no word: 0.3, -1e-9, <0.001, 95%, 27/76, [0.1, 0.2].
_NUMBER = re.compile(
    r"[-+−±<>≤≥≈~(\[ ]*(?:\.?\d|inf\b|nan\b|∞)(?:inf|to|[-+−–±×/%.,…∞()\[\] \dex])*"
)
_BLANK = frozenset({"", "-", "–", "—", "…", "...", "n/a"})


@dataclass(frozen=True)
class Heading:
    """A title. Level 1 names a whole report.

    Examples
    --------
    >>> from pgmext.report import Report
    >>> Report([Heading("Tosses", level=2)]).to_markdown()
    '## Tosses'
    """

    text: str
    level: int = 1


@dataclass(frozen=True)
class Sentence:
    """A paragraph of one or more sentences.

    Examples
    --------
    >>> from pgmext.report import Report
    >>> print(Report([Sentence("A is <5.")]).to_markdown())
    A is &lt;5.
    """

    text: str


@dataclass(frozen=True)
class Code:
    """A Python script, shown line for line so that it can be pasted.

    Examples
    --------
    >>> from pgmext.report import Report
    >>> print(Report([Code("import pgmext")]).to_markdown())
    ```python
    import pgmext
    ```
    """

    text: str

    @property
    def lines(self) -> list[str]:
        return self.text.strip("\n").expandtabs(4).split("\n")


@dataclass(frozen=True)
class Bar:
    """A table cell that shows a number between 0 and 1 as a length.

    Examples
    --------
    >>> from pgmext.report import Report
    >>> print(Report([Table(["", ""], [["heads", Bar(0.25)]])]))
    heads  █████
    """

    share: float

    @property
    def length(self) -> float:
        """`share` held between 0 and 1; NaN has no length."""
        return min(float(self.share), 1.0) if self.share > 0 else 0.0

    def __str__(self) -> str:
        return "█" * round(20 * self.length)


@dataclass(frozen=True, init=False)
class Table:
    """Rows of cells. Columns of numbers are aligned on the right.

    A cell that is no `Bar` is shown as its ``str``. A header of empty strings is not shown.

    Examples
    --------
    >>> from pgmext.report import Report
    >>> print(Report([Table(["side", "tosses"], [["heads", 12], ["tails", 8]])]))
    side   tosses
    heads      12
    tails       8
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | Bar]]

    def __init__(self, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
        cells = [[cell if isinstance(cell, Bar) else str(cell) for cell in row] for row in rows]
        object.__setattr__(self, "header", list(map(str, header)))
        object.__setattr__(self, "rows", cells)
        for row in self.rows:
            if len(row) != len(self.header):
                raise PgmextError(
                    f"A row has {len(row)} cells under {len(self.header)} column names: {row!r}."
                )

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers."""
        return [_are_numbers([row[n] for row in self.rows]) for n in range(len(self.header))]


def _are_numbers(cells: list[str | Bar]) -> bool:
    fitting = (isinstance(c, str) and (c in _BLANK or _NUMBER.fullmatch(c)) for c in cells)
    return all(fitting) and not _BLANK.issuperset(cells)


class Math(Protocol):
    """An expression that can typeset itself.

    ``latex()`` is for math mode and may hold any Unicode; users' text in it goes through
    `pgmext.report.latex.escape_math`. ``mathml()`` is the inside of a ``<math>`` element.

    Examples
    --------
    >>> from pgmext.report.equations import Root, row
    >>> Root(row("x")).text(), Root(row("x")).mathml()
    ('√x', '<msqrt><mrow><mi>x</mi></mrow></msqrt>')
    """

    def text(self) -> str: ...
    def latex(self) -> str: ...
    def mathml(self) -> str: ...


@dataclass(frozen=True)
class Equation:
    """``left`` equal to each step's expression in turn, with the reason for each step.

    Examples
    --------
    >>> from pgmext.report import Report
    >>> from pgmext.report.equations import row
    >>> print(Report([Equation(row("P(tails)"), [(row("1 − P(heads)"), "sum rule")])]))
    P(tails) = 1 − P(heads)   [sum rule]
    """

    left: Math
    steps: Sequence[tuple[Math, str]]

    @property
    def lines(self) -> list[tuple[Math | None, Math | None, str]]:
        """Each line's left side, right side and reason. Only a lone step joins the left side."""
        if len(self.steps) == 1:
            return [(self.left, *self.steps[0])]
        return [(self.left, None, ""), *((None, step, reason) for step, reason in self.steps)]


@dataclass(frozen=True, eq=False)
class Figure:
    """A picture. It is drawn only by the formats that can show it.

    Examples
    --------
    >>> from pgmext.report import Report, new_figure
    >>> report = Report([Figure("An empty picture.", new_figure)])
    >>> str(report), "<img" in report.to_html()
    ('', True)
    """

    caption: str
    draw: Callable[[], Picture]

    def stand_in(self, error: Exception) -> Sentence:
        """What to say in place of a picture that cannot be drawn."""
        return Sentence(f"Figure not drawn ({self.caption.rstrip('.')}). {error}")


Block: TypeAlias = Heading | Sentence | Code | Table | Equation | Figure
Blocks: TypeAlias = Iterable[Block | str]
"""What a report is made from. A string stands for a `Sentence`, and an empty one for nothing."""
