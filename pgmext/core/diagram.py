"""An integer-coded influence diagram with its labels."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pgmext.core.annotations import Annotation
from pgmext.core.arrays import Floats
from pgmext.core.dag import Dag
from pgmext.core.errors import PgmextError
from pgmext.core.network import Network

NodeKind: TypeAlias = Literal["chance", "decision", "utility"]


class Diagram(Dag):
    """A checked influence diagram. A decision's parents are known when it is made.

    Parameters
    ----------
    variables, states, parents, name, annotations
        As for a `Network`, of all three kinds of node. A utility's states are ignored.
    kinds : sequence of {"chance", "decision", "utility"}
    arrays : sequence of array_like
        A chance node's CPD; a utility's numbers, with an axis for each parent; None for a decision.

    Attributes
    ----------
    network : Network
        With the same codes. Decisions are uniform roots in it, and utilities roots of one state.
    decisions : list of int
        In a topological order.
    utilities : dict of ndarray
        By code. They add up.

    Examples
    --------
    >>> kinds, arrays = ["decision", "utility"], [None, [3, -1]]
    >>> Diagram(["Go", "Fun"], [["yes", "no"], []], kinds, [(), (0,)], arrays).utilities
    {1: array([ 3., -1.])}
    """

    def __init__(
        self,
        variables: Iterable[Hashable],
        states: Iterable[Sequence[Hashable]],
        kinds: Sequence[NodeKind],
        parents: Iterable[Iterable[int]],
        arrays: Sequence[ArrayLike | None],
        name: str = "",
        annotations: Mapping[int, Annotation] | None = None,
    ) -> None:
        super().__init__(variables, parents, name, annotations)
        self.kinds = tuple(kinds)
        states = [[""] if kind == "utility" else s for s, kind in zip(states, kinds, strict=True)]
        causes, cpds = list(self.parents), list[Any]()
        for v, labels in enumerate(states):
            if kinds[v] == "chance":
                cpds.append(arrays[v])
            else:
                causes[v] = ()
                cpds.append(np.ones(len(labels)) / len(labels))
            if kinds[v] == "utility" and self.children[v]:
                raise PgmextError(f"The utility {self.variables[v]!r} cannot be a parent.")
        self.network = Network(self.variables, states, causes, cpds, name, annotations)
        self.decisions = [v for v in self.order if kinds[v] == "decision"]
        self.utilities = {
            v: self._utility(v, arrays[v]) for v, kind in enumerate(kinds) if kind == "utility"
        }

    def require(self, nodes: Iterable[int], *kinds: NodeKind) -> None:
        """Refuse any of `nodes` that is of another kind."""
        for v in nodes:
            if self.kinds[v] not in kinds:
                name, wanted = self.variables[v], " or ".join(kinds)
                raise PgmextError(
                    f"{name!r} is a {self.kinds[v]} node; this takes a {wanted} node."
                )

    def _utility(self, v: int, array: ArrayLike | None) -> Floats:
        numbers, shape = np.array(array, np.float64), self.network.shape(self.parents[v])
        if numbers.shape != shape or not np.isfinite(numbers).all():
            raise PgmextError(
                f"The utility {self.variables[v]!r} needs a finite number for each configuration "
                f"of its parents, in the shape {shape}."
            )
        return numbers
