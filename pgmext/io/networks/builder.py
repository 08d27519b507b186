"""The one path from a file's names and numbers to a checked network or influence diagram.

A reader knows only its format's syntax. It hands what it finds to a `NetworkBuilder`, each piece
with its position in the file. The builder checks it, keeps to the limits and words the errors.
"""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any, NamedTuple, TypeVar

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
from pgmext.core.network import expand
from pgmext.io.networks import annotations, identifiers
from pgmext.io.networks.distributions import are_distributions, first_possible, mend
from pgmext.io.source import FilePath

MAX_ENTRIES = 2**25  # in all CPDs together; the largest standard network has 547,158
MAX_PARENTS = 60  # numpy's arrays have at most 64 axes
PLACE = "pgmext_position"  # a variable's place, where the format dictates another order


class _ParsedVariable(NamedTuple):
    states: Sequence[Any]
    properties: Mapping[str, str]
    start: int
    kind: NodeKind


class _ParsedCpd(NamedTuple):
    parents: Sequence[str]
    values: Floats | Gate
    start: int


_Built = TypeVar("_Built", Network, Diagram)


class NetworkBuilder:
    """A network as far as it has been read.

    Parameters
    ----------
    path : str or path
    line : callable
        Turns the ``start`` of a piece, such as an offset in the text, into its line number.
    normalise : bool
        Whether the format takes a distribution's numbers as weights, whatever their sum.

    Attributes
    ----------
    unread : iterable of str
        Names what the file holds and a model does not, beyond looks. Only `convert` iterates it.
    """

    def __init__(self, path: FilePath, line: Callable[[int], int], normalise: bool = False) -> None:
        self._path, self._line, self._normalise = path, line, normalise
        self._shown: dict[str, dict[str, Any]] = {}
        self._name = ""
        self._variables: dict[str, _ParsedVariable] = {}
        self._cpds: dict[str, _ParsedCpd] = {}
        self._utilities: set[str] = set()
        self._entries = 0
        self.unread: Iterable[str] = ()

    def error(self, problem: str, start: int) -> ParseError:
        return ParseError(problem, self._path, self._line(start))

    def refusal(self, name: str, kind: str, start: int) -> ParseError:
        """The error for a node of a `kind` that a discrete Bayesian network does not have."""
        return self.error(f"{name!r} is {kind}; expected only discrete chance nodes", start)

    def stranger(self, name: str, states: Iterable[str], word: str, start: int) -> ParseError:
        """The error for a `word` that is none of a variable's `states`."""
        problem = f"expected a state of {name!r} ({listing(states)}), found {word[:30]!r}"
        return self.error(problem, start)

    def numbers(self, text: str, start: int) -> Floats:
        """The numbers in `text`, which white space parts."""
        words = text.split()
        try:
            return np.fromiter(map(float, words), np.float64, len(words))
        except ValueError:
            wrong = next(word for word in re.finditer(r"\S+", text) if not _is_number(word[0]))
            line = self._line(start) + text[: wrong.end()].lstrip().count("\n")
            problem = f"expected a number, found {wrong[0][:30]!r}"
            raise ParseError(problem, self._path, line) from None

    def set_name(self, name: str, properties: Mapping[str, str], start: int) -> None:
        (label,) = self._restore([name], properties.get(identifiers.NAME), start)
        self._name = "" if label == identifiers.UNNAMED else str(label)

    def add_variable(
        self,
        name: str,
        states: Sequence[Any],
        properties: Mapping[str, str],
        start: int,
        kind: NodeKind = "chance",
    ) -> None:
        if name in self._variables:
            raise self.error(f"expected one declaration of {name!r}, found a second", start)
        if kind == "utility":
            states = [""]
            self._utilities.add(name)
        if not states:
            raise self.error(f"expected the states of {name!r}, found none", start)
        if len(set(states)) < len(states):
            repeated, _ = Counter(states).most_common(1)[0]
            problem = f"expected distinct states in {name!r}, found {repeated!r} twice"
            raise self.error(problem, start)
        self._variables[name] = _ParsedVariable(states, properties, start, kind)

    def annotate(self, name: str, **fields: Any) -> None:
        """Take fields of a variable's `Annotation`, with numbers as the file's words."""
        if any(fields.values()):
            self._shown[name] = {key: value for key, value in fields.items() if value}

    def kind(self, name: str) -> NodeKind | None:
        return self._variables[name].kind if name in self._variables else None

    def codes(self, names: Iterable[str]) -> list[int]:
        """The codes that declared variables have in `network`."""
        codes = {name: code for code, name in enumerate(self._in_order("chance"))}
        return [codes[name] for name in names]

    def states(self, name: str, start: int) -> Sequence[str]:
        if name not in self._variables:
            near = suggestion(name[:100], list(self._variables))
            raise self.error(f"expected a declared variable, found {name[:100]!r}.{near}", start)
        return self._variables[name].states

    def shape(
        self, name: str, parents: Sequence[str], start: int, compact: bool = False
    ) -> tuple[int, ...]:
        """The shape of a variable's CPD, which must be within the limits unless it is `compact`."""
        shape = tuple([len(self.states(member, start)) for member in (*parents, name)])
        if len(set(parents)) < len(parents):
            raise self.error(f"expected distinct parents of {name!r}, found one twice", start)
        if utilities := self._utilities.intersection(parents):
            raise self.error(f"the utility {min(utilities)!r} cannot be a parent", start)
        # A step in a gate's chain has two axes for the child.
        self.check_limits(name, (sum(shape), shape[-1], shape[-1]) if compact else shape, start)
        return shape

    def check_limits(self, name: str, shape: Sequence[int], start: int) -> None:
        if len(shape) > MAX_PARENTS + 1:
            excess = f"{name!r} has {len(shape) - 1:,} parents; the limit is {MAX_PARENTS}"
        elif self._entries + prod(shape) > MAX_ENTRIES:
            excess = f"with {name!r} the CPDs pass the limit of {MAX_ENTRIES:,} entries"
        else:
            return
        raise TooLargeError(f"{self.error(excess, start)}.")

    def add_cpd(self, name: str, parents: Sequence[str], values: Floats | Gate, start: int) -> None:
        """Take a CPD whose variable changes fastest, then its last parent, and so on.

        A utility has one number for each configuration, and a decision's numbers are ignored.
        """
        if name in self._cpds:
            raise self.error(f"expected one CPD for {name!r}, found a second", start)
        if self.kind(name) == "decision":
            for parent in parents:
                self.shape(name, [parent], start)
        elif not isinstance(values, Gate):
            shape = self.shape(name, parents, start)
            self.check_count(name, prod(shape), values.size, start)
            self._entries += values.size
            values = values.reshape(shape)
        self._cpds[name] = _ParsedCpd(parents, values, start)

    def check_count(
        self, name: str, needed: int, given: int, start: int, what: str = "numbers"
    ) -> None:
        if given != needed:
            raise self.error(f"expected {needed:,} {what} for {name!r}, found {given:,}", start)

    def network(self, end: int = 1) -> Network:
        """The checked network of the chance nodes, once the file has been read to its `end`."""
        for name in self._in_order("decision")[:1]:
            problem = (
                f"{name!r} is a decision node, so this is an influence diagram. Open it with "
                "read_diagram, or solve it with pgmext decide FILE"
            )
            raise self.error(problem, self._variables[name].start)
        names = self._in_order("chance")
        graph = self._graph(names, end)
        with np.errstate(all="ignore"):
            try:
                network = Network(cpds=[self._cpds[name].values for name in names], **graph)
            except PgmextError:  # few files need mending, so the others are spared it
                network = self._mended(names, lambda cpds: Network(cpds=cpds, **graph), end)
        if utilities := self._in_order("utility"):
            warnings.warn(
                f"{self._path}: a Bayesian network has no utility nodes, so it leaves aside "
                f"{listing(utilities)}. read_diagram keeps them.",
                stacklevel=4,
            )
        return network

    def diagram(self) -> Diagram:
        """The checked influence diagram of all the nodes."""
        names = self._in_order("chance", "decision", "utility")
        graph, kinds = self._graph(names, 1), [self._variables[name].kind for name in names]
        gates: dict[Hashable, Gate] = {
            name: x.values for name, x in self._cpds.items() if isinstance(x.values, Gate)
        }
        for name, cpd in expand(gates).items():
            self._cpds[str(name)] = self._cpds[str(name)]._replace(values=cpd)
        with np.errstate(all="ignore"):
            return self._mended(names, lambda x: Diagram(kinds=kinds, arrays=x, **graph), 1)

    def scale(self, utility: str, weight: float) -> None:
        """Multiply a utility's numbers."""
        cpd = self._cpds[utility]
        self._cpds[utility] = cpd._replace(values=weight * np.asarray(cpd.values))

    def _in_order(self, *kinds: NodeKind) -> list[str]:
        names = [name for name, variable in self._variables.items() if variable.kind in kinds]
        return sorted(names, key=lambda name: _place(self._variables[name]))

    def _graph(self, names: list[str], end: int) -> dict[str, Any]:
        """What a `Network` or `Diagram` takes beside its numbers."""
        if not names:
            raise self.error("expected at least one variable, found none", end)
        variables, states, annotated = zip(*map(self._labelled, names), strict=True)
        codes = {name: code for code, name in enumerate(names)}
        return {
            "variables": variables,
            "states": states,
            "parents": [[codes[parent] for parent in self._cpds[name].parents] for name in names],
            "name": self._name,
            "annotations": {v: annotation for v, annotation in enumerate(annotated) if annotation},
        }

    def _mended(self, names: list[str], make: Callable[[list[Any]], _Built], end: int) -> _Built:
        """`make` from the numbers as `mend` leaves them, if no empty ones would matter."""
        arrays, empties = {}, {}
        for name in names:
            arrays[name] = values = self._cpds[name].values
            if isinstance(values, Gate) or self.kind(name) == "decision":
                continue
            if self.kind(name) == "chance":
                arrays[name], empties[name] = mend(values, self._normalise)
            else:
                empties[name] = np.isnan(values[..., 0])
                arrays[name] = np.where(empties[name], 0, values[..., 0])
        try:
            built = make(list(arrays.values()))
        except PgmextError as error:
            raise self.error(str(error), self._blame(arrays, end)) from None
        network = built.network if isinstance(built, Diagram) else built
        for v in built.order:
            name, parents = names[v], built.parents[v]
            if (case := first_possible(network, parents, empties.get(name))) is not None:
                given = network.describe(case)
                what = conditional(name, given)
                if name in self._utilities:
                    what = f"the utility {name!r} at {given}"
                problem = f"expected {what}, found it empty or zero, though that case can occur"
                raise self.error(problem, self._cpds[name].start)
        return built

    def _labelled(self, name: str) -> tuple[Hashable, Sequence[Hashable], Annotation | None]:
        """A variable's label, its states' labels and its annotation."""
        words, properties, start, kind = self._variables[name]
        if kind == "decision":
            self._cpds.setdefault(name, _ParsedCpd((), np.empty(0), start))
        elif name not in self._cpds:
            what = "utilities" if kind == "utility" else "a CPD"
            raise self.error(f"expected {what} for {name!r}, found none in the file", start)
        (label,) = self._restore([name], properties.get(identifiers.NAME), start)
        states = self._restore(words, properties.get(identifiers.STATES), start)
        if not properties and name not in self._shown:
            return label, states, None
        try:
            annotation = annotations.read(self._shown.get(name, {}), properties, name, label, words)
        except ValueError:
            raise self.error(f"expected an annotation in {annotations.PROPERTY}", start) from None
        return label, states, annotation

    def _restore(self, words: Sequence[str], value: str | None, start: int) -> Sequence[Hashable]:
        try:
            return identifiers.restore(words, value)
        except ValueError:
            problem = f"expected labels in the pgmext property, found {str(value)[:60]!r}"
            raise self.error(problem, start) from None

    def _blame(self, arrays: Mapping[str, Floats | Gate], end: int) -> int:
        """The position of a CPD on a cycle, or else of the first with bad numbers."""
        try:
            TopologicalSorter({name: cpd.parents for name, cpd in self._cpds.items()}).prepare()
        except CycleError as cycle:
            return self._cpds[cycle.args[1][0]].start
        for name, cpd in arrays.items():
            if isinstance(cpd, Gate) or self.kind(name) == "decision":
                continue
            if not (np.isfinite(cpd).all() if name in self._utilities else are_distributions(cpd)):
                return self._cpds[name].start
        return end


def _place(variable: _ParsedVariable) -> float:
    place = variable.properties.get(PLACE, "")
    return float(place) if place.isdecimal() else np.inf


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
