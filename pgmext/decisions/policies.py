"""From a solved decision to a few plain rules.

A policy need only be right in the situations that can arise, and there any best action will do.
That freedom makes rules short. First each observation that the action need not depend on is
dropped. Then each rule starts from the most probable situation not yet covered, and widens for as
long as it stays right, as in the minimisation of logic circuits.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmext.bridge import label_index
from pgmext.core import Dag, Floats, Integers, Network, Query
from pgmext.decisions.induction import Stage
from pgmext.engine import CodedFactor, Engine, FactorModel


@dataclass(frozen=True)
class Rule:
    """Take `action` when each variable in `conditions` is in one of its listed states.

    `probability` is the chance that this is the first rule of its policy to apply.
    """

    action: Hashable
    conditions: dict[Hashable, list[Hashable]]
    probability: float


@dataclass(frozen=True, eq=False)
class Policy:
    """What to do at one decision, if the earlier decisions followed their policies.

    Attributes
    ----------
    observations : tuple of hashable
        Those that the action depends on.
    actions : Series
        The action for each configuration of `observations` that can arise.
    rules : list of Rule
        The same, in short. The first that applies is the one to follow; the last has no conditions.
    regrets : DataFrame
        The expected utility lost by each action (column) if later decisions make the best of it.
        The rows are over every requisite observation, and hold after any earlier actions.
    indifferent : bool
        Whether all actions are equally good in every situation that can arise.
    """

    observations: tuple[Hashable, ...]
    actions: pd.Series
    regrets: pd.DataFrame
    indifferent: bool
    _rules: Callable[[], Iterator[Rule]] = field(repr=False)

    @cached_property
    def rules(self) -> list[Rule]:
        return list(self._rules())


def policies_of(
    query: Query, dag: Dag, stages: Sequence[Stage], max_memory: float
) -> dict[Hashable, Policy]:
    """Choose among tied actions, and follow the choices forward to see what can arise."""
    network, evidence, factors = query.network, query.evidence | query.do, []
    for decision, requisite, regrets in stages:
        best = _merged(~(regrets > 0))
        # Of tied actions, the one that is most often best leaves the fewest exceptions.
        choice = (best * best.reshape(-1, best.shape[-1]).sum(axis=0)).argmax(axis=-1)
        cpd = np.broadcast_to(np.eye(best.shape[-1])[choice], regrets.shape)
        factors.append(CodedFactor((*requisite, decision), cpd, decision))
    decisions = {stage.decision for stage in stages}
    for v in sorted(dag.ancestors([*decisions, *evidence]) - decisions):
        factors.append(CodedFactor(network.family(v), network.cpds[v], v))
    _, joints = Engine(FactorModel(network.cards, factors), max_memory).families(evidence)
    return {
        network.variables[stage.decision]: _policy(network, stage, joint)
        for stage, joint in zip(stages, joints, strict=False)
    }


def _policy(network: Network, stage: Stage, joint: Floats) -> Policy:
    """`joint` is the probability of each situation together with the action taken in it."""
    decision, requisite, regrets = stage
    arising = joint.sum(axis=-1, keepdims=True) > 0
    shape = _merged((joint > 0) | ~arising).shape
    observations = [v for v, card in zip(requisite, shape, strict=False) if card > 1]
    joint = joint.sum(axis=tuple(i for i, v in enumerate(requisite) if v not in observations))
    choices, chances = joint.argmax(axis=-1), joint.sum(axis=-1)
    actions = label_index(network.states[decision], network.variables[decision])
    possible = ~np.isnan(regrets[..., 0])
    return Policy(
        tuple(network.variables[v] for v in observations),
        actions[choices[chances > 0]].to_series(_index(network, observations, chances > 0)),
        pd.DataFrame(regrets[possible], _index(network, requisite, possible), actions),
        not regrets[arising[..., 0]].any(),
        partial(_rules, network, decision, observations, choices, chances),
    )


def _merged(acceptable: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Shrink each axis to one entry if some action (last axis) is acceptable all along it."""
    for axis in range(acceptable.ndim - 1):
        throughout = np.all(acceptable, axis, keepdims=True)
        if throughout.any(axis=-1).all():
            acceptable = throughout
    return acceptable


def _index(network: Network, variables: list[int], present: NDArray[np.bool_]) -> pd.Index:
    if not variables:
        return pd.Index(["always"])
    levels = [label_index(network.states[v]) for v in variables]
    index = pd.MultiIndex(
        levels, present.nonzero(), names=[network.variables[v] for v in variables]
    )
    return index if index.nlevels > 1 else index.get_level_values(0)


def _rules(
    network: Network, decision: int, observations: list[int], choices: Integers, chances: Floats
) -> Iterator[Rule]:
    actions, arising = network.states[decision], chances > 0
    usual = int(np.bincount(choices[arising]).argmax())
    exceptions = arising & (choices != usual)
    right = {action: ~arising | (choices == action) for action in np.unique(choices[exceptions])}
    uncovered = np.array(chances)
    for start in np.argwhere(exceptions)[np.argsort(-chances[exceptions], kind="stable")]:
        if uncovered[tuple(start)]:
            action = choices[tuple(start)]
            box = _widened([[state] for state in start], right[action], arising)
            conditions = {
                network.variables[v]: [network.states[v][state] for state in states]
                for v, states in zip(observations, box, strict=True)
                if len(states) < network.cards[v]
            }
            yield Rule(actions[action], conditions, float(uncovered[np.ix_(*box)].sum()))
            uncovered[np.ix_(*box)] = 0
    yield Rule(actions[usual], {}, float(uncovered.sum()))


def _widened(
    box: list[list[int]], right: NDArray[np.bool_], arising: NDArray[np.bool_]
) -> list[list[int]]:
    """Drop each condition that a rule can do without, then add states to those that are left."""
    for dropping in (True, False):
        for axis, card in enumerate(right.shape):
            line = np.ix_(*box[:axis], range(card), *box[axis + 1 :])
            others = tuple(other for other in range(right.ndim) if other != axis)
            states = right[line].all(axis=others)
            if states.all():
                box[axis] = list(range(card))
            elif not dropping:
                box[axis] = np.flatnonzero(states & arising[line].any(axis=others)).tolist()
    return box
