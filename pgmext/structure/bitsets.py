"""Sets of variables as integers with one bit for each. A graph is a list of parent sets."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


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


def edge_matrix(graph: Sequence[int]) -> NDArray[np.bool_]:
    """The edges of a graph, with a row for the parent."""
    edges = np.zeros((len(graph), len(graph)), bool)
    for v, parents in enumerate(graph):
        edges[members(parents), v] = True
    return edges
