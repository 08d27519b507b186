"""Dynamic Bayesian networks: two slices of time, of which the second repeats.

Unrolled, such a network is an ordinary one whose treewidth does not grow with its length. So
filtering, smoothing, prediction and the best path are ordinary queries, in linear time.

K. Murphy (2002), "Dynamic Bayesian networks: representation, inference and learning".
"""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple

from pgmext.core.arguments import whole_number
from pgmext.core.dag import Dag
from pgmext.core.errors import PgmextError, TooLargeError
from pgmext.core.labels import Labels
from pgmext.core.network import Network

MAX_UNROLLED = 10**6  # variables


class Timed(NamedTuple):
    """A variable in one slice. It equals the plain pair, and prints as ``Rain[3]``."""

    name: Hashable
    slice: int

    def __str__(self) -> str:
        return f"{self.name}[{self.slice}]"

    def __repr__(self) -> str:
        return repr(tuple(self))


def as_timed(label: Any) -> Timed | None:
    """The variable that a pair, a pgmpy node or the text of either stands for, if any."""
    if hasattr(label, "to_tuple"):
        label = label.to_tuple()
    elif isinstance(label, str) and (match := re.fullmatch(r"(.+)\[(\d{1,18})\]", label)):
        label = match[1], int(match[2])
    if isinstance(label, tuple) and len(label) == 2 and isinstance(label[1], Integral):
        return Timed(label[0], int(label[1]))
    return None


class DynamicGraph(Dag):
    """The variables of slice 0, and then the same in slice 1. Each is a `Timed`."""

    slices = 2
    """How many there are where nothing else says."""

    def unroll(self, slices: int) -> Dag:
        """Slices 0 to ``slices - 1``, one after another."""
        return Dag(*self._unrolled(slices), self.name)

    def sources(self, slices: int) -> list[int]:
        """For each variable of the unrolled graph, the one here that it is a copy of."""
        width = len(self) // 2
        return [*range(width), *list(range(width, len(self))) * (slices - 1)]

    def reach(self, *mentions: Any) -> int:
        """The slices that it takes to hold the variables, or collections of them, in `mentions`."""
        names, last = names_of(self.variables), -1
        for label in _flattened(mentions):
            if (variable := as_timed(label)) is None or variable.slice < 0:
                raise PgmextError(
                    "A dynamic network's variables are (name, slice), with slices counted from 0, "
                    f"such as {(names[names.find(label) or 0], 0)!r}; {label!r} is not one."
                )
            names.code(variable.name, "variable")
            last = max(last, variable.slice)
        return last + 1 or self.slices

    def _unrolled(self, slices: int) -> tuple[list[Timed], list[tuple[int, ...]]]:
        whole_number(slices, "slices", least=1)
        names = names_of(self.variables)
        if (size := slices * len(names)) > MAX_UNROLLED:
            raise TooLargeError(
                f"{slices:,} slices have {size:,} variables; the limit is {MAX_UNROLLED:,}."
            )
        copies = enumerate(self.sources(slices))
        parents = [tuple([u + copy - v for u in self.parents[v]]) for copy, v in copies]
        return [Timed(name, t) for t in range(slices) for name in names], parents


class DynamicNetwork(DynamicGraph, Network):
    """Two slices with their CPDs.

    Examples
    --------
    >>> cpds = [[0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]]]
    >>> rain = DynamicNetwork([Timed("Rain", 0), Timed("Rain", 1)], ["yn"] * 2, [(), (0,)], cpds)
    >>> rain.unroll(4).parents
    ((), (0,), (1,), (2,))
    """

    def unroll(self, slices: int) -> Network:
        # The slices share these states and CPDs, which need no second check.
        network = _Unrolled.__new__(_Unrolled)
        Dag.__init__(network, *self._unrolled(slices), self.name)
        sources = self.sources(slices)
        for field in ("states", "cards", "given", "parameters"):
            setattr(network, field, tuple(map(getattr(self, field).__getitem__, sources)))
        network.gates = {copy: self.gates[v] for copy, v in enumerate(sources) if v in self.gates}
        return network


class _Unrolled(Network):
    """So many slices of a `DynamicNetwork`."""

    def variable(self, label: object) -> int:
        if (code := self.find_variable(label)) is not None:
            return code
        first = Timed((as_timed(label) or [label])[0], 0)
        if self.find_variable(first) is not None:
            slices = len(self) // len(names_of(self.variables))
            raise PgmextError(
                f"Name a slice from 0 to {slices - 1}, as in {first}, not {label!r}. "
                "In an XDSL file, numslices says how many there are."
            )
        return super().variable(label)


def repeats(dag: Dag) -> dict[int, int]:
    """Of two slices, each variable of the second that has no parent in the first, with its twin."""
    width = len(dag) // 2
    later = range(width, len(dag))
    return {v: v - width for v in later if all(u >= width for u in dag.parents[v])}


def names_of(variables: Iterable[Any]) -> Labels:
    """The names among (name, slice) pairs, each once."""
    return Labels(dict.fromkeys(variable[0] for variable in variables))


def _flattened(mentions: Iterable[Any]) -> Iterator[Any]:
    for mention in mentions:
        if (
            isinstance(mention, Collection)
            and not isinstance(mention, str)
            and not as_timed(mention)
        ):
            yield from mention.keys() if hasattr(mention, "keys") else mention
        elif mention is not None:
            yield mention
