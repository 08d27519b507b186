import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pgmext import (
    BayesianLinearModel,
    BayesianPolynomialRegressor,
    GaussianPrior,
    PgmextError,
    TooLargeError,
    compare_polynomials,
)
from tests.linear.judges import DefaultModel, exact_gaussian, sine

PRIOR = GaussianPrior(4, 0.25)


def linear_data(rows, columns):
    rng = np.random.default_rng(0)
    design = rng.normal(3, 2, (rows, columns))
    return design, 5 + design[:, :2] @ [1, -2] + rng.normal(0, 0.5, rows)


@parametrize_with_checks(
    [
        BayesianLinearModel(),
        BayesianLinearModel(PRIOR),
        BayesianPolynomialRegressor(),
        BayesianPolynomialRegressor(max_degree=2, prior=PRIOR),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("shape", "sharing"), [((25, 3), 1), ((9, 6), 2), ((6, 5), 5), ((6, 10), 10)]
)
def test_default_prior_applies_to_centred_unit_columns(shape, sharing):
    design, y = linear_data(*shape)
    centre = design.mean(axis=0)
    norms = np.linalg.norm(design - centre, axis=0) * np.sqrt(sharing)
    judge = DefaultModel((design - centre) / norms, y)
    model = BayesianLinearModel().fit(design, y)
    intercept_alone = BayesianLinearModel().fit(np.ones((len(y), 1)), y)
    new = np.arange(shape[1])
    high = model.predict_interval([new])["high"][0]
    assert model.log_evidence_ - intercept_alone.log_evidence_ == approx(judge.log_factor, abs=1e-8)
    assert judge.cdf((new - centre) / norms, high) == approx(0.975, abs=1e-7)


def test_predictive_std_is_that_of_the_mixture():
    design, y = linear_data(12, 2)
    norms = np.linalg.norm(design - design.mean(axis=0), axis=0)
    judge = DefaultModel((design - design.mean(axis=0)) / norms, y)
    row = (9 - design.mean(axis=0)) / norms

    def square(weights, root, variance):
        spread = 1 + 1 / 12 + (np.linalg.solve(root.T, row) ** 2).sum()
        return (row @ weights) ** 2 + variance * spread * 11 / 9

    variance = judge.expect(square) - judge.expect(lambda weights, *_: row @ weights) ** 2
    _, std = BayesianLinearModel().fit(design, y).predict([[9, 9]], return_std=True)
    assert std[0] ** 2 == approx(variance)


def test_units_and_constant_columns_do_not_move_the_evidence():
    design, y = linear_data(40, 3)
    nearly_one = (design[:, 0] + 1) / 3 * 3 / (design[:, 0] + 1)
    moved = np.c_[design * [1e-12, 1e9, -1] + [0, 1e12, 2000], np.full(40, 0.1), nearly_one]
    plain, other = (BayesianLinearModel().fit(columns, y) for columns in (design, moved))
    assert other.log_evidence_ == approx(plain.log_evidence_, abs=1e-8)
    assert list(other.coef_[3:]) == [0, 0]


def test_repeated_columns_share_their_weight():
    design, y = linear_data(400, 2)
    model = BayesianLinearModel().fit(design[:, [0, 1, 1]], y)
    assert model.coef_ == approx([1, -1, -1], abs=0.05)


def test_weights_are_named_and_give_the_predictions():
    design, y = linear_data(30, 2)
    frame = pd.DataFrame(design, columns=["dose", "age"])
    model = BayesianLinearModel().fit(frame, y)
    means = model.weights()["mean"]
    assert dict(means) == approx(
        {"intercept": model.intercept_, "dose": model.coef_[0], "age": model.coef_[1]}
    )
    assert model.predict(frame) == approx(model.intercept_ + design @ model.coef_)


def test_polynomial_regressor_agrees_with_the_comparison():
    x, y = sine(20)
    model, result = BayesianPolynomialRegressor().fit(x[:, None], y), compare_polynomials(x, y)
    assert model.degree_probabilities_ == approx(result.table["probability"].to_numpy())
    assert model.predict_interval([[0.3]]).to_numpy() == approx(result.predict([0.3]).to_numpy())


def test_several_columns_get_a_polynomial_each():
    rng = np.random.default_rng(0)
    inputs = np.c_[rng.uniform(-2, 2, (80, 2)), rng.integers(2, size=80)]
    y = inputs[:, 0] ** 3 - inputs[:, 1] ** 2 + 4 * inputs[:, 2]
    model = BayesianPolynomialRegressor().fit(inputs, y)
    assert (model.degree_, model.predict([[1.5, 0.5, 1]])[0]) == (3, approx(7.125))


@pytest.mark.parametrize("stretch", [1, 2**12])
def test_gaussian_prior_covers_each_columns_powers(stretch):
    design, y = linear_data(9, 2)
    design = np.round(4 * design)
    design[0] *= stretch
    expected, _ = exact_gaussian(np.c_[np.ones(9), design, design**2, design**3], y, 4, 0.25)
    model = BayesianPolynomialRegressor(3, PRIOR).fit(design, y)
    assert model.log_evidence_[3] == approx(expected, abs=1e-9)


def test_too_many_powers_for_exact_arithmetic_are_refused():
    with pytest.raises(TooLargeError, match="BayesianLinearModel"):
        BayesianPolynomialRegressor(10, PRIOR).fit(*linear_data(20, 30))


def test_pipeline_cross_validates():
    x, y = sine(80, noise=0.05)
    pipeline = make_pipeline(StandardScaler(), BayesianPolynomialRegressor())
    assert cross_val_score(pipeline, x[:, None], y).min() > 0.97


@pytest.mark.parametrize("regressor", [BayesianLinearModel, BayesianPolynomialRegressor])
def test_dates_predict_alike_in_any_resolution(regressor):
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=9, unit="s")})
    model = regressor().fit(days, 2.0 * np.arange(9))
    assert model.predict(days.iloc[3:5].astype("datetime64[ns]")) == approx([6, 8])


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_durations_as_responses_count_in_days_in_any_resolution(unit):
    y = pd.to_timedelta([1, 3, 5, 7], "D").as_unit(unit)
    assert BayesianLinearModel().fit([[0], [1], [2], [3]], y).coef_ == approx([2])


def test_dates_as_responses_are_refused():
    with pytest.raises(PgmextError, match="y must hold numbers, not dates"):
        BayesianLinearModel().fit([[0], [1], [2]], pd.date_range("2024-01-01", periods=3))


def test_missing_value_in_the_design_is_our_error():
    with pytest.raises(PgmextError, match="NaN"):
        BayesianLinearModel().fit([[1], [np.nan], [3]], [1, 2, 3])


@pytest.mark.parametrize("regressor", [BayesianLinearModel, BayesianPolynomialRegressor])
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, list])
def test_long_integers_keep_their_last_digits(regressor, container):
    rows = [[17 * 10**17 + 100 * step] for step in range(9)]
    model = regressor().fit(container(rows), 2.0 * np.arange(9))
    assert model.predict(container(rows[3:5])) == approx([6, 8])


def test_improbable_degrees_do_not_carry_off_a_far_prediction():
    x = np.arange(30.0)
    y = 2 * x + np.random.default_rng(0).normal(size=30)
    assert BayesianPolynomialRegressor().fit(x[:, None], y).predict([[90]]) == approx(180, abs=5)
    assert compare_polynomials(x, y).predict([90])["mean"][0] == approx(180, abs=5)


def test_rows_of_unequal_length_are_our_error():
    with pytest.raises(PgmextError):
        BayesianLinearModel().fit([[1], [2, 3], [3]], [1, 2, 3])
