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
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, Context, Decimal, Inexact
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from pgmext.core import printable
from pgmext.report.blocks import Math
from pgmext.report.latex import escape_math

Terms: TypeAlias = tuple[str, ...]
"""A spelling, cut before each operator at which a line may break."""


class Binding(IntEnum):
    """How tightly an expression holds together, which decides where text needs brackets."""

    SUM = 0
    QUOTIENT = 1
    PRODUCT = 2
    ATOM = 3


@dataclass(frozen=True, repr=False)
class Expression:
    """An expression's three spellings. LaTeX's needs no terms, since TeX breaks lines itself."""

    text_terms: Terms
    _latex: str
    mathml_terms: Terms
    binding: Binding = Binding.ATOM

    @staticmethod
    def of(math: Math) -> Expression:
        """Anything that can typeset itself. One of the user's own has a single term."""
        if isinstance(math, Expression):
            return math
        return _atom(math.text(), math.latex(), math.mathml())

    def text(self) -> str:
        return "".join(self.text_terms)

    def latex(self) -> str:
        return self._latex

    def mathml(self) -> str:
        return "".join(self.mathml_terms)

    def __repr__(self) -> str:
        return self.text()


class Ratio(Expression):
    """One expression over another."""

    def __init__(self, top: Expression, bottom: Expression) -> None:
        above, below = _bracketed(top, Binding.PRODUCT), _bracketed(bottom, Binding.ATOM)
        slash = (" ", "/ ") if {" ", "/"} & set("".join(above + below)) else ("/",)
        latex = rf"\dfrac{{{top.latex()}}}{{{bottom.latex()}}}"
        mathml = f'<mfrac displaystyle="true">{_grouped(top)}{_grouped(bottom)}</mfrac>'
        super().__init__(_chained([above, slash, below]), latex, (mathml,), Binding.QUOTIENT)


class Root(Expression):
    """A square root."""

    def __init__(self, inner: Expression) -> None:
        text = _chained([("√",), _bracketed(inner, Binding.ATOM)])
        super().__init__(text, rf"\sqrt{{{inner.latex()}}}", (f"<msqrt>{inner.mathml()}</msqrt>",))


def subscript(base: Expression, index: Expression) -> Expression:
    """`base` with `index` below it."""
    tag = "munder" if base in (_SYMBOLS["Σ"], _SYMBOLS["Π"]) else "msub"
    return _scripted(base, index, "_", "₀₁₂₃₄₅₆₇₈₉", tag)


def numbered(letter: str, number: int) -> Expression:
    """A symbol such as f₁."""
    return subscript(label(letter), row(str(number)))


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
    return _atom("".join(_bracketed(base, Binding.ATOM)) + small, latex, mathml)


def _atom(text: str, latex: str, mathml: str) -> Expression:
    return Expression((text,), latex, (mathml,))


def _side_by_side(parts: Sequence[Expression], binding: Binding) -> Expression:
    text = _chained([part.text_terms for part in parts])
    latex = " ".join([part._latex for part in parts if part._latex])
    mathml = _chained([part.mathml_terms for part in parts])
    if binding == Binding.ATOM:
        return _atom("".join(text), latex, f"<mrow>{''.join(mathml)}</mrow>")
    return Expression(text, latex, mathml, binding)


def _chained(spellings: Iterable[Terms]) -> Terms:
    """One after another: the last term of each runs on into the first of the next."""
    terms = [""]
    for spelling in spellings:
        terms[-1] += spelling[0]
        terms += spelling[1:]
    return tuple(terms)


def _bracketed(expression: Expression, needed: Binding) -> Terms:
    terms = expression.text_terms
    return terms if expression.binding >= needed else _chained([("(",), terms, (")",)])


def _grouped(expression: Expression) -> str:
    return f"<mrow>{expression.mathml()}</mrow>"


