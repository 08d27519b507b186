"""pgmpy's graphs and models to `Dag` and `Network`, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from pgmext.bridge.factors import aligned_values, states_of
from pgmext.core import Dag, Labels, Network, PgmextError, listing

if TYPE_CHECKING:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

Model: TypeAlias = "DiscreteBayesianNetwork | Network"


def as_dag(graph: Any) -> Dag:
    """The graph of a pgmpy model, pgmpy DAG or networkx DiGraph. A `Dag` passes through."""
    graph = getattr(graph, "coded_network", graph)
    if isinstance(graph, Dag):
        return graph
    if not hasattr(graph, "pred"):
        raise PgmextError(
            f"Expected a pgmpy model, pgmpy DAG or networkx DiGraph, not {type(graph).__name__}."
        )
    for a, b in graph.edges():
        if a != b and graph.has_edge(b, a):
            raise PgmextError(
                f"The edge between {a!r} and {b!r} has no direction, or has both. "
                "Choose one for each such edge, as a PDAG's to_dag() does."
            )
    variables = Labels(graph)
    code = variables.codes.__getitem__
    # A list of so many live iterators would keep the garbage collector busy on a large graph.
    return Dag(variables, (map(code, graph.predecessors(variable)) for variable in variables))


def as_network(model: Model) -> Network:
    """A checked, integer-coded copy of a model, which is what `pgmext.reference` works on.

    Parameters
    ----------
    model : DiscreteBayesianNetwork, ExactInference or Network

    Examples
    --------
    >>> import pgmext as px
    >>> network = px.as_network(px.example_network("gene"))
    >>> network.variables, network.parents, network.encode({"C": "inactive"})
    (('A', 'B', 'C'), ((), (), (0, 1)), {2: 1})
    """
    model = getattr(model, "coded_network", model)
    if isinstance(model, Network):
        return model
    if not (hasattr(model, "cpds") and hasattr(model, "pred")):
        raise PgmextError(f"Expected a pgmpy DiscreteBayesianNetwork, not {type(model).__name__}.")
    variables = Labels(model)
    cpds = {cpd.variable: cpd for cpd in model.cpds if hasattr(cpd, "values")}
    if missing := [variable for variable in variables if variable not in cpds]:
        raise PgmextError(f"The model has no CPD for {listing(missing)}. Add or fit its CPDs.")
    states = {variable: Labels(states_of(cpds[variable], variable)) for variable in variables}
    parents, tables = [], []
    for variable in variables:
        given = cpds[variable].variables[1:]
        if set(given) != set(model.pred[variable]):
            raise PgmextError(
                f"The CPD of {variable!r} is conditioned on [{listing(given)}], "
                f"but its parents in the graph are [{listing(model.pred[variable])}]."
            )
        parents.append([variables.codes[parent] for parent in given])
        table = aligned_values(cpds[variable], [states[name] for name in (variable, *given)])
        tables.append(table.transpose(*range(1, table.ndim), 0))
    return Network(variables, states.values(), parents, tables, str(model.name))


def to_cpds(network: Network) -> list[TabularCPD]:
    """The network's CPDs, with the numbers as given."""
    from pgmpy.factors.discrete import TabularCPD

    return [
        TabularCPD(
            network.variables[v],
            network.cards[v],
            table.reshape(-1, network.cards[v]).T,
            [network.variables[parent] for parent in network.parents[v]],
            network.shape(network.parents[v]),
            {network.variables[u]: list(network.states[u]) for u in (v, *network.parents[v])},
        )
        for v, table in enumerate(network.given_cpds)
    ]


def to_model(network: Network) -> DiscreteBayesianNetwork:
    """The network as a pgmpy model."""
    from networkx import DiGraph
    from pgmpy.models import DiscreteBayesianNetwork

    # The network is already checked; pgmpy's given methods take quadratic time to check it again.
    model = DiscreteBayesianNetwork()
    names = network.variables
    model.add_nodes_from(names)
    DiGraph.add_edges_from(model, [(names[parent], names[v]) for parent, v in network.edges])
    model.cpds = to_cpds(network)
    if network.name:
        model.name = network.name
    return model
