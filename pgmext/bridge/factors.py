"""pgmpy's factors to arrays, and back."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Floats, Labels, Network, PgmextError, listing

if TYPE_CHECKING:
    from pgmpy.factors.discrete import DiscreteFactor


def aligned_values(factor: DiscreteFactor, states: Sequence[Labels]) -> Floats:
    """The factor's values with each axis in the order of `states`, matched by label."""
    values = np.asarray(factor.values)
    for axis, (variable, wanted) in enumerate(zip(factor.variables, states, strict=True)):
        listed = states_of(factor, variable)
        if tuple(listed) == wanted:
            continue
        codes = [wanted.find(state) for state in listed]
        if len(codes) != len(wanted) or set(codes) != set(range(len(wanted))):
            raise PgmextError(
                f"The CPD of {factor.variables[0]!r} gives {variable!r} the states "
                f"[{listing(listed)}], but that variable has [{listing(wanted)}]. "
                "Give it state_names that match."
            )
        values = values.take(np.argsort(np.array(codes)), axis)
    return values


def states_of(factor: DiscreteFactor, variable: Hashable) -> Sequence[Hashable]:
    if variable in factor.state_names:
        return factor.state_names[variable]
    return range(factor.cardinality[factor.variables.index(variable)])


def as_likelihoods(network: Network, factors: Iterable[DiscreteFactor]) -> dict[int, Floats]:
    """Virtual evidence as a weight for each state. Several factors on one variable multiply."""
    likelihoods: dict[int, Floats] = {}
    for factor in factors if isinstance(factors, Iterable) else [factors]:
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


def to_factor(network: Network, variables: Sequence[int], values: Floats) -> DiscreteFactor:
    """A factor over some of the network's variables."""
    from pgmpy.factors.discrete import DiscreteFactor

    states = {network.variables[v]: list(network.states[v]) for v in variables}
    return DiscreteFactor(list(states), values.shape, values, states)
