"""The graphs that a search may return, given what the user knows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Dag, Labels, PgmextError, whole_number
from pgmext.structure.bitsets import edge_matrix, members


@dataclass(frozen=True)
class SearchSpace:
    """Which graphs a search may return.

    Attributes
    ----------
    required : list of int
        The parents that each variable must have.
    allowed : ndarray of bool, shape (children, parents)
    max_parents : int
    """

    required: list[int]
    allowed: NDArray[np.bool_]
    max_parents: int

    @cached_property
    def one_way(self) -> NDArray[np.bool_]:
        """The edges whose reverse the user has ruled out, with a row for the parent."""
        return edge_matrix(self.required) | (self.allowed.T & ~self.allowed)

    @classmethod
    def of(
        cls,
        variables: Labels,
        max_parents: int | None = None,
        required: Iterable[Sequence[object]] | None = None,
        forbidden: Iterable[Sequence[object]] | None = None,
    ) -> "SearchSpace":
        """Check and code the rules as a user states them."""
        size = len(variables)
        if max_parents is not None:
            max_parents = whole_number(max_parents, "max_parents")
        allowed = ~np.eye(size, dtype=bool)
        for parent, child in _coded_edges(variables, forbidden, "forbidden"):
            allowed[child, parent] = False
        masks = [0] * size
        for parent, child in _coded_edges(variables, required, "required"):
            masks[child] |= 1 << parent
            edge = f"{variables[parent]} → {variables[child]}"
            if parent != child and not allowed[child, parent]:
                raise PgmextError(f"The edge {edge} is both required and forbidden.")
            if max_parents is not None and masks[child].bit_count() > max_parents:
                raise PgmextError(
                    f"The required edge {edge} gives {variables[child]!r} more than "
                    f"max_parents={max_parents} parents."
                )
        try:
            Dag(variables, map(members, masks))
        except PgmextError as error:
            raise PgmextError(f"No graph can hold all the required edges. {error}") from None
        return cls(masks, allowed, size - 1 if max_parents is None else min(max_parents, size - 1))


def _coded_edges(
    variables: Labels, edges: Iterable[Sequence[object]] | None, kind: str
) -> list[list[int]]:
    coded = []
    for edge in () if edges is None else edges:
        if not isinstance(edge, tuple | list) or len(edge) != 2:
            raise PgmextError(f"A {kind} edge is a (parent, child) pair, not {edge!r}.")
        coded.append([variables.code(end, "variable", f" in a {kind} edge") for end in edge])
    return coded
