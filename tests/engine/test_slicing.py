"""Queries past the memory limit. Brute-force comparisons run sliced through `any_arithmetic`."""

import math
import re
import tracemalloc
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmext.core import MISSING, TooLargeError
from pgmext.engine import Batch, CodedFactor, Engine, FactorModel, costs, dense
from tests.engine.test_factor_models import read_markov

LIMIT = 2**21


@cache
def clique(size, seed=0):
    """A factor on every pair of binary variables, and the product of them all."""
    rng, joint, factors = np.random.default_rng(seed), np.ones((2,) * min(size, 19)), []
    for b in range(size):
        for a in range(b):
            factors.append(CodedFactor((a, b), 0.5 + rng.random((2, 2))))
            if size <= 19:
                joint *= factors[-1].values.reshape([1 + (v in (a, b)) for v in range(size)])
    return FactorModel([2] * size, factors), joint


def marginal(joint, *variables):
    return np.einsum(joint, range(joint.ndim), variables) / joint.sum()


def best(values):
    return dict(enumerate(np.unravel_index(values.argmax(), values.shape)))


def traced(ask, engine):
    """An answer and its peak memory, with the plans made beforehand."""
    ask(engine)
    tracemalloc.start()
    try:
        return ask(engine), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


QUERIES = {
    "total": (lambda e: math.exp(e.log_probability({})), lambda joint: joint.sum()),
    "joint": (lambda e: e.joint([3, 1], {}), lambda joint: marginal(joint, 3, 1)),
    "marginals": (lambda e: e.marginals({})[7], lambda joint: marginal(joint, 7)),
    "families": (lambda e: e.families({})[1][0], lambda joint: marginal(joint, 0, 1)),
    "predictions": (
        lambda e: Batch(e).predictions(np.c_[[1, *[MISSING] * 18]], [0, 1])[:2, 0],
        lambda joint: marginal(joint, 0),
    ),
    "MPE": (
        lambda e: [math.exp(log) for _, log in e.most_probable({}, 3)],
        lambda joint: np.sort(joint, axis=None)[:-4:-1] / joint.sum(),
    ),
    "MAP": (
        lambda e: list(e.most_probable({}, 1, [0, 1])[0][0].values()),
        lambda joint: list(best(marginal(joint, 0, 1)).values()),
    ),
}


@pytest.mark.parametrize("kind", QUERIES)
def test_a_query_past_the_limit_is_answered_within_it(kind):
    (model, joint), (ask, expect) = clique(19), QUERIES[kind]
    engine = Engine(model, LIMIT)
    assert engine.plan((), {}).slices > 1
    answer, peak = traced(ask, engine)
    assert_allclose(answer, expect(joint))
    assert peak < LIMIT


@pytest.mark.parametrize("kind", ["marginals", "MPE"])
def test_many_steps_that_each_fit_are_computed_again_instead_of_sliced(kind):
    def ask(engine):
        return engine.marginals({})[40] if kind == "marginals" else engine.most_probable({})[0][1]

    rng = np.random.default_rng(0)
    scopes = [(v, v + gap) for v in range(80) for gap in range(1, 15)]
    model = FactorModel([2] * 94, [CodedFactor(pair, 0.5 + rng.random((2, 2))) for pair in scopes])
    whole = Engine(model)
    limit = whole.plan(None, {}).peak_memory / 3
    engine = Engine(model, limit)
    assert engine.plan(None, {}).slices == 1
    answer, peak = traced(ask, engine)
    assert_allclose(answer, ask(whole))
    assert peak < limit


def test_draws_in_slices_follow_the_posterior():
    (model, joint), rng = clique(5), np.random.default_rng(0)
    engine = Engine(model, 0.7 * Engine(model).plan(None, {}).peak_memory)
    assert engine.plan(None, {}).slices > 1
    draws = [[engine.sample({}, rng)[1][v]] for v in range(5) for _ in range(150)]
    shares = np.reshape(draws, (5, -1)).mean(axis=1)
    assert_allclose(shares, [marginal(joint, v)[1] for v in range(5)], atol=0.12)


def test_a_forward_pass_is_charged_for_its_peak_however_long_the_chain():
    def peak(length):
        factors = [CodedFactor((v, v + 1), np.ones((100, 100))) for v in range(length)]
        return Engine(FactorModel([100] * (length + 1), factors)).plan([0], {}).peak_memory

    assert peak(100) < 1.1 * peak(10)


def test_hours_of_slices_are_refused_before_any_is_run(monkeypatch):
    monkeypatch.delattr(dense, "forward")
    refusal = r"needs .*iB; the limit is 4 GiB.* about \d+ (minutes|hours).*ApproximateInference"
    with pytest.raises(TooLargeError, match=refusal):
        Engine(clique(42)[0]).marginals({})


def test_a_refusal_names_the_least_memory_that_answers_without_slices(monkeypatch):
    monkeypatch.setattr(costs, "LONGEST", 0)
    scopes = [(v, v + gap) for v in range(60) for gap in range(1, 21)]
    model = FactorModel([2] * 80, [CodedFactor(pair, np.ones((2, 2))) for pair in scopes])
    with pytest.raises(TooLargeError) as refusal:
        Engine(model, 2**22).marginals({})
    needed = float(re.search(r"needs ([\d.]+) MiB", str(refusal.value))[1]) * 2**20
    assert Engine(model, 1.01 * needed).plan(None, {}).slices == 1
    assert Engine(model, 0.99 * needed).plan(None, {}).slices > 1


def test_a_limit_that_no_slice_fits_is_refused():
    with pytest.raises(TooLargeError, match="Not even a slice"):
        Engine(clique(3)[0], max_memory=16).marginals({})


def test_a_plan_gives_the_slices_and_the_size_of_one():
    plan = Engine(clique(30)[0], 2**27).plan((), {})
    assert 8 * plan.largest_factor < plan.peak_memory <= 2**27
    assert plan.operations >= 2**30  # some step spans every variable
    assert "slices" in str(plan)


@pytest.mark.slow
def test_a_linkage_analysis_of_tens_of_gibibytes_is_answered_in_four(reference_data):
    model, published = read_markov(reference_data, "linkage_23")
    tracemalloc.start()
    log_z = Engine(model).log_probability({})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert log_z / math.log(10) == pytest.approx(published, rel=1e-5)
    assert peak < 4 * 2**30
