"""Each finding's share of the way from prior to posterior: its Shapley value.

What a finding adds depends on which others came first. Its share is the mean over all orders, so
the shares depend on no order, and they sum to posterior less prior. Equally (Owen), it is the mean
of what the finding adds to a subset that holds each other finding with a uniformly drawn chance.

For a few findings, one joint query holds the target's probability under every subset. For more,
subsets are drawn, and two reverse passes give what every finding adds to one. The exact shares
among the strongest findings serve as a control variate, so only what the rest change is sampled.

References
----------
L. Shapley (1953), A value for n-person games.
G. Owen (1972), Multilinear extensions of games.
"""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Evidence, Floats, TooLargeError
from pgmext.engine import Engine
from pgmext.reasons.beliefs import likelihood
from pgmext.reasons.cases import Case

MOST_EXACT = 14
TOLERANCE = 0.005
_STANDARD_ERRORS = 3.5  # in a stated error
_FLOOR = 1e-12  # the likelihood of the other states, so that no subset rules the target's out
# In operations: for the first round; if the tolerance is out of reach; and to reach it.
_FIRST_WORK, _SOME_WORK, _MOST_WORK = 2e8, 4e9, 3e10
_FACTOR_WORK = 300  # what a factor costs a row, in operations, however small it is
_FEWEST, _MOST_CELLS = 32, 2**20  # subsets in a round; those times the findings


def shapley_values(
    engine: Engine,
    target: int,
    state: int,
    evidence: Evidence,
    rise: float,
    tolerance: float | None,
) -> tuple[Floats, Floats]:
    """Each finding's share of the `rise` in the probability of `state`, and its error.

    With no `tolerance`, sampling stops at `TOLERANCE` or at a fixed amount of work.
    """
    named = likelihood(engine.network, target, state)
    if len(evidence) <= MOST_EXACT:
        return _shares(_all_subsets(engine, target, named, evidence)), np.zeros(len(evidence))
    case = Case(engine, target, [*evidence.items(), (target, np.maximum(named, _FLOOR))])
    try:
        work = case.engine.plan(None, {}).operations + _FACTOR_WORK * len(case.places)
    except TooLargeError:  # only observing makes it tractable, so each subset takes many queries
        work = _MOST_WORK
    largest = max(_FEWEST, _MOST_CELLS // len(evidence))
    size = int(np.clip(_FIRST_WORK / work, _FEWEST, min(largest, 1024)))
    rng, items = np.random.default_rng(0), list(evidence.items())
    sums, squares, drawn = np.zeros(len(items)), np.zeros(len(items)), 0
    while True:
        known, weights = _draw_subsets(rng, size, len(items))
        added = _added(case, known) * weights[:, None]
        if not drawn:
            core = np.sort(np.argsort(-(added**2).sum(axis=0), kind="stable")[:MOST_EXACT])
            values = _all_subsets(engine, target, named, dict(items[j] for j in core))
            bits = 1 << np.arange(len(core))[::-1]
        subsets = (known[:, core] @ bits)[:, None]
        control = (values[subsets | bits] - values[subsets & ~bits]) * weights[:, None]
        if not drawn:  # it does harm where the other findings make the strongest redundant
            helps = _squares(added[:, core] - control) < _squares(added[:, core])
        added[:, core] -= helps * control
        sums += added.sum(axis=0)
        squares += _squares(added)
        drawn += size
        errors = _STANDARD_ERRORS * np.sqrt(squares) / drawn
        shares = sums / drawn
        shares[core] += helps * _shares(values)
        # The sum is known. What is missing from it goes to the shares that are least certain.
        spread = errors**2 + 1e-30
        correction = (rise - shares.sum()) * spread / spread.sum()
        errors = np.maximum(errors, np.abs(correction))
        excess = errors.max() / (tolerance or TOLERANCE)
        allowed = _MOST_WORK if drawn * excess**2 * work < _MOST_WORK else _SOME_WORK
        affordable = math.inf if tolerance else allowed / work - drawn
        if excess <= 1 or affordable < _FEWEST:
            return shares + correction, errors
        size = int(
            np.clip(drawn * (1.1 * excess**2 - 1), _FEWEST, min(largest, affordable, 4 * drawn))
        )


def _squares(draws: Floats) -> Floats:
    """The variance of each column's sum, from neighbouring draws, which all but share a stratum."""
    return (np.diff(draws, axis=0) ** 2).sum(axis=0) / 2


def _all_subsets(engine: Engine, target: int, named: Floats, evidence: Evidence) -> Floats:
    """The probability of the `named` state under each subset. The first finding is the top bit."""
    count = len(evidence)
    findings = [(v, likelihood(engine.network, v, finding)) for v, finding in evidence.items()]
    case = Case(engine, target, [*findings, (target, named)])
    *witnesses, outcome = case.observed
    with suppress(TooLargeError):
        joint = case.engine.joint([*witnesses, outcome], {}).copy()
        for axis in range(count):  # from "false or true" to "unknown or true"
            sides = joint.reshape(2**axis, 2, -1)
            sides[:, 0] += sides[:, 1]
        joint = joint.reshape(-1, 2)
        if joint[-1].sum() > 1e-200:  # or else digits were lost to underflow
            return joint[:, 1] / joint.sum(axis=1)
    known = (np.arange(2**count)[:, None] >> np.arange(count)[::-1] & 1).astype(bool)
    return case.batch.subsets(dict.fromkeys(witnesses, 1), known, outcome)[1][1]


def _shares(values: Floats) -> Floats:
    """The Shapley values of a game, from its value for each subset."""
    count = len(values).bit_length() - 1
    sizes = np.zeros(1, int)
    for _ in range(count):
        sizes = np.concatenate([sizes, sizes + 1])
    chances = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    weights = chances[sizes[: len(values) // 2]]  # of the other findings' subsets
    added = (np.diff(values.reshape(2**j, 2, -1), axis=1).ravel() for j in range(count))
    shares = np.array([weights @ steps for steps in added])
    return np.where(np.abs(shares) > 1e-14 * values.max(), shares, 0.0)


def _draw_subsets(
    rng: np.random.Generator, size: int, count: int
) -> tuple[NDArray[np.bool_], Floats]:
    """Subsets, small to large, and their weights. The ends, where most happens, get more."""
    angles = np.pi * (np.arange(size) + rng.random(size)) / size
    chances = (1 - np.cos(angles)) / 2
    return rng.random((size, count)) < chances[:, None], np.pi / 2 * np.sin(angles)


def _added(case: Case, known: NDArray[np.bool_]) -> Floats:
    """What each finding adds to each subset's other findings. The case's last is the outcome."""
    size = len(known)
    rows = np.column_stack([np.vstack([known, known]), np.arange(2 * size) >= size])
    plain, given_outcome = np.split(case.predictions(case.codes(rows)), 2)
    ratios = np.maximum(given_outcome[:, :-1], 1e-300) / np.maximum(plain[:, :-1], 1e-300)
    return plain[:, -1:] * np.where(known, 1 - 1 / ratios, ratios - 1)
