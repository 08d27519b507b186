import numpy as np
import pytest

from pgmext import reference
from pgmext.core import UndirectedNetwork

RNG = np.random.default_rng(0)
A, B, C = RNG.random((2, 3)) * 9, RNG.random((3, 2)), RNG.random((2, 2))
# A loop with a repeated factor, and a fourth variable that is in no factor.
LOOP = UndirectedNetwork(
    "abcd", ["xy", "xyz", "xy", "xy"], [([0, 1], A), ([1, 2], B), ([2, 0], C), ([2, 0], C)]
)
WEIGHTS = np.einsum("ab,bc,ca,ca,d->abcd", A, B, C, C, [1, 1])
LIKELIHOOD = np.array([2.0, 0.0, 0.5])
WEIGHED = np.einsum("abd,b->abd", WEIGHTS[:, :, 1], LIKELIHOOD)
EVIDENCE = {2: 1, 1: LIKELIHOOD}


def test_the_partition_function_is_the_sum_over_all_configurations():
    assert reference.log_partition(LOOP, {}) == pytest.approx(np.log(WEIGHTS.sum()))


def test_the_probability_of_evidence_is_its_share_of_the_partition_function():
    right = np.log(WEIGHED.sum() / WEIGHTS.sum())
    assert reference.log_probability(LOOP, EVIDENCE) == pytest.approx(right)


def test_a_posterior_takes_a_likelihood_on_its_own_target():
    right = WEIGHED.sum(axis=2).T / WEIGHED.sum()
    assert reference.posterior(LOOP, [1, 0], EVIDENCE) == pytest.approx(right)


def test_the_best_configuration_has_the_largest_weight():
    best = reference.most_probable(LOOP, EVIDENCE)
    assert WEIGHED[best[0], best[1], best[3]] == WEIGHED.max()
