"""pgmpy's graphs and models to `Dag` and `Network` of each kind, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from pgmext.bridge.annotations import annotate, annotations_of
from pgmext.bridge.dynamic import encode_dynamic, two_slices
from pgmext.bridge.factors import aligned_cpd, parents_of, states_of
from pgmext.bridge.undirected import encode_undirected, is_a, to_markov_model, undirected_graph
from pgmext.core import (
    Dag,
    DynamicGraph,
    DynamicNetwork,
    Gate,
    Labels,
    Network,
    PgmextError,
    UndirectedNetwork,
    listing,
)

if TYPE_CHECKING:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

Model: TypeAlias = "DiscreteBayesianNetwork | Network"

_UNDIRECTED = (
    "This needs a Bayesian network, not a Markov network or factor graph, whose edges have no "
    "direction. ExactInference, explain and trace_dseparation take those."
)


def require_discrete_model(model: object) -> None:
    """Refuse, by name, the kinds of pgmpy model whose variables need not be discrete."""
    if is_a(model, "LinearGaussianBayesianNetwork", "FunctionalBayesianNetwork"):
        raise PgmextError(
            f"A {type(model).__name__} is not handled: this needs discrete variables with tabular "
            "or noisy CPDs. Bin its data, and fit a DiscreteBayesianNetwork."
        )


def require_bayesian(network: Network) -> Network:
    """`network`, unless it is undirected or dynamic."""
    if not network.directed:
        raise PgmextError(_UNDIRECTED)
    if isinstance(network, DynamicNetwork):
        raise PgmextError(
            "This needs a Bayesian network of a fixed size, not a DynamicBayesianNetwork. "
            "Pass unroll(model, slices)."
        )
    return network


def as_dag(graph: Any) -> Dag:
    """The graph of a pgmpy model, pgmpy DAG or networkx DiGraph. A `Dag` passes through."""
    graph = getattr(graph, "coded_network", graph)
    if not getattr(graph, "directed", True) or hasattr(graph, "factors"):
        raise PgmextError(_UNDIRECTED)
    if isinstance(graph, Dag):
        return graph
    if not hasattr(graph, "pred"):
        raise PgmextError(
            f"Expected a pgmpy model, pgmpy DAG or networkx DiGraph, not {type(graph).__name__}."
        )
    variables = Labels(graph)
    code = variables.codes.__getitem__
    # A list of so many live iterators would keep the garbage collector busy on a large graph.
    parents = (map(code, graph.predecessors(variable)) for variable in variables)
    try:
        return Dag(variables, parents, str(graph.name), annotations_of(graph, variables))
    except PgmextError:  # a cycle
        for a, b in graph.edges():
            if a != b and graph.has_edge(b, a):
                raise PgmextError(
                    f"The edge between {a!r} and {b!r} has no direction, or has both. "
                    "Choose one for each such edge, as a PDAG's to_dag() does."
                ) from None
        raise


def as_graph(graph: Any, *mentions: Any) -> Dag:
    """`as_dag`, which also takes undirected graphs, and unrolls a dynamic one to its `mentions`."""
    graph = getattr(graph, "coded_network", graph)
    if is_a(graph, "DynamicBayesianNetwork"):
        graph = two_slices(graph)
    if isinstance(graph, DynamicGraph):
        return graph.unroll(graph.reach(*mentions))
    if isinstance(graph, Dag):
        return graph
    undirected = hasattr(graph, "adj") and not hasattr(graph, "pred")
    return undirected_graph(graph) if undirected else as_dag(graph)


def as_network(model: Model) -> Network:
    """A checked, integer-coded copy of a model, which is what `pgmext.reference` works on.

    Parameters
    ----------
    model : DiscreteBayesianNetwork, ExactInference or Network

    See Also
    --------
    unroll : Makes a dynamic network one that this takes.

    Examples
    --------
    >>> import pgmext as px
    >>> network = px.as_network(px.example_network("gene"))
    >>> network.variables, network.parents, network.encode({"C": "inactive"})
    (('A', 'B', 'C'), ((), (), (0, 1)), {2: 1})
    """
    return require_bayesian(encode_model(model))


def encode_model(model: Any) -> Network:
    """`as_network` for a model of any kind: Bayesian, undirected or dynamic."""
    model = getattr(model, "coded_network", model)
    if isinstance(model, Network):
        return model
    require_discrete_model(model)
    if hasattr(model, "factors") and hasattr(model, "adj"):
        return encode_undirected(model)
    if not (hasattr(model, "cpds") and hasattr(model, "pred")):
        raise PgmextError(f"Expected a pgmpy DiscreteBayesianNetwork, not {type(model).__name__}.")
    if is_a(model, "DynamicBayesianNetwork"):
        return encode_dynamic(model)
    variables = Labels(model)
    cpds = {cpd.variable: cpd for cpd in model.cpds if hasattr(cpd, "cardinality")}
    if missing := [variable for variable in variables if variable not in cpds]:
        raise PgmextError(f"The model has no CPD for {listing(missing)}. Add or fit its CPDs.")
    states = {variable: Labels(states_of(cpds[variable], variable)) for variable in variables}
    parents, values = [], []
    for variable in variables:
        given = parents_of(cpds[variable], model)
        parents.append([variables.codes[parent] for parent in given])
        values.append(aligned_cpd(cpds[variable], [states[name] for name in (variable, *given)]))
    annotations = annotations_of(model, variables, states.values())
    return Network(variables, states.values(), parents, values, str(model.name), annotations)


def unroll(model: Any, slices: int) -> DiscreteBayesianNetwork:
    """A dynamic network as an ordinary one, with a variable (name, slice) for each slice.

    Parameters
    ----------
    model : DynamicBayesianNetwork
    slices : int
        They are numbered from 0. Every slice after the first has the CPDs of slice 1.

    Returns
    -------
    DiscreteBayesianNetwork

    See Also
    --------
    ExactInference : Unrolls a dynamic network as far as each query needs.

    Examples
    --------
    >>> from pgmpy.factors.discrete import TabularCPD
    >>> from pgmpy.models import DynamicBayesianNetwork
    >>> model = DynamicBayesianNetwork([(("Rain", 0), ("Rain", 1))])
    >>> model.add_cpds(
    ...     TabularCPD(("Rain", 0), 2, [[0.5], [0.5]]),
    ...     TabularCPD(("Rain", 1), 2, [[0.7, 0.3], [0.3, 0.7]], [("Rain", 0)], [2]),
    ... )
    >>> list(unroll(model, 3).edges)
    [(('Rain', 0), ('Rain', 1)), (('Rain', 1), ('Rain', 2))]
    """
    if not isinstance(network := encode_model(model), DynamicNetwork):
        raise PgmextError(f"Expected a DynamicBayesianNetwork, not {type(model).__name__}.")
    return to_model(network.unroll(slices))


def to_cpds(network: Network) -> list[TabularCPD]:
    """The network's CPDs, with the numbers as given."""
    from pgmpy.factors.discrete import TabularCPD

    from pgmext.bridge.noisy import NoisyCPD

    cpds = []
    for v, cpd in enumerate(network.given):
        states = {network.variables[u]: list(network.states[u]) for u in (v, *network.parents[v])}
        if isinstance(cpd, Gate):
            cpds.append(NoisyCPD(cpd, states))
        else:
            (name, *parents), (*cards, card) = states, cpd.shape
            cpds.append(TabularCPD(name, card, cpd.reshape(-1, card).T, parents, cards, states))
    return cpds


def to_model(network: Network) -> DiscreteBayesianNetwork:
    """The network as a pgmpy model of its kind."""
    from networkx import DiGraph
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.models.DynamicBayesianNetwork import DynamicBayesianNetwork, DynamicNode

    from pgmext.bridge.annotated_model import AnnotatedBayesianNetwork

    if isinstance(network, UndirectedNetwork):
        return to_markov_model(network)
    model = AnnotatedBayesianNetwork() if network.annotations else DiscreteBayesianNetwork()
    names: list[Any] = list(network.variables)
    if isinstance(network, DynamicNetwork):
        model, names = DynamicBayesianNetwork(), [DynamicNode(*name) for name in names]
    # The network is already checked; pgmpy's methods take quadratic time to check it again.
    DiGraph.add_nodes_from(model, names)
    DiGraph.add_edges_from(model, [(names[parent], names[v]) for parent, v in network.edges])
    model.cpds = to_cpds(network)
    annotate(model, network)
    if network.name:
        model.name = network.name
    return model
