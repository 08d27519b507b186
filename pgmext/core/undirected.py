"""Markov networks: a distribution in proportion to a product of factors.

A variable is independent of the rest given its neighbours, so they are held as its `parents`, and
nobody has `children`. A walk by the rules of d-separation then meets no collider, and only an
observed variable stops it, which is separation in an undirected graph.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from pgmext.core.arrays import Floats
from pgmext.core.dag import Dag
from pgmext.core.errors import PgmextError
from pgmext.core.network import Network
from pgmext.core.wording import listing


class UndirectedGraph(Dag):
    """The graph in which the members of each of `cliques` are neighbours."""

    directed = False

    def __init__(self, variables: Sequence[Hashable], cliques: Iterable[Sequence[int]]) -> None:
        Dag.__init__(self, variables, [()] * len(variables))
        neighbours: list[set[int]] = [set() for _ in variables]
        for clique in cliques:
            for v in clique:
                neighbours[v].update(clique)
        self.parents = tuple(tuple(sorted(around - {v})) for v, around in enumerate(neighbours))


class UndirectedNetwork(UndirectedGraph, Network):
    """A checked Markov network. Each of `factors` is a scope, and an array with those axes.

    Examples
    --------
    >>> UndirectedNetwork("ABC", ["xy"] * 3, [((0, 2), np.ones((2, 2)))], [(1, 2)]).parents
    ((2,), (2,), (0, 1))
    """

    def __init__(
        self,
        variables: Sequence[Hashable],
        states: Iterable[Iterable[Hashable]],
        factors: Iterable[tuple[Sequence[int], ArrayLike]],
        edges: Iterable[Sequence[int]] = (),
        name: str = "",
    ) -> None:
        self.factors: list[tuple[tuple[int, ...], Floats]] = [
            (tuple(scope), np.array(values, np.float64, order="C")) for scope, values in factors
        ]
        super().__init__(variables, [*edges, *(scope for scope, _ in self.factors)])
        self._set_states(states)
        self.name, self.gates = name, {}
        for scope, values in self.factors:
            if not are_weights(values):
                raise PgmextError(
                    f"The factor over [{listing(self.labels(scope))}] must hold "
                    "finite numbers, none negative and not all zero."
                )

    def intervene(self, distributions: Mapping[int, ArrayLike]) -> NoReturn:
        raise PgmextError(
            "An intervention needs a Bayesian network: the edges of a Markov network or factor "
            "graph have no direction. Give it as evidence instead."
        )


def are_weights(values: Floats) -> bool:
    """Whether the numbers are finite, none negative and not all zero."""
    return bool(np.isfinite(values).all() and values.min() >= 0 and values.any())
