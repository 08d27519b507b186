import numpy as np
import pytest
from pytest import approx

from pgmext import BayesianLinearModel, BayesianPolynomialRegressor, compare_polynomials
from tests.linear.judges import TIES, DefaultModel, legendre_design, tied_quality, wide_quality

X = np.arange(12.0)
Y = (2 * X + np.random.default_rng(9).normal(size=12)).round(1)
TWO_AGAIN = np.r_[:12, :2]


def test_two_repeated_rows_leave_a_line_a_line():
    result = compare_polynomials(X[TWO_AGAIN], Y[TWO_AGAIN])
    assert result.best_degree == 1
    assert list(result.predict([12]).iloc[0]) == approx([23.8, 20.6, 27.1], abs=0.05)


def test_report_says_what_the_rows_count_as():
    assert "count as 12" in str(compare_polynomials(X[TWO_AGAIN], Y[TWO_AGAIN]))
    assert "count as" not in str(compare_polynomials(X, Y))


@pytest.mark.parametrize("regressor", [BayesianLinearModel, BayesianPolynomialRegressor])
@pytest.mark.parametrize("rows", [TWO_AGAIN, np.r_[:12, :12], np.r_[:12, [5] * 30_000]])
@pytest.mark.parametrize("columns", [1, 3, 40])
def test_copies_change_no_prediction(regressor, rows, columns):
    design = np.c_[X, np.random.default_rng(0).normal(size=(12, columns - 1))]
    expected = regressor().fit(design, Y).predict_interval(design + 0.5).to_numpy()
    copied = regressor().fit(design[rows], Y[rows])
    assert copied.predict_interval(design + 0.5).to_numpy() == approx(expected)


def test_a_reading_sent_again_a_moment_later_is_a_copy():
    assert compare_polynomials(np.r_[X, X + 1e-5], np.r_[Y, Y]).effective_rows == 12


def test_replicates_that_round_alike_do_not_hide_the_rounding_error():
    x = np.repeat(X, 4)
    y = (0.37 * x + np.random.default_rng(0).normal(0, 0.05, 48)).round()
    model = BayesianPolynomialRegressor().fit(x[:, None], y)
    assert (model.degree_, model.noise_) == (1, approx(12**-0.5, rel=0.4))


def test_repeated_exact_data_is_still_exact():
    result = compare_polynomials(X[TWO_AGAIN], X[TWO_AGAIN] ** 3)
    assert list(result.predict([12]).iloc[0]) == approx([1728] * 3)


@pytest.mark.parametrize(
    "measure",
    [
        lambda x, rng: rng.normal(x, 1).round(),
        lambda x, rng: rng.poisson(1 + x),
        lambda x, rng: 1.0 * (rng.random(len(x)) < 0.05 + 0.03 * x),
        lambda x, rng: rng.exponential(size=len(x)) * (rng.random(len(x)) < 0.2 + 0.05 * x),
    ],
    ids=["scores", "counts", "rare events", "mostly zero"],
)
def test_replicates_that_tie_by_chance_count_in_full(measure):
    x = np.repeat(np.arange(5.0), 60)
    y = measure(x, np.random.default_rng(0))
    evidence = compare_polynomials(x, y).table["log_evidence"]
    assert evidence[1] - evidence[0] == approx(DefaultModel(legendre_design(x, 1), y).log_factor)


def test_designs_that_tie_different_rows_share_one_constant():
    rows = np.r_[:12, :12]
    line, constant = (BayesianLinearModel().fit(x[rows, None], Y[rows]) for x in (X, 0 * X))
    expected = DefaultModel((X - X.mean())[:, None] / np.sqrt(12 * X.var()), Y).log_factor
    assert line.log_evidence_ - constant.log_evidence_ == approx(expected)


@pytest.mark.parametrize("regressor", [BayesianLinearModel, BayesianPolynomialRegressor])
@pytest.mark.parametrize("columns", [19, 40, 400])
def test_more_columns_than_rows_do_not_explain_the_noise_away(regressor, columns):
    rng = np.random.default_rng(0)
    model = regressor().fit(rng.normal(size=(20, columns)), rng.normal(size=20))
    assert 0.3 < model.noise_ < 1.5


@pytest.mark.slow
@pytest.mark.parametrize("kind", TIES)
def test_ties_cost_neither_the_degree_nor_coverage(kind):
    right, covered = tied_quality(kind, 500)
    assert right >= 0.93
    # A rounded value is one of a few, so an interval that reaches it holds all of its probability.
    assert 0.94 <= covered <= (0.995 if "round alike" in kind else 0.97)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [19, 40, 400])
@pytest.mark.parametrize("noise", [0.3, 1, 10])
def test_wide_designs_keep_their_noise_and_coverage(columns, noise):
    ratio, covered = wide_quality(20, columns, noise, 200)
    assert 1 / 3 < ratio < 3
    assert 0.93 <= covered <= 0.975


@pytest.mark.parametrize(
    ("y", "step"),
    [([1, 1, 2, 4, 7], 1), (np.arange(12) / 10, 0.1), ([300, 500, 700, 900], 100), ([5] * 4, 1)],
)
def test_a_few_rounded_points_on_a_curve_leave_room_for_the_rounding(y, step):
    result = compare_polynomials(range(len(y)), y)
    mean, low, high = result.predict([1]).iloc[0]
    assert mean == approx(y[1])
    assert y[1] - 2 * step < low < y[1] - step / 2 and y[1] + step / 2 < high < y[1] + 2 * step
    assert f"intervals allow for rounding to {step}." in str(result)


@pytest.mark.parametrize("spread", [1e-7, 1e-4, 0.03])
@pytest.mark.parametrize("again", [2, 12])
def test_replicates_that_share_an_error_count_once(again, spread):
    rng, x = np.random.default_rng(9), np.arange(12.0)
    y = (2 * x + rng.normal(size=12)).round(1)
    result = compare_polynomials([*x, *x[:again]], [*y, *rng.normal(y[:again], spread)])
    assert result.best_degree == 1
    assert list(result.predict([12]).iloc[0]) == approx([23.8, 20.6, 27.1], abs=1)


@pytest.mark.parametrize(("replicates", "noise"), [(3, 0.01), (1000, 1)])
def test_independent_replicates_keep_a_high_degree(replicates, noise):
    x = np.repeat(np.linspace(-1, 1, 10), replicates)
    y = np.cos(6 * np.arccos(x)) / 3 + np.random.default_rng(0).normal(0, noise, len(x))
    result = compare_polynomials(x, y)
    assert (result.best_degree, result.effective_rows) == (6, len(x))
