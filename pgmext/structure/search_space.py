"""The graphs that a search may return, given what the user knows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeAlias

import numpy as np

from pgmext.core import Dag, Labels, PgmextError, whole_number
from pgmext.structure.bitsets import Adjacency, mask_of

Edges: TypeAlias = Iterable[Sequence[object]]


class SearchSpace:
    """The graphs that have the `required` edges, only `allowed` ones, and at most `max_parents`.

    Attributes
    ----------
    smallest : tuple of int
        The graph of the required edges alone.
    one_way : ndarray of bool
        The edges whose reverse the user has ruled out.
    is_informed : bool
        Whether the user has required or ruled out any edge.
    """

    def __init__(self, required: Adjacency, allowed: Adjacency, max_parents: int) -> None:
        self.required, self.allowed, self.max_parents = required, allowed, max_parents
        self.smallest = tuple(mask_of(np.flatnonzero(parents).tolist()) for parents in required.T)
        self.one_way = required | (allowed & ~allowed.T)
        self.is_informed = required.any() or (~allowed).sum() > len(allowed)


@dataclass(eq=False, repr=False, kw_only=True)
class Knowledge:
    """What the user states about the graph."""

    tiers: Iterable[Any] | None = None
    required_edges: Edges | None = None
    forbidden_edges: Edges | None = None
    expert_knowledge: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        """Keep what an iterator gives, or a second fit would find it empty."""
        super().__setattr__(name, list(value) if isinstance(value, Iterator) else value)

    def _space(self, variables: Labels, max_parents: int | None = None) -> SearchSpace:
        """The same in codes, if any graph can agree with all of it."""
        most = len(variables) - 1
        if max_parents is not None:
            most = min(most, whole_number(max_parents, "max_parents"))
        allowed = ~np.eye(len(variables), dtype=bool) & _in_order(variables, self.tiers)
        allowed &= ~_coded_edges(variables, self.forbidden_edges, "forbidden")
        required = _coded_edges(variables, self.required_edges, "required")
        if (expert := self.expert_knowledge) is not None:
            if not hasattr(expert, "temporal_order"):
                kind = type(expert).__name__
                raise PgmextError(f"expert_knowledge must be pgmpy's ExpertKnowledge, not {kind}.")
            required |= _coded_edges(variables, expert.required_edges, "required")
            allowed &= ~_coded_edges(variables, expert.forbidden_edges, "forbidden")
            allowed &= _in_order(variables, expert.temporal_order)
            if expert.search_space:
                allowed &= _coded_edges(variables, expert.search_space, "search space") | required
        try:
            dag = Dag(variables, (np.flatnonzero(parents).tolist() for parents in required.T))
        except PgmextError as error:
            raise PgmextError(f"No graph can hold all the required edges. {error}") from None
        for parent, child in dag.edges:
            edge = f"The edge {variables[parent]} → {variables[child]}"
            if not allowed[parent, child]:
                raise PgmextError(f"{edge} is both required and forbidden, or against the tiers.")
            if len(dag.parents[child]) > most:
                raise PgmextError(
                    f"The required edges give {variables[child]!r} more than "
                    f"max_parents={max_parents} parents."
                )
        return SearchSpace(required, allowed, most)


def _coded_edges(variables: Labels, edges: Edges | None, kind: str) -> Adjacency:
    coded = np.zeros((len(variables),) * 2, bool)
    for edge in () if edges is None else edges:
        if not isinstance(edge, tuple | list) or len(edge) != 2:
            raise PgmextError(f"A {kind} edge is a (parent, child) pair, not {edge!r}.")
        parent, child = (variables.code(end, "variable", f" in a {kind} edge") for end in edge)
        coded[parent, child] = True
    return coded


def _in_order(variables: Labels, tiers: Iterable[object] | None) -> Adjacency:
    """False where a parent is in a later tier than its child."""
    ranks = np.full(len(variables), np.nan)
    if isinstance(tiers, str | set | frozenset | Mapping | Number):
        raise PgmextError(f"tiers is a list of lists of variables, earliest first, not {tiers!r}.")
    for rank, tier in enumerate(() if tiers is None else tiers):
        if isinstance(tier, Iterator):
            raise PgmextError("A tier is a list of variables. An iterator could be read only once.")
        for v in Dag(variables, [()] * len(variables)).select(tier):
            if ranks[v] < rank:
                raise PgmextError(f"Variable {variables[v]!r} is in two tiers.")
            ranks[v] = rank
    return ~(ranks[:, None] > ranks)
