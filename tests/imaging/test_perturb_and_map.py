import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator

from pgmext import PgmextError
from pgmext.imaging import Measurements, phantom, psnr, reconstruct
from pgmext.imaging.perturb_and_map import OperatorProblem
from tests.imaging import dense
from tests.imaging.pictures import blocks, blurred, coverage, missing_pixels, picture, through

SHAPE = (9, 12)


def matrices():
    rng, pixels = np.random.default_rng(0), np.eye(108)
    return {
        "missing pixels": pixels[rng.random(108) < 0.4],
        "blur": ndimage.gaussian_filter(pixels.reshape(-1, *SHAPE), (0, 1, 1)).reshape(108, -1),
        "random": 50 * rng.normal(size=(40, 108)),
        "complex": dense.fourier_rows([0, 1, 3], SHAPE),
    }


@pytest.fixture(scope="module", params=list(matrices()))
def posteriors(request):
    """The mean and standard deviations for fixed weights: sampled, and by dense algebra."""
    rng, matrix = np.random.default_rng(1), matrices()[request.param]
    values = matrix @ phantom(SHAPE).ravel()
    problem = OperatorProblem(Measurements(matrix, values, SHAPE, 0.01), rng)
    weights = 10 ** rng.uniform(-3, 0, (2, *SHAPE))
    moments = problem.final_moments(weights, problem.moments(weights))
    covariance = dense.covariance(matrix, weights * (0.01 / problem.unit) ** 2, 0.01)
    return {
        "mean": (problem.offset + problem.unit * moments.mean).ravel(),
        "std": problem.unit * np.sqrt(moments.variance).ravel(),
        "dense mean": covariance @ (matrix.conj().T @ values).real / 0.01**2,
        "dense std": np.sqrt(covariance.diagonal()),
    }


def test_the_mean_equals_dense_algebra(posteriors):
    assert_allclose(posteriors["mean"], posteriors["dense mean"], atol=1e-4)


def test_standard_deviations_are_unbiased_and_within_sampling_error(posteriors):
    ratios = posteriors["std"] / posteriors["dense std"]
    assert ratios.mean() == pytest.approx(1, abs=0.04)
    assert ratios.std() < 0.11


def test_blurred_edges_come_back_sharper_than_under_the_gaussian_prior():
    truth = blocks((14, 17))
    result, gaussian = (reconstruct(blurred(truth), prior) for prior in ("sparse", "gaussian"))
    assert min(psnr(result.mean, truth), psnr(result.map, truth)) > psnr(gaussian.mean, truth) + 1


def test_missing_pixels_are_filled_better_than_by_their_nearest_neighbours():
    truth = picture("coins", 48)
    measurements = missing_pixels(truth)
    seen = measurements.zero_filled
    nearest = ndimage.distance_transform_edt(seen == 0, return_indices=True)[1]
    assert psnr(reconstruct(measurements).mean, truth) > psnr(seen[*nearest], truth) + 0.5


def test_intervals_cover_missing_pixels():
    truth = picture("coffee", 48)
    assert coverage(reconstruct(missing_pixels(truth)), truth) > 0.9


def test_a_large_hole_is_uncertain_but_within_reason():
    truth, seen = picture("camera", 40), np.pad(np.zeros((14, 14), bool), 13, constant_values=True)
    result = reconstruct(through(sparse.eye_array(1600, format="csr")[seen.ravel()], truth))
    error = np.sqrt(np.mean((result.mean - truth)[~seen] ** 2))
    assert error / 2 < np.median(result.std[~seen]) < error * 3


def test_the_operator_s_scale_does_not_matter():
    plain = missing_pixels(blocks((12, 12)))
    scaled = Measurements(plain.operator * 1e6, plain.values * 1e6, plain.shape, plain.noise * 1e6)
    assert_allclose(reconstruct(scaled).mean, reconstruct(plain).mean, atol=1e-6)


def test_the_seed_fixes_the_draws():
    measurements = missing_pixels(blocks((8, 8)))
    first, again, other = (reconstruct(measurements, seed=seed).std for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()


def test_an_operator_that_returns_its_argument_is_safe():
    values = np.random.default_rng(0).normal(blocks((8, 8)), 0.01)
    same = LinearOperator((64, 64), lambda x: x, lambda x: x, dtype=float)
    ours, eye = (reconstruct(Measurements(a, values, (8, 8), 0.01)) for a in (same, np.eye(64)))
    assert_allclose(ours.mean, eye.mean, atol=1e-9)


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (LinearOperator((16, 16), np.cumsum, dtype=float), "needs an rmatvec"),
        (LinearOperator((16, 16), np.cumsum, np.cumsum, dtype=float), "not the adjoint"),
        (LinearOperator((16, 16), np.fft.fft, np.fft.ifft, dtype=float), "dtype must be complex"),
        (LinearOperator((16, 16), np.diff, np.diff, dtype=float), "matvec failed"),
        (np.zeros((16, 16)), "nothing but zeros"),
        (np.full((16, 16), np.nan), "NaN"),
        (sparse.eye_array(16) - sparse.csr_array(np.roll(np.eye(16), 1, 0)), "mean brightness"),
    ],
)
def test_a_faulty_operator_is_named(operator, message):
    with pytest.raises(PgmextError, match=message):
        reconstruct(Measurements(operator, np.ones(16), (4, 4), 0.01))
