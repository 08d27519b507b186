"""Influence diagrams: several decisions in time, each made on what is known by then."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pgmext import io
from pgmext.bridge import Model, as_network
from pgmext.core import Diagram, Network, PgmextError, encode_query, memory_limit, unknown
from pgmext.decisions.decision_problem import as_numbers, match_configurations
from pgmext.decisions.induction import backward_induction, time_order
from pgmext.decisions.solutions import DiagramSolution


class InfluenceDiagram:
    """A Bayesian network with decisions and utilities.

    Parameters
    ----------
    model : DiscreteBayesianNetwork
    decisions : mapping
        For each decision, what is observed just before it: variables and earlier decisions. All
        that an earlier decision knew is known too. A decision that is a variable of `model` loses
        its CPD and its parents. Any other takes its actions from the first utility that names it.
    utilities : mapping of Series or DataFrame
        By name. Each level of an index, and of the columns, is named after a variable or decision
        and holds its states. Utilities add up, and a cost is a negative one.

    See Also
    --------
    read_diagram : From a file.
    decide : One decision, from a loss matrix.

    Examples
    --------
    >>> import pgmext as px
    >>> health = pd.DataFrame({"active": [-2, -10], "inactive": [-4, 0]}, ["yes", "no"])
    >>> health = health.rename_axis(index="Treat", columns="A")
    >>> gene = px.example_network("gene")
    >>> solution = px.InfluenceDiagram(gene, {"Treat": ["C"]}, {"Health": health}).solve()
    >>> round(solution.expected_utility, 3), solution.policies["Treat"].actions.to_dict()
    (-2.128, {'active': 'yes', 'inactive': 'no'})
    """

    def __init__(
        self,
        model: Model,
        decisions: Mapping[Any, Any],
        utilities: Mapping[Any, pd.Series | pd.DataFrame],
    ) -> None:
        self._diagram = _extended(as_network(model), decisions, utilities)

    def __repr__(self) -> str:
        kinds = self._diagram.kinds
        counts = (f"{kinds.count(kind)} {kind}" for kind in ("chance", "decision", "utility"))
        return f"<InfluenceDiagram of {', '.join(counts)} nodes>"

    @classmethod
    def from_coded(cls, diagram: Diagram) -> Self:
        """Wrap the integer-coded form that `pgmext.io.load_diagram` gives."""
        self = cls.__new__(cls)
        self._diagram = diagram
        return self

    def solve(
        self,
        evidence: Mapping[Any, Any] | None = None,
        *,
        do: Mapping[Any, Any] | None = None,
        order: Any = None,
        max_memory: float | None = None,
    ) -> DiagramSolution:
        """Find the policies of the greatest expected utility.

        Parameters
        ----------
        evidence : mapping, optional
            Findings of any kind, known from the start. A state of a decision fixes its action. A
            finding downstream of a decision needs that action too.
        do : mapping, optional
            States set by intervention. For a decision, that is the same as evidence.
        order : sequence of hashable, optional
            Decisions in the order in which they are made, where the graph leaves that open.
        max_memory : float
            In bytes.

        Returns
        -------
        DiagramSolution
        """
        diagram, limit = self._diagram, memory_limit(max_memory)
        if not diagram.utilities:
            raise PgmextError("The diagram has no utility, so no decision is better than another.")
        if isinstance(order, set | frozenset):
            raise PgmextError("A set has no order. Give the decisions as a list.")
        for given in (evidence, do):
            diagram.require(diagram.network.by_code(given), "chance", "decision")
        query = encode_query(diagram.network, None, evidence, do)
        turns = [] if order is None else diagram.network.select(order)
        diagram.require(turns, "decision")
        dag = time_order(diagram, turns)
        utility, _, stages = backward_induction(diagram, dag, query, limit)
        return DiagramSolution(query, utility, diagram, dag, stages, limit)


def read_diagram(path: str | os.PathLike[str]) -> InfluenceDiagram:
    """Read an influence diagram as GeNIe, Hugin, Netica or pyAgrum saves it.

    Parameters
    ----------
    path : path-like
        An XDSL, NET, DNE or XMLBIF file.

    Returns
    -------
    InfluenceDiagram

    See Also
    --------
    read_network : For a file with no decisions.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> text = '''<smile><nodes>
    ... <decision id="Go"><state id="yes"/><state id="no"/></decision>
    ... <utility id="Fun"><parents>Go</parents><utilities>3 -1</utilities></utility>
    ... </nodes></smile>'''
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "trip.xdsl")).write_text(text)
    ...     read_diagram(path).solve().expected_utility
    3.0
    """
    return InfluenceDiagram.from_coded(io.load_diagram(path))


def _extended(
    network: Network, decisions: Mapping[Any, Any], utilities: Mapping[Any, Any]
) -> Diagram:
    if not (isinstance(decisions, Mapping) and isinstance(utilities, Mapping)):
        raise PgmextError(
            "Give decisions as {name: what is observed before it} and utilities as {name: Series}."
        )
    named: dict[Hashable, list[Hashable]] = {}
    for name, utility in utilities.items():
        axes = utility.axes if isinstance(utility, pd.Series | pd.DataFrame) else []
        if not axes or any(None in axis.names for axis in axes):
            raise PgmextError(
                f"The utility {name!r} must be a Series or DataFrame whose axes are named after "
                "variables, as by rename_axis(index=DECISION, columns=VARIABLE)."
            )
        for axis in axes:
            for level, variable in enumerate(axis.names):
                named.setdefault(variable, list(axis.unique(level)))
    new = [name for name in decisions if network.find_variable(name) is None]
    for name in new:
        if name not in named:
            raise unknown(name, [*network.variables, *named], "decision", " in model or utilities")

    # The network with the new decisions as roots is there to match labels against.
    variables, states = [*network.variables, *new], [*network.states, *map(named.__getitem__, new)]
    parents: list[Sequence[int]] = [*network.parents, *[()] * len(new)]
    uniform = (np.ones(len(named[name])) / len(named[name]) for name in new)
    arrays: list[Any] = [*network.given, *uniform]
    labels = Network(variables, states, parents, arrays, annotations=network.annotations)
    kinds: list[Any] = ["chance"] * len(labels) + ["utility"] * len(utilities)
    for v, observed in labels.by_code(decisions).items():
        kinds[v], parents[v] = "decision", labels.select(observed)
    for name, utility in utilities.items():
        subject = f"utility {name!r}"
        matches = [match_configurations(labels, axis, subject, "value") for axis in utility.axes]
        scope = [v for members, _ in matches for v in members]
        cells = utility.to_numpy()[np.ix_(*(places for _, places in matches))]
        parents.append(scope)
        arrays.append(as_numbers(labels, scope, cells, subject))
    variables, states = [*variables, *utilities], [*states, *[()] * len(utilities)]
    return Diagram(variables, states, kinds, parents, arrays, network.name, network.annotations)
