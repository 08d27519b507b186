"""Counts from rows with missing values: their expectation (the E-step), or a random draw.

Most of the counting needs no inference. Complete rows, and CPDs whose families are always observed,
are counted directly. What is left is inference on the other CPDs, once for each distinct row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import xlogy

from pgmext.bridge import distinct_rows
from pgmext.core import MISSING, DynamicNetwork, Entries, Floats, PgmextError, check_memory
from pgmext.core.dynamic import repeats
from pgmext.engine import Batch, as_engine
from pgmext.parameters.chunks import Chunk, ChunkedData
from pgmext.parameters.counts import count_family
from pgmext.parameters.fit import Fit
from pgmext.parameters.sequences import encode_sequences
from pgmext.parameters.subnetwork import Subnetwork


@dataclass(frozen=True, eq=False)
class FilledCounts:
    """Counts with the missing values filled in, and the observed cells' log likelihood."""

    counts: Floats
    log_likelihood: float
    rows: int

    def __add__(self, other: "FilledCounts") -> "FilledCounts":
        log_likelihood = self.log_likelihood + other.log_likelihood
        return FilledCounts(self.counts + other.counts, log_likelihood, self.rows + other.rows)


class _CodedChunk:
    """A chunk as the counts that need no inference, and the distinct rows that do."""

    def __init__(self, subnetwork: Subnetwork, chunk: Chunk) -> None:
        self.subnetwork, self.number, self.rows = subnetwork, chunk.number, len(chunk.frame)
        network = subnetwork.whole
        codes = chunk.encode(network.variables, network.states_by_label, network.variables).codes
        if (weights := chunk.weights()) is None:
            weights = np.ones(self.rows)
        incomplete = (codes == MISSING).any(axis=0)
        of_complete = np.where(incomplete, 0, weights)
        shares = (of_complete if v in subnetwork.chosen else weights for v in range(len(network)))
        self.certain = subnetwork.entries.join(
            count_family(codes, network.cards, network.family(v), share)
            for v, share in enumerate(shares)
        )
        uncertain = incomplete & (weights > 0)
        codes = codes[subnetwork.variables].compress(uncertain, axis=1)
        self.codes, groups = distinct_rows(codes, subnetwork.network.cards)
        self.weights = np.bincount(groups, weights[uncertain]).astype(np.float64)

    def expect(self, cpds: Floats) -> FilledCounts:
        logs, counts = self.subnetwork.expected_counts(cpds, self.codes, self.weights)
        log_likelihood = xlogy(self.certain, cpds).sum() + self.weights @ logs
        return FilledCounts(self.certain + counts, float(log_likelihood), self.rows)

    def draw(self, cpds: Floats, seed: int) -> FilledCounts:
        # A weight of 2.5 is three rows, each imputed on its own, and the last counts for half.
        copies, limit = np.ceil(self.weights), self.subnetwork.batch.engine.max_memory
        check_memory(copies.sum() * (2 * len(self.codes) + 40), "Imputing the rows", limit)
        weights = np.ones(int(copies.sum()))
        weights[copies.cumsum().astype(int) - 1] -= copies - self.weights
        codes = self.codes.repeat(copies.astype(int), axis=1)
        rng = np.random.default_rng([seed, self.number])
        counts = self.subnetwork.drawn_counts(cpds, codes, weights, rng)
        return FilledCounts(self.certain + counts, np.nan, self.rows)


class IncompleteData:
    """The data of `fit`, ready to be counted under any CPDs.

    CPDs and counts are vectors, as `Entries` lays them out. Data in memory is coded once, and
    chunks are read again for each count.
    """

    def __init__(self, data: ChunkedData, fit: Fit, max_memory: float | None = None) -> None:
        self._data, self._rows = data, fit.observed.rows
        self._code: Callable[[Chunk], Any]
        if isinstance(network := fit.network, DynamicNetwork):
            self._code = partial(_CodedSequences, network, max_memory)
        else:
            self._code = partial(
                _CodedChunk, Subnetwork(network, fit.incomplete_families, max_memory)
            )
        self._whole = data.whole and self._code(data.whole)

    def expect(self, cpds: Floats) -> FilledCounts:
        """The expected counts, and the log likelihood of the observed cells."""
        return self._total(lambda coded: coded.expect(cpds))

    def draw(self, cpds: Floats, rng: np.random.Generator) -> Floats:
        """The counts after imputing each row's missing values by a draw from their posterior."""
        seed = int(rng.integers(2**63))
        return self._total(lambda coded: coded.draw(cpds, seed)).counts

    def _total(self, job: Callable[[Any], FilledCounts]) -> FilledCounts:
        if self._whole:
            return job(self._whole)
        code = self._code  # Dask sends this to the workers, and must not send the data
        total = self._data.total(lambda chunk: job(code(chunk)))
        if total.rows != self._rows:
            raise PgmextError(
                f"The chunks gave {self._rows:,} rows at first, and {total.rows:,} when read "
                "again. Every reading must give the same rows."
            )
        return total


class _CodedSequences:
    """A chunk of sequences, whose counts in all slices are added up by CPD."""

    def __init__(self, network: DynamicNetwork, max_memory: float | None, chunk: Chunk) -> None:
        data, codes, _ = encode_sequences(
            network, network.states_by_label, network.variables, chunk
        )
        _, slices, sequences = codes.shape
        unrolled, shared = network.unroll(slices), repeats(network)
        weights = np.ones(sequences) if (given := chunk.weights()) is None else given
        codes = codes.swapaxes(0, 1).reshape(len(unrolled), sequences)[:, weights > 0]
        self.codes, groups = distinct_rows(codes, unrolled.cards)
        self.weights = np.bincount(groups, weights[weights > 0]).astype(np.float64)
        self.rows = data.rows
        self.sources = [shared.get(v, v) for v in network.sources(slices)]
        self.entries = Entries(cpd.shape for cpd in network.cpds)
        self.batch = Batch(as_engine(unrolled, max_memory))

    def expect(self, cpds: Floats) -> FilledCounts:
        counts = np.zeros_like(cpds)
        by_variable, totals = self.entries.split(cpds), self.entries.split(counts)
        batch = self.batch.with_cpds([by_variable[v] for v in self.sources])
        logs, expected = batch.expected_counts(self.codes, self.weights)
        for v, family in zip(self.sources, expected, strict=True):
            totals[v] += family
        return FilledCounts(counts, float(self.weights @ logs), self.rows)
