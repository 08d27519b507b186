"""A target and its findings, on only the part of the network that bears on them.

A set or a likelihood becomes a *witness*: a child that is observed to be true with a probability
in proportion to the likelihood (Pearl, 1988). Every finding is then an observed state, and one
reverse pass gives each finding's probability given all the others (Darwiche, 2003). So leaving
each of n findings out takes a pass for each state of the target, and not n queries.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pgmext.core import MISSING, Floats, Integers, TooLargeError
from pgmext.engine import Batch, CodedFactor, Engine, FactorModel
from pgmext.reasons.beliefs import likelihood


class Case:
    """Some findings, on an engine for their ancestors and the target's.

    Attributes
    ----------
    places : dict
        Each kept variable's code in `engine`, where `target` and `observed` are coded too.
    observed : dict
        A state for each finding, in the order given.
    """

    def __init__(
        self, whole: Engine, target: int, findings: Iterable[tuple[int, int | Floats]]
    ) -> None:
        network, model, findings = whole.network, whole.model, list(findings)
        self._variables = [v for v, _ in findings]
        self._posteriors: dict[frozenset[int], Floats] = {}
        relevant = model.relevant([target, *(v for v, _ in findings)])
        kept = sorted({v for f in relevant for v in model.scopes[f]})
        self.places = {v: place for place, v in enumerate(kept)}
        children = {
            model.home[v]: self.places[v] for v in kept if model.home[v] not in model.divisors
        }
        factors = [
            CodedFactor(
                tuple(self.places[v] for v in model.scopes[f]), model.values[f], children.get(f)
            )
            for f in relevant
        ]
        cards = list(model.shape(kept))
        self.target, self.observed = self.places[target], {}
        for v, finding in findings:
            if isinstance(finding, np.ndarray):
                chances, witness = likelihood(network, v, finding), len(cards)
                cards.append(2)
                cpd = np.column_stack([1 - chances, chances])
                factors.append(CodedFactor((self.places[v], witness), cpd, witness))
                self.observed[witness] = 1
            else:
                self.observed[self.places[v]] = finding
        self.engine = Engine(FactorModel(cards, factors), whole.max_memory)
        self.engine.model.inherit(model, self.places)
        self.batch = Batch(self.engine)

    @cached_property
    def priors(self) -> list[Floats]:
        """Each variable's."""
        variables = self.engine.model.variables
        try:
            return list(map(self.engine.marginals({}).__getitem__, variables))
        except TooLargeError:  # one variable's ancestors are fewer
            return [self.engine.joint([v], {}) for v in variables]

    def select(self, variables: Iterable[int]) -> dict[int, int]:
        """The part of `observed` for the findings on some of the network's `variables`."""
        return dict(map(self._findings.__getitem__, variables))

    @cached_property
    def _findings(self) -> dict[int, tuple[int, int]]:
        return dict(zip(self._variables, self.observed.items(), strict=True))

    def posterior(self, variables: Iterable[int]) -> Floats:
        """The target's, given the findings on `variables`."""
        if (known := frozenset(variables)) not in self._posteriors:
            self._posteriors[known] = self.engine.joint([self.target], self.select(sorted(known)))
        return self._posteriors[known]

    def codes(self, known: NDArray[np.bool_]) -> Integers:
        """A batch whose row `i` has finding `j` where ``known[i, j]``."""
        codes = np.full((len(self.engine.model.variables), len(known)), MISSING, np.int32)
        codes[list(self.observed)] = np.where(known, list(self.observed.values()), MISSING).T
        return codes

    def predictions(self, codes: Integers) -> Floats:
        """P(finding | the row's other findings), in an array of shape (rows, findings)."""
        variables = list(self.observed)
        starts = np.cumsum([0, *self.engine.model.shape(variables)])[:-1]
        return self.batch.predictions(codes, variables)[starts + list(self.observed.values())].T

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """log P(target, findings) by state; and the same without each finding, a row for each."""
        count, states = len(self.observed), self.engine.model.cards[self.target]
        codes = self.codes(np.ones((states, count), bool))
        codes[self.target] = range(states)
        logs = self.batch.log_probabilities(codes)
        if not count or logs.max() == -np.inf:
            return logs, np.tile(logs, (count, 1))
        chances = self.predictions(codes).T
        with np.errstate(divide="ignore", invalid="ignore"):
            without = np.where(chances > 0, logs - np.log(chances), -np.inf)
        # A finding that alone rules a state out cannot be divided out again.
        findings, ruled_out = np.nonzero(chances < 1e-290)
        if len(findings):
            codes = codes[:, ruled_out]
            codes[np.array(list(self.observed))[findings], range(len(findings))] = MISSING
            without[findings, ruled_out] = self.batch.log_probabilities(codes)
        return logs, without
