"""Labelled counts that add, even where two chunks have not seen the same states."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from pgmext.bridge import require_discrete
from pgmext.bridge.frames import sorted_states
from pgmext.bridge.unfitted import UnfittedModel
from pgmext.core import MISSING, Dag, Dataset, Floats, Integers, Labels, PgmextError, listing
from pgmext.core.limits import check_memory
from pgmext.parameters.chunks import Chunk
from pgmext.parameters.counts import count_families

_BYTES_AN_ENTRY = 8 * 12  # counts, pseudo-counts, CPDs and EM's few vectors


@dataclass(frozen=True, eq=False)
class ObservedCounts:
    """What one reading of the data found, with nothing filled in.

    Attributes
    ----------
    counts : list of ndarray
        For each variable's CPD, the counts among the rows that show the whole family.
    missing : ndarray
        The number of missing values of each variable.
    undeclared_cells : ndarray
        The number of observed cells of each variable whose states nobody declared; 0 for the
        others. A row that stands for several counts as so many.
    other_columns : Labels
        The columns that are no variable.
    """

    dag: Dag
    states: tuple[Labels, ...]
    counts: list[Floats]
    rows: int
    missing: Integers
    undeclared_cells: Floats
    other_columns: Labels

    @property
    def latents(self) -> list[int]:
        """The variables that no row shows."""
        return [v for v, missing in enumerate(self.missing) if 0 < missing == self.rows]

    def __add__(self, other: "ObservedCounts") -> "ObservedCounts":
        states = tuple(map(union, self.states, other.states))
        return ObservedCounts(
            self.dag,
            states,
            list(map(np.add, self.over(states), other.over(states))),
            self.rows + other.rows,
            self.missing + other.missing,
            self.undeclared_cells + other.undeclared_cells,
            Labels(dict.fromkeys(self.other_columns + other.other_columns)),
        )

    def matches(self, other: "ObservedCounts") -> bool:
        """Whether the two could be readings of the same data."""
        states = tuple(map(union, self.states, other.states))
        same_cells = self.rows == other.rows and np.array_equal(self.missing, other.missing)
        return same_cells and all(map(np.allclose, self.over(states), other.over(states)))

    def over(self, states: tuple[Labels, ...]) -> list[Floats]:
        """The counts on axes that have `states`, which include those seen."""
        if states == self.states:
            return self.counts
        widened = list(map(np.zeros, check_size(self.dag, list(map(len, states)))))
        codes = [list(map(new.find, old)) for old, new in zip(self.states, states, strict=True)]
        for v, parents in enumerate(self.dag.parents):
            axes = (np.array(codes[u], int) for u in (*parents, v))
            np.add.at(widened[v], np.ix_(*axes), self.counts[v])
        return widened


def count_chunk(unfitted: UnfittedModel, remedy: str, chunk: Chunk) -> ObservedCounts:
    """Count a chunk's rows. Where there is a `remedy` to offer, a missing value is an error."""
    dag = unfitted.dag
    data, weights = chunk.encode(dag.variables, unfitted.states, unfitted.latents), chunk.weights()
    missing = data.missing
    if remedy and missing.any():
        row = chunk.frame.index[(data.codes == MISSING).any(axis=0).argmax()]
        where = listing(dag.labels(missing.nonzero()[0]))
        raise PgmextError(f"Values of {where} are missing, first in row {row}. {remedy}")
    cells = discrete_cells(dag, data, weights)
    check_size(dag, data.cards)
    families = [(*parents, v) for v, parents in enumerate(dag.parents)]
    counts = count_families(data.codes, data.cards, families, weights)
    others = Labels(chunk.other_columns(dag.variables))
    return ObservedCounts(dag, data.states, counts, data.rows, missing, cells, others)


def discrete_cells(dag: Dag, data: Dataset, weights: Floats | None) -> Floats:
    """A chunk's `undeclared_cells`, unless it already shows that a column is not discrete."""
    cells = np.zeros(len(data.variables))
    for v in data.undeclared:
        seen = data.codes[v] != MISSING
        cells[v] = np.count_nonzero(seen) if weights is None else weights[seen].clip(min=1).sum()
    check_discrete(dag, data.states, cells, partial=True)
    return cells


def union(one: Labels, other: Labels) -> Labels:
    """The states of both, in the order of the one that has them all, or else sorted."""
    if one == other:
        return one
    if any(states and all(isinstance(x, str) for x in states) for states in (one, other)):
        # A CSV reader gives numbers for a chunk where a column of text happens to hold only those.
        one, other = (Labels(dict.fromkeys(map(str, states))) for states in (one, other))
    for whole, part in ((one, other), (other, one)):
        if None not in map(whole.find, part):
            return whole
    return Labels(sorted_states([*one, *(state for state in other if one.find(state) is None)]))


def check_discrete(dag: Dag, states: Sequence[Labels], cells: Floats, partial: bool) -> None:
    """Refuse measurements and identifiers among the variables with undeclared `cells`."""
    columns = ((dag.variables[v], states[v], cells[v]) for v in cells.nonzero()[0].tolist())
    require_discrete(columns, partial=partial)


def check_size(dag: Dag, cards: Sequence[int]) -> list[list[int]]:
    """The shape of each CPD, unless they would not fit in memory."""
    shapes = [[cards[u] for u in (*parents, v)] for v, parents in enumerate(dag.parents)]
    largest = max(shapes, key=prod)
    name, size = dag.variables[shapes.index(largest)], " × ".join(f"{n:,}" for n in largest)
    size = f"{size} entries" if len(largest) <= 8 else f"{len(largest) - 1:,} parents"
    job = f"Learning the CPDs in full (that of {name!r} has {size})"
    check_memory(_BYTES_AN_ENTRY * sum(map(prod, shapes)), job)
    return shapes
