"""The graphs that a search may return, given what the user knows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Dag, Labels, PgmextError, whole_number
from pgmext.structure.bitsets import edge_matrix, members

Edges: TypeAlias = Iterable[Sequence[object]]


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

    @property
    def is_informed(self) -> bool:
        """Whether the user has required or ruled out any edge."""
        return any(self.required) or int((~self.allowed).sum()) > len(self.allowed)

    @classmethod
    def of(
        cls,
        variables: Labels,
        max_parents: int | None = None,
        required: Edges | None = None,
        forbidden: Edges | None = None,
        tiers: Iterable[object] | None = None,
        expert: Any = None,
    ) -> "SearchSpace":
        """Check and code what a user states, together with pgmpy's `ExpertKnowledge`."""
        size = len(variables)
        if max_parents is not None:
            max_parents = whole_number(max_parents, "max_parents")
        allowed = ~np.eye(size, dtype=bool) & _in_order(variables, tiers)
        allowed &= ~_coded_edges(variables, forbidden, "forbidden")
        needed = _coded_edges(variables, required, "required")
        if expert is not None:
            if not hasattr(expert, "temporal_order"):
                kind = type(expert).__name__
                raise PgmextError(f"expert_knowledge must be pgmpy's ExpertKnowledge, not {kind}.")
            needed |= _coded_edges(variables, expert.required_edges, "required")
            allowed &= ~_coded_edges(variables, expert.forbidden_edges, "forbidden")
            allowed &= _in_order(variables, expert.temporal_order)
            if expert.search_space:
                allowed &= _coded_edges(variables, expert.search_space, "search space") | needed
        masks = [0] * size
        for child, parent in np.argwhere(needed).tolist():
            masks[child] |= 1 << parent
            edge = f"{variables[parent]} → {variables[child]}"
            if parent != child and not allowed[child, parent]:
                raise PgmextError(
                    f"The edge {edge} is both required and forbidden, or against the tiers."
                )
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


def _coded_edges(variables: Labels, edges: Edges | None, kind: str) -> NDArray[np.bool_]:
    """The edges, with a row for the child."""
    coded = np.zeros((len(variables),) * 2, bool)
    for edge in () if edges is None else edges:
        if not isinstance(edge, tuple | list) or len(edge) != 2:
            raise PgmextError(f"A {kind} edge is a (parent, child) pair, not {edge!r}.")
        parent, child = (variables.code(end, "variable", f" in a {kind} edge") for end in edge)
        coded[child, parent] = True
    return coded


def _in_order(variables: Labels, tiers: Iterable[object] | None) -> NDArray[np.bool_]:
    """False where a parent (column) is in a later tier than its child (row)."""
    ranks = np.full(len(variables), np.nan)
    if isinstance(tiers, str | set):
        raise PgmextError(f"tiers is a list of lists of variables, earliest first, not {tiers!r}.")
    for rank, tier in enumerate(() if tiers is None else tiers):
        for v in Dag(variables, [()] * len(variables)).select(tier):
            if ranks[v] < rank:
                raise PgmextError(f"Variable {variables[v]!r} is in two tiers.")
            ranks[v] = rank
    return ~(ranks > ranks[:, None])