_OPERATORS = {"−": "-", "×": r"\times", "·": r"\cdot", "≈": r"\approx", "=": "=", "+": "+"}
_SYMBOLS = {
    **{m: Expression(("", m), tex, ("", f"<mo>{m}</mo>")) for m, tex in _OPERATORS.items()},
    **{m: _atom(m, m, f'<mo stretchy="false">{m}</mo>') for m in "()[]"},
    "|": _atom("|", r"\mid", '<mo stretchy="false" lspace="0.25em" rspace="0.25em">|</mo>'),
    ",": _atom(",", ",", "<mo>,</mo>"),
    "∝": _atom("∝", r"\propto", "<mo>∝</mo>"),
    "Σ": _atom("Σ", r"\sum", "<mo>∑</mo>"),
    "Π": _atom("Π", r"\prod", "<mo>∏</mo>"),
    "∫": _atom("∫", r"\int", "<mo>∫</mo>"),
    "/": _atom("/", "/", '<mo stretchy="false" lspace="0" rspace="0">/</mo>'),
    "…": _atom("…", r"\ldots", "<mi>…</mi>"),
    " ": _atom(" ", "", ""),
}
_TAKES = _atom("=", "{=}", '<mo lspace="0.05em" rspace="0.05em">=</mo>')
_BREAK = Expression((" ", ""), r"\allowbreak", ("", ""))
_UNDER_ONE_SIGN = 5  # no line can break among the variables under a sum


def label(name: object) -> Expression:
    """A user's name for a variable or a state. One letter is set in italics."""
    text = str(name)
    if len(text) == 1 and text.isascii() and text.isalpha():
        return _atom(text, text, f"<mi>{text}</mi>")
    mathml = f'<mi mathvariant="normal">{html.escape(printable(text))}</mi>'
    return _atom(text, f"{{{escape_math(text)}}}", mathml)


def row(*parts: Expression | str, binding: Binding | None = None) -> Expression:
    """Expressions and notation side by side.

    >>> Ratio(row("x − μ"), row("σ")), Ratio(row("P(x − 1)"), row("2π"))
    ((x − μ) / σ, P(x − 1) / (2π))
    """
    pieces: list[Expression] = []
    for part in parts:
        pieces += _notation(part) if isinstance(part, str) else [part]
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


@lru_cache
def _notation(source: str) -> tuple[Expression, ...]:
    return tuple(map(_token, re.findall(r"[A-Za-z]+|[0-9]+(?:\.[0-9]+)?|.", source)))


def _token(word: str) -> Expression:
    if word in _SYMBOLS:
        return _SYMBOLS[word]
    if word[0].isdigit():
        return _atom(word, word, f"<mn>{word}</mn>")
    if len(word) == 1:
        return _atom(word, word, f"<mi>{html.escape(word)}</mi>")
    return _atom(word, rf"\operatorname{{{word}}}", f'<mo rspace="0.1em">{word}</mo>')


def joined(parts: Sequence[Expression], separator: str, binding: Binding) -> Expression:
    """`parts` with notation between them."""
    between = _notation(separator)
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
    first, rest = over[:_UNDER_ONE_SIGN], over[_UNDER_ONE_SIGN:]
    sign = subscript(_SYMBOLS["Σ"], joined(first, ",", Binding.ATOM))
    return row(sign, _BREAK if rest else " ", summed(rest, body), binding=Binding.SUM)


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
    top, bottom = (_token(f"{Decimal(n):f}") for n in value.as_integer_ratio())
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
    shown = _token(f"{cut.scaleb(-exponent, context):f}")
    if not whole:
        shown = row(shown, "…", binding=Binding.ATOM)
    if not exponent:
        return shown, whole
    power = superscript(row("10"), row(f"−{-exponent}"))
    typeset = row(shown, "×", power, binding=Binding.ATOM)
    return _atom(f"{shown}e{exponent}", f"{{{typeset.latex()}}}", typeset.mathml()), whole
