"""Noisy-OR, noisy-AND and noisy-MAX as CPDs that pgmpy's models accept. See `core.gates`."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from pgmpy.factors.discrete import TabularCPD

from pgmext.core import Floats, Gate, Labels, PgmextError, listing
from pgmext.core.labels import fold
from pgmext.core.network import EXACT, expand

StateNames: TypeAlias = Mapping[Any, Sequence[Hashable]]

_ABSENT = {"false", "no", "0", "absent", "none", "off", "inactive", "negative"}


class NoisyCPD(TabularCPD):
    """A `TabularCPD` that builds its `values` only when they are asked for.

    `state_names` has the variable, and then its parents in the order of `gate`.
    """

    def __init__(self, gate: Gate, state_names: StateNames) -> None:
        self.variables = list(state_names)
        self.variable, self.variable_card = self.variables[0], gate.shape[-1]
        self.cardinality = np.roll(gate.shape, 1)
        self.store_state_names(self.variables, self.cardinality, dict(state_names))
        self._gate = gate
        self._values: Floats | None = None

    @property
    def values(self) -> Floats:
        if self._values is None:
            self._values = self._expanded()
        return self._values

    @values.setter
    def values(self, values: Floats) -> None:
        self._values = values

    @property
    def gate(self) -> Gate | None:
        """The parameters, unless `values` has since been changed."""
        intact = self._values is None or np.array_equal(self._values, self._expanded())
        return self._gate if intact else None

    def _expanded(self) -> Floats:
        return np.moveaxis(expand({self.variable: self._gate})[self.variable], -1, 0).copy()

    def is_valid_cpd(self) -> bool:
        return self.gate is not None or super().is_valid_cpd()

    def copy(self) -> TabularCPD:
        if self.gate is None:
            return super().copy()
        return NoisyCPD(self._gate, {name: self.state_names[name] for name in self.variables})

    def __str__(self) -> str:
        if self.gate is None:
            return super().__str__()
        variable, *parents = self.variables
        causes = [f"{name}={state}" for name in parents for state in self.state_names[name]]
        lines = [f"Noisy CPD of {variable}, over {listing(self.state_names[variable])}"]
        for cause, draw in zip([*causes, "leak"], self._gate.draws, strict=True):
            if draw[self._gate.weakest] < 1:
                lines.append(f"  {cause}: {', '.join(f'{p:g}' for p in draw)}")
        return "\n".join(lines)


def noisy_or(
    variable: Hashable,
    strengths: Mapping[Any, float],
    leak: float = 0,
    *,
    state_names: StateNames | None = None,
    absent: Mapping[Any, Hashable] | None = None,
) -> TabularCPD:
    """The CPD of an effect that each of its causes can bring about on its own.

    Parameters
    ----------
    variable : hashable
        It has two states.
    strengths : dict
        By parent, the probability that it produces the effect when it is present. With 1 for all,
        this is the logical OR.
    leak : float
        The probability that something else does.
    state_names : dict, optional
        States by variable. The default is ``["True", "False"]``, as in pgmpy's `NoisyORCPD`.
    absent : dict, optional
        By variable, the state in which it is absent. By default that is the state that reads
        false, no, 0, absent, none, off, inactive or negative.

    Returns
    -------
    TabularCPD
        Its full ``values`` are built only if something asks for them.

    See Also
    --------
    noisy_and, noisy_max

    Examples
    --------
    >>> noisy_or("Fever", {"Flu": 0.8, "Cold": 0.4}).get_values()[0]
    array([0.88, 0.8 , 0.4 , 0.  ])
    """
    return _binary(_Family(variable, strengths, state_names, absent), strengths, leak, False)


def noisy_and(
    variable: Hashable,
    strengths: Mapping[Any, float],
    leak: float = 0,
    *,
    state_names: StateNames | None = None,
    absent: Mapping[Any, Hashable] | None = None,
) -> TabularCPD:
    """The CPD of an effect that the absence of any of its conditions can prevent.

    Parameters
    ----------
    variable, state_names, absent
        As for `noisy_or`.
    strengths : dict
        By parent, the probability that its absence prevents the effect. With 1 for all, this is
        the logical AND.
    leak : float
        The probability that something else prevents it.

    See Also
    --------
    noisy_or, noisy_max

    Examples
    --------
    >>> noisy_and("Starts", {"Fuel": 1, "Battery": 0.9}).get_values()[0]
    array([1. , 0.1, 0. , 0. ])
    """
    return _binary(_Family(variable, strengths, state_names, absent), strengths, leak, True)


def noisy_max(
    variable: Hashable,
    strengths: Mapping[Any, Mapping[Any, Mapping[Any, float]]],
    leak: Mapping[Any, float] | None = None,
    *,
    state_names: StateNames,
    absent: Mapping[Any, Hashable] | None = None,
) -> TabularCPD:
    """The CPD of a graded effect, which is as strong as the strongest that any cause produces.

    Parameters
    ----------
    variable : hashable
        Its states are in order of strength, with the absent one first or last.
    strengths : dict
        ``strengths[parent][state][grade]`` is the probability that the parent, in that state,
        produces that grade. What is left over produces nothing, and neither do the states that
        are left out, of which each parent needs one.
    leak : dict, optional
        By grade, the probability that something else produces it.
    state_names, absent
        As for `noisy_or`.

    See Also
    --------
    noisy_or, noisy_and

    Examples
    --------
    >>> flu = {"True": {"mild": 0.5, "high": 0.3}}
    >>> grades = {"Fever": ["none", "mild", "high"]}
    >>> print(noisy_max("Fever", {"Flu": flu}, {"mild": 0.01}, state_names=grades))
    Noisy CPD of Fever, over none, mild, high
      Flu=True: 0.2, 0.5, 0.3
      leak: 0.99, 0.01, 0
    """
    family = _Family(variable, strengths, state_names, absent)
    weakest, grades = family.absent(variable), family.states[variable]
    if 0 < weakest < len(grades) - 1:
        raise PgmextError(
            f"List the states of {variable!r} by strength, from or to the absent one."
        )
    draws = []
    for parent, by_state in strengths.items():
        states = family.states[parent]
        given = {states.code(s, "state", f" of {parent!r}"): p for s, p in _items(by_state, parent)}
        link = [family.draw(given.get(s, {}), weakest, parent) for s in range(len(states))]
        if all(draw[weakest] < 1 for draw in link):
            raise PgmextError(f"One state of {parent!r} must produce nothing. Use the leak.")
        draws += link
    return family.cpd([*draws, family.draw(leak or {}, weakest, "leak")], weakest)


class _Family:
    """A child and its parents, with their states."""

    def __init__(
        self, child: Hashable, parents: Any, state_names: StateNames | None, absent: Any
    ) -> None:
        names = Labels([child, *(name for name, _ in _items(parents, "strengths"))])
        names.require_distinct("variable", f" in the CPD of {child!r}")
        self.child, self._absent = child, dict(_items(absent or {}, "absent"))
        self.states = {x: Labels((state_names or {}).get(x, ("True", "False"))) for x in names}

    def absent(self, name: Hashable) -> int:
        states = self.states[name]
        if name in self._absent:
            return states.code(self._absent[name], "state", f" of {name!r}")
        codes = [code for code, state in enumerate(states) if fold(state) in _ABSENT]
        if len(codes) != 1:
            raise PgmextError(
                f"Which of {listing(states)} means that {name!r} is absent? "
                f"Say so with absent={{{name!r}: ...}}."
            )
        return codes[0]

    def draw(self, by_grade: Any, weakest: int, cause: Hashable) -> Floats:
        """A distribution of the child, with the rest of the probability on its `weakest` state."""
        grades = self.states[self.child]
        draw = np.zeros(len(grades))
        for grade, p in _items(by_grade, cause):
            if not (isinstance(p, Real) and 0 <= float(p) <= 1):
                raise PgmextError(f"Expected a probability for {cause!r}, not {p!r}.")
            draw[grades.code(grade, "state", f" of {self.child!r}")] = p
        rest = 1 - draw.sum()
        if rest < -EXACT or (draw[weakest] and rest > EXACT):
            raise PgmextError(f"The probabilities for {cause!r} sum to {draw.sum():g}.")
        draw[weakest] += max(rest, 0)
        return draw

    def cpd(self, draws: list[Floats], weakest: int) -> TabularCPD:
        card, *cards = map(len, self.states.values())
        states = {name: list(labels) for name, labels in self.states.items()}
        return NoisyCPD(Gate(np.array(draws), (*cards, card), weakest), states)


def _binary(family: _Family, strengths: Any, leak: float, by_absence: bool) -> TabularCPD:
    """A noisy-OR or, where absent parents make the child absent, a noisy-AND."""
    if len(grades := family.states[family.child]) != 2:
        raise PgmextError(f"{family.child!r} must have two states. For more, use noisy_max.")
    weakest = family.absent(family.child) ^ by_absence
    nothing, draws = family.draw({}, weakest, ""), []
    for parent, p in strengths.items():
        acting = family.draw({grades[1 - weakest]: p}, weakest, parent)
        absent = family.absent(parent)
        states = range(len(family.states[parent]))
        draws += [acting if (state == absent) == by_absence else nothing for state in states]
    return family.cpd([*draws, family.draw({grades[1 - weakest]: leak}, weakest, "leak")], weakest)


def _items(given: Any, what: Hashable) -> Any:
    if not hasattr(given, "items"):
        raise PgmextError(f"Expected a dict for {what!r}, not {given!r}.")
    return given.items()
