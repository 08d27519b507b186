from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from pgmext import BayesianLinearModel, GaussianPrior, PgmextError, compare_polynomials
from tests.linear.judges import exact_gaussian, sine

PRIOR = GaussianPrior(weight_variance=200, noise_variance=0.125)


def dense_posterior(design, y):
    covariance = np.linalg.inv(design.T @ design / 0.125 + np.eye(design.shape[1]) / 200)
    return covariance @ design.T @ y / 0.125, covariance


def powers(x, degree):
    return np.array([[Fraction(value) ** k for k in range(degree + 1)] for value in x])


def test_evidence_is_the_dense_gaussian_density():
    x, y = sine(40)
    table = compare_polynomials(x, y, prior=PRIOR).table
    for degree, evidence in table["log_evidence"].items():
        design = np.vander(x, degree + 1)
        density = stats.multivariate_normal(cov=200 * design @ design.T + 0.125 * np.eye(40))
        assert evidence == approx(density.logpdf(y), abs=1e-9)
    assert len(table) == 21


@pytest.mark.parametrize("start", [0.0, -5.0, 1990.0, 1.7e9])
def test_evidence_and_weights_are_exact_where_powers_are_collinear(start):
    x, y = start + np.arange(14), sine(14)[1] + 3
    result = compare_polynomials(x, y, prior=PRIOR)
    for degree in (2, 7, 13):
        design = powers(x, degree)
        evidence, dual = exact_gaussian(design, y, 200, 0.125)
        weights = 200 * design.T @ dual
        assert result.table["log_evidence"][degree] == approx(evidence, abs=1e-9)
        assert list(result.weights(degree)["mean"]) == approx(weights, rel=1e-7, abs=0)
        assert list(result.predict(x, degree=degree)["mean"]) == approx(design @ weights)


def test_evidence_is_exact_where_x_is_bunched():
    x, y = 2.0 ** np.arange(-4, 11), sine(15)[1]
    expected, _ = exact_gaussian(powers(x, 13), y, 200, 0.125)
    evidence = compare_polynomials(x, y, prior=PRIOR).table["log_evidence"]
    assert evidence[13] == approx(expected, abs=1e-9)


def test_bishops_points_give_his_evidence(reference_data):
    points = pd.read_csv(reference_data / "polynomial" / "bishop_sine.csv")
    result = compare_polynomials(points["x"], points["y"], prior=GaussianPrior(1 / 0.005, 1 / 11.1))
    assert list(result.table["log_evidence"][3:5].round(2)) == [-13.93, -13.71]
    assert result.best_degree == 4


def test_weights_have_the_closed_form_posterior():
    x, y = sine(10)
    mean, covariance = dense_posterior(np.vander(x, 4, increasing=True), y)
    std = np.sqrt(covariance.diagonal())
    expected = np.c_[mean, std, np.transpose(stats.norm.interval(0.95, mean, std))]
    assert compare_polynomials(x, y, prior=PRIOR).weights(3).to_numpy() == approx(expected)


def test_penalty_is_the_divergence_from_the_prior():
    x, y = sine(10)
    mean, covariance = dense_posterior(np.vander(x, 4), y)
    spread = (covariance.trace() + mean @ mean) / 200 - np.linalg.slogdet(covariance / 200)[1]
    assert compare_polynomials(x, y, prior=PRIOR).table["penalty"][3] == approx((spread - 4) / 2)


def test_averaged_interval_is_that_of_the_mixture_of_gaussians():
    x, y = sine(10)
    result = compare_polynomials(x, y, prior=PRIOR)
    _, low, high = result.predict([1.3]).iloc[0]
    below = np.zeros(2)
    for degree, probability in result.table["probability"].items():
        mean, covariance = dense_posterior(np.vander(x, degree + 1), y)
        [row] = np.vander([1.3], degree + 1)
        std = np.sqrt(0.125 + row @ covariance @ row)
        below += probability * stats.norm.cdf([low, high], row @ mean, std)
    assert below == approx([0.025, 0.975], abs=1e-8)


def test_one_point_is_enough_when_the_noise_is_known():
    table = compare_polynomials([2], [3], prior=PRIOR).table
    assert list(table["log_evidence"]) == approx([stats.norm.logpdf(3, 0, np.sqrt(200.125))])


@pytest.mark.parametrize("shape", [(30, 4), (5, 5), (4, 9), (1, 3)])
def test_any_design_matrix_has_the_closed_form_posterior(shape):
    rng = np.random.default_rng(0)
    design, y, new = rng.normal(size=shape), rng.normal(size=shape[0]), rng.normal(size=shape)
    mean, covariance = dense_posterior(design, y)
    model = BayesianLinearModel(PRIOR).fit(design, y)
    density = stats.multivariate_normal(cov=200 * design @ design.T + 0.125 * np.eye(len(y)))
    std = np.sqrt(0.125 + (new @ covariance * new).sum(axis=1))
    assert model.log_evidence_ == approx(density.logpdf(y), abs=1e-9)
    assert (list(model.coef_), model.intercept_) == (approx(mean), 0)
    assert np.array(model.predict(new, return_std=True)) == approx(np.array([new @ mean, std]))


def test_draws_spread_over_directions_that_the_data_never_saw():
    design = np.random.default_rng(0).normal(size=(2, 4))
    draws = BayesianLinearModel(PRIOR).fit(design, [1, 2]).sample_weights(50_000)
    assert np.cov(draws.T) == approx(dense_posterior(design, [1, 2])[1], abs=4)


@pytest.mark.parametrize("units", [[1, 1e9, 1e-9, 1e15], [1, 0, 1, 1], [0, 0, 0, 0]])
def test_columns_in_very_different_units_lose_no_digits(units):
    design = np.random.default_rng(0).normal(size=(8, 4)) * units
    expected, _ = exact_gaussian(design, sine(8)[1], 200, 0.125)
    model = BayesianLinearModel(PRIOR).fit(design, sine(8)[1])
    assert model.log_evidence_ == approx(expected, abs=1e-9)


@pytest.mark.parametrize("variance", [0, -1, np.nan, np.inf, "1", None])
def test_variances_must_be_positive_numbers(variance):
    with pytest.raises(PgmextError, match="noise_variance must be a positive"):
        GaussianPrior(1, variance)


def test_evidence_that_a_float_cannot_hold_is_refused():
    with pytest.raises(PgmextError, match="too large for this prior"):
        compare_polynomials([1, 2, 3], [1e200, 0, 1e200], prior=PRIOR)
