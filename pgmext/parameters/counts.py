"""Counting coded rows: the sufficient statistics of every CPD."""

from collections.abc import Sequence
from math import prod

import numpy as np

from pgmext.core import Floats, Integers, code_type

_ROWS_AN_ENTRY = 32


def count_family(
    codes: Integers, cards: Sequence[int], family: Sequence[int], weights: Floats | None = None
) -> Floats:
    """How often each configuration of `family` occurs, among the rows that show all of it.

    Parameters
    ----------
    codes : ndarray of shape (variables, rows)
    cards : sequence of int
        The number of states of every variable.
    family : sequence of int
        The variables on the axes of the result.
    weights : ndarray of shape (rows,), optional

    Examples
    --------
    >>> count_family(np.array([[0, 1, 1, 1], [0, 1, 1, -1]]), (2, 2), (0, 1))
    array([[1., 0.],
           [0., 2.]])
    """
    shape = [cards[v] for v in family]
    size = prod(shape)
    if not size:
        return np.zeros(shape)
    first, *rest = family
    bins = codes[first].astype(code_type(size))  # narrow integers are faster
    signs = codes[first]
    for v in rest:
        bins *= cards[v]
        bins += codes[v]
        signs = signs | codes[v]
    if signs.min(initial=0) < 0:
        bins[signs < 0] = size  # one bin past the end takes the rows with a missing value
    return np.bincount(bins, weights, size)[:size].astype(np.float64).reshape(shape)


def count_families(
    codes: Integers,
    cards: Sequence[int],
    families: Sequence[Sequence[int]],
    weights: Floats | None = None,
) -> list[Floats]:
    """`count_family` for each of `families`.

    A pass over many rows costs more than summing a small array, so fully observed families are
    counted several at a time, in one array over all their variables.
    """

    def small(variables: set[int]) -> bool:
        size = prod(max(cards[v], 2) for v in variables)  # one-state variables still take axes
        return size <= min(codes.shape[1] / _ROWS_AN_ENTRY, 2**14)

    whole = codes.min(axis=1, initial=0) >= 0
    counts: dict[int, Floats] = {}
    groups: list[tuple[set[int], list[int]]] = []
    for index, family in enumerate(families):
        if not (small(set(family)) and whole[list(family)].all()):
            counts[index] = count_family(codes, cards, family, weights)
        elif groups and small(groups[-1][0].union(family)):
            groups[-1][0].update(family)
            groups[-1][1].append(index)
        else:
            groups.append((set(family), [index]))
    for variables, members in groups:
        axes = sorted(variables)
        joint = count_family(codes, cards, axes, weights)
        for index in members:
            kept = list(map(axes.index, families[index]))
            counts[index] = np.einsum(joint, range(len(axes)), kept)  # type: ignore[arg-type]
    return [counts[index] for index in range(len(families))]
