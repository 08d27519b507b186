import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from pgmext import GaussianPrior, compare_polynomials
from tests.linear.judges import sine


def test_report_says_when_the_best_degree_is_the_highest_tried():
    assert "highest degree tried" in str(compare_polynomials(*sine(50), max_degree=3))
    assert "highest degree tried" not in str(compare_polynomials(*sine(50)))


def test_report_says_when_the_asked_degree_was_capped():
    text = str(compare_polynomials([1, 1, 2, 2, 3, 3], [1, 2, 2, 1, 1, 2], max_degree=9))
    assert "With 3 distinct values of x, no degree above 2" in text


def test_only_the_default_priors_evidence_is_called_relative():
    assert "up to one constant" in str(compare_polynomials(*sine(9)))
    assert "up to one constant" not in str(compare_polynomials(*sine(9), prior=GaussianPrior(1, 1)))


def test_printed_coefficients_give_the_fitted_curve_though_they_cancel():
    x, y = sine(60, noise=0.3)
    result = compare_polynomials(1990 + 30 * x, y, max_degree=3)
    printed = [float(line.split()[1]) for line in str(result).splitlines()[-4:]]
    expected = result.predict([2010], degree=3)["mean"][0]
    assert np.polyval(printed[::-1], 2010) == approx(expected, abs=1e-3)


def test_json_has_a_row_for_each_degree():
    data = json.loads(compare_polynomials([1, 2, 3, 4], [2, 4, 6, 8]).render("json"))
    assert [row["degree"] for row in data["table"]] == [0, 1, 2, 3]
    assert [row["mean"] for row in data["weights"]] == approx([0, 2], abs=1e-9)


def test_figure_shows_the_data_and_each_degrees_probability():
    x, y = sine(30)
    result = compare_polynomials(pd.Series(x, name="dose"), y)
    curves, _, bars = result.plot().axes
    assert curves.get_xlabel() == "dose"
    assert np.array(curves.collections[0].get_offsets()) == approx(np.c_[x, y])
    assert [bar.get_height() for bar in bars.patches] == list(result.table["probability"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2], [3, 5]),
        ([4, 4, 4], [0, 0, 0]),
        (np.r_[np.linspace(0, 1, 29), 1e4], sine(30)[1]),
        (pd.date_range("2024-01-01", periods=9, tz="Europe/Rome"), sine(9)[1]),
    ],
)
def test_awkward_data_makes_a_page_without_warnings(x, y):
    page = compare_polynomials(x, y).to_html()
    assert "<img" in page
    assert ">nan<" not in page


def test_report_says_when_floats_cannot_hold_the_cancelling_terms():
    x, y = sine(60)
    assert "nearly cancel" in str(compare_polynomials(1.7e9 + 1e3 * x, y))
    assert "nearly cancel" not in str(compare_polynomials(x, y))
