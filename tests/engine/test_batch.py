import math
import tracemalloc
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmext import reference
from pgmext.core import MISSING, Network
from pgmext.engine import Batch, Engine
from pgmext.io import find_network
from tests.networks import awkward_network, forward_sample, gene, naive_bayes

SEEDS = range(25)


@cache
def _case(seed, rows=9):
    """Rows with complete, empty and patchy columns, and each row's slice of the joint table."""
    rng = np.random.default_rng(seed)
    network = awkward_network(rng, most=7)
    codes = forward_sample(rng, network, rows)
    codes[:, 0] = rng.integers(network.cards)  # perhaps impossible
    codes[rng.random(codes.shape) < rng.choice([0, 0.5, 0.5, 1], (len(network), 1))] = MISSING
    grid = np.indices(network.cards)
    joints = [
        reference.joint_table(network)
        * np.all([(axis == s) | (s == MISSING) for axis, s in zip(grid, row, strict=True)], axis=0)
        for row in codes.T
    ]
    return network, codes, joints


def case(seed):
    network, codes, joints = _case(seed)
    return np.random.default_rng(seed), Batch(Engine(network)), codes, joints


def marginal(joint, variables):
    with np.errstate(invalid="ignore"):
        return np.einsum(joint, range(joint.ndim), list(variables)) / joint.sum()


@pytest.mark.usefixtures("any_arithmetic", "either_way")
class TestAgainstTheJointTable:
    def test_log_probabilities(self):
        for _, batch, codes, joints in map(case, SEEDS):
            assert_allclose(np.exp(batch.log_probabilities(codes)), [j.sum() for j in joints])

    def test_marginals(self):
        for rng, batch, codes, joints in map(case, SEEDS):
            chosen = rng.permutation(len(codes))[:4].tolist()
            expected = [np.concatenate([marginal(j, [v]) for v in chosen]) for j in joints]
            assert_allclose(batch.marginals(codes, chosen)[1].T, expected, atol=1e-13)

    def test_weighted_expected_counts(self):
        for rng, batch, codes, joints in map(case, SEEDS):
            weights = rng.integers(0, 4, len(joints)) / 2
            _, counts = batch.expected_counts(codes, weights)
            for v, found in enumerate(counts):
                family = batch.engine.network.family(v)
                rows = zip(weights, joints, strict=True)
                expected = sum(w * np.nan_to_num(marginal(j, family)) for w, j in rows)
                assert_allclose(found, expected, atol=1e-12)

    def test_most_probable_completions(self):
        for _, batch, codes, joints in map(case, SEEDS):
            logs, completed = batch.most_probable(codes)
            assert_allclose(np.exp(logs), [joint.max() for joint in joints])
            for row, given, joint in zip(completed.T, codes.T, joints, strict=True):
                if joint.any():
                    assert joint[tuple(row)] == pytest.approx(joint.max())
                else:
                    assert (row == given).all()


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("seed", range(6))
def test_samples_follow_the_posterior(seed):
    rng, batch, codes, joints = case(seed)
    draws = batch.sample(np.repeat(codes[:, [1]], 1500, axis=1), rng)
    found = np.zeros(joints[1].shape)
    np.add.at(found, tuple(draws), 1 / 1500)
    assert not found[joints[1] == 0].any()
    assert_allclose(found, joints[1] / joints[1].sum(), atol=0.045)


@pytest.mark.usefixtures("either_way")
def test_other_tables_reuse_the_plan_and_leave_the_first_batch_alone():
    first, codes = Batch(Engine(gene())), np.array([[MISSING], [MISSING], [0]])
    first.log_probabilities(codes)
    second = first.with_cpds([np.full(table.shape, 0.5) for table in gene().cpds])
    found = np.exp([batch.log_probabilities(codes)[0] for batch in (second, first)])
    assert_allclose(found, [0.5, 0.403])


@pytest.mark.usefixtures("either_way")
def test_rows_that_would_underflow_sit_beside_ordinary_ones():
    codes = np.full((1002, 2), MISSING)
    codes[1:1001, 0] = np.arange(1000) < 500
    logs, posteriors = Batch(Engine(naive_bayes(1001))).marginals(codes, [0, 1001])
    assert_allclose(logs, [500 * math.log(0.09), 0], atol=1e-9)
    assert_allclose(posteriors.T, [[0.3, 0.7, 0.34, 0.66]] * 2, rtol=1e-10)


