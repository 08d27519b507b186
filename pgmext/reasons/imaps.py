"""Joint distributions and the graphs that can hold them.

A graph is an *I-map* of a distribution if each variable is independent of its non-descendants
given its parents. That is so exactly when the joint is the product of each variable's
CPD given its parents. An I-map is *minimal* if it stops being one when any edge goes.

References
----------
J. Pearl (1988), Probabilistic reasoning in intelligent systems, chapter 3.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.bridge import as_dag, to_model
from pgmext.bridge.factors import as_joint
from pgmext.core import Dag, Floats, Labels, Network, PgmextError, conditional, listing
from pgmext.report import Blocks, Equation, Heading, Report, Reportable, Table, contrast
from pgmext.report.equations import call, label, times

if TYPE_CHECKING:
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteBayesianNetwork

_TOLERANCE = 1e-9  # relative, so that a rare event can still show a dependence


def _arranged(
    joint: DiscreteFactor, order: Iterable[Hashable] | None, source: str
) -> tuple[list[Hashable], list[Labels], Floats]:
    """The variables, states and values of `joint` in `order`, which names each variable once."""
    variables, states, values = as_joint(joint)
    order = variables if order is None else order
    codes = [variables.code(name, "variable", f" in {source}") for name in order]
    if missing := [name for v, name in enumerate(variables) if v not in codes]:
        raise PgmextError(f"The joint distribution has {listing(missing)}, but {source} does not.")
    names = [variables[v] for v in codes]
    Labels(names).require_distinct("variable", f" in {source}")
    return names, [states[v] for v in codes], values.transpose(codes)


def _margin(joint: Floats, keep: Collection[int]) -> Floats:
    """The other variables summed out. Every axis stays, so that margins broadcast together."""
    return joint.sum(tuple(v for v in range(joint.ndim) if v not in keep), keepdims=True)


def _conditional(joint: Floats, v: int, given: Collection[int]) -> Floats:
    """P(v | given); NaN where the condition has probability zero."""
    family = _margin(joint, [v, *given])
    with np.errstate(invalid="ignore"):
        return family / family.sum(v, keepdims=True)


def _cpd(joint: Floats, v: int, given: Collection[int]) -> Floats:
    """P(v | given); uniform where the condition has probability zero."""
    cpd = _conditional(joint, v, given)
    return np.where(np.isnan(cpd), 1 / joint.shape[v], cpd)


def _differences(joint: Floats, v: int, given: Collection[int], fewer: Collection[int]) -> Floats:
    """How far P(v | given) is from P(v | fewer), beyond rounding, for each configuration."""
    full, reduced = _conditional(joint, v, given), _conditional(joint, v, fewer)
    differences = np.abs(full - reduced)
    return np.where(differences > _TOLERANCE * full, differences, 0.0)


def network_from_joint(
    joint: DiscreteFactor, order: Iterable[Hashable] | None = None
) -> DiscreteBayesianNetwork:
    """Apply the chain rule in `order`, and drop every edge that the numbers do not need.

    Parameters
    ----------
    joint : DiscreteFactor
    order : iterable of hashable, optional
        All the variables. By default, their order in `joint`.

    Returns
    -------
    DiscreteBayesianNetwork
        A minimal I-map with the same joint. A distribution whose parents' states cannot occur
        together is uniform.

    See Also
    --------
    check_imap : Test a given graph.
    ScoreSearch : Learn a graph from data, where independence is never exact.

    Examples
    --------
    >>> import pgmext as px
    >>> joint = prod(cpd.to_factor() for cpd in px.example_network("gene").cpds)
    >>> sorted(px.network_from_joint(joint, ["A", "B", "C"]).edges)
    [('A', 'C'), ('B', 'C')]
    >>> sorted(px.network_from_joint(joint, ["C", "A", "B"]).edges)
    [('A', 'B'), ('C', 'A'), ('C', 'B')]
    """
    if isinstance(order, set | frozenset):
        raise PgmextError("A set has no order. Give the variables in a list.")
    variables, states, values = _arranged(joint, order, "the order")
    parents, cpds = [], []
    for v in range(values.ndim):
        family = _margin(values, range(v + 1))
        kept = list(range(v))
        # What cannot go now cannot go later, when there is less to stand in for it.
        for u in range(v):
            fewer = [w for w in kept if w != u]
            if not _differences(family, v, kept, fewer).any():
                family, kept = _margin(family, [*fewer, v]), fewer
        parents.append(kept)
        cpds.append(_cpd(family, v, kept).reshape([values.shape[u] for u in (*kept, v)]))
    return to_model(Network(variables, states, parents, cpds))


@dataclass(frozen=True)
class Counterexample:
    """A configuration that shows a dependence.

    Attributes
    ----------
    states : dict
        States of the variable, its parents and its other non-descendants.
    given_parents, given_all : float
        The probability of the variable's state given the parents' states, and given all the rest.
    """

    states: dict[Hashable, Hashable]
    given_parents: float
    given_all: float


@dataclass(frozen=True)
class LocalIndependence:
    """The graph's claim that `variable` is independent of `others` given `parents`.

    It is true or false as `holds` is.

    Attributes
    ----------
    variable : hashable
    others, parents : tuple of hashable
    holds : bool
    counterexample : Counterexample or None
        The configuration in which the claim is furthest from true.
    """

    variable: Hashable
    others: tuple[Hashable, ...]
    parents: tuple[Hashable, ...]
    holds: bool
    counterexample: Counterexample | None

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return str(Report(self.spell()))

    def spell(self) -> str:
        given = f" | {listing(self.parents)}" if self.parents else ""
        return f"{self.variable} ⊥ {listing(self.others)}{given}"


@dataclass(frozen=True)
class IMapCheck(Reportable):
    """Whether a graph can hold a joint distribution. It is true or false as `ok` is.

    Attributes
    ----------
    ok : bool
        Whether the graph is an I-map, and so whether the joint factorises over it.
    parents : dict
        Each variable's parents, which give the factorisation.
    factorisation_error : float
        The largest difference between a joint probability and the product of the CPDs.
    independencies : tuple of LocalIndependence
        One for each variable that has a non-descendant besides its parents.
    spare_edges : tuple of (parent, child)
        If `ok`, the edges of which any one could go. A minimal I-map has none.
    """

    ok: bool
    parents: dict[Hashable, tuple[Hashable, ...]]
    factorisation_error: float
    independencies: tuple[LocalIndependence, ...]
    spare_edges: tuple[tuple[Hashable, Hashable], ...]

    def __bool__(self) -> bool:
        return self.ok

    def _blocks(self) -> Blocks:
        claims = self.independencies
        cpds = (call("P", [label(v)], [*map(label, given)]) for v, given in self.parents.items())
        verdict = "holds" if self.ok else f"is out by up to {self.factorisation_error:.3g}"
        yield Heading(f"The graph is {'an' if self.ok else 'not an'} I-map of the joint")
        yield f"Its factorisation {verdict}:"
        yield Equation(call("P", [*map(label, self.parents)]), [(times(*cpds), "")])
        if claims:
            rows = [[claim.spell(), "holds" if claim else "fails"] for claim in claims]
            yield Table(["local independence", "in the joint"], rows)
        else:
            yield "The graph is complete, so it claims no independence."
        yield from (_refutation(c, c.counterexample) for c in claims if c.counterexample)
        if self.spare_edges:
            spare = listing(f"{parent} → {child}" for parent, child in self.spare_edges)
            yield f"It is not minimal. Any one of these edges could go: {spare}."
        elif self.ok:
            yield "It is minimal: no edge can go."


def _refutation(claim: LocalIndependence, example: Counterexample) -> str:
    def probability(given: Sequence[Hashable]) -> str:
        event, *rest = (f"{name}={example.states[name]}" for name in (claim.variable, *given))
        return conditional(event, *rest)

    full, reduced = contrast(example.given_all, example.given_parents)
    return (
        f"{claim.spell()} fails: {probability(claim.parents + claim.others)} = {full}, "
        f"but {probability(claim.parents)} = {reduced}."
    )


def check_imap(graph: Any, joint: DiscreteFactor) -> IMapCheck:
    """Test a graph's factorisation and each of its local independencies on a joint distribution.

    Parameters
    ----------
    graph : DiscreteBayesianNetwork, DAG or networkx.DiGraph
        Only its edges count. It must have the same variables as `joint`.
    joint : DiscreteFactor

    Returns
    -------
    IMapCheck

    See Also
    --------
    network_from_joint : Build a minimal I-map.
    trace_dseparation : Any independence that the graph implies.

    Examples
    --------
    >>> import networkx as nx, pgmext as px
    >>> joint = prod(cpd.to_factor() for cpd in px.example_network("gene").cpds)
    >>> px.check_imap(nx.DiGraph([("A", "C"), ("B", "C")]), joint).ok
    True
    >>> chain = px.check_imap(nx.DiGraph([("A", "C"), ("C", "B")]), joint)
    >>> chain.ok, str(chain.independencies[0])
    (False, 'B ⊥ A | C')
    """
    dag = as_dag(graph)
    names, states, values = _arranged(joint, dag.variables, "the graph")
    tested = (_local_independence(dag, states, values, v) for v in dag.order)
    claims = tuple(claim for claim in tested if claim is not None)
    ok = all(claims)
    families = [_margin(values, [v, *parents]) for v, parents in enumerate(dag.parents)]
    product = prod(_cpd(families[v], v, dag.parents[v]) for v in dag.order)
    spare = [
        (names[u], names[v])
        for u, v in (dag.edges if ok else ())
        if not _differences(families[v], v, dag.parents[v], {*dag.parents[v]} - {u}).any()
    ]
    parents = {names[v]: tuple(dag.labels(dag.parents[v])) for v in dag.order}
    return IMapCheck(ok, parents, float(np.abs(values - product).max()), claims, tuple(spare))


def _local_independence(
    dag: Dag, states: Sequence[Sequence[Hashable]], values: Floats, v: int
) -> LocalIndependence | None:
    parents, below = dag.parents[v], dag.descendants([v])
    others = [u for u in range(len(dag)) if u not in below and u not in parents]
    if not others:
        return None
    given = [*parents, *others]
    values = _margin(values, [v, *given])
    differences = _differences(values, v, given, parents)
    example = None
    if differences.any():
        largest = differences > differences.max() * (1 - _TOLERANCE)
        worst = np.unravel_index(largest.argmax(), largest.shape)
        reduced = np.broadcast_to(_conditional(values, v, parents), differences.shape)
        example = Counterexample(
            {dag.variables[u]: states[u][int(worst[u])] for u in (v, *given)},
            float(reduced[worst]),
            float(_conditional(values, v, given)[worst]),
        )
    rest, parent_names = tuple(dag.labels(others)), tuple(dag.labels(parents))
    return LocalIndependence(dag.variables[v], rest, parent_names, example is None, example)
