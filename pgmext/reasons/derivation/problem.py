"""Brings any query to the one form that the rules work on: states given, in a plain graph.

A finding that is a set of states or a likelihood becomes an observed child of its variable, whose
CPD holds the weights (virtual evidence). A variable that is set by intervention is a constant in
its children's CPDs and has none of its own, so it loses every edge.

References
----------
J. Pearl (1988), Probabilistic Reasoning in Intelligent Systems, 2.2.2; (2009), Causality, 3.2.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Dag, Network, PgmextError, Query, listing
from pgmext.core.evidence import observed_states
from pgmext.reasons.derivation.elimination import ExactFactor, intended


class DerivationProblem:
    """A query whose findings are all states.

    Attributes
    ----------
    network : Network
        With a virtual child for each finding that is no state.
    graph : Dag
        Its graph, without the edges of variables that are set.
    event, given, order : list of int
    do, evidence, fixed : dict
        States by variable. `fixed` has the evidence and any states of the event.
    virtual : dict
        For each virtual child, its exact probability of being observed, by its parent's state.
    """

    def __init__(self, query: Query, order: Any = None) -> None:
        network, self.do, self.event = query.network, query.do, query.targets
        self.order = [] if order is None else _elimination_order(query, order)
        self.stepwise = order is not None
        self.evidence: dict[int, int] = {}
        self.virtual: dict[int, NDArray[Any]] = {}
        names: list[Hashable] = list(network.variables)
        parents, cpds = list(network.parents), list(network.given)
        for v, finding in query.evidence.items():
            if not isinstance(finding, np.ndarray):
                self.evidence[v] = finding
                continue
            weights = np.array([intended(weight) for weight in finding])
            self.virtual[len(names)] = weights = weights / max(1, *weights)
            self.evidence[len(names)] = 0
            name = f"{names[v]}*"
            while name in names:
                name += "*"
            names.append(name)
            parents.append((v,))
            cpds.append(np.column_stack([weights, 1 - weights]))
        if self.virtual:
            states = [*network.states, *[("yes", "no")] * len(self.virtual)]
            network = Network(names, states, parents, cpds)
        self.network = network
        uncut = ([u for u in family if u not in self.do] for family in parents)
        self.graph = Dag(names, uncut) if self.do else network
        self.given, self.fixed = list(self.evidence), query.states | self.evidence

    def cpd(self, v: int) -> ExactFactor:
        """The CPD of `v`, held at the evidence and the intervention."""
        if v in self.virtual:
            return ExactFactor(list(self.network.parents[v]), self.virtual[v])
        return ExactFactor.of_cpd(self.network, v).given(self.evidence | self.do)


def _elimination_order(query: Query, order: Any) -> list[int]:
    if isinstance(order, set | frozenset):
        raise PgmextError("A set has no order. Give the elimination order as a list.")
    codes = query.network.select(order)
    if isinstance(order, list | tuple) and len(set(order)) < len(order):
        raise PgmextError(f"The elimination order names a variable twice: {listing(order)}.")
    staying = {*query.targets, *observed_states(query.evidence), *query.do}
    if names := listing(query.network.variables[v] for v in codes if v in staying):
        raise PgmextError(
            f"The elimination order names {names}, but what is queried, observed or set is not "
            "summed out."
        )
    return codes
