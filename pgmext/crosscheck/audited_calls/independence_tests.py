"""Tests of conditional independence."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr

from pgmext import reference
from pgmext.bridge import distinct_rows, encode_frame
from pgmext.core import MISSING, Dataset, Floats, Labels, check_memory
from pgmext.crosscheck.audited_calls.scores import by_default, numbers
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparisons, any_of, close, equal, phrase
from pgmext.crosscheck.copies import Recipe
from pgmext.crosscheck.coverage import NotCovered, judge_of, judges
from pgmext.crosscheck.patching import load
from pgmext.reference.counting import power_divergence
from pgmext.reference.gaussian import partial_correlation, residuals

INSTEAD = "Use pgmext.ChiSquare or pgmext.GTest."
METHODS = "run_test is_independent __call__"
CLASSES = {
    "chi_square": "ChiSquare", "g_sq": "GSq", "log_likelihood": "LogLikelihood",
    "modified_log_likelihood": "ModifiedLogLikelihood", "power_divergence": "PowerDivergence",
    "pearsonr": "Pearsonr", "fisher_z": "FisherZ", "independence_match": "IndependenceMatch",
}  # fmt: skip
POWERS = {
    "ChiSquare": 1, "GSq": 0, "LogLikelihood": 0, "ModifiedLogLikelihood": -1, "pearson": 1,
    "log-likelihood": 0, "freeman-tukey": -0.5, "freeman-tuckey": -0.5, "mod-log-likelihood": -1,
    "neyman": -2, "cressie-read": 2 / 3,
}  # fmt: skip


class Statistic(NamedTuple):
    """A test's result. Rounding can move the `value` by `rounding`, and `p` by `p_rounding`."""

    value: float
    p: float
    freedom: int
    rounding: float = TOLERANCE
    p_rounding: float = TOLERANCE


@judges("ci_tests", " ".join(CLASSES.values()), METHODS, deferred=True)
@judges("estimators", "CITests", " ".join(CLASSES).replace("fisher_z", ""), deferred=True)
def independence_test(call: Call, answer: Any) -> Comparisons:
    """the statistic and p-value, on the rows that show all the test's variables"""
    yield from same_test(call, answer, list(readings(call)))


def same_test(call: Call, answer: Any, rights: list[Statistic]) -> Comparisons:
    """Hold a verdict, or a statistic and its p-value, against any of the right results."""
    test = phrase("the test", [call["X"], call["Y"]], call["Z"])
    if not isinstance(answer, tuple):
        level = 0.05 if call["significance_level"] is None else call["significance_level"]
        subject = f"independence, by {test} at level {level},"
        yield any_of(equal(subject, bool(answer), right) for right in verdicts(rights, level))
        return
    value, p, *freedom = answer
    value = value or 0  # a match with given independencies has no statistic
    right = min(rights, key=lambda right: not close("", value, right.value, right.rounding).agrees)
    yield close(f"the p-value of {test}", p, right.p, right.p_rounding)
    yield close(f"the statistic of {test}", value, right.value, right.rounding)
    yield from (equal(f"the degrees of freedom of {test}", x, right.freedom) for x in freedom)


def verdicts(rights: Iterable[Statistic], level: float) -> Iterator[bool]:
    """Whether a test finds independence: by each of its `readings`, rounded either way."""
    return (right.p + side * right.p_rounding >= level for right in rights for side in (1, -1))


def readings(call: Call) -> Iterator[Statistic]:
    """The right result; for counts, with Yates' correction and then without."""
    name = CLASSES.get(call.method, call.kind.__name__)
    x, y, given = call["X"], call["Y"], list(call["Z"])
    if name == "IndependenceMatch":
        listed = [tuple(map(set, sets)) for sets in call["independencies"].args]
        yield Statistic(0, ({x}, {y}, {*given}) in listed or ({y}, {x}, {*given}) in listed, 0)
    elif name in ("Pearsonr", "FisherZ"):
        yield _correlation(name, numbers(call.data, [x, y]), numbers(call.data, given))
    else:
        power = POWERS.get(name, POWERS.get(call["lambda_"], call["lambda_"]))
        counts = _strata(encode_frame(call.data[[*given, x, y]]), call.max_memory)
        for yates in (True, False):
            value, freedom = power_divergence(counts, 2 / 3 if power is None else power, yates)
            rounding = 1e-14 * (len(call.data) + min(value, 1e9))
            rounded = np.maximum(value + rounding * np.array([1, 0, -1]), 0)
            low, p, high = chdtrc(freedom, rounded) if freedom else (1, 1, 1)
            yield Statistic(value, float(p), freedom, TOLERANCE + rounding, TOLERANCE + high - low)


def _correlation(test: str, pair: Floats, given: Floats) -> Statistic:
    r, freedom = np.float64(partial_correlation(pair, given)), len(pair) - given.shape[1] - 2
    is_determined = (residuals(pair, given).std(0) <= 1e-7 * pair.std(0)).any()
    if not abs(r) < 0.999999 or freedom < 2 or is_determined:
        raise NotCovered("A variable is constant, or a linear function of the others.")
    t, z = r * np.sqrt(freedom / (1 - r**2)), np.arctanh(r) * sqrt(freedom - 1)
    value, p = (r, 2 * stdtr(freedom, -abs(t))) if test == "Pearsonr" else (z, 2 * ndtr(-abs(z)))
    return Statistic(value, p, freedom, 1e-7 * max(1, abs(value)), 1e-7)


def _strata(data: Dataset, max_memory: float) -> Floats:
    """Counts of the last two variables, in each configuration of the others that occurs."""
    codes = data.codes[:, (data.codes != MISSING).all(axis=0)]
    seen, strata = distinct_rows(codes[:-2], data.cards[:-2])
    check_memory(64 * seen.shape[1] * data.cards[-2] * data.cards[-1], "Counting", max_memory)
    states = (Labels(range(seen.shape[1])), *data.states[-2:])
    stratified = Dataset(Labels("ZXY"), states, np.vstack([strata, codes[-2:]]))
    return reference.counts(stratified, range(3))


def inner_test(call: Call, x: Hashable, y: Hashable, given: Collection[Hashable]) -> Call:
    """The test that a search or metric makes with its `ci_test`."""
    test = call["ci_test"] or by_default(call.data, "chi_square", "pearsonr")
    name, question = str(getattr(test, "__name__", test)).lower(), {"X": x, "Y": y, "Z": [*given]}
    if name == "independence_match":
        settings = {"independencies": call["independencies"]}
        test = Recipe(load("ci_tests.IndependenceMatch"), (), settings)
    elif name in CLASSES and call.kind.__module__.startswith("pgmpy.estimators"):
        question |= {"lambda_": call["lambda_"]} if call["lambda_"] else {}
        return Call.of(load("estimators.CITests"), name, **question, data=call.data, boolean=False)
    elif name in CLASSES:
        test = Recipe(load(f"ci_tests.{CLASSES[name]}"), (), {"data": call.data})
    judge = judge_of(test.kind, "run_test") if isinstance(test, Recipe) else None
    if judge is None or judge.compare is not independence_test:
        raise NotCovered("Its test of independence is not covered.")
    return Call.of(test, "run_test", **question)
