"""Expressions that are built once and spelled as text, LaTeX and MathML together.

A plain string is *notation*, and is split into letters, numbers and operators. Users' text goes
through `label` and stays as it was typed.

Examples
--------
>>> x, y = label("x"), label("y")
>>> bayes = Ratio(times(call("P", [x], [y]), call("P", [y])), call("P", [x]))
>>> print(bayes.text())
P(x | y) · P(y) / P(x)
>>> print(bayes.latex())
\\dfrac{P ( x \\mid y ) \\cdot P ( y )}{P ( x )}
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, Context, Decimal, Inexact
from enum import IntEnum
from fractions import Fraction
from itertools import chain

from pgmext.core import printable
from pgmext.report.latex import escape_math


class Binding(IntEnum):
    """How tightly an expression holds together, which decides where text needs brackets."""

    SUM = 0
    QUOTIENT = 1
    PRODUCT = 2
    ATOM = 3


@dataclass(frozen=True, repr=False)
class Expression:
    """An expression's three spellings. `parts` are those between which a line may break."""

    _text: str
    _latex: str
    _mathml: str
    binding: Binding = Binding.ATOM
    parts: tuple[Expression, ...] = field(default=(), compare=False)

    def text(self) -> str:
        return self._text

    def latex(self) -> str:
        return self._latex

    def mathml(self) -> str:
        return self._mathml

    def __repr__(self) -> str:
        return self._text


class Ratio(Expression):
    """One expression over another."""

    def __init__(self, top: Expression, bottom: Expression) -> None:
        above, below = _bracketed(top, Binding.PRODUCT), _bracketed(bottom, Binding.ATOM)
        slash = " / " if {" ", "/"} & set(above + below) else "/"
        latex = rf"\dfrac{{{top.latex()}}}{{{bottom.latex()}}}"
        mathml = f'<mfrac displaystyle="true">{_grouped(top)}{_grouped(bottom)}</mfrac>'
        super().__init__(above + slash + below, latex, mathml, Binding.QUOTIENT)


class Root(Expression):
    """A square root."""

    def __init__(self, inner: Expression) -> None:
        text = "√" + _bracketed(inner, Binding.ATOM)
        super().__init__(text, rf"\sqrt{{{inner.latex()}}}", f"<msqrt>{inner.mathml()}</msqrt>")


def subscript(base: Expression, index: Expression) -> Expression:
    """`base` with `index` below it."""
    tag = "munder" if base in (_SYMBOLS["Σ"], _SYMBOLS["Π"]) else "msub"
    return _scripted(base, index, "_", "₀₁₂₃₄₅₆₇₈₉", tag)


def superscript(base: Expression, exponent: Expression) -> Expression:
    """`base` with `exponent` above it."""
    return _scripted(base, exponent, "^", "⁰¹²³⁴⁵⁶⁷⁸⁹", "msup")


def _scripted(base: Expression, script: Expression, mark: str, digits: str, tag: str) -> Expression:
    small = script.text()
    if small.isascii() and small.isdigit():
        small = "".join(digits[int(digit)] for digit in small)
    else:
        small = mark + (small if small.isalnum() else f"{{{small}}}")
    latex = f"{base.latex()}{mark}{{{script.latex()}}}"
    mathml = f"<{tag}>{_grouped(base)}{_grouped(script)}</{tag}>"
    return Expression(_bracketed(base, Binding.ATOM) + small, latex, mathml)


def _side_by_side(parts: Sequence[Expression], binding: Binding) -> Expression:
    text = "".join(part.text() for part in parts)
    latex = " ".join(part.latex() for part in parts if part.latex())
    mathml = "".join(part.mathml() for part in parts)
    if binding == Binding.ATOM:
        return Expression(text, latex, f"<mrow>{mathml}</mrow>")
    outermost = tuple(piece for part in parts for piece in part.parts or [part])
    return Expression(text, latex, mathml, binding, outermost)


def _bracketed(expression: Expression, needed: Binding) -> str:
    return expression.text() if expression.binding >= needed else f"({expression.text()})"


def _grouped(expression: Expression) -> str:
    return f"<mrow>{expression.mathml()}</mrow>"


_COMMANDS = {"−": "-", "×": r"\times", "·": r"\cdot", "≈": r"\approx", "∝": r"\propto"}
_SYMBOLS = {
    **{m: Expression(m, _COMMANDS.get(m, m), f"<mo>{m}</mo>") for m in "=+−×·≈∝,"},
    **{m: Expression(m, m, f'<mo stretchy="false">{m}</mo>') for m in "()[]"},
    "|": Expression("|", r"\mid", '<mo stretchy="false" lspace="0.25em" rspace="0.25em">|</mo>'),
    "Σ": Expression("Σ", r"\sum", "<mo>∑</mo>"),
    "Π": Expression("Π", r"\prod", "<mo>∏</mo>"),
    "∫": Expression("∫", r"\int", "<mo>∫</mo>"),
    "/": Expression("/", "/", '<mo stretchy="false" lspace="0" rspace="0">/</mo>'),
    "…": Expression("…", r"\ldots", "<mi>…</mi>"),
    " ": Expression(" ", "", ""),
}
_TAKES = Expression("=", "{=}", '<mo lspace="0.05em" rspace="0.05em">=</mo>')
OPERATORS = frozenset(_SYMBOLS[mark] for mark in "=+−×·≈")


