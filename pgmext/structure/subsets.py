"""Arrays with a number for every subset of the variables, and the parent sets that fill them."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby, islice
from math import inf, prod

import numpy as np

from pgmext.core import Floats, Integers, TooLargeError, progress
from pgmext.structure.bitsets import mask_of
from pgmext.structure.family_scores import MAX_ENTRIES, FamilyScores

MAX_PARENT_SETS = 500_000


def by_size(variables: int) -> list[Integers]:
    """The subsets of that many variables, grouped by their size.

    >>> [layer.tolist() for layer in by_size(2)]
    [[0], [1, 2], [3]]
    """
    sizes = np.bitwise_count(np.arange(1 << variables, dtype=np.uint32))
    return np.split(np.argsort(sizes, kind="stable"), np.bincount(sizes).cumsum()[:-1])


@cache
def memberships(subsets: int) -> Floats:
    """Shape (variables, subsets): one where the subset holds the variable."""
    return (np.arange(subsets) >> np.arange(subsets.bit_length() - 1)[:, None] & 1).astype(float)


@cache
def signs(subsets: int) -> Integers:
    """Minus one for each subset of odd size, and one for the others."""
    return 1 - 2 * (np.bitwise_count(np.arange(subsets)) & 1).astype(np.int8)


def halves(values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each variable, views of the subsets without it and of the same subsets with it.

    Adding the first view to the second, for every variable, sums over subsets; the other way
    round sums over supersets.

    >>> values = np.array([1, 10, 100, 1000])
    >>> for without, with_ in halves(values):
    ...     with_ += without
    >>> values.tolist()
    [1, 11, 101, 1111]
    """
    for v in range(len(values).bit_length() - 1):
        pairs = values.reshape(len(values) >> v + 1, 2, -1)
        yield pairs[:, 0], pairs[:, 1]


def possible_parents(families: FamilyScores, widest: float = inf) -> Iterator[tuple[int, ...]]:
    """Each set within `max_parents` that has at most `widest` configurations, smallest first."""
    cards, widest = families.counter.cards, min(widest, MAX_ENTRIES)
    level: list[tuple[tuple[int, ...], int]] = [((), 1)]
    yield ()
    for _ in range(families.space.max_parents):
        smaller, level = level, []
        for parents, q in smaller:
            for u in range(parents[-1] + 1 if parents else 0, len(cards)):
                if q * cards[u] <= widest:
                    level.append(((*parents, u), q * cards[u]))
                    yield level[-1][0]


def score_parent_sets(
    families: FamilyScores, widest: float = inf
) -> tuple[list[Integers], list[Floats]]:
    """For each variable, the parent sets that it may have, and their scores."""
    sets = []
    for parents in possible_parents(families, widest):
        sets.append(parents)
        if len(sets) > MAX_PARENT_SETS:
            raise TooLargeError(
                f"An exact answer would score more than {MAX_PARENT_SETS:,} parent sets. "
                f"Set max_parents to {len(parents) - 1} or less."
            )
    counter, scores = families.counter, []
    step = max(1, 2**21 // (len(counter.weights) * max(16, len(counter.owners))))
    for _, level in groupby(progress(sets, "Scoring parent sets"), len):
        while chunk := list(islice(level, step)):
            scores.append(families.children(np.array(chunk, int)))
    values = np.concatenate(scores)
    masks = np.array(list(map(mask_of, sets)))
    sizes = np.array([prod(counter.cards[u] for u in parents) for parents in sets])
    space = families.space
    legal_masks, legal_scores = [], []
    for v, required in enumerate(space.required):
        barred = mask_of(np.flatnonzero(~space.allowed[v]).tolist())
        legal = (masks & (barred | required) == required) & (masks != required)
        legal &= sizes * families.cards[v] <= MAX_ENTRIES
        legal_masks.append(np.append(required, masks[legal]))
        legal_scores.append(np.append(families.local(v, required), values[legal, v]))
    return legal_masks, legal_scores
