"""Evidence, for one query and for the rows of a batch.

A finding is an observed state, which is sliced out of the factors, or a likelihood for each state,
which is multiplied into one: the virtual evidence of Pearl (1988), "Probabilistic Reasoning in
Intelligent Systems", 2.2.2. "One of these states" is a likelihood of zeros and ones. A likelihood
is divided by its largest weight on the way in, and that is given back in the log probability.
"""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from pgmext.core import (
    MISSING,
    Assignment,
    Evidence,
    Floats,
    ImpossibleEvidenceError,
    Integers,
    listing,
    spell,
)
from pgmext.engine.model import FactorModel
from pgmext.engine.semirings import Semiring

Likelihoods: TypeAlias = Mapping[int, Floats]


def split(evidence: Evidence) -> tuple[Assignment, Likelihoods]:
    """The observed states, and the likelihoods."""
    if np.ndarray not in map(type, evidence.values()):
        return cast("Assignment", evidence), {}
    likelihoods = {v: weights for v, weights in evidence.items() if isinstance(weights, np.ndarray)}
    return {v: int(state) for v, state in evidence.items() if v not in likelihoods}, likelihoods


def scaled(weights: Floats, semiring: Semiring) -> Floats:
    """A likelihood as the passes take it."""
    return semiring.ratio(weights, weights.max() or 1)


def log_scale(weights: Floats) -> float:
    """The logarithm of what `scaled` divides by."""
    return math.log(weights.max() or 1)


def widen(
    model: FactorModel, values: Floats, variables: Sequence[int], states: Assignment
) -> Floats:
    """Undo the slicing, with zeros at the states that were not observed."""
    if values.ndim == len(variables):
        return values
    whole = np.zeros(model.shape(variables))
    whole[tuple([states.get(v, slice(None)) for v in variables])] = values
    return whole


def impossible(
    model: FactorModel, states: Assignment, likelihoods: Likelihoods
) -> ImpossibleEvidenceError:
    """The error that names the findings."""
    states = {v: state for v, state in states.items() if v in model.variables}
    findings = [spell(model.decode(states), most=12)] if states else []
    if likelihoods:
        names = model.decode(dict.fromkeys(likelihoods, 0))
        findings.append(f"the likelihoods of {listing(names)}")
    cause = " with ".join(findings) or "the factors allow no configuration at all"
    return ImpossibleEvidenceError(f"The evidence has probability zero: {cause}.")


class EvidenceRows(NamedTuple):
    """The evidence of many queries: `codes` of shape (variables, rows), `MISSING` if unobserved.

    For a variable in `likelihoods`, any other code switches that likelihood on. The `unsliced`
    variables keep their axes even where they are observed.
    """

    codes: Integers
    likelihoods: Likelihoods = MappingProxyType({})
    unsliced: frozenset[int] = frozenset()

    @property
    def size(self) -> int:
        return self.codes.shape[1]

    def where(self, chosen: NDArray[np.bool_]) -> Self:
        """Some of the rows."""
        return self._replace(codes=self.codes[:, chosen])

    def evidence(self, row: int) -> Evidence:
        """The findings of one row."""
        codes = enumerate(self.codes[:, row].tolist())
        return {v: self.likelihoods.get(v, code) for v, code in codes if code != MISSING}

    def indicator(self, v: int, card: int, rows: Any, semiring: Semiring) -> Floats:
        """For each state of `v` and each of `rows`, the weight that the row gives that state."""
        cells = self.codes[v, rows]
        if v in self.likelihoods:
            weights = scaled(self.likelihoods[v], semiring)
            return np.where(cells == MISSING, semiring.one, weights[:, None])
        allowed = (np.arange(card, dtype=cells.dtype)[:, None] == cells) | (cells == MISSING)
        return semiring.from_probability(allowed.astype(np.float64))

    def log_scales(self, rows: Any) -> Any:
        """The logarithm of what the likelihoods of each of `rows` were divided by."""
        pairs = self.likelihoods.items()
        return sum(log_scale(weights) * (self.codes[v, rows] != MISSING) for v, weights in pairs)
