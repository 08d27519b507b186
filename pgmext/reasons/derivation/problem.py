"""Brings any query to the one form that the rules work on: states given, in a plain graph.

A finding that is a set of states or a likelihood becomes an observed child of its variable, whose
CPD holds the weights (virtual evidence). A variable that is set by intervention is a constant in
its children's CPDs and has none of its own, so it loses every edge.

References
----------
J. Pearl (1988), Probabilistic Reasoning in Intelligent Systems, 2.2.2; (2009), Causality, 3.2.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Captions, Dag, Labels, Network, PgmextError, Query, listing, observed_states
from pgmext.reasons.derivation.elimination import ExactFactor, intended

_FITS_A_FORMULA = re.compile(r"[^,|]{1,24}")


class DerivationProblem:
    """A query whose findings are all states.

    Attributes
    ----------
    network : Network
        Labelled for formulas, with a virtual child for each finding that is no state.
    graph : Dag
        Its graph, without the edges of variables that are set.
    event, given, order : list of int
    do, evidence, fixed : dict
        States by variable. `fixed` has the evidence and any states of the event.
    virtual : dict
        For each virtual child, its exact probability of being observed, by its parent's state.
    """

    def __init__(self, query: Query, order: Any = None) -> None:
        network, self.do, self.event = captioned(query.network), query.do, query.targets
        self.order = [] if order is None else _elimination_order(query, order)
        self.stepwise = order is not None
        self.evidence: dict[int, int] = {}
        self.virtual: dict[int, NDArray[Any]] = {}
        names, parents, cpds = list(network.variables), list(network.parents), list(network.given)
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
            network = Network(names, states, parents, cpds, annotations=network.annotations)
        self.network = network
        uncut = ([u for u in family if u not in self.do] for family in parents)
        self.graph = Dag(names, uncut) if self.do else network
        self.given, self.fixed = list(self.evidence), query.states | self.evidence

    def cpd(self, v: int) -> ExactFactor:
        """The CPD of `v`, held at the evidence and the intervention."""
        if v in self.virtual:
            return ExactFactor(list(self.network.parents[v]), self.virtual[v])
        return ExactFactor.of_cpd(self.network, v).given(self.evidence | self.do)


def captioned(network: Network) -> Network:
    """The network with captions for labels, except those that would make a formula hard to read."""

    def readable(names: Labels, captions: Labels) -> Labels:
        return Labels(
            text if text != str(name) and _FITS_A_FORMULA.fullmatch(text) else name
            for name, text in zip(names, map(str, captions), strict=True)
        )

    if (shown := Captions(network).relabelled()) is not network:
        shown.variables = readable(network.variables, shown.variables)
        shown.states = tuple(map(readable, network.states, shown.states))
    return shown


def caption_key(network: Network, variables: Iterable[int]) -> str:
    """What those of `variables` stand for that a `captioned` network still calls by name."""
    captions = {network.variables[v]: network.annotation(v).caption for v in variables}
    meanings = [f"{name} is “{text}”" for name, text in captions.items() if text not in ("", name)]
    return f"Here {listing(meanings, most=40)}." if meanings else ""


def _elimination_order(query: Query, order: Any) -> list[int]:
    if isinstance(order, set | frozenset):
        raise PgmextError("A set has no order. Give the elimination order as a list.")
    codes = query.network.select(order)
    if isinstance(order, list | tuple) and len(set(order)) < len(order):
        raise PgmextError(f"The elimination order names a variable twice: {listing(order)}.")
    staying = {*query.targets, *observed_states(query.evidence), *query.do}
    if names := listing(query.network.labels(v for v in codes if v in staying)):
        raise PgmextError(
            f"The elimination order names {names}, but what is queried, observed or set is not "
            "summed out."
        )
    return codes
