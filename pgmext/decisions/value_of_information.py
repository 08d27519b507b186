"""The value of information: what observing each of many candidates would be worth.

An observation is worth something only if some result of it would change the best action. Its value
is the fall in risk, averaged over its results. With no loss at hand, mutual information with a
target stands in. Both are *myopic*: each candidate is valued as if it were the only one observed.

Arrays have a column for every state of every candidate, end to end. Those columns are *outcomes*.

References
----------
R. Howard (1966), Information value theory.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from pgmext.core import Evidence, Floats, Integers, check_memory
from pgmext.decisions.decision_problem import ROUNDING, DecisionProblem, tied_for_least
from pgmext.engine import Engine


@dataclass(frozen=True)
class OutcomeValues:
    """The gain from each outcome, weighted by its probability, and what it would lead to.

    Attributes
    ----------
    gains, probabilities : ndarray of shape (outcomes,)
    choices : ndarray of shape (outcomes,)
        The best action, or the targets' most probable configuration.
    scores : ndarray of shape (outcomes,)
        That action's risk, or that state's probability, times the outcome's probability.
    choice : int
        The same, with nothing more observed.
    ceiling : float
        The gain from learning the target itself, which nothing can beat.
    """

    gains: Floats
    probabilities: Floats
    choices: Integers
    scores: Floats
    choice: int
    ceiling: float


def mutual_information(
    engine: Engine, targets: Sequence[int], evidence: Evidence, candidates: Sequence[int]
) -> OutcomeValues:
    """Mutual information with the `targets` together, in bits."""
    prior, joint = _joint_with_each(engine, targets, evidence, candidates)
    probabilities = joint.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        surprise = np.log2(joint / probabilities) - np.log2(prior[:, None])
        gains = np.nansum(joint * surprise, axis=0, where=np.abs(surprise) > ROUNDING)
        entropy = abs(float(np.nansum(prior * np.log2(prior))))
    choices, scores = joint.argmax(axis=0), joint.max(axis=0)
    return OutcomeValues(gains, probabilities, choices, scores, int(prior.argmax()), entropy)


def fall_in_risk(problem: DecisionProblem, candidates: Sequence[int]) -> OutcomeValues:
    """The risk of the best action now, less that of the best action once the outcome is known."""
    network = problem.engine.network
    terms = np.empty_like(problem.losses)
    risks = np.empty((len(terms), sum(network.shape(candidates))))
    sizes = np.empty_like(risks)
    for evidence, actions in problem.worlds:
        chances, joint = _joint_with_each(problem.engine, problem.variables, evidence, candidates)
        losses = problem.losses[actions]
        terms[actions] = losses * chances
        risks[actions], sizes[actions] = losses @ joint, np.abs(losses) @ joint
    now = int(tied_for_least(terms.sum(axis=1), np.abs(terms).sum(axis=1)).argmax())
    # An outcome that only ties with today's action does not change it, and gains exactly nothing.
    best = tied_for_least(risks, sizes)
    choices = np.where(best[now], now, best.argmax(axis=0))
    scores = risks[choices, np.arange(len(choices))]
    ceiling = float((terms[now] - terms.min(axis=0)).sum()) if problem.sets is None else np.nan
    return OutcomeValues(risks[now] - scores, joint.sum(axis=0), choices, scores, now, ceiling)


def _joint_with_each(
    engine: Engine, targets: Sequence[int], evidence: Evidence, candidates: Sequence[int]
) -> tuple[Floats, Floats]:
    """The posterior of the targets' configurations, and their joint with each outcome."""
    network = engine.network
    shape, cards = network.shape(targets), network.shape(candidates)
    check_memory(32 * prod(shape) * sum(cards), "Ranking the measurements", engine.max_memory)
    prior = engine.joint(targets, evidence).ravel()
    joint = np.zeros((len(prior), sum(cards)))
    (possible,) = prior.nonzero()
    # Either a pass for each candidate, or one for each configuration, which serves them all.
    if len(candidates) <= len(possible) and set(candidates).isdisjoint(targets):
        for v, end in zip(candidates, np.cumsum(cards), strict=True):
            pair = engine.joint([*targets, v], evidence).reshape(len(prior), -1)
            joint[:, end - network.cards[v] : end] = pair
        return prior, joint
    for row in possible:
        states = zip(targets, map(int, np.unravel_index(row, shape)), strict=True)
        posteriors = engine.marginals({**evidence, **dict(states)}, candidates)
        joint[row] = [p for v in candidates for p in posteriors.distributions[v]]
    return prior, prior[:, None] * joint
