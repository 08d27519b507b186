"""The one path from a file's names and numbers to a checked network.

A reader knows only its format's syntax. It hands what it finds to a `Draft`, each piece with its
position in the file, and the draft checks it, keeps to the limits and words the errors.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pgmext.core import Floats, Network, ParseError, PgmextError, TooLargeError, suggestion
from pgmext.core.network import ROUNDED
from pgmext.io.networks import labels
from pgmext.io.source import FilePath

MAX_CELLS = 2**25  # in all tables together; the largest standard network has 547,158
MAX_PARENTS = 60  # numpy's arrays have at most 64 axes
POSITION = "pgmext_position"  # a variable's place, where the format dictates another order


class _Variable(NamedTuple):
    states: Sequence[Any]
    properties: Mapping[str, str]
    at: int


class _Table(NamedTuple):
    parents: Sequence[str]
    values: Floats
    at: int


class Draft:
    """A network as far as it has been read.

    Parameters
    ----------
    path : str or path
    line : callable
        Turns a reader's positions, named ``at`` below, into line numbers.
    """

    def __init__(self, path: FilePath, line: Callable[[int], int]) -> None:
        self._path, self._line = path, line
        self._name = ""
        self._variables: dict[str, _Variable] = {}
        self._tables: dict[str, _Table] = {}
        self._cells = 0

    def error(self, problem: str, at: int) -> ParseError:
        return ParseError(problem, self._path, self._line(at))

    def refusal(self, name: str, kind: str, at: int) -> ParseError:
        """The error for a node of a `kind` that a discrete Bayesian network does not have."""
        return self.error(f"{name!r} is {kind}; expected only discrete chance nodes", at)

    def numbers(self, text: str, at: int) -> Floats:
        """The numbers in `text`, which white space parts."""
        words = text.split()
        try:
            return np.fromiter(map(float, words), np.float64, len(words))
        except ValueError:
            wrong = next(word for word in re.finditer(r"\S+", text) if not is_number(word[0]))
            line = self._line(at) + text[: wrong.end()].lstrip().count("\n")
            problem = f"expected a number, found {wrong[0][:30]!r}"
            raise ParseError(problem, self._path, line) from None

    def set_name(self, name: str, properties: Mapping[str, str], at: int) -> None:
        (label,) = self._restore([name], properties.get(labels.NAME), at)
        self._name = "" if label == labels.UNNAMED else str(label)

    def add_variable(
        self, name: str, states: Sequence[Any], properties: Mapping[str, str], at: int
    ) -> None:
        if name in self._variables:
            raise self.error(f"expected one declaration of {name!r}, found a second", at)
        if not states:
            raise self.error(f"expected the states of {name!r}, found none", at)
        if len(set(states)) < len(states):
            repeated, _ = Counter(states).most_common(1)[0]
            raise self.error(f"expected distinct states in {name!r}, found {repeated!r} twice", at)
        self._variables[name] = _Variable(states, properties, at)

    def declares(self, name: str) -> bool:
        return name in self._variables

    def states(self, name: str, at: int) -> Sequence[str]:
        if name not in self._variables:
            near = suggestion(name[:100], list(self._variables))
            raise self.error(f"expected a declared variable, found {name[:100]!r}.{near}", at)
        return self._variables[name].states

    def shape(self, name: str, parents: Sequence[str], at: int) -> tuple[int, ...]:
        """The shape of a variable's table, once it is known to be within the limits."""
        shape = tuple(len(self.states(member, at)) for member in (*parents, name))
        if len(set(parents)) < len(parents):
            raise self.error(f"expected distinct parents of {name!r}, found one twice", at)
        self.check_limits(name, shape, at)
        return shape

    def check_limits(self, name: str, shape: Sequence[int], at: int) -> None:
        if len(shape) > MAX_PARENTS + 1:
            excess = f"{name!r} has {len(shape) - 1:,} parents; the limit is {MAX_PARENTS}"
        elif self._cells + prod(shape) > MAX_CELLS:
            excess = f"with {name!r} the tables pass the limit of {MAX_CELLS:,} cells"
        else:
            return
        raise TooLargeError(f"{self.error(excess, at)}.")

    def add_table(self, name: str, parents: Sequence[str], values: Floats, at: int) -> None:
        """Take a table whose variable changes fastest, then its last parent, and so on."""
        if name in self._tables:
            raise self.error(f"expected one table for {name!r}, found a second", at)
        shape = self.shape(name, parents, at)
        self.check_count(name, prod(shape), values.size, at)
        self._cells += values.size
        self._tables[name] = _Table(parents, values.reshape(shape), at)

    def check_count(self, name: str, needed: int, found: int, at: int) -> None:
        if found != needed:
            raise self.error(f"expected {needed:,} numbers for {name!r}, found {found:,}", at)

    def network(self, end: int) -> Network:
        """The checked network, once the file has been read to its `end`."""
        if not self._variables:
            raise self.error("expected at least one variable, found none", end)
        variables = dict(sorted(self._variables.items(), key=lambda pair: _position(pair[1])))
        names: list[Hashable] = []
        states = []
        for name, (own, properties, at) in variables.items():
            if name not in self._tables:
                raise self.error(f"expected a table for {name!r}, found none in the file", at)
            names += self._restore([name], properties.get(labels.NAME), at)
            states.append(self._restore(own, properties.get(labels.STATES), at))
        codes = {name: code for code, name in enumerate(variables)}
        tables = [self._tables[name] for name in variables]
        parents = [[codes[parent] for parent in table.parents] for table in tables]
        try:
            with np.errstate(all="ignore"):
                return Network(names, states, parents, [t.values for t in tables], self._name)
        except PgmextError as error:
            raise self.error(str(error), self._blame(tables, end)) from None

    def _restore(self, words: Sequence[str], value: str | None, at: int) -> Sequence[Hashable]:
        try:
            return labels.restore(words, value)
        except ValueError:
            problem = f"expected labels in the pgmext property, found {str(value)[:60]!r}"
            raise self.error(problem, at) from None

    def _blame(self, tables: Sequence[_Table], end: int) -> int:
        """The position of a table on a cycle or, without one, of the first with a bad column."""
        try:
            TopologicalSorter({name: own.parents for name, own in self._tables.items()}).prepare()
        except CycleError as cycle:
            return self._tables[cycle.args[1][0]].at
        return next((table.at for table in tables if not are_distributions(table.values)), end)


def are_distributions(columns: Floats) -> bool:
    """Whether the numbers along the last axis are probabilities that sum to about one."""
    with np.errstate(all="ignore"):
        return bool(columns.min() >= 0 and np.abs(columns.sum(axis=-1) - 1).max() <= ROUNDED)


def format_columns(table: Floats, separator: str = " ") -> list[str]:
    """Each column of a table as text, in the fewest digits that give the same bits back."""
    return [separator.join(map(repr, own)) for own in table.reshape(-1, table.shape[-1]).tolist()]


def _position(variable: _Variable) -> float:
    position = variable.properties.get(POSITION, "")
    return float(position) if position.isdecimal() else np.inf


def is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
