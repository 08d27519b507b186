"""The one path from a file's names and numbers to a checked network.

A reader knows only its format's syntax. It hands what it finds to a `NetworkBuilder`, each piece
with its position in the file. The builder checks it, keeps to the limits and words the errors.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pgmext.core import Floats, Gate, Network, ParseError, PgmextError, TooLargeError, suggestion
from pgmext.core.network import ROUNDED
from pgmext.io.networks import identifiers
from pgmext.io.source import FilePath

MAX_ENTRIES = 2**25  # in all CPDs together; the largest standard network has 547,158
MAX_PARENTS = 60  # numpy's arrays have at most 64 axes
PLACE = "pgmext_position"  # a variable's place, where the format dictates another order


class _ParsedVariable(NamedTuple):
    states: Sequence[Any]
    properties: Mapping[str, str]
    start: int


class _ParsedCpd(NamedTuple):
    parents: Sequence[str]
    values: Floats | Gate
    start: int


class NetworkBuilder:
    """A network as far as it has been read.

    Parameters
    ----------
    path : str or path
    line : callable
        Turns the ``start`` of a piece, such as an offset in the text, into its line number.
    """

    def __init__(self, path: FilePath, line: Callable[[int], int]) -> None:
        self._path, self._line = path, line
        self._name = ""
        self._variables: dict[str, _ParsedVariable] = {}
        self._cpds: dict[str, _ParsedCpd] = {}
        self._entries = 0

    def error(self, problem: str, start: int) -> ParseError:
        return ParseError(problem, self._path, self._line(start))

    def refusal(self, name: str, kind: str, start: int) -> ParseError:
        """The error for a node of a `kind` that a discrete Bayesian network does not have."""
        return self.error(f"{name!r} is {kind}; expected only discrete chance nodes", start)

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
        self, name: str, states: Sequence[Any], properties: Mapping[str, str], start: int
    ) -> None:
        if name in self._variables:
            raise self.error(f"expected one declaration of {name!r}, found a second", start)
        if not states:
            raise self.error(f"expected the states of {name!r}, found none", start)
        if len(set(states)) < len(states):
            repeated, _ = Counter(states).most_common(1)[0]
            raise self.error(
                f"expected distinct states in {name!r}, found {repeated!r} twice", start
            )
        self._variables[name] = _ParsedVariable(states, properties, start)

    def declares(self, name: str) -> bool:
        return name in self._variables

    def codes(self, names: Iterable[str]) -> list[int]:
        """The codes that declared variables have in `network`."""
        order = sorted(self._variables, key=lambda name: _place(self._variables[name]))
        return list(map({name: code for code, name in enumerate(order)}.__getitem__, names))

    def states(self, name: str, start: int) -> Sequence[str]:
        if name not in self._variables:
            near = suggestion(name[:100], list(self._variables))
            raise self.error(f"expected a declared variable, found {name[:100]!r}.{near}", start)
        return self._variables[name].states

    def shape(
        self, name: str, parents: Sequence[str], start: int, compact: bool = False
    ) -> tuple[int, ...]:
        """The shape of a variable's CPD, which must be within the limits unless it is `compact`."""
        shape = tuple(len(self.states(member, start)) for member in (*parents, name))
        if len(set(parents)) < len(parents):
            raise self.error(f"expected distinct parents of {name!r}, found one twice", start)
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
        """Take a CPD whose variable changes fastest, then its last parent, and so on."""
        if name in self._cpds:
            raise self.error(f"expected one CPD for {name!r}, found a second", start)
        if not isinstance(values, Gate):
            shape = self.shape(name, parents, start)
            self.check_count(name, prod(shape), values.size, start)
            self._entries += values.size
            values = values.reshape(shape)
        self._cpds[name] = _ParsedCpd(parents, values, start)

    def check_count(self, name: str, needed: int, given: int, start: int) -> None:
        if given != needed:
            raise self.error(f"expected {needed:,} numbers for {name!r}, found {given:,}", start)

    def network(self, end: int) -> Network:
        """The checked network, once the file has been read to its `end`."""
        if not self._variables:
            raise self.error("expected at least one variable, found none", end)
        variables = dict(sorted(self._variables.items(), key=lambda pair: _place(pair[1])))
        names: list[Hashable] = []
        states = []
        for name, (words, properties, start) in variables.items():
            if name not in self._cpds:
                raise self.error(f"expected a CPD for {name!r}, found none in the file", start)
            names += self._restore([name], properties.get(identifiers.NAME), start)
            states.append(self._restore(words, properties.get(identifiers.STATES), start))
        codes = {name: code for code, name in enumerate(variables)}
        cpds = [self._cpds[name] for name in variables]
        parents = [[codes[parent] for parent in cpd.parents] for cpd in cpds]
        try:
            with np.errstate(all="ignore"):
                return Network(names, states, parents, [c.values for c in cpds], self._name)
        except PgmextError as error:
            raise self.error(str(error), self._blame(cpds, end)) from None

    def _restore(self, words: Sequence[str], value: str | None, start: int) -> Sequence[Hashable]:
        try:
            return identifiers.restore(words, value)
        except ValueError:
            problem = f"expected labels in the pgmext property, found {str(value)[:60]!r}"
            raise self.error(problem, start) from None

    def _blame(self, cpds: Sequence[_ParsedCpd], end: int) -> int:
        """The position of a CPD on a cycle, or else of the first with a bad distribution."""
        try:
            TopologicalSorter({name: cpd.parents for name, cpd in self._cpds.items()}).prepare()
        except CycleError as cycle:
            return self._cpds[cycle.args[1][0]].start
        full = ((cpd.start, cpd.values) for cpd in cpds if not isinstance(cpd.values, Gate))
        return next((start for start, values in full if not are_distributions(values)), end)


def are_distributions(values: Floats) -> bool:
    """Whether the numbers along the last axis are probabilities that sum to about one."""
    with np.errstate(all="ignore"):
        return bool(values.min() >= 0 and np.abs(values.sum(axis=-1) - 1).max() <= ROUNDED)


def format_distributions(cpd: Floats, separator: str = " ") -> list[str]:
    """Each distribution of a CPD as text, in the fewest digits that give the same bits back."""
    return [separator.join(map(repr, row)) for row in cpd.reshape(-1, cpd.shape[-1]).tolist()]


def _place(variable: _ParsedVariable) -> float:
    place = variable.properties.get(PLACE, "")
    return float(place) if place.isdecimal() else np.inf


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
