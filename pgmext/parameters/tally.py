"""Labelled counts that add, even where two chunks have not seen the same states."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from pgmext.bridge.frames import sorted_states
from pgmext.bridge.outlines import Outline
from pgmext.core import MISSING, Dag, Floats, Integers, Labels, PgmextError, check_memory, listing
from pgmext.parameters.counts import count_families
from pgmext.parameters.sources import Chunk

_BYTES_A_CELL = 8 * 12  # counts, prior, tables and EM's few vectors


@dataclass(frozen=True, eq=False)
class Tally:
    """What one reading of the data found.

    Attributes
    ----------
    counts : list of ndarray
        For each variable's table, the counts among the rows that show the whole family.
    gaps : ndarray
        The number of missing cells of each variable.
    other_columns : Labels
        The columns that are no variable.
    """

    dag: Dag
    states: tuple[Labels, ...]
    counts: list[Floats]
    rows: int
    gaps: Integers
    other_columns: Labels

    @property
    def latents(self) -> list[int]:
        """The variables that no row shows."""
        return [v for v, gaps in enumerate(self.gaps) if 0 < gaps == self.rows]

    def __add__(self, other: "Tally") -> "Tally":
        states = tuple(map(union, self.states, other.states))
        return Tally(
            self.dag,
            states,
            list(map(np.add, self.over(states), other.over(states))),
            self.rows + other.rows,
            self.gaps + other.gaps,
            Labels(dict.fromkeys(self.other_columns + other.other_columns)),
        )

    def matches(self, other: "Tally") -> bool:
        """Whether the two could be readings of the same data."""
        states = tuple(map(union, self.states, other.states))
        return (
            self.rows == other.rows
            and np.array_equal(self.gaps, other.gaps)
            and all(map(np.allclose, self.over(states), other.over(states)))
        )

    def over(self, states: tuple[Labels, ...]) -> list[Floats]:
        """The counts on axes that have `states`, which include the tally's own."""
        if states == self.states:
            return self.counts
        check_size(self.dag, list(map(len, states)))
        codes = [list(map(new.find, old)) for old, new in zip(self.states, states, strict=True)]
        tables = []
        for v, counts in enumerate(self.counts):
            family = (*self.dag.parents[v], v)
            tables.append(np.zeros([len(states[u]) for u in family]))
            np.add.at(tables[v], np.ix_(*(np.array(codes[u], int) for u in family)), counts)
        return tables


def tally_chunk(outline: Outline, chunk: Chunk, remedy_for_gaps: str = "") -> Tally:
    """Count a chunk's rows. Where there is a `remedy_for_gaps` to offer, a gap is an error."""
    dag, weights = outline.dag, chunk.weights()
    data = chunk.encode(dag.variables, outline.states, outline.latents)
    gaps = np.array([np.count_nonzero(column == MISSING) for column in data.codes])
    if remedy_for_gaps and gaps.any():
        row = chunk.frame.index[(data.codes == MISSING).any(axis=0).argmax()]
        where = listing(dag.variables[v] for v in gaps.nonzero()[0])
        raise PgmextError(f"Cells of {where} are missing, first in row {row}. {remedy_for_gaps}")
    cards = data.cards
    check_size(dag, cards)
    families = [(*parents, v) for v, parents in enumerate(dag.parents)]
    counts = count_families(data.codes, cards, families, weights)
    others = Labels(chunk.other_columns(dag.variables))
    return Tally(dag, data.states, counts, data.rows, gaps, others)


def union(one: Labels, other: Labels) -> Labels:
    """The states of both, in the order of the one that has them all, or else sorted."""
    if one != other and any(_all_text(states) for states in (one, other)):
        # A CSV reader gives numbers for a chunk where a column of text happens to hold only those.
        one, other = (Labels(dict.fromkeys(map(str, states))) for states in (one, other))
    new = [state for state in other if one.find(state) is None]
    if not new:
        return one
    if all(other.find(state) is not None for state in one):
        return other
    return Labels(sorted_states([*one, *new]))


def _all_text(states: Labels) -> bool:
    return bool(states) and all(isinstance(state, str) for state in states)


def check_size(dag: Dag, cards: Sequence[int]) -> None:
    """Refuse tables that would not fit in memory, as a column of identifiers would make."""
    sizes = [prod(cards[u] for u in (*parents, v)) for v, parents in enumerate(dag.parents)]
    largest = sizes.index(max(sizes))
    shape = " × ".join(f"{cards[u]:,}" for u in (*dag.parents[largest], largest))
    job = f"Learning the tables (that of {dag.variables[largest]!r} has {shape} cells)"
    check_memory(_BYTES_A_CELL * sum(sizes), job)
