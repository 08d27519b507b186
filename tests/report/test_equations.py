from fractions import Fraction
from xml.etree import ElementTree

import pytest

from pgmext.report.equations import (
    Ratio,
    Root,
    call,
    decimal,
    fraction,
    label,
    plus,
    row,
    subscript,
    summed,
    superscript,
    takes,
    times,
)

a, b, c = map(label, "abc")


@pytest.mark.parametrize(
    ("expression", "text", "latex"),
    [
        (Ratio(plus(a, b), c), "(a + b) / c", r"\dfrac{a + b}{c}"),
        (Ratio(a, times(b, c)), "a / (b · c)", r"\dfrac{a}{b \cdot c}"),
        (Ratio(a, fraction(Fraction(2, 3))), "a / (2/3)", r"\dfrac{a}{\dfrac{2}{3}}"),
        (times(plus(a, b), c), "(a + b) · c", r"( a + b ) \cdot c"),
        (summed([a, b], times(a, b)), "Σ_{a,b} a · b", r"\sum_{a , b} a \cdot b"),
        (Root(row("2π")), "√(2π)", r"\sqrt{2 π}"),
        (superscript(a, row("12")), "a¹²", "a^{12}"),
        (call("P", [takes("a", "b")], [c]), "P(a=b | c)", r"P ( a {=} b \mid c )"),
    ],
)
def test_text_brackets_what_latex_stacks(expression, text, latex):
    assert (expression.text(), expression.latex()) == (text, latex)


def test_a_label_stays_text_in_mathml():
    hostile = '<script>&"'
    expression = Ratio(summed([label(hostile)], a), Root(subscript(b, takes(hostile, "1"))))
    tree = ElementTree.fromstring(f"<math>{expression.mathml()}</math>")
    assert [element.text for element in tree.iterfind(".//mi[@mathvariant]")] == [
        hostile,
        hostile,
        "1",
    ]
    assert [len(tree.find(f".//{tag}")) for tag in ("mfrac", "munder", "msub")] == [2, 2, 2]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(0), "0"),
        (Fraction(1, 8), "0.125"),
        (Fraction(2, 3), "0.666666…"),
        (Fraction(1, 10**9), "1e-9"),
        (Fraction(1, 3 * 10**5000), "3.33333…e-5001"),
    ],
)
def test_a_decimal_shows_when_it_is_cut(value, text):
    assert decimal(value)[0].text() == text
