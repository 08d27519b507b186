import numpy as np
import pandas as pd
import pytest

from pgmext import GaussianPrior, compare_polynomials
from tests.linear.judges import sine, trial

X = np.arange(30.0)


def line(wild, noise=1):
    y = 2 * X + np.random.default_rng(0).normal(0, noise, 30)
    y[wild] = 500
    return y


@pytest.mark.parametrize("prior", [None, GaussianPrior(100, 1)])
def test_report_names_a_wild_point_and_the_degree_without_it(prior):
    text = str(compare_polynomials(X, line([29]), prior=prior))
    assert "The point (x = 29, y = 500) is an outlier" in text
    assert "Without it, degree 1 is the most probable" in text


@pytest.mark.parametrize("wild", [[0], [14], [3, 20], [28, 29], [0, 11, 12]])
@pytest.mark.parametrize("noise", [0, 1])
def test_outliers_do_not_mask_each_other(wild, noise):
    data = compare_polynomials(X, line(wild, noise)).to_dict()
    assert (data["outliers"], data["degree_without_outliers"]) == (wild, 1)


def test_a_wild_last_point_is_found_whatever_the_curve():
    rng = np.random.default_rng(0)
    for _ in range(20):
        _, x, y = trial(rng, 30)
        y[x.argmax()] += 10 * np.ptp(y)
        assert compare_polynomials(x, y).outliers == [x.argmax()]


def test_an_outlier_is_named_by_its_date():
    days = pd.date_range("2024-01-01", periods=30)
    assert "(x = 2024-01-08, y = 500)" in str(compare_polynomials(days, line([7])))


def test_an_outlier_is_found_among_many_rows():
    x, y = sine(20_000)
    y[12_345] += 3
    assert compare_polynomials(x, y).outliers == [12_345]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X, line([])),
        (X, X**5),
        (X, np.exp(X / 3) + line([])),
        (np.r_[X, 300], np.r_[line([]), 600]),
        (np.repeat(X, 2), np.repeat(line([]), 2)),
        (X, np.arange(30) % 3 == 0),
        (X, 2 * X + (X == 9)),
        (X, (2 * X + (X == 9)) / 100),
        sine(5),
        sine(3000),
    ],
)
def test_clean_data_has_no_outlier(x, y):
    assert compare_polynomials(x, y).outliers == []


def test_reusing_an_array_does_not_change_the_report():
    y = line([])
    result = compare_polynomials(X, y)
    y[3] = 500
    assert result.outliers == []


@pytest.mark.slow
@pytest.mark.parametrize("n", [10, 30, 100])
def test_false_alarms_are_rare(n):
    rng = np.random.default_rng(2)
    assert sum(bool(compare_polynomials(*trial(rng, n)[1:]).outliers) for _ in range(1000)) <= 4


@pytest.mark.parametrize("row", [0, 2500, 4999])
def test_a_wild_point_is_found_among_many_rows(row):
    x = np.linspace(-1, 1, 5000)
    y = x**3 + np.random.default_rng(0).normal(0, 0.1, len(x))
    y[row] += 1
    assert compare_polynomials(x, y).outliers == [row]
