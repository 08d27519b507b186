from fractions import Fraction

import pytest

from pgmext.report import format_number, format_probability


@pytest.mark.parametrize(
    ("probability", "text"),
    [
        (Fraction(207, 403), "0.514"),
        (-0.0, "0.000"),
        (0.0004, "4.00e-04"),
        (0.9994, "0.999"),
        (0.9996, "0.9996"),
        (1 - 1e-10, ">0.999999"),
        (1 - 1e-16, "1.000"),
        (float("nan"), "nan"),
    ],
)
def test_only_certainty_reads_as_zero_or_one(probability, text):
    assert format_probability(probability) == text


@pytest.mark.parametrize(
    ("number", "text"),
    [(9.996, "10.0"), (-0.0, "0"), (0.00123, "0.00123"), (-1e-5, "-1.00e-05"), (-1e999, "-inf")],
)
def test_numbers_have_three_significant_digits(number, text):
    assert format_number(number) == text


@pytest.mark.parametrize("probability", [0.00252, 0.0342, 0.0999, 0.00101, 1.23e-4, 4.56e-300])
def test_small_probability_keeps_three_significant_digits(probability):
    assert float(format_probability(probability * 1.0001)) == probability


@pytest.mark.parametrize(
    ("change", "text"),
    [(0.00252, "+0.00252"), (-0.159, "-0.159"), (-0.02, "-0.020"), (-0.0, "0.000"), (1, "+1.000")],
)
def test_change_has_a_sign_unless_it_is_zero(change, text):
    assert format_probability(change, signed=True) == text
