"""Sets of variables as integers with one bit for each. A graph is a list of parent sets.

A set is also an index, so an array of 2^n numbers holds one for every subset of n variables.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Dag, Floats, Integers

Adjacency: TypeAlias = NDArray[np.bool_]


def members(mask: int) -> list[int]:
    """The variables in a set.

    >>> members(0b1010)
    [1, 3]
    """
    variables = []
    while mask:
        lowest = mask & -mask
        variables.append(lowest.bit_length() - 1)
        mask ^= lowest
    return variables


def mask_of(variables: Iterable[int]) -> int:
    """The set of some distinct variables."""
    return sum(1 << v for v in variables)


def edge_matrix(graph: Sequence[int]) -> Adjacency:
    """The edges of a graph, with a row for the parent."""
    edges = np.zeros((len(graph), len(graph)), bool)
    for v, parents in enumerate(graph):
        edges[members(parents), v] = True
    return edges


def ancestor_matrix(graph: Sequence[int]) -> Adjacency:
    """True at [v, u] where u is an ancestor of v."""
    dag = Dag(range(len(graph)), map(members, graph))
    ancestors = np.zeros((len(dag), len(dag)), bool)
    for v in dag.order:
        for parent in dag.parents[v]:
            ancestors[v] |= ancestors[parent]
            ancestors[v, parent] = True
    return ancestors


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
