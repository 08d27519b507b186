"""Counts from rows with gaps: their expectation (the E-step), or a random draw of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import xlogy

from pgmext.bridge import distinct_rows
from pgmext.core import MISSING, Floats, Integers, Network, PgmextError, check_memory
from pgmext.parameters.counts import count_family
from pgmext.parameters.part import Part
from pgmext.parameters.sources import Chunk, Source
from pgmext.parameters.tally import Tally


@dataclass(frozen=True, eq=False)
class _Counted:
    """Counts with the gaps filled in, the log likelihood, and the number of rows behind them."""

    counts: Floats
    log_likelihood: float
    rows: int

    def __add__(self, other: "_Counted") -> "_Counted":
        return _Counted(
            self.counts + other.counts,
            self.log_likelihood + other.log_likelihood,
            self.rows + other.rows,
        )


@dataclass(frozen=True, eq=False)
class _Rows:
    """A chunk as the counts that need no inference, and the distinct rows that do."""

    certain: Floats
    patterns: Integers
    weights: Floats
    rows: int
    number: int


class _Filler:
    """Counts the tables that no gap touches, and does inference on the rest alone."""

    def __init__(self, network: Network, gaps: Integers) -> None:
        self.network = network
        touched = (v for v in range(len(network)) if gaps[list(network.family(v))].any())
        self.part = Part(network, touched)

    def prepare(self, chunk: Chunk) -> _Rows:
        network, part = self.network, self.part
        states = network.states_by_label
        codes = chunk.encode(network.variables, states, network.variables).codes
        if (weights := chunk.weights()) is None:
            weights = np.ones(codes.shape[1])
        incomplete = (codes == MISSING).any(axis=0)
        of_complete = np.where(incomplete, 0, weights)
        shares = (of_complete if v in part.chosen else weights for v in range(len(network)))
        certain = part.cells.join(
            count_family(codes, network.cards, network.family(v), share)
            for v, share in enumerate(shares)
        )
        uncertain = incomplete & (weights > 0)
        patterns = codes[part.variables].compress(uncertain, axis=1)
        patterns, groups = distinct_rows(patterns, part.network.cards)
        totals = np.bincount(groups, weights[uncertain]).astype(np.float64)
        return _Rows(certain, patterns, totals, codes.shape[1], chunk.number)

    def expect(self, tables: Floats, rows: _Rows) -> _Counted:
        logs, counts = self.part.expected_counts(tables, rows.patterns, rows.weights)
        log_likelihood = xlogy(rows.certain, tables).sum() + rows.weights @ logs
        return _Counted(rows.certain + counts, float(log_likelihood), rows.rows)

    def draw(self, tables: Floats, seed: int, rows: _Rows) -> _Counted:
        # A weight of 2.5 is three rows, each with gaps of its own, and the last counts for half.
        copies = np.ceil(rows.weights)
        check_memory(copies.sum() * (2 * len(rows.patterns) + 40), "Filling in the rows' gaps")
        weights = np.ones(int(copies.sum()))
        weights[copies.cumsum().astype(int) - 1] -= copies - rows.weights
        codes = rows.patterns.repeat(copies.astype(int), axis=1)
        rng = np.random.default_rng([seed, rows.number])
        counts = self.part.drawn_counts(tables, codes, weights, rng)
        return _Counted(rows.certain + counts, np.nan, rows.rows)


class IncompleteData:
    """Data with gaps, ready to be counted under any tables.

    Tables and counts are vectors, as `Entries` lays them out. Data in memory is coded once, and
    chunks are read again for each count.
    """

    def __init__(self, source: Source, network: Network, tally: Tally) -> None:
        self._source, self._rows = source, tally.rows
        self._filler = _Filler(network, tally.gaps)
        self._whole = source.whole and self._filler.prepare(source.whole)

    def expect(self, tables: Floats) -> tuple[float, Floats]:
        """The log likelihood of the observed cells, and the expected counts."""
        total = self._total(partial(self._filler.expect, tables))
        return total.log_likelihood, total.counts

    def draw(self, tables: Floats, rng: np.random.Generator) -> Floats:
        """The counts after filling each row's gaps with a draw from their posterior."""
        return self._total(partial(self._filler.draw, tables, int(rng.integers(2**63)))).counts

    def _total(self, job: Callable[[_Rows], _Counted]) -> _Counted:
        if self._whole:
            return job(self._whole)
        total = self._source.total(partial(_on_chunk, self._filler, job))
        if total.rows != self._rows:
            raise PgmextError(
                f"The chunks gave {self._rows:,} rows at first, and {total.rows:,} when read "
                "again. Every reading must give the same rows."
            )
        return total


def _on_chunk(filler: _Filler, job: Callable[[_Rows], _Counted], chunk: Chunk) -> _Counted:
    return job(filler.prepare(chunk))
