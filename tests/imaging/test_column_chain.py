from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmext.imaging import Measurements, phantom, reconstruct
from pgmext.imaging.column_chain import ColumnChain, estimated_gains
from tests.imaging import dense

LINES, NOISE = [0, 5, 1, 2], 0.01


@pytest.fixture(scope="module", params=[(16, 16), (15, 9), (10, 2)], ids=str)
def case(request):
    shape = request.param
    noisy = np.random.default_rng(0).normal(phantom(shape), NOISE)
    spectrum = np.fft.fft2(noisy, norm="ortho")[LINES]
    result = reconstruct(Measurements.from_lines(LINES, spectrum, shape, NOISE))
    matrix = dense.fourier_rows(LINES, shape)
    covariance = dense.covariance(matrix, result._weights, NOISE)
    lines = range(shape[0] // 2 + 1)
    return SimpleNamespace(
        result=result,
        chain=ColumnChain(result.measurements.operator.basis, result._weights),
        covariance=covariance,
        mean=covariance @ (matrix.conj().T @ matrix @ noisy.ravel()).real / NOISE**2,
        lines=lines,
        gains=[dense.information_gain(covariance, line, shape, NOISE) for line in lines],
    )


def test_the_mean_equals_dense_algebra(case):
    assert_allclose(case.result.mean.ravel(), case.mean, atol=1e-9)


def test_pixel_variances_equal_dense_algebra(case):
    assert_allclose(case.result.std.ravel() ** 2, case.covariance.diagonal(), rtol=1e-8)


def test_gradient_variances_equal_dense_algebra(case):
    steps = dense.differences(case.result.mean.shape)
    expected = np.diag(steps @ case.covariance @ steps.T) / NOISE**2
    assert_allclose(case.chain.variances()[1].ravel(), expected, rtol=1e-7)


def test_information_gain_equals_dense_algebra(case):
    assert_allclose([case.result.information_gain(k) for k in case.lines], case.gains, rtol=1e-8)


def test_the_estimated_gain_is_a_close_upper_bound(case):
    ratios = estimated_gains(case.chain, case.lines) / case.gains
    assert ratios.min() > 1 - 1e-8
    assert ratios.max() < 1.1


def test_the_estimate_picks_the_line_with_the_greatest_exact_gain(case):
    assert estimated_gains(case.chain, case.lines).argmax() == np.argmax(case.gains)


@pytest.mark.parametrize("case", [(10, 2)], indirect=True, ids=str)
def test_the_estimated_gain_is_exact_for_two_columns(case):
    assert_allclose(estimated_gains(case.chain, case.lines), case.gains, rtol=1e-8)
