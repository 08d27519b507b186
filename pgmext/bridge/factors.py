"""pgmpy's factors to arrays, and back."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.core import Floats, Gate, Integers, Labels, Network, PgmextError, listing
from pgmext.core.network import ROUNDED

if TYPE_CHECKING:
    from pgmpy.factors.discrete import DiscreteFactor


def aligned_values(factor: DiscreteFactor, states: Sequence[Labels]) -> Floats:
    """The factor's values with each axis in the order of `states`, matched by label."""
    values = np.asarray(factor.values)
    for axis, (variable, wanted) in enumerate(zip(factor.variables, states, strict=True)):
        if (places := _places(factor, variable, wanted)) is not None:
            values = values.take(places, axis)
    return values


def aligned_cpd(cpd: DiscreteFactor, states: Sequence[Labels]) -> Floats | Gate:
    """`aligned_values` with the CPD's own variable on the last axis. A gate stays one."""
    gate: Gate | None = getattr(cpd, "gate", None)
    if gate is None:
        values = aligned_values(cpd, states)
        return values.transpose(*range(1, values.ndim), 0)
    child, *orders = map(partial(_places, cpd), cpd.variables, states)
    if child is not None:  # only in a dynamic network, whose slices list the states differently
        return np.moveaxis(aligned_values(cpd, states), 0, -1)
    pairs = zip(gate.links, orders, strict=True)
    links = [link if order is None else link[order] for link, order in pairs]
    return replace(gate, draws=np.vstack([*links, gate.draws[-1]]))


def _places(factor: DiscreteFactor, variable: Hashable, wanted: Labels) -> Integers | None:
    """Where the factor lists each of the `wanted` states; None if it has that order."""
    listed = states_of(factor, variable)
    if tuple(listed) == wanted:
        return None
    codes = [wanted.find(state) for state in listed]
    if len(codes) != len(wanted) or set(codes) != set(range(len(wanted))):
        owner = f"factor over [{listing(factor.variables)}]"
        if hasattr(factor, "variable"):
            owner = f"CPD of {factor.variables[0]!r}"
        raise PgmextError(
            f"The {owner} gives {variable!r} the states [{listing(listed)}], but that variable "
            f"has [{listing(wanted)}]. Give it state_names that match."
        )
    return np.argsort(np.array(codes))


def states_of(factor: DiscreteFactor, variable: Hashable) -> Sequence[Hashable]:
    if variable in factor.state_names:
        return factor.state_names[variable]
    return range(factor.cardinality[factor.variables.index(variable)])


def factor_axes(factor: DiscreteFactor) -> dict[Hashable, Labels]:
    """The variable and the states on each axis of a pgmpy factor's values."""
    return {variable: Labels(states_of(factor, variable)) for variable in factor.variables}


def parents_of(cpd: DiscreteFactor, model: Any) -> list[Any]:
    """The variables that a CPD is conditioned on, which must be its parents in the graph."""
    variable, *given = cpd.variables
    if set(given) != set(model.pred[variable]):
        raise PgmextError(
            f"The CPD of {variable!r} is conditioned on [{listing(given)}], "
            f"but its parents in the graph are [{listing(model.pred[variable])}]."
        )
    return given


def as_likelihoods(network: Network, factors: Iterable[DiscreteFactor]) -> dict[int, Floats]:
    """Virtual evidence as a weight for each state. Several factors on one variable multiply."""
    likelihoods: dict[int, Floats] = {}
    for factor in factors:
        if len(getattr(factor, "variables", ())) != 1:
            raise PgmextError(
                "Virtual evidence is a list of TabularCPD or DiscreteFactor, each over one "
                f"variable; {factor!r} is not one."
            )
        v = network.variable(factor.variables[0])
        weights = aligned_values(factor, [network.states[v]]).astype(np.float64)
        if not (np.isfinite(weights).all() and weights.min() >= 0):
            raise PgmextError(
                f"The virtual evidence on {network.variables[v]!r} must be finite and not "
                f"negative: {listing(weights)}."
            )
        likelihoods[v] = likelihoods.get(v, 1.0) * weights
    return likelihoods


def as_joint(joint: DiscreteFactor) -> tuple[Labels, list[Labels], Floats]:
    """The variables, their states, and the checked, normalised array with an axis for each."""
    if not (hasattr(joint, "cardinality") and hasattr(joint, "values")):
        raise PgmextError(f"Expected a pgmpy DiscreteFactor, not {type(joint).__name__}.")
    values = np.asarray(joint.values, float)
    if not values.min() >= 0:
        raise PgmextError("The joint distribution holds a negative number or NaN.")
    if not abs(values.sum() - 1) <= ROUNDED:
        raise PgmextError(
            f"The joint distribution sums to {values.sum():g}; it must be within 0.01 of one. "
            "If it holds counts or weights, call its normalize() first."
        )
    axes = factor_axes(joint)
    return Labels(axes), list(axes.values()), values / values.sum()


def to_factor(network: Network, variables: Sequence[int], values: Floats) -> DiscreteFactor:
    """A factor over some of the network's variables."""
    import pgmpy.factors.discrete

    kind, states = pgmpy.factors.discrete.DiscreteFactor, {}
    for v in variables:
        states[network.variables[v]] = list(network.states[v])
    if pgmpy.config.BACKEND != "numpy" or pgmpy.config.DTYPE != "float64":
        return kind(list(states), values.shape, values, states)
    # The constructor checks what is known already, and takes longer than a compiled query does.
    factor = kind.__new__(kind)
    factor.variables, factor.state_names = list(states), states
    factor.cardinality, factor.values = np.array(values.shape, int), np.array(values, float)
    factor.name_to_no, factor.no_to_name = {}, {}
    for v, name in zip(variables, states, strict=True):
        factor.name_to_no[name] = network.states[v].codes.copy()
        factor.no_to_name[name] = dict(enumerate(network.states[v]))
    return factor
