import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from pgmext.engine.semirings import LOG_SUM


@pytest.mark.parametrize("zeros", [0, 0.7])
@pytest.mark.parametrize("spread", [1, 340, 400, 5000])
def test_a_product_in_logarithms_loses_no_term_however_far_apart_they_are(spread, zeros):
    rng = np.random.default_rng(0)
    left, right = (-900 - spread * rng.random(shape) for shape in [(40, 5, 3), (40, 3, 7)])
    for logs in (left, right):
        logs[rng.random(logs.shape) < zeros] = -np.inf
    expected = logsumexp(left[..., None] + right[:, None], axis=2)
    assert_allclose(LOG_SUM.product(left, right, False), expected, rtol=1e-14)
    in_lanes = LOG_SUM.product(left.transpose(1, 2, 0), right.transpose(1, 2, 0), True)
    assert_allclose(in_lanes.transpose(2, 0, 1), expected, rtol=1e-14)
