"""From a solved decision to a few plain rules.

A policy need only be right in the situations that can arise, and there any best action will do.
That freedom makes rules short. First each observation that the action need not depend on is
dropped. Then each rule starts from the most probable situation not yet covered, and widens for as
long as it stays right, as in the minimisation of logic circuits.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmext.bridge import configuration_index
from pgmext.core import Dag, Floats, Network, Query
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

    def __init__(self, network: Network, stage: Stage, joint: Floats) -> None:
        """`joint` is the probability of each situation together with the action taken in it."""
        self._network, self._stage = network, stage
        arising = joint.sum(axis=-1, keepdims=True) > 0
        *shape, _ = _merged((joint > 0) | ~arising).shape
        self._used = [v for v, card in zip(stage.requisite, shape, strict=True) if card > 1]
        joint = joint.sum(axis=tuple(axis for axis, card in enumerate(shape) if card == 1))
        self._choices, self._chances = joint.argmax(axis=-1), joint.sum(axis=-1)
        self.observations = tuple(network.labels(self._used))
        self.indifferent = not stage.regrets[arising[..., 0]].any()

    def __repr__(self) -> str:
        return f"Policy(observations={self.observations}, indifferent={self.indifferent})"

    @cached_property
    def actions(self) -> pd.Series:
        arising = self._chances > 0
        actions = configuration_index(self._network, [self._stage.decision])
        return actions[self._choices[arising]].to_series(self._index(self._used, arising))

    @cached_property
    def regrets(self) -> pd.DataFrame:
        decision, requisite, regrets = self._stage
        possible = ~np.isnan(regrets[..., 0])
        actions = configuration_index(self._network, [decision])
        return pd.DataFrame(regrets[possible], self._index(requisite, possible), actions)

    @cached_property
    def rules(self) -> list[Rule]:
        return list(self.each_rule())

    def each_rule(self) -> Iterator[Rule]:
        """The `rules` one by one, for where there are too many to want them all."""
        network, choices, chances = self._network, self._choices, self._chances
        actions, arising = network.states[self._stage.decision], chances > 0
        usual = int(np.bincount(choices[arising]).argmax())
        exceptions = arising & (choices != usual)
        right = {action: ~arising | (choices == action) for action in set(choices[exceptions])}
        uncovered = np.array(chances)
        for start in np.argwhere(exceptions)[np.argsort(-chances[exceptions], kind="stable")]:
            if uncovered[tuple(start)]:
                action = choices[tuple(start)]
                box = _widened([[state] for state in start], right[action], arising)
                conditions = {
                    network.variables[v]: [network.states[v][state] for state in states]
                    for v, states in zip(self._used, box, strict=True)
                    if len(states) < network.cards[v]
                }
                covered = np.ix_(*box)
                yield Rule(actions[action], conditions, float(uncovered[covered].sum()))
                uncovered[covered] = 0
        yield Rule(actions[usual], {}, float(uncovered.sum()))

    def _index(self, variables: list[int], present: NDArray[np.bool_]) -> pd.Index:
        """The configurations of `variables` that are `present`."""
        if not variables:
            return pd.Index(["always"])
        return configuration_index(self._network, variables)[present.ravel()]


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
        network.variables[stage.decision]: Policy(network, stage, joint)
        for stage, joint in zip(stages, joints, strict=False)
    }


def _merged(acceptable: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Shrink each axis to one entry if some action (last axis) is acceptable all along it."""
    for axis in range(acceptable.ndim - 1):
        throughout = np.all(acceptable, axis, keepdims=True)
        if throughout.any(axis=-1).all():
            acceptable = throughout
    return acceptable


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
