"""A directed acyclic graph over integer-coded variables."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import accumulate, chain, pairwise

from pgmext.core.annotations import Annotation, find_caption
from pgmext.core.errors import PgmextError
from pgmext.core.labels import Labels, unknown

_BLANK = Annotation()


class Dag:
    """A directed acyclic graph. Variable ``v`` is labelled ``variables[v]``.

    Parameters
    ----------
    variables : iterable of hashable
    parents : iterable of iterable of int
        Each variable's parents, by code, in their declared order.
    name : str
    annotations : mapping, optional
        An `Annotation` for any of the variables, by code.

    Attributes
    ----------
    children : tuple of tuple of int
    order : tuple of int
        A topological order: parents come before their children.

    Examples
    --------
    >>> dag = Dag("CAB", [(1, 2), (), ()])
    >>> dag.order, dag.ancestors([dag.variable("C")])
    ((1, 2, 0), {0, 1, 2})
    """

    directed = True

    def __init__(
        self,
        variables: Iterable[Hashable],
        parents: Iterable[Iterable[int]],
        name: str = "",
        annotations: Mapping[int, Annotation] | None = None,
    ) -> None:
        self.name, self.annotations = name, dict(annotations or {})
        self.variables = Labels(variables)
        self.variables.require_distinct("variable")
        self.parents = tuple(map(tuple, parents))
        for child, family in enumerate(self.parents):
            if len(family) > 1 and len(set(family)) < len(family):
                raise PgmextError(f"Variable {self.variables[child]!r} lists a parent twice.")
        self.children = _inverted(self.parents)
        self.order = self._topological_order()

    def __len__(self) -> int:
        return len(self.variables)

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Each (parent, child) pair."""
        return [(parent, v) for v, parents in enumerate(self.parents) for parent in parents]

    def annotation(self, v: int) -> Annotation:
        """The caption, position and the like of `v`; blank if it has none."""
        return self.annotations.get(v, _BLANK)

    def find_variable(self, label: object) -> int | None:
        """The code of the variable with this name or, failing that, this caption."""
        if (code := self.variables.find(label)) is not None or not self.annotations:
            return code
        return find_caption(label, [self.annotation(v).caption for v in range(len(self))])

    def variable(self, label: object) -> int:
        """The code of a variable, or an error that lists the near matches."""
        if (code := self.find_variable(label)) is None:
            raise unknown(label, self.variables, "variable")
        return code

    def select(self, labels: object) -> list[int]:
        """The codes of one variable or of a collection of them, each once."""
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            return [self.variable(labels)]
        if isinstance(labels, tuple | frozenset) and labels in self.variables.codes:
            return [self.variable(labels)]
        codes = list(dict.fromkeys(map(self.variable, labels)))
        return sorted(codes) if isinstance(labels, set | frozenset) else codes

    def labels(self, variables: Iterable[int]) -> list[Hashable]:
        """The labels of these codes."""
        return [self.variables[v] for v in variables]

    def ancestors(self, variables: Iterable[int]) -> set[int]:
        """`variables` and all their ancestors."""
        return _reachable(variables, self.parents)

    def descendants(self, variables: Iterable[int]) -> set[int]:
        """`variables` and all their descendants."""
        return _reachable(variables, self.children)

    def without_parents(self, variables: Collection[int]) -> "Dag":
        """The graph as an intervention on `variables` leaves it."""
        cut = set(variables)
        parents = (() if v in cut else us for v, us in enumerate(self.parents))
        return Dag(self.variables, parents, self.name, self.annotations)

    def _topological_order(self) -> tuple[int, ...]:
        waiting = list(map(len, self.parents))
        order = [v for v, count in enumerate(waiting) if not count]
        for parent in order:
            for child in self.children[parent]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(self):
            raise PgmextError(f"The graph has a cycle: {self._cycle(waiting)}.")
        return tuple(order)

    def _cycle(self, waiting: list[int]) -> str:
        """Walk up through the variables that never became ready, until one repeats."""
        v = waiting.index(max(waiting))
        steps: dict[int, int] = {}
        while v not in steps:
            steps[v] = len(steps)
            v = next(parent for parent in self.parents[v] if waiting[parent])
        cycle = [*list(steps)[steps[v] :], v]
        return " → ".join(str(self.variables[v]) for v in reversed(cycle))


def _inverted(parents: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
    """The children, by a counting sort. A list for each would keep the garbage collector busy."""
    counts = [0] * len(parents)
    for parent in chain.from_iterable(parents):
        counts[parent] += 1
    starts = [0, *accumulate(counts)]
    places, heads = starts.copy(), [0] * starts[-1]
    for child, family in enumerate(parents):
        for parent in family:
            heads[places[parent]] = child
            places[parent] += 1
    return tuple([tuple(heads[start:end]) for start, end in pairwise(starts)])


def _reachable(start: Iterable[int], neighbours: tuple[Iterable[int], ...]) -> set[int]:
    seen = set(start)
    stack = list(seen)
    while stack:
        for other in neighbours[stack.pop()]:
            if other not in seen:
                seen.add(other)
                stack.append(other)
    return seen
