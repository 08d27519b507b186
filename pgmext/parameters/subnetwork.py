"""Inference on only those CPDs of a network that matter."""

from collections.abc import Collection, Iterable
from math import log

import numpy as np

from pgmext.core import DynamicNetwork, Entries, Evidence, Floats, Integers, Network
from pgmext.core.dynamic import repeats
from pgmext.engine import Batch, CodedFactor, Engine, FactorModel
from pgmext.parameters.counts import count_family


class Subnetwork:
    """The `chosen` CPDs of a `network`. Any parent whose CPD is not chosen must be observed.

    A dynamic network is unrolled to so many `slices`, and the counts of a CPD's copies add up.
    CPDs and counts are vectors over all the network's `entries`. Rows are codes of `variables`.
    """

    def __init__(
        self, network: Network, chosen: Collection[int], max_memory: float, slices: int = 1
    ) -> None:
        self.network, self.chosen, self.max_memory = network, chosen, max_memory
        self.entries = Entries(cpd.shape for cpd in network.cpds)
        sources: Iterable[int] = range(len(network))
        if isinstance(network, DynamicNetwork):
            shared = repeats(network)
            sources = [shared.get(v, v) for v in network.sources(slices)]
            network = network.unroll(slices)
        self._source = {v: source for v, source in enumerate(sources) if source in chosen}
        self.variables = sorted({u for v in self._source for u in network.family(v)})
        self.cards = network.shape(self.variables)
        # The parents from outside become uniform roots, which scale every row alike.
        outside = {v: network.cards[v] for v in self.variables if v not in self._source}
        self._uniform = {v: np.full(card, 1 / card) for v, card in outside.items()}
        self._log_scale = sum(map(log, outside.values()))
        place = {v: position for position, v in enumerate(self.variables)}
        families = ([v] if v in outside else network.family(v) for v in self.variables)
        self._scopes = [tuple(place[u] for u in family) for family in families]
        cpds = self._narrow(self.entries.join(self.network.cpds))
        factors = list(map(CodedFactor, self._scopes, cpds, place.values()))
        self._batch = Batch(Engine(FactorModel(self.cards, factors), max_memory))

    def count(self, codes: Integers, weights: Floats) -> Floats:
        """The counts among the rows that show a whole family."""
        return self._widen(count_family(codes, self.cards, x, weights) for x in self._scopes)

    def expected_counts(
        self, cpds: Floats, codes: Integers, weights: Floats
    ) -> tuple[Floats, Floats]:
        """The logarithm of each row's product of the chosen CPDs, and the expected counts."""
        logs, counts = self._batch.with_cpds(self._narrow(cpds)).expected_counts(codes, weights)
        return logs + self._log_scale, self._widen(counts)

    def families(self, cpds: Floats, evidence: Evidence) -> tuple[float, Floats]:
        """`expected_counts` for one case, whose `evidence` may hold likelihoods."""
        findings = {place: evidence[v] for place, v in enumerate(self.variables) if v in evidence}
        logarithm, counts = self._batch.engine.with_cpds(self._narrow(cpds)).families(findings)
        return logarithm + self._log_scale, self._widen(counts)

    def impute(self, cpds: Floats, codes: Integers, rng: np.random.Generator) -> Integers:
        """Each row completed by a draw from the posterior of its missing values."""
        return self._batch.with_cpds(self._narrow(cpds)).sample(codes, rng)

    def _narrow(self, cpds: Floats) -> list[Floats]:
        """A factor for each of `variables`."""
        views, source = self.entries.split(cpds), self._source
        return [views[source[v]] if v in source else self._uniform[v] for v in self.variables]

    def _widen(self, counts: Iterable[Floats]) -> Floats:
        """One vector from the counts of each of `variables`."""
        vector = np.zeros(sum(self.entries.sizes))
        views = self.entries.split(vector)
        for v, family_counts in zip(self.variables, counts, strict=True):
            if v in self._source:
                views[self._source[v]] += family_counts
        return vector
