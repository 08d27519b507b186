"""Paths between variables, and what each variable on a path does to it.

A path is blocked at an inner variable in one of two ways. Either the arrows meet there
tail-to-tail or head-to-tail and the variable is observed; or they meet head-to-head (it is a
*collider*) and neither it nor any of its descendants is observed. Two sets of variables are
d-separated if every path between them is blocked, and then they are independent whatever the
CPDs hold. An open path permits dependence, and does not guarantee it.

References
----------
D. Geiger, T. Verma and J. Pearl (1990), Identifying independence in Bayesian networks.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Literal, Self, TypeAlias

from pgmext.core import Captions, Dag, Evidence, listing, observed_states
from pgmext.graph.walks import BayesBall
from pgmext.report import Report

Role: TypeAlias = Literal["tail-to-tail", "head-to-tail", "head-to-head", "undirected"]
Status: TypeAlias = Literal["observed", "partly observed", "set", "not observed"]
_ROLES: tuple[Role, ...] = ("tail-to-tail", "head-to-tail", "head-to-head")
_UNOPENED = "no evidence at or below it"


@dataclass(frozen=True)
class Step:
    """An inner node of a path.

    Attributes
    ----------
    node : hashable
    role : {"tail-to-tail", "head-to-tail", "head-to-head", "undirected"}
    observed : bool
    blocks : bool
    opened_by : hashable or None
        At an open collider: the node itself if it is observed, or its nearest observed descendant.
    """

    node: Hashable
    role: Role
    observed: bool
    blocks: bool
    opened_by: Hashable | None
    status: Status = field(repr=False, compare=False)  # of `opened_by`, or else of the node

    @property
    def collider(self) -> bool:
        return self.role == "head-to-head"

    @property
    def reason(self) -> str:
        """Why the node blocks the path or lets it through."""
        if self.collider and self.blocks:
            return f"neither {self.node} nor a descendant is observed"
        if self.opened_by in (None, self.node):
            return f"{self.node} is {self.status}"
        return f"{self.node}'s descendant {self.opened_by} is {self.status}"


@dataclass(frozen=True)
class Path:
    """A simple path. It prints as ``a → e ← f``.

    Attributes
    ----------
    nodes : tuple of hashable
    forward : tuple of bool
        Whether each edge points along the path; None for an undirected edge.
    open : bool
    steps : tuple of Step
        One for each inner node.
    """

    nodes: tuple[Hashable, ...]
    forward: tuple[bool | None, ...]
    open: bool
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        return str(Report(self._spell(range(len(self.nodes)))))

    def captioned(self, graph: Dag) -> Self:
        """The same path with each node called by its caption in `graph`."""
        if not graph.annotations:
            return self
        caption, steps = Captions(graph).variable, []
        for step in self.steps:
            opener = None if step.opened_by is None else caption(step.opened_by)
            steps.append(replace(step, node=caption(step.node), opened_by=opener))
        return replace(self, nodes=tuple(map(caption, self.nodes)), steps=tuple(steps))

    def spell(self, width: int, beside: Iterable["Path"] = ()) -> str:
        """The path in about `width` characters.

        Its ends and a deciding node always show, as does where it parts from each path `beside` it.
        """
        last = len(self.nodes) - 1
        if last < width and len(whole := self._spell(range(last + 1))) <= width:
            return whole
        deciding = [
            place
            for place, step in enumerate(self.steps, 1)
            if (step.collider if self.open else step.blocks)
        ]
        shown = {0, last, *deciding[:1]}
        for other in beside:
            pairs = enumerate(zip(self.nodes, other.nodes, strict=False))
            shown.add(next((place for place, (a, b) in pairs if a != b), 0))
        for place in chain(deciding, range(last)):
            if place not in shown and len(self._spell(sorted({*shown, place}))) > width:
                break
            shown.add(place)
        return self._spell(sorted(shown))

    def _spell(self, places: Iterable[int]) -> str:
        arrows = {False: "←", True: "→", None: "–"}
        words = [str(self.nodes[0])]
        for before, place in pairwise(places):
            if place > before + 1:
                words += [arrows[self.forward[before]], "…"]
            words += [arrows[self.forward[place - 1]], str(self.nodes[place])]
        return " ".join(words)

    @property
    def blockers(self) -> list[Step]:
        return [step for step in self.steps if step.blocks]

    @property
    def colliders(self) -> list[Step]:
        return [step for step in self.steps if step.collider]

    @property
    def reason(self) -> str:
        """What blocks the path, or else what opens its colliders."""
        if not self.open:
            blockers = (
                f"{step.node} ({step.role}, {_UNOPENED if step.collider else step.status})"
                for step in self.blockers
            )
            return f"blocked at {listing(blockers, most=3)}"
        openers = [step.reason for step in self.colliders]
        return f"open because {listing(openers, most=3)}" if openers else "open"


class Conditioned:
    """A graph in which some variables are observed. Arguments are codes; paths carry labels.

    Sources and targets are disjoint and unobserved.

    Parameters
    ----------
    dag : Dag
    given : iterable of int
    weighed : iterable of int
        Those whose finding is a set or a likelihood. They open colliders and block nothing.
    do : iterable of int
        Those that are set, and have no parents in `dag`. They block as observed ones do.

    Examples
    --------
    >>> dag = Dag("ABC", [(), (), (0, 1)])
    >>> print(*Conditioned(dag, [2]).open_paths([0], [1]))
    A → C ← B
    >>> Conditioned(dag, []).why_separated([0], [1])
    'A → C ← B is blocked at C (head-to-head, no evidence at or below it)'
    """

    def __init__(
        self, dag: Dag, given: Iterable[int], weighed: Iterable[int] = (), do: Iterable[int] = ()
    ) -> None:
        self.dag = dag
        self.status: dict[int, Status] = dict.fromkeys(given, "observed")
        self.status.update(dict.fromkeys(do, "set"))
        self.given = frozenset(self.status)
        self.status.update({v: "partly observed" for v in weighed if v not in self.given})
        queue = list(self.status)
        self.openers = {v: v for v in queue}  # nearest observed descendants, nearest first
        self._towards_opener = {}
        for v in queue:
            for parent in dag.parents[v]:
                if parent not in self.openers:
                    self.openers[parent] = self.openers[v]
                    self._towards_opener[parent] = v
                    queue.append(parent)
        self.ball = BayesBall(dag, self.given, self.openers)
        self._any = BayesBall(dag, (), range(len(dag)))
        self._steps: dict[tuple[int, Role], Step] = {}  # paths share them

    @classmethod
    def on(cls, dag: Dag, evidence: Evidence, do: Iterable[int] = ()) -> Self:
        """The graph as some findings of any kind and an intervention leave it."""
        return cls(dag, sorted(observed_states(evidence)), sorted(evidence), do)

    def open_route(self, sources: Iterable[int], targets: Iterable[int]) -> list[int] | None:
        """The variables on a shortest open path, in linear time; None if there is none."""
        return next(self.ball.shortest_paths(sources, targets), None)

    def reach(self, sources: Iterable[int]) -> set[int]:
        """`sources`, and each variable with an open path to one, given the other findings."""
        return {position >> 1 for position, _ in self.ball.spread(sources)}

    def open_paths(self, sources: Collection[int], targets: Collection[int]) -> Iterator[Path]:
        """Every open path, shortest first. No inner node is a source or a target."""
        return map(self.trace, self.ball.simple_paths(sources, targets))

    def paths(self, sources: Collection[int], targets: Collection[int]) -> Iterator[Path]:
        """The open paths, then the blocked ones, each shortest first."""
        yield from self.open_paths(sources, targets)
        for path in map(self.trace, self._any.simple_paths(sources, targets)):
            if not path.open:
                yield path

    def why_separated(self, sources: Collection[int], targets: Collection[int]) -> str:
        """One clause on two sets that are d-separated."""
        paths = self.paths(sources, targets)
        shortest = next(paths, None)
        if shortest is None:
            return "no path joins them"
        others = ", and every other path is blocked too" if next(paths, None) else ""
        return f"{shortest.spell(80)} is {shortest.reason}{others}"

    def descent(self, v: int) -> list[int]:
        """`v` and the variables on the way down to its nearest observed descendant."""
        route = [v]
        while route[-1] in self._towards_opener:
            route.append(self._towards_opener[route[-1]])
        return route

    def trace(self, variables: Sequence[int]) -> Path:
        """What each of `variables`, which form a path, does to it."""
        directed, edges = self.dag.directed, pairwise(variables)
        forward = tuple(a in self.dag.parents[b] if directed else None for a, b in edges)
        roles: Iterator[Role] = (
            "undirected" if arrives is None else _ROLES[arrives + (not leaves)]
            for arrives, leaves in pairwise(forward)
        )
        steps = tuple(map(self._step, variables[1:], roles))
        nodes = tuple(map(self.dag.variables.__getitem__, variables))
        return Path(nodes, forward, not any(step.blocks for step in steps), steps)

    def _step(self, v: int, role: Role) -> Step:
        if (v, role) not in self._steps:
            labels, observed = self.dag.variables, v in self.given
            opener = self.openers.get(v) if role == "head-to-head" else None
            blocks = opener is None if role == "head-to-head" else observed
            opened_by = None if opener is None else labels[opener]
            status = self.status.get(v if opener is None else opener, "not observed")
            self._steps[v, role] = Step(labels[v], role, observed, blocks, opened_by, status)
        return self._steps[v, role]


def d_connected(dag: Dag, sources: Iterable[int], given: Iterable[int] = ()) -> set[int]:
    """The unobserved `sources`, and every variable that is d-connected to one, in linear time.

    An observed variable is included if it is d-connected given the other observed variables.

    Examples
    --------
    >>> dag = Dag("ABC", [(), (), (0, 1)])
    >>> d_connected(dag, [0]), d_connected(dag, [0], given=[2])
    ({0, 2}, {0, 1, 2})
    """
    observed = set(given)
    return Conditioned(dag, observed).reach(set(sources) - observed)


def requisite(dag: Dag, variables: Iterable[int], evidence: Evidence) -> Evidence:
    """The findings that the posterior of `variables` depends on, if `evidence` is possible.

    Examples
    --------
    >>> dag = Dag("ABC", [(), (), (0, 1)])
    >>> requisite(dag, [0], {1: 0}), requisite(dag, [0], {1: 0, 2: 1})
    ({}, {1: 0, 2: 1})
    """
    graph = Conditioned.on(dag, evidence)
    connected = graph.reach(set(variables) - graph.given)
    return {v: finding for v, finding in evidence.items() if v in connected}
