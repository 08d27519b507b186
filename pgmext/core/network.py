"""An integer-coded Bayesian network with its labels."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgmext.core.dag import Dag
from pgmext.core.errors import PgmextError
from pgmext.core.labels import Labels, unknown
from pgmext.core.wording import conditional

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Evidence: TypeAlias = Mapping[int, int]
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
    cpds : iterable of array_like
        ``cpds[v]`` has an axis for each parent, in order, and a last one for ``v`` itself.
    name : str

    Attributes
    ----------
    cards : tuple of int
        The number of states of each variable.
    cpds : tuple of ndarray
        The conditional probability distributions to compute with. Each sums to one along its last
        axis.
    given_cpds : tuple of ndarray
        The CPDs with the numbers as given, for writing to files.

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
        cpds: Iterable[ArrayLike],
        name: str = "",
    ) -> None:
        super().__init__(variables, parents)
        self.name = name
        self.states = tuple(map(Labels, states))
        self.cards = tuple(map(len, self.states))
        self.given_cpds = tuple(np.array(cpd, np.float64, order="C") for cpd in cpds)
        for variable, labels in zip(self.variables, self.states, strict=True):
            if not labels:
                raise PgmextError(f"Variable {variable!r} has no states.")
            labels.require_distinct("state", f" in variable {variable!r}")
        self.cpds = tuple(map(self._normalised, range(len(self))))

    @property
    def states_by_label(self) -> dict[Hashable, Labels]:
        """Each variable's states, by its label."""
        return dict(zip(self.variables, self.states, strict=True))

    def family(self, v: int) -> tuple[int, ...]:
        """The variables on the axes of ``cpds[v]``: the parents, then `v`."""
        return (*self.parents[v], v)

    def shape(self, variables: Iterable[int]) -> tuple[int, ...]:
        """The shape of a factor over `variables`."""
        return tuple(self.cards[v] for v in variables)

    def state(self, v: int, label: object) -> int:
        """The code of a state of `v`, or an error that lists the near matches."""
        code = self.states[v].find(label)
        if code is not None:
            return code
        name = self.variables[v]
        if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>"):
            raise PgmextError(f"{name!r} is given as {label}: leave it out, as row.dropna() does.")
        raise unknown(label, self.states[v], "state", f" for variable {name!r}")

    def encode(self, assignment: Mapping[Any, Any] | None) -> dict[int, int]:
        """Labels to codes, in the order given."""
        if assignment is None:
            return {}
        if not hasattr(assignment, "items") or hasattr(assignment, "columns"):
            kind = type(assignment).__name__
            raise PgmextError(f"Expected a mapping from variable to state, not a {kind}.")
        coded = {}
        for label, state in assignment.items():
            v = self.variable(label)
            coded[v] = self.state(v, state)
        return coded

    def decode(self, assignment: Evidence) -> dict[Hashable, Hashable]:
        """Codes to labels."""
        return {self.variables[v]: self.states[v][state] for v, state in assignment.items()}

    def describe(self, assignment: Evidence) -> str:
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
        return Network(self.variables, self.states, self.parents, cpds, self.name)

    def intervene(self, distributions: Mapping[int, ArrayLike]) -> "Network":
        """Pearl's do(): some variables lose their parents, and take the given `distributions`."""
        parents, cpds = list(self.parents), list[ArrayLike](self.cpds)
        for v, distribution in distributions.items():
            parents[v], cpds[v] = (), distribution
        return Network(self.variables, self.states, parents, cpds, self.name)

    def _normalised(self, v: int) -> Floats:
        cpd, shape = self.given_cpds[v], self.shape(self.family(v))
        if cpd.shape != shape:
            raise PgmextError(
                f"The CPD of {self.variables[v]!r} has shape {cpd.shape}; "
                f"its parents and states need {shape}."
            )
        sums = cpd.sum(axis=-1, keepdims=True)
        error = np.abs(sums - 1)
        worst = error.max()
        if not (worst <= ROUNDED and cpd.min() >= 0):
            bad = ~((error <= ROUNDED) & (cpd >= 0)).all(axis=-1)
            configuration = np.unravel_index(bad.argmax(), bad.shape)
            name = self.describe_distribution(v, map(int, configuration))
            raise PgmextError(f"The distribution {name} {_fault(cpd[configuration])}.")
        return cpd if worst <= EXACT else cpd / np.where(error <= EXACT, 1, sums)


def _fault(distribution: Floats) -> str:
    if np.isnan(distribution).any():
        return "holds NaN"
    if distribution.min() < 0:
        return f"holds the negative number {distribution.min():g}"
    return f"sums to {distribution.sum():g}; it must be within 0.01 of one"
