"""The posterior of a target given any subset of some findings.

A finding's *witness* is a new child of its variable, which is true with a probability in proportion
to the finding's likelihood (Pearl, 1988). For a few findings, one query gives the joint
distribution of the witnesses and the target, and every subset is read off that.

For more, each subset is a query of its own. But one reverse pass gives each finding's probability
given all the others (Darwiche, 2003), so leaving each of n findings out does not take n queries.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmext.core import MISSING, Evidence, Floats, Integers, TooLargeError, likelihood
from pgmext.engine import Batch, CodedFactor, Engine
from pgmext.graph import requisite

Known: TypeAlias = NDArray[np.bool_]
"""A row for each subset, and a column for each finding: whether the subset holds it."""

MOST_ENTRIES = 2**15  # in the joint distribution of the witnesses and the target
_TINY = 1e-200  # a smaller entry of it may have lost digits to underflow


class Subsets:
    """Inference on only the part of a network that bears on `target` and `evidence`.

    With an `event`, which is a likelihood on the target, its witness takes the target's place.

    Attributes
    ----------
    engine : Engine
        For that part and the witnesses.
    places : dict
        Each variable's code there, by its code in the network.
    outcome : int
        The code there of the target, or of the event's witness.
    observed : dict
        By a finding's variable, what to observe there: a code and a state.
    """

    def __init__(
        self, whole: Engine, target: int, evidence: Evidence, event: Floats | None = None
    ) -> None:
        self.network, self.target, self.evidence = whole.network, target, evidence
        factors: list[CodedFactor] = []

        def witness(v: int, finding: int | Floats) -> int:
            chances = likelihood(self.network, v, finding)
            child = len(whole.model.cards) + len(factors)
            factors.append(CodedFactor((v, child), np.array([1 - chances, chances]).T, child))
            return child

        states = self.network.cards[target] if event is None else 2
        self._few = 2 ** len(evidence) * states <= MOST_ENTRIES
        soft = {v for v, finding in evidence.items() if isinstance(finding, np.ndarray)}
        witnesses = {v: witness(v, evidence[v]) for v in evidence if self._few or v in soft}
        outcome = target if event is None else witness(target, event)
        model, places = whole.model.part([target, *evidence], [2] * len(factors), factors)
        self.engine, self.outcome = Engine(model, whole.max_memory), places[outcome]
        self.places = {v: place for v, place in places.items() if v < len(whole.model.cards)}
        self._witnesses = [places[child] for child in witnesses.values()]
        self.observed = {
            v: (places[witnesses[v]], 1) if v in soft else (places[v], int(finding))
            for v, finding in evidence.items()
        }

    @cached_property
    def joints(self) -> Floats | None:
        """P(subset, outcome), a row for each subset.

        None if it would be too large or too small.
        """
        with suppress(TooLargeError):
            if self._few:
                joint = self.engine.joint([*self._witnesses, self.outcome], {}).copy()
                for axis in range(len(self._witnesses)):  # "false or true" to "unknown or true"
                    sides = joint.reshape(2**axis, 2, -1)
                    sides[:, 0] += sides[:, 1]
                joints = joint.reshape(-1, joint.shape[-1])
                return joints if joints[-1].sum() > _TINY else None
        return None

    @cached_property
    def _bits(self) -> dict[int, int]:
        """What each finding adds to the number of a row of `joints`."""
        return {v: 1 << (len(self.evidence) - n) for n, v in enumerate(self.evidence, 1)}

    @cached_property
    def priors(self) -> list[Floats]:
        """Each variable's, by its code in `engine`."""
        variables = self.engine.model.variables
        try:
            return list(map(self.engine.marginals({}).__getitem__, variables))
        except TooLargeError:  # one variable's ancestors are fewer
            return [self.engine.joint([v], {}) for v in variables]

    def observe(self, variables: Iterable[int]) -> dict[int, int]:
        """The findings on `variables`, as evidence for `engine`."""
        return dict(map(self.observed.__getitem__, variables))

    def posterior(self, variables: Collection[int]) -> Floats:
        """The target's, given the findings on `variables`."""
        if self.joints is None:
            evidence = {v: self.evidence[v] for v in sorted(variables)}
            needed = requisite(self.network, [self.target], evidence)
            return self.engine.joint([self.outcome], self.observe(needed))
        joint = self.joints[sum(map(self._bits.__getitem__, variables))]
        return joint / joint.sum()

    def posteriors(self, variables: Collection[int], known: Known) -> Floats:
        """The outcome's, a row for each subset of the findings on `variables`."""
        if self.joints is None:
            return Batch(self.engine).subsets(self.observe(variables), known, self.outcome)[1].T
        joints = self.joints[known @ np.array([self._bits[v] for v in variables], int)]
        return joints / joints.sum(axis=1, keepdims=True)

    def each_alone(self) -> list[float]:
        """The probability of each finding."""
        if self.joints is None:
            return [self.priors[place][state] for place, state in self.observed.values()]
        return self.joints[list(self._bits.values())].sum(axis=1).tolist()

    def leave_one_out(self) -> Floats:
        """log P(findings, outcome): a row for all the findings, then one without each in turn."""
        if self.joints is None:
            return self._leave_one_out_by_batch()
        without = [-1 - bit for bit in self._bits.values()]
        if self.joints[-1].min() > _TINY:
            return np.log(self.joints[[-1, *without]])
        # Only logarithms tell a state that is ruled out from one that underflows.
        logs = self.engine.log_joint([*self._witnesses, self.outcome], {})
        logs = logs.reshape(self.joints.shape) - np.logaddexp.reduce(logs, axis=None)
        return np.vstack([logs[-1], np.logaddexp(logs[-1], logs[without])])

    def _leave_one_out_by_batch(self) -> Floats:
        batch, observed = Batch(self.engine), self.observe(self.evidence)
        states = self.engine.model.cards[self.outcome]
        codes = self.codes(np.ones((states, len(observed)), bool), np.arange(states))
        logs = batch.log_probabilities(codes)
        log_partition = 0 if self.network.directed else self.engine.log_probability({})
        if not observed or logs.max() == -np.inf:
            return logs[None] - log_partition
        chances = self.predictions(codes, observed).T
        with np.errstate(divide="ignore", invalid="ignore"):
            without = np.where(chances > 0, logs - np.log(chances), -np.inf)
        # A finding that alone rules a state out cannot be divided out again.
        findings, ruled_out = np.nonzero(chances < 1e-290)
        if len(findings):
            codes = codes[:, ruled_out]
            codes[np.array(list(observed))[findings], range(len(findings))] = MISSING
            without[findings, ruled_out] = batch.log_probabilities(codes)
        return np.vstack([logs, without]) - log_partition

    def codes(self, known: Known, outcomes: Integers) -> Integers:
        """A batch for `engine`, with a row for each subset and its state of the outcome."""
        observed = self.observe(self.evidence)
        codes = np.full((len(self.engine.model.variables), len(known)), MISSING, np.int32)
        codes[list(observed)] = np.where(known, list(observed.values()), MISSING).T
        codes[self.outcome] = outcomes
        return codes

    def predictions(self, codes: Integers, states: dict[int, int]) -> Floats:
        """P(state | the rest of the row), for each row of `codes` and each of `states`."""
        starts = np.cumsum([0, *self.engine.model.shape(states)])[:-1]
        posteriors = Batch(self.engine).predictions(codes, list(states))
        return posteriors[starts + list(states.values())].T