@pytest.mark.parametrize("name", ["insurance", "hailfinder", "water", "pathfinder"])
def test_standard_networks_equal_the_reference_engine(name):
    network, rng = find_network(name), np.random.default_rng(0)
    codes = forward_sample(rng, network, 30)
    codes[rng.random(codes.shape) < 0.7] = MISSING
    batch, everything = Batch(Engine(network)), range(len(network))
    starts = np.cumsum(network.cards)[:-1]
    marginals = np.split(batch.marginals(codes, everything)[1], starts)
    predictions = np.split(batch.predictions(codes[:, :9], everything), starts)
    for row in range(0, 9, 2):
        evidence = {v: s for v, s in enumerate(codes[:, row].tolist()) if s != MISSING}
        v = int(rng.choice([v for v in everything if v not in evidence]))
        expected = reference.posterior(network, [v], evidence)
        assert_allclose(marginals[v][:, row], expected, atol=1e-12)
        del evidence[label := int(rng.choice(list(evidence)))]
        expected = reference.posterior(network, [label], evidence)
        assert_allclose(predictions[label][:, row], expected, atol=1e-12)


def test_memory_stays_within_the_limit_however_many_rows():
    network, rng = find_network("alarm"), np.random.default_rng(0)
    codes = forward_sample(rng, network, 20_000)
    codes[rng.random(codes.shape) < 0.5] = MISSING
    batch = Batch(Engine(network, max_memory=2**24))
    batch.expected_counts(codes)
    tracemalloc.start()
    batch.expected_counts(codes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**24


def test_no_rows_give_no_answers():
    network = Network("A", [(0, 1)], [()], [[0.5, 0.5]])
    logs, posteriors = Batch(Engine(network)).marginals(np.empty((1, 0), int), [0])
    assert (logs.shape, posteriors.shape) == ((0,), (2, 0))


def test_complete_rows_on_a_dense_network_keep_their_other_labels_sliced_out(monkeypatch):
    network = find_network("water")
    codes = forward_sample(np.random.default_rng(0), network, 2000)
    monkeypatch.delattr("pgmext.engine.semirings.Semiring.normalised")  # one pass would need it
    predictions = Batch(Engine(network)).predictions(codes, range(len(network)))
    expected = reference.posterior(network, [0], dict(enumerate(codes[1:, 0].tolist(), 1)))
    assert_allclose(predictions[: len(expected), 0], expected, atol=1e-12)


@pytest.mark.usefixtures("either_way")
def test_rounding_takes_no_posterior_above_one():
    network, rng = find_network("win95pts"), np.random.default_rng(0)
    codes = forward_sample(rng, network, 40)
    codes[rng.random(codes.shape) < 0.5] = MISSING
    batch, everything = Batch(Engine(network)), range(len(network))
    assert batch.marginals(codes, everything)[1].max() == 1
    assert batch.predictions(codes, everything).max() == 1


def test_rows_too_long_for_plain_numbers_have_their_exact_probabilities():
    network, rng = naive_bayes(2500), np.random.default_rng(0)
    codes = rng.integers(MISSING, 2, (len(network), 300))
    codes[0] = MISSING
    zeros, ones = (codes == 0).sum(axis=0), (codes == 1).sum(axis=0)
    first = np.log(0.3) + zeros * np.log(0.9) + ones * np.log(0.1)
    total = np.logaddexp(first, np.log(0.7) + zeros * np.log(0.1) + ones * np.log(0.9))
    logs, posteriors = Batch(Engine(network)).marginals(codes, [0])
    assert_allclose(logs, total, rtol=1e-12)
    assert_allclose(posteriors[0], np.exp(first - total), rtol=1e-8)


def test_a_batch_on_a_dense_network_takes_a_few_rows_at_a_time():
    network, rng = find_network("water"), np.random.default_rng(0)
    codes = forward_sample(rng, network, 64)
    codes[rng.random(codes.shape) < 0.8] = MISSING
    tracemalloc.start()
    try:
        Batch(Engine(network)).predictions(codes, range(len(network)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**27


def test_rows_that_were_priced_before_are_counted_with_the_new_cpds():
    network, codes = gene(), np.full((3, 10), MISSING)
    batch = Batch(Engine(network))
    batch.expected_counts(codes)
    _, counts = batch.with_cpds([np.array([0.9, 0.1]), *network.cpds[1:]]).expected_counts(codes)
    assert_allclose(counts[0], [9, 1])
