"""Inference on only those tables of a network that matter."""

from collections.abc import Iterable
from math import log

import numpy as np

from pgmext.core import Entries, Floats, Integers, Network
from pgmext.engine import Batch, Engine
from pgmext.parameters.counts import count_family


class Part:
    """The `chosen` tables. A parent whose own table is not among them must always be observed.

    Tables and counts are vectors over the whole network's `cells`. Rows are codes of `variables`.
    """

    def __init__(self, network: Network, chosen: Iterable[int]) -> None:
        self.cells = Entries(table.shape for table in network.cpds)
        self.chosen = frozenset(chosen)
        self.variables = sorted({u for v in self.chosen for u in network.family(v)})
        # The parents from outside become uniform roots, which scale every row alike.
        outside = {v: network.cards[v] for v in self.variables if v not in self.chosen}
        self._uniform = {v: np.full(card, 1 / card) for v, card in outside.items()}
        self._log_scale = sum(map(log, outside.values()))
        code = {v: position for position, v in enumerate(self.variables)}
        self.network = Network(
            self.variables,
            [network.states[v] for v in self.variables],
            [() if v in outside else map(code.__getitem__, network.parents[v]) for v in code],
            [self._uniform.get(v, network.cpds[v]) for v in self.variables],
        )
        self._batch = Batch(Engine(self.network))

    def expected_counts(
        self, tables: Floats, codes: Integers, weights: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The logarithm of each row's factor from these tables, and the expected counts."""
        logs, counts = self._with(tables).expected_counts(codes, weights)
        return logs + self._log_scale, self._widen(counts)

    def drawn_counts(
        self, tables: Floats, codes: Integers, weights: Floats, rng: np.random.Generator
    ) -> Floats:
        """The counts after filling each row's gaps with a draw from their posterior."""
        filled, network = self._with(tables).sample(codes, rng), self.network
        families = map(network.family, range(len(network)))
        return self._widen(count_family(filled, network.cards, own, weights) for own in families)

    def _with(self, tables: Floats) -> Batch:
        own = self.cells.split(tables)
        return self._batch.with_cpds([self._uniform.get(v, own[v]) for v in self.variables])

    def _widen(self, counts: Iterable[Floats]) -> Floats:
        vector = np.zeros(sum(self.cells.sizes))
        tables = self.cells.split(vector)
        for v, own in zip(self.variables, counts, strict=True):
            if v in self.chosen:
                tables[v][...] = own
        return vector
