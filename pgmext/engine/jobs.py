"""What an executor is asked: one query, or one for each row of a batch.

A finding is an observed state, which is sliced out of the factors, or a likelihood for each state,
which is multiplied into one: the virtual evidence of Pearl (1988), "Probabilistic Reasoning in
Intelligent Systems", 2.2.2. "One of these states" is a likelihood of zeros and ones. A likelihood
is divided by its largest weight on the way in, and that is given back in the log probability.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np

from pgmext.core import (
    MISSING,
    Assignment,
    Evidence,
    Floats,
    ImpossibleEvidenceError,
    Integers,
    listing,
    observed_states,
    spell,
)
from pgmext.engine.costs import FORWARD
from pgmext.engine.model import FactorModel
from pgmext.engine.semirings import Semiring

Likelihoods: TypeAlias = Mapping[int, Floats]


class Job:
    """A query about the `asked` variables or, for None, about every factor.

    Attributes
    ----------
    states, likelihoods : dict
        The two kinds of finding. The states include those that they entail.
    passes : int
        What the job amounts to, in forward passes.
    keep : tuple
        The variables of the result. A lone forward pass gives the joint of those asked.
    folded : bool
        Whether factors may be multiplied in advance, so that none has a derivative of its own.
    log_scale : float
        The logarithm of all that was divided out to keep every number at most one.
    """

    def __init__(
        self,
        model: FactorModel,
        evidence: Evidence,
        asked: Collection[int] | None = (),
        passes: int = FORWARD,
        folded: bool = True,
    ) -> None:
        self.model, self.asked, self.passes, self.folded = model, asked, passes, folded
        self.likelihoods: Likelihoods = {}
        self.log_scale = model.log_scale
        if np.ndarray in map(type, evidence.values()):
            self.likelihoods = {v: x for v, x in evidence.items() if isinstance(x, np.ndarray)}
            self.log_scale += sum(math.log(_peak(x)) for x in self.likelihoods.values())
            evidence = observed_states(evidence)
        self.states = states = model.entail(cast("Assignment", evidence))
        joint = asked if passes == FORWARD else None
        self.keep = tuple([v for v in joint if v not in states]) if joint else ()

    def log_probability(self, total: float) -> float:
        """log P(evidence), from the value of a forward pass."""
        certain = not (self.states or self.likelihoods or self.model.divisors)
        return 0.0 if certain else math.log(total) + self.log_scale  # whatever the rounding

    def widen(self, values: Floats, variables: Sequence[int]) -> Floats:
        """Undo the slicing, with zeros at the states that were not observed."""
        if values.ndim == len(variables):
            return values
        whole = np.zeros(self.model.shape(variables))
        whole[tuple([self.states.get(v, slice(None)) for v in variables])] = values
        return whole

    def impossible(self) -> ImpossibleEvidenceError:
        """The error that names the findings."""
        states = {v: state for v, state in self.states.items() if v in self.model.variables}
        findings = [spell(self.model.decode(states), most=12)] if states else []
        if names := self.model.decode(dict.fromkeys(self.likelihoods, 0)):
            findings.append(f"the likelihoods of {listing(names)}")
        cause = " with ".join(findings) or "the factors allow no configuration at all"
        return ImpossibleEvidenceError(f"The evidence has probability zero: {cause}.")


class BatchJob(NamedTuple):
    """A `Job` for each row of `codes`, of shape (variables, rows) and `MISSING` where unobserved.

    For a variable in `likelihoods`, any other code switches that likelihood on. The posterior of
    one of the `labels` leaves out its own cell, so it keeps its axis even where it is observed.
    A job on the `whole` model drops no factor.
    """

    codes: Integers
    passes: int
    asked: Sequence[int] = ()
    whole: bool = False
    likelihoods: Likelihoods = MappingProxyType({})
    labels: frozenset[int] = frozenset()

    @property
    def size(self) -> int:
        return self.codes.shape[1]

    def where(self, rows: Any) -> Self:
        """The job for some of the rows."""
        return self._replace(codes=self.codes[:, rows])

    def evidence(self, row: int) -> Evidence:
        """The findings of one row."""
        codes = enumerate(self.codes[:, row].tolist())
        return {v: self.likelihoods.get(v, code) for v, code in codes if code != MISSING}

    def indicator(self, v: int, card: int, semiring: Semiring) -> Floats:
        """For each state of `v` and each row, the weight that the row gives that state."""
        cells = self.codes[v]
        if v in self.likelihoods:
            weights = scaled(self.likelihoods[v], semiring)
            return np.where(cells == MISSING, semiring.one, weights[:, None])
        allowed = (np.arange(card, dtype=cells.dtype)[:, None] == cells) | (cells == MISSING)
        return semiring.from_probability(allowed.astype(np.float64))

    def log_scale(self, model: FactorModel) -> Any:
        """`Job.log_scale` for each row."""
        pairs = self.likelihoods.items()
        logs = (math.log(_peak(weights)) * (self.codes[v] != MISSING) for v, weights in pairs)
        return sum(logs, model.log_scale)


def scaled(weights: Floats, semiring: Semiring) -> Floats:
    """A likelihood as the passes take it."""
    return semiring.ratio(weights, _peak(weights))


def _peak(weights: Floats) -> float:
    return weights.max() or 1
