"""The one path from a file's names and numbers to a checked network or influence diagram.

A reader knows only its format's syntax. It declares each `Node` to a `NetworkBuilder`, and then
gives each its parents and its numbers. The builder checks them, keeps to the limits and words the
errors. Every piece comes with its *start*: whatever the reader can turn into a line number.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any, cast, get_args

import numpy as np

from pgmext.core import (
    Annotation,
    Diagram,
    Floats,
    Gate,
    Network,
    NodeKind,
    ParseError,
    PgmextError,
    TooLargeError,
    conditional,
    listing,
    suggestion,
)
from pgmext.io.networks import annotations, identifiers
from pgmext.io.networks.distributions import are_distributions, first_possible, mend
from pgmext.io.source import FilePath

MAX_ENTRIES = 2**25  # in all CPDs together; the largest standard network has 547,158
MAX_PARENTS = 60  # numpy's arrays have at most 64 axes
PLACE = "pgmext_position"  # a variable's place, where the format dictates another order


@dataclass(eq=False, slots=True)
class Node:
    """A variable as a file gives it."""

    name: str
    states: Sequence[Any]
    start: object
    kind: NodeKind = "chance"
    properties: Mapping[str, str] = field(default_factory=dict)  # where pgmext keeps labels
    shown: dict[str, Any] = field(default_factory=dict)  # what `annotations.read` takes
    parents: Sequence["Node"] = ()
    shape: tuple[int, ...] = ()
    values: Floats | Gate | None = None
    cpd_start: object = None


class NetworkBuilder:
    """A network as far as it has been read.

    Parameters
    ----------
    path : str or path
    line : callable
        Turns the start of a piece, such as an offset in the text, into its line number.
    normalise : bool
        Whether the format takes a distribution's numbers as weights, whatever their sum.

    Attributes
    ----------
    nodes : dict of Node
        By name.
    unread : iterable of str
        Names what the file holds and a model does not, beyond looks. Only `convert` iterates it.
    """

    def __init__(self, path: FilePath, line: Callable[[Any], int], normalise: bool = False) -> None:
        self.path, self._line, self._normalise = path, line, normalise
        self.nodes: dict[str, Node] = {}
        self.unread: Iterable[str] = ()
        self._name = ""
        self._entries = 0

    def error(self, problem: str, start: object) -> ParseError:
        return ParseError(problem, self.path, 1 if start is None else self._line(start))

    def excess(self, problem: str, start: object) -> TooLargeError:
        return TooLargeError(f"{self.error(problem, start)}.")

    def refusal(self, name: str, kind: str, start: object) -> ParseError:
        """The error for a node of a `kind` that a discrete Bayesian network does not have."""
        return self.error(f"{name!r} is {kind}; expected only discrete chance nodes", start)

    def kind(self, name: str, word: str, start: object) -> NodeKind:
        """The kind of node that a `word` names, unless it is one to refuse."""
        if word not in get_args(NodeKind):
            raise self.refusal(name, f"a {word[:30]} node", start)
        return cast(NodeKind, word)

    def no_state(self, name: str, states: Iterable[str], word: str, start: object) -> ParseError:
        """The error for a `word` that is none of a variable's `states`."""
        problem = f"expected a state of {name!r} ({listing(states)}), found {word[:30]!r}"
        return self.error(problem, start)

    @contextmanager
    def locating(self, start: object) -> Iterator[None]:
        """Add the file and the line to an error from code that knows neither."""
        try:
            yield
        except PgmextError as error:
            raise self.error(str(error), start) from None

    def numbers(self, text: str, start: object) -> Floats:
        """The numbers in `text`, which white space parts."""
        words = iter(text.split())
        try:
            return np.fromiter(map(float, words), np.float64)
        except ValueError:
            read = text.rsplit(maxsplit=len(list(words)))[0].strip()  # it ends in the wrong word
            problem = f"expected a number, found {read.split()[-1][:30]!r}"
            raise ParseError(problem, self.path, self._line(start) + read.count("\n")) from None

    def set_name(self, name: str, properties: Mapping[str, str], start: object) -> None:
        with self.locating(start):
            (label,) = identifiers.restore([name], properties.get(identifiers.NAME))
        self._name = "" if label == identifiers.UNNAMED else str(label)

    def declare(self, node: Node) -> None:
        name = node.name
        if name in self.nodes:
            raise self.error(f"expected one declaration of {name!r}, found a second", node.start)
        if node.kind == "utility":
            node.states = [""]
        if not node.states:
            raise self.error(f"expected the states of {name!r}, found none", node.start)
        if len(set(node.states)) < len(node.states):
            repeated, _ = Counter(node.states).most_common(1)[0]
            problem = f"expected distinct states in {name!r}, found {repeated!r} twice"
            raise self.error(problem, node.start)
        self.nodes[name] = node

    def connect(
        self, name: str, parents: Sequence[str], start: object, compact: bool = False
    ) -> Node:
        """The node, given its parents. Its CPD must be within the limits unless it is `compact`."""
        for member in (*parents, name):
            if member not in self.nodes:
                near = suggestion(member := member[:100], list(self.nodes))
                raise self.error(f"expected a declared variable, found {member!r}.{near}", start)
        node = self.nodes[name]
        if node.cpd_start is not None:
            raise self.error(f"expected one CPD for {name!r}, found a second", start)
        if len(set(parents)) < len(parents):
            raise self.error(f"expected distinct parents of {name!r}, found one twice", start)
        node.parents, node.cpd_start = [self.nodes[parent] for parent in parents], start
        if utilities := [parent.name for parent in node.parents if parent.kind == "utility"]:
            raise self.error(f"the utility {utilities[0]!r} cannot be a parent", start)
        node.shape = shape = tuple([len(member.states) for member in (*node.parents, node)])
        if node.kind != "decision":  # a step in a gate's chain has two axes for the child
            self.check_limits(name, (sum(shape), shape[-1], shape[-1]) if compact else shape, start)
        return node

    def fill(self, node: Node, values: Floats) -> None:
        """Take a CPD whose variable changes fastest, then its last parent, and so on.

        A utility has one number for each configuration of its parents.
        """
        self.check_count(node.name, prod(node.shape), values.size, node.cpd_start)
        self._entries += values.size
        node.values = values.reshape(node.shape)

    def check_limits(self, name: str, shape: Sequence[int], start: object) -> None:
        if len(shape) > MAX_PARENTS + 1:
            problem = f"{name!r} has {len(shape) - 1:,} parents; the limit is {MAX_PARENTS}"
            raise self.excess(problem, start)
        if self._entries + prod(shape) > MAX_ENTRIES:
            problem = f"with {name!r} the CPDs pass the limit of {MAX_ENTRIES:,} entries"
            raise self.excess(problem, start)

    def check_count(
        self, name: str, needed: int, given: int, start: object, what: str = "numbers"
    ) -> None:
        if given != needed:
            raise self.error(f"expected {needed:,} {what} for {name!r}, found {given:,}", start)

    def in_order(self, *kinds: NodeKind) -> list[Node]:
        """The nodes of these kinds, in the order of their codes."""
        return sorted((node for node in self.nodes.values() if node.kind in kinds), key=_place)

    def network(self) -> Network:
        """The checked network of the chance nodes."""
        if decisions := self.in_order("decision"):
            problem = (
                f"{decisions[0].name!r} is a decision node, so this is an influence diagram. "
                "Open it with read_diagram, or solve it with pgmext decide FILE"
            )
            raise self.error(problem, decisions[0].start)
        nodes = self.in_order("chance")
        graph, cpds = self._graph(nodes), list[Any](node.values for node in nodes)
        try:
            with np.errstate(all="ignore"):
                network = Network(cpds=cpds, **graph)
        except PgmextError:  # few files need mending, so the others are spared it
            network = self._mended(nodes).network
        if utilities := listing(node.name for node in self.in_order("utility")):
            message = f"a Bayesian network has no utility nodes, so it leaves aside {utilities}"
            warnings.warn(f"{self.path}: {message}. read_diagram keeps them.", stacklevel=4)
        return network

    def diagram(self) -> Diagram:
        """The checked influence diagram of all the nodes."""
        return self._mended(self.in_order("chance", "decision", "utility"))

    def _graph(self, nodes: list[Node]) -> dict[str, Any]:
        """What a `Network` or `Diagram` takes beside its numbers."""
        if not nodes:
            raise self.error("expected at least one variable, found none", None)
        variables, states, annotated = zip(*map(self._labelled, nodes), strict=True)
        codes = {node: code for code, node in enumerate(nodes)}
        return {
            "variables": variables,
            "states": states,
            "parents": [[codes[parent] for parent in node.parents] for node in nodes],
            "name": self._name,
            "annotations": {v: annotation for v, annotation in enumerate(annotated) if annotation},
        }

    def _labelled(self, node: Node) -> tuple[Hashable, Sequence[Hashable], Annotation | None]:
        """A variable's label, its states' labels and its annotation."""
        name, properties = node.name, node.properties
        if node.values is None and node.kind != "decision":
            what = "utilities" if node.kind == "utility" else "a CPD"
            raise self.error(f"expected {what} for {name!r}, found none in the file", node.start)
        if not properties and not any(node.shown.values()):
            return name, node.states, None
        with self.locating(node.start):
            (label,) = identifiers.restore([name], properties.get(identifiers.NAME))
            states = identifiers.restore(node.states, properties.get(identifiers.STATES))
            return label, states, annotations.read(node.shown, properties, name, label, node.states)

    @np.errstate(all="ignore")
    def _mended(self, nodes: list[Node]) -> Diagram:
        """The diagram of the numbers as `mend` leaves them, if no empty ones would matter."""
        graph, kinds = self._graph(nodes), [node.kind for node in nodes]
        arrays, empties = list[Any](node.values for node in nodes), {}
        for v, kind in enumerate(kinds):
            if kind == "utility":
                empties[v] = np.isnan(arrays[v][..., 0])
                arrays[v] = np.where(empties[v], 0, arrays[v][..., 0])
            elif isinstance(arrays[v], np.ndarray):
                arrays[v], empties[v] = mend(arrays[v], self._normalise)
        try:
            diagram = Diagram(kinds=kinds, arrays=arrays, **graph)
        except PgmextError as error:
            raise self.error(str(error), _blame(nodes, arrays)) from None
        for v in diagram.order:
            case = first_possible(diagram.network, diagram.parents[v], empties.get(v))
            if case is not None:
                name, given = nodes[v].name, diagram.network.describe(case)
                what = conditional(name, given)
                if kinds[v] == "utility":
                    what = f"the utility {name!r} at {given}"
                problem = f"expected {what}, found it empty or zero, though that case can occur"
                raise self.error(problem, nodes[v].cpd_start)
        return diagram


def _blame(nodes: list[Node], arrays: list[Any]) -> object:
    """The start of a CPD on a cycle, or else of the first with bad numbers."""
    try:
        TopologicalSorter({node: node.parents for node in nodes}).prepare()
    except CycleError as cycle:
        return cycle.args[1][0].cpd_start
    for node, array in zip(nodes, arrays, strict=True):
        is_right = np.isfinite if node.kind == "utility" else are_distributions
        if isinstance(array, np.ndarray) and not np.all(is_right(array)):
            return node.cpd_start
    return None


def _place(node: Node) -> float:
    place = node.properties.get(PLACE, "")
    return float(place) if place.isdecimal() else np.inf