def label(name: object) -> Expression:
    """A user's name for a variable or a state. One letter is set in italics."""
    text = str(name)
    if len(text) == 1 and text.isascii() and text.isalpha():
        return Expression(text, text, f"<mi>{text}</mi>")
    mathml = f'<mi mathvariant="normal">{html.escape(printable(text))}</mi>'
    return Expression(text, f"{{{escape_math(text)}}}", mathml)


def row(*parts: Expression | str, binding: Binding | None = None) -> Expression:
    """Expressions and notation side by side.

    >>> Ratio(row("x − μ"), row("σ")), Ratio(row("P(x − 1)"), row("2π"))
    ((x − μ) / σ, P(x − 1) / (2π))
    """
    split = (_notation(part) if isinstance(part, str) else [part] for part in parts)
    pieces = list(chain.from_iterable(split))
    return _side_by_side(pieces, _binding(pieces) if binding is None else binding)


def _binding(pieces: Sequence[Expression]) -> Binding:
    """Judged by what stands outside all brackets."""
    depth, outside = 0, []
    for piece in pieces:
        opens, closes = (any(piece is _SYMBOLS[mark] for mark in marks) for marks in ("([", ")]"))
        depth += opens - closes
        if not (depth or closes):
            outside.append(piece)
    if _SYMBOLS["+"] in outside or _SYMBOLS["−"] in outside:
        return Binding.SUM
    return Binding.PRODUCT if len(outside) > 1 else outside[0].binding if outside else Binding.ATOM


def _notation(source: str) -> Iterable[Expression]:
    for word in re.findall(r"[A-Za-z]+|[0-9]+(?:\.[0-9]+)?|.", source):
        if word in _SYMBOLS:
            yield _SYMBOLS[word]
        elif word[0].isdigit():
            yield Expression(word, word, f"<mn>{word}</mn>")
        elif len(word) == 1:
            yield Expression(word, word, f"<mi>{html.escape(word)}</mi>")
        else:
            yield Expression(word, rf"\operatorname{{{word}}}", f'<mo rspace="0.1em">{word}</mo>')


def joined(parts: Sequence[Expression], separator: str, binding: Binding) -> Expression:
    """`parts` with notation between them."""
    between = list(_notation(separator))
    flat = [piece for part in parts for piece in (*between, part)][len(between) :]
    return parts[0] if len(parts) == 1 else _side_by_side(flat, binding)


def plus(*terms: Expression) -> Expression:
    """The sum of one or more terms."""
    return joined(terms, " + ", Binding.SUM)


def times(*factors: Expression, sign: str = "·") -> Expression:
    """The product of one or more factors."""
    loosest = min(Binding.PRODUCT, *(factor.binding for factor in factors))
    if loosest == Binding.SUM and len(factors) > 1:
        enclosed = (row("(", f, ")") if f.binding == Binding.SUM else f for f in factors)
        return times(*enclosed, sign=sign)
    return joined(factors, f" {sign} ", loosest)


def summed(over: Sequence[Expression], body: Expression) -> Expression:
    """`body` summed over some variables; itself if there are none."""
    if not over:
        return body
    sign = subscript(_SYMBOLS["Σ"], joined(over, ",", Binding.ATOM))
    return row(sign, " ", body, binding=Binding.SUM)


def takes(variable: object, state: object) -> Expression:
    """``variable=state``."""
    return _side_by_side((label(variable), _TAKES, label(state)), Binding.ATOM)


def call(
    name: Expression | str, arguments: Sequence[Expression], given: Sequence[Expression] = ()
) -> Expression:
    """``name(arguments | given)``."""
    sides = [joined(side, ", ", Binding.ATOM) for side in (arguments, given) if side]
    return row(name, "(", joined(sides, " | ", Binding.ATOM), ")", binding=Binding.ATOM)


def fraction(value: Fraction) -> Expression:
    """A non-negative number in lowest terms."""
    top, bottom = (row(f"{Decimal(n):f}") for n in value.as_integer_ratio())
    return top if value.denominator == 1 else Ratio(top, bottom)


def decimal(value: Fraction, digits: int = 6) -> tuple[Expression, bool]:
    """A non-negative number to some significant digits, and whether that is all of it.

    >>> decimal(Fraction(3, 10)), decimal(Fraction(2, 3 * 10**9))
    ((0.3, True), (6.66666…e-10, False))
    """
    context = Context(digits, ROUND_DOWN, MIN_EMIN, MAX_EMAX)
    cut = context.divide(value.numerator, value.denominator)
    whole = not context.flags[Inexact]
    exponent = cut.adjusted() if cut.adjusted() < -5 else 0
    shown = row(f"{cut.scaleb(-exponent, context):f}{'' if whole else '…'}", binding=Binding.ATOM)
    if not exponent:
        return shown, whole
    power = superscript(row("10"), row(f"−{-exponent}"))
    typeset = row(shown, "×", power, binding=Binding.ATOM)
    return Expression(f"{shown}e{exponent}", f"{{{typeset.latex()}}}", typeset.mathml()), whole
