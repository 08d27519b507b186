"""Counts for a dynamic network, from a row for each sequence and a column for each (name, slice).

A CPD that many slices share is learned from the sum of their counts. With hidden states the counts
are expected ones, from inference on the unrolled network, and EM is then the Baum-Welch algorithm.

L. Rabiner (1989), "A tutorial on hidden Markov models", Proceedings of the IEEE 77, 257-286.
"""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from pgmext.bridge import label_index
from pgmext.bridge.unfitted import UnfittedModel
from pgmext.core import MISSING, Dag, Dataset, Floats, Integers, Labels, PgmextError, Timed, listing
from pgmext.core.dynamic import MAX_UNROLLED, as_timed, names_of, repeats
from pgmext.parameters.chunks import Chunk
from pgmext.parameters.counts import count_family
from pgmext.parameters.observed_counts import ObservedCounts, check_size, discrete_cells


def encode_sequences(
    dag: Dag, states: Mapping[Hashable, Labels], latents: Iterable[Hashable], chunk: Chunk
) -> tuple[Dataset, Integers, Labels]:
    """The data with a row for each slice, its codes as (names, slices, sequences), and the rest."""
    names, frame, weight = names_of(dag.variables), chunk.frame, chunk.sample_weight
    columns: dict[Hashable, dict[int, pd.Series]] = {}
    others = []
    for label, column in frame.set_axis(range(len(frame))).items():
        if (timed := as_timed(label)) and (code := names.find(timed.name)) is not None:
            if columns.setdefault(names[code], {}).setdefault(timed.slice, column) is not column:
                raise PgmextError(f"The column {label!r} appears more than once.")
        elif not (isinstance(weight, str) and label in (weight, (weight, ""))):
            others.append(label)
    slices = {t for by_slice in columns.values() for t in by_slice}
    if min(slices, default=None) != 0 or max(slices) * len(names) > MAX_UNROLLED:
        raise PgmextError(
            "A dynamic network is learned from columns (name, slice) with slices counted from 0, "
            f"such as {dag.variables[0]!r}. Columns: {listing(frame.columns) or 'none'}."
        )
    shape = (max(slices) + 1, len(frame))
    index = pd.MultiIndex.from_product(list(map(range, shape)))
    stacked = {code: pd.concat(x).reindex(index) for code, x in enumerate(columns.values())}
    long = pd.DataFrame(stacked).set_axis(label_index(columns), axis=1)
    long.index = pd.MultiIndex.from_product([range(shape[0]), label_index(frame.index)]).swaplevel()
    declared = {name: states[name, 0] for name in names if (name, 0) in states}
    data = Chunk(long, None).encode(names, declared, names_of(latents))
    return data, data.codes.reshape(len(names), *shape), Labels(others)


def count_sequences(unfitted: UnfittedModel, remedy: str, chunk: Chunk) -> ObservedCounts:
    """`count_chunk` for sequences. Its rows are slices, and a CPD that repeats is counted once."""
    dag = unfitted.dag
    data, codes, others = encode_sequences(dag, unfitted.states, unfitted.latents, chunk)
    width, slices, sequences = codes.shape
    absent, lasting = codes == MISSING, np.ones((slices, sequences), bool)
    if remedy:  # a sequence may end before the columns do
        lasting = np.logical_or.accumulate(~absent.all(axis=0)[::-1])[::-1]
        for v, t, row in np.argwhere(absent & lasting)[:1].tolist():
            where = f"{Timed(data.variables[v], t)!r} is missing in row {chunk.frame.index[row]}"
            raise PgmextError(f"{where}. {remedy}")
    for v in (later - width for later in unfitted.static):
        if (changed := (~absent[v] & (codes[v] != codes[v].max(axis=0))).any(axis=0)).any():
            raise PgmextError(
                f"{data.variables[v]!r} changes in row {chunk.frame.index[changed.argmax()]}, but "
                f"the model keeps its state. To learn how it changes, remove the CPD of "
                f"{dag.variables[v + width]!r}."
            )
    weights = np.ones(sequences) if (given := chunk.weights()) is None else given
    cells = discrete_cells(dag, data, np.tile(weights, slices))
    cards = data.cards * 2
    counts = list(map(np.zeros, check_size(dag, cards)))
    pairs = np.concatenate([codes[:, :-1], codes[:, 1:]]).reshape(2 * width, -1)
    later, shared = (pairs, np.tile(weights, slices - 1)), repeats(dag)
    for v, parents in enumerate(dag.parents):
        rows, row_weights = (codes[:, 0], weights) if v < width else later
        counts[shared.get(v, v)] += count_family(rows, cards, (*parents, v), row_weights)
    missing = np.tile((absent & lasting).sum(axis=(1, 2)), 2)
    return ObservedCounts(dag, data.states * 2, counts, int(lasting.sum()), missing, cells, others)


def pooled(dag: Dag, given: list[Floats]) -> list[Floats]:
    """Pseudo-counts with those of each shared CPD in slice 0 only, wherever they were given."""
    counts = list(given)
    for v, first in repeats(dag).items():
        if given[v].any() and given[first].any() and not np.allclose(given[v], given[first]):
            raise PgmextError(
                f"{dag.variables[first]!r} and {dag.variables[v]!r} share one CPD, having no "
                "parent in the slice before, but were given different numbers. Give only one."
            )
        counts[first], counts[v] = np.maximum(given[v], given[first]), np.zeros_like(given[v])
    return counts
