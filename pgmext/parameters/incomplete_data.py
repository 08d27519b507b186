"""Counts from rows with missing values: their expectation (the E-step), or a random draw.

Most of the counting needs no inference. CPDs whose families are always observed keep the counts of
the first reading, and complete rows are counted directly. What is left is inference on the other
CPDs, once for each distinct row. A sequence is a row of the unrolled network.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from pgmext.bridge import distinct_rows
from pgmext.core import MISSING, DynamicNetwork, Floats, PgmextError, check_memory, memory_limit
from pgmext.parameters.chunks import Chunk, ChunkedData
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
    """A chunk as the counts of its complete rows, and the distinct rows that need inference."""

    def __init__(self, subnetwork: Subnetwork, chunk: Chunk) -> None:
        network, weights = subnetwork.network, chunk.weights()
        states = network.states_by_label
        if isinstance(network, DynamicNetwork):
            data, codes, _ = encode_sequences(network, states, network.variables, chunk)
            slices = codes.shape[1]
            subnetwork = Subnetwork(network, subnetwork.chosen, subnetwork.max_memory, slices)
            codes = np.concatenate(codes.swapaxes(0, 1))
        else:
            data = chunk.encode(network.variables, states, network.variables)
            codes = data.codes
        self.subnetwork, self.number, self.rows = subnetwork, chunk.number, data.rows
        codes = codes[subnetwork.variables]
        weights = np.ones(len(chunk.frame)) if weights is None else weights
        incomplete = (codes == MISSING).any(axis=0)
        self.certain = subnetwork.count(codes, np.where(incomplete, 0, weights))
        uncertain = incomplete & (weights > 0)
        self.codes, groups = distinct_rows(codes.compress(uncertain, axis=1), subnetwork.cards)
        self.weights = np.bincount(groups, weights[uncertain]).astype(np.float64)

    def expect(self, cpds: Floats) -> FilledCounts:
        logs, counts = self.subnetwork.expected_counts(cpds, self.codes, self.weights)
        log_likelihood = xlogy(self.certain, cpds).sum() + self.weights @ logs
        return FilledCounts(self.certain + counts, float(log_likelihood), self.rows)

    def draw(self, cpds: Floats, seed: int) -> FilledCounts:
        # A weight of 2.5 is three rows, each imputed on its own, and the last counts for half.
        subnetwork, copies = self.subnetwork, np.ceil(self.weights)
        needed = copies.sum() * (2 * len(self.codes) + 40)
        check_memory(needed, "Imputing the rows", subnetwork.max_memory)
        weights = np.ones(int(copies.sum()))
        weights[copies.cumsum().astype(int) - 1] -= copies - self.weights
        rng = np.random.default_rng([seed, self.number])
        filled = subnetwork.impute(cpds, self.codes.repeat(copies.astype(int), axis=1), rng)
        return FilledCounts(self.certain + subnetwork.count(filled, weights), np.nan, self.rows)


class IncompleteData:
    """The data of `fit`, ready to be counted under any CPDs.

    CPDs and counts are vectors, as `Entries` lays them out. Data in memory is coded once, and
    chunks are read again for each count.
    """

    def __init__(self, data: ChunkedData, fit: Fit, max_memory: float | None = None) -> None:
        self._data, self._rows = data, fit.rows
        chosen = fit.incomplete_families
        self._always_observed = np.where(fit.entries_of(chosen), 0, fit.direct_counts)
        self._subnetwork = Subnetwork(fit.network, chosen, memory_limit(max_memory))
        self._whole = data.whole and _CodedChunk(self._subnetwork, data.whole)

    def expect(self, cpds: Floats) -> FilledCounts:
        """The expected counts, and the log likelihood of the observed cells."""
        log_likelihood = float(xlogy(self._always_observed, cpds).sum())
        known = FilledCounts(self._always_observed, log_likelihood, 0)
        return known + self._total(lambda coded: coded.expect(cpds))

    def draw(self, cpds: Floats, rng: np.random.Generator) -> Floats:
        """The counts after imputing each row's missing values by a draw from their posterior."""
        seed = int(rng.integers(2**63))
        return self._always_observed + self._total(lambda coded: coded.draw(cpds, seed)).counts

    def _total(self, job: Callable[[_CodedChunk], FilledCounts]) -> FilledCounts:
        if self._whole:
            return job(self._whole)
        subnetwork = self._subnetwork  # Dask sends this to the workers, and must not send the data
        total = self._data.total(lambda chunk: job(_CodedChunk(subnetwork, chunk)))
        if total.rows != self._rows:
            raise PgmextError(
                f"The chunks gave {self._rows:,} rows at first, and {total.rows:,} when read "
                "again. Every reading must give the same rows."
            )
        return total
