"""Inference on only those CPDs of a network that matter."""

from collections.abc import Iterable
from math import log

import numpy as np

from pgmext.core import Entries, Evidence, Floats, Integers, Network
from pgmext.engine import Batch, as_engine
from pgmext.parameters.counts import count_family


class Subnetwork:
    """The `chosen` CPDs of `whole`. A parent whose CPD is not among them must always be observed.

    CPDs and counts are vectors over the whole network's `entries`. Rows are codes of `variables`.
    """

    def __init__(self, whole: Network, chosen: Iterable[int], max_memory: float | None) -> None:
        self.whole, self.chosen = whole, frozenset(chosen)
        self.entries = Entries(cpd.shape for cpd in whole.cpds)
        self.variables = sorted({u for v in self.chosen for u in whole.family(v)})
        # The parents from outside become uniform roots, which scale every row alike.
        outside = {v: whole.cards[v] for v in self.variables if v not in self.chosen}
        self._uniform = {v: np.full(card, 1 / card) for v, card in outside.items()}
        self._log_scale = sum(map(log, outside.values()))
        code = {v: position for position, v in enumerate(self.variables)}
        parents = [() if v in outside else [code[u] for u in whole.parents[v]] for v in code]
        states, cpds = [whole.states[v] for v in code], self._narrow(list(whole.cpds))
        self.network = Network([whole.variables[v] for v in code], states, parents, cpds)
        self.batch = Batch(as_engine(self.network, max_memory))

    def expected_counts(
        self, cpds: Floats, codes: Integers, weights: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The logarithm of each row's product of the chosen CPDs, and the expected counts."""
        batch = self.batch.with_cpds(self._narrow(self.entries.split(cpds)))
        logs, counts = batch.expected_counts(codes, weights)
        return logs + self._log_scale, self._widen(counts)

    def families(self, cpds: Floats, evidence: Evidence) -> tuple[float, Floats]:
        """`expected_counts` for one case, whose `evidence` may hold likelihoods."""
        engine = self.batch.engine.with_cpds(self._narrow(self.entries.split(cpds)))
        findings = {place: evidence[v] for place, v in enumerate(self.variables) if v in evidence}
        log_probability, counts = engine.families(findings)
        return log_probability + self._log_scale, self._widen(counts)

    def drawn_counts(
        self, cpds: Floats, codes: Integers, weights: Floats, rng: np.random.Generator
    ) -> Floats:
        """The counts after imputing each row's missing values by a draw from their posterior."""
        filled = self.batch.with_cpds(self._narrow(self.entries.split(cpds))).sample(codes, rng)
        cards, families = self.network.cards, map(self.network.family, range(len(self.network)))
        return self._widen(count_family(filled, cards, family, weights) for family in families)

    def _narrow(self, cpds: list[Floats]) -> list[Floats]:
        return [self._uniform.get(v, cpds[v]) for v in self.variables]

    def _widen(self, counts: Iterable[Floats]) -> Floats:
        vector = np.zeros(sum(self.entries.sizes))
        views = self.entries.split(vector)
        for v, family_counts in zip(self.variables, counts, strict=True):
            if v in self.chosen:
                views[v][...] = family_counts
        return vector
