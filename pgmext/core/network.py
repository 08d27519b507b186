"""An integer-coded Bayesian network with its labels."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pgmext.core.annotations import Annotation, find_caption
from pgmext.core.arrays import Floats
from pgmext.core.cpd_entries import Entries
from pgmext.core.dag import Dag
from pgmext.core.errors import PgmextError, TooLargeError
from pgmext.core.gates import MAX_EXPANDED, Gate
from pgmext.core.intervals import Interval, as_number, intervals_of, locate
from pgmext.core.labels import Labels, unknown
from pgmext.core.limits import format_bytes
from pgmext.core.wording import conditional, listing

Assignment: TypeAlias = Mapping[int, int]
"""State codes by variable code."""

EXACT = 1e-12  # a distribution this close to one is left alone
ROUNDED = 0.01 + EXACT  # a distribution this close to one is normalised


class Network(Dag):
    """A checked discrete Bayesian network.

    Parameters
    ----------
    variables : iterable of hashable
    states : iterable of iterable of hashable
        Each variable's states.
    parents : iterable of iterable of int
        Each variable's parents, by code.
    cpds : iterable of array_like or Gate
        ``cpds[v]`` has an axis for each parent, in order, and a last one for ``v`` itself.
    name : str
    annotations : mapping, optional
        An `Annotation` for any of the variables, by code.

    Attributes
    ----------
    cards : tuple of int
        The number of states of each variable.
    cpds : tuple of ndarray
        The conditional probability distributions to compute with. Each sums to one along its last
        axis. Asking for them expands every gate.
    given_cpds : tuple of ndarray
        The CPDs with the numbers as given, for writing to files.
    gates : dict of Gate
        By variable, the noisy-MAX CPDs.
    parameters, given : tuple
        As `cpds` with each gate's draws in its place, and as `given_cpds` with the gate itself.

    Examples
    --------
    >>> coin = Network(["Coin"], [["heads", "tails"]], [[]], [[0.497, 0.497]])
    >>> coin.cpds[0], coin.encode({"Coin": "tails"})
    (array([0.5, 0.5]), {0: 1})
    """

    def __init__(
        self,
        variables: Iterable[Hashable],
        states: Iterable[Iterable[Hashable]],
        parents: Iterable[Iterable[int]],
        cpds: Iterable[ArrayLike | Gate],
        name: str = "",
        annotations: Mapping[int, Annotation] | None = None,
    ) -> None:
        super().__init__(variables, parents, name, annotations)
        self._set_states(states)
        cpds = [cpd if isinstance(cpd, Gate) else np.asarray(cpd, np.float64) for cpd in cpds]
        copies, self.parameters = self._checked(cpds)
        self.given = tuple(
            cpd if isinstance(cpd, Gate) else copy for cpd, copy in zip(cpds, copies, strict=True)
        )
        self.gates = {
            v: replace(gate, draws=self.parameters[v])
            for v, gate in enumerate(self.given)
            if isinstance(gate, Gate)
        }

    def _set_states(self, states: Iterable[Iterable[Hashable]]) -> None:
        self.states = tuple(map(Labels, states))
        self.cards = tuple(map(len, self.states))
        for variable, labels in zip(self.variables, self.states, strict=True):
            if not labels:
                raise PgmextError(f"Variable {variable!r} has no states.")
            labels.require_distinct("state", f" in variable {variable!r}")

    @cached_property
    def cpds(self) -> tuple[Floats, ...]:
        full = expand({self.variables[v]: gate for v, gate in self.gates.items()})
        return tuple(map(full.get, self.variables, self.parameters))

    @cached_property
    def given_cpds(self) -> tuple[Floats, ...]:
        pairs = zip(self.given, self.cpds, strict=True)
        return tuple(full if isinstance(given, Gate) else given for given, full in pairs)

    @property
    def states_by_label(self) -> dict[Hashable, Labels]:
        """Each variable's states, by its label."""
        return dict(zip(self.variables, self.states, strict=True))

    def family(self, v: int) -> tuple[int, ...]:
        """The variables on the axes of ``cpds[v]``: the parents, then `v`."""
        return (*self.parents[v], v)

    def shape(self, variables: Iterable[int]) -> tuple[int, ...]:
        """The shape of a factor over `variables`."""
        return tuple(map(self.cards.__getitem__, variables))

    def intervals(self, v: int) -> list[Interval] | None:
        """The numbers that each state of `v` stands for, if the states are intervals."""
        if bounds := self.annotation(v).bounds:
            return [Interval(min(ends), max(ends)) for ends in pairwise(bounds)]
        return intervals_of(self.states[v])

    def find_state(self, v: int, label: object) -> int | None:
        """The code of the state of `v` that has this name or caption, or holds this number."""
        code = self.states[v].find(label)
        if code is None:
            code = find_caption(label, self.annotation(v).state_captions)
        if code is None and (x := as_number(label)) is not None and (bins := self.intervals(v)):
            code = int(locate(bins, x))
        return None if code == -1 else code

    def state(self, v: int, label: object) -> int:
        """The code of a state of `v`, or an error that lists the near matches."""
        if (code := self.find_state(v, label)) is not None:
            return code
        name, states = self.variables[v], self.states[v]
        if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>"):
            raise PgmextError(f"{name!r} is given as {label}: leave it out, as row.dropna() does.")
        if as_number(label) is not None and self.intervals(v):
            known = listing(self.annotation(v).bounds or states)
            raise PgmextError(f"{label} is in none of the intervals of {name!r}: {known}.")
        if isinstance(label, list | set | dict) or hasattr(label, "states"):
            raise PgmextError(f"{name!r} needs a single state here, one of {listing(states)}.")
        raise unknown(label, states, "state", f" for variable {name!r}")

    def by_code(self, by_label: Mapping[Any, Any] | None) -> dict[int, Any]:
        """The same values by their variables' codes, in the order given."""
        if by_label is None:
            return {}
        if not hasattr(by_label, "items") or hasattr(by_label, "columns"):
            kind = type(by_label).__name__
            raise PgmextError(f"Expected a mapping from variable to state, not a {kind}.")
        values = {}
        for label, value in by_label.items():
            if (v := self.variable(label)) in values:
                raise PgmextError(f"{self.variables[v]!r} is given twice.")
            values[v] = value
        return values

    def encode(self, assignment: Mapping[Any, Any] | None) -> dict[int, int]:
        """Labels to codes, in the order given."""
        return {v: self.state(v, state) for v, state in self.by_code(assignment).items()}

    def decode(self, assignment: Assignment) -> dict[Hashable, Hashable]:
        """Codes to labels."""
        return {self.variables[v]: self.states[v][state] for v, state in assignment.items()}

    def by_state(self, v: int, numbers: Floats) -> dict[Hashable, float]:
        """A number for each state of `v`, by its label."""
        return dict(zip(self.states[v], numbers.tolist(), strict=True))

    def describe(self, assignment: Assignment) -> str:
        """An assignment as text, such as ``A=active, B=inactive``."""
        return ", ".join(f"{name}={state}" for name, state in self.decode(assignment).items())

    def describe_distribution(self, v: int, configuration: Iterable[int]) -> str:
        """The name of one distribution in ``cpds[v]``, such as ``P(C | A=active)``."""
        given = self.describe(dict(zip(self.parents[v], configuration, strict=True)))
        return conditional(self.variables[v], given)

    def describe_entry(self, variables: Iterable[int], entry: Iterable[int]) -> str:
        """The name of an entry in the CPD of the last of `variables`: ``P(C=on | A=off)``."""
        *given, event = (self.describe({v: s}) for v, s in zip(variables, entry, strict=True))
        return conditional(event, *given)

    def with_cpds(self, cpds: Iterable[ArrayLike]) -> "Network":
        """The same graph and labels with other numbers."""
        return type(self)(
            self.variables, self.states, self.parents, cpds, self.name, self.annotations
        )

    def intervene(self, distributions: Mapping[int, ArrayLike]) -> "Network":
        """Pearl's do(): some variables lose their parents, and take the given `distributions`."""
        parents, cpds = list(self.parents), list[ArrayLike | Gate](self.given)
        for v, distribution in distributions.items():
            parents[v], cpds[v] = (), distribution
        return Network(self.variables, self.states, parents, cpds, self.name, self.annotations)

    def _checked(self, cpds: list[Floats | Gate]) -> tuple[list[Floats], tuple[Floats, ...]]:
        """A copy of the numbers as given, and the same with every distribution summing to one."""
        for v, cpd in enumerate(cpds):
            if cpd.shape != (shape := self.shape(self.family(v))):
                raise PgmextError(
                    f"The CPD of {self.variables[v]!r} has shape {cpd.shape}; "
                    f"its parents and states need {shape}."
                )
        arrays = [cpd.draws if isinstance(cpd, Gate) else cpd for cpd in cpds]
        entries = Entries(array.shape for array in arrays)
        values = entries.join(arrays)
        totals, copies = entries.totals(values), entries.split(values)
        error = np.abs(totals - 1)
        if not ((error <= ROUNDED).all() and (values >= 0).all()):
            bad = ~(error <= ROUNDED) | (np.minimum.reduceat(values, entries.starts) < 0)
            v, configuration = entries.locate(int(bad.argmax()))
            name = self.describe_distribution(v, configuration)
            raise PgmextError(f"The distribution {name} {_fault(copies[v][configuration])}.")
        if (error <= EXACT).all():
            return copies, tuple(copies)
        normalised = values / entries.spread(np.where(error <= EXACT, 1, totals))
        return copies, tuple(entries.split(normalised))


def expand(gates: Mapping[Hashable, Gate]) -> dict[Hashable, Floats]:
    """The full CPDs of `gates`, by the same names, unless they are too large."""
    if 8 * sum(prod(gate.shape) for gate in gates.values()) > MAX_EXPANDED:
        widest = max(gates, key=lambda name: prod(gates[name].shape))
        raise TooLargeError(
            f"This needs noisy CPDs written out in full, which would take over "
            f"{format_bytes(MAX_EXPANDED)}: {widest!r} has {len(gates[widest].shape) - 1:,} "
            "parents. ExactInference, explain, sensitivity and XDSL files keep them compact."
        )
    return {name: gate.expand() for name, gate in gates.items()}


def _fault(distribution: Floats) -> str:
    if np.isnan(distribution).any():
        return "holds NaN"
    if distribution.min() < 0:
        return f"holds the negative number {distribution.min():g}"
    return f"sums to {distribution.sum():g}; it must be within 0.01 of one"
