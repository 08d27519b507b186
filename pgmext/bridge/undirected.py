"""pgmpy's Markov networks, factor graphs and junction trees to `UndirectedNetwork`, and back."""

from typing import Any

import numpy as np

from pgmext.bridge.factors import aligned_values, factor_axes, to_factor
from pgmext.core import Labels, PgmextError, UndirectedGraph, UndirectedNetwork, listing


def is_a(model: object, *kinds: str) -> bool:
    """`isinstance` by the names of pgmpy's classes, which spares importing them."""
    return any(kind.__name__ in kinds for kind in type(model).__mro__)


def undirected_graph(model: Any) -> UndirectedGraph:
    """The variables, as neighbours wherever an edge or a factor joins them."""
    cliques = [factor.variables for factor in getattr(model, "factors", ())]
    if is_a(model, "FactorGraph", "ClusterGraph"):  # whose nodes are not all variables
        added = set(model.factors)
        if unused := [node for node in model if hasattr(node, "scope") and node not in added]:
            scope = listing(unused[0].variables)
            raise PgmextError(f"The factor over [{scope}] is a node, but not in add_factors.")
        variables = Labels(dict.fromkeys(name for clique in cliques for name in clique))
    else:
        variables, cliques = Labels(model), [*cliques, *model.edges()]
    codes = ([variables.code(name, "variable") for name in clique] for clique in cliques)
    return UndirectedGraph(variables, codes)


def encode_undirected(model: Any) -> UndirectedNetwork:
    graph = undirected_graph(model)
    states = {k: v for factor in model.factors[::-1] for k, v in factor_axes(factor).items()}
    if missing := [name for name in graph.variables if name not in states]:
        raise PgmextError(f"No factor holds {listing(missing)}. Add the model's factors.")
    factors = [
        (graph.select(f.variables), aligned_values(f, [states[name] for name in f.variables]))
        for f in model.factors
    ]
    in_order = map(states.__getitem__, graph.variables)
    return UndirectedNetwork(graph.variables, in_order, factors, graph.edges, str(model.name))


def to_markov_model(network: UndirectedNetwork) -> Any:
    from pgmpy.models import DiscreteMarkovNetwork

    model, names = DiscreteMarkovNetwork(), network.variables
    model.add_nodes_from(names)
    model.add_edges_from([(names[u], names[v]) for u, v in network.edges if u < v])
    model.factors = [to_factor(network, scope, values) for scope, values in network.factors]
    # pgmpy learns a variable's states only from a factor.
    for v in sorted(set(range(len(names))).difference(*(scope for scope, _ in network.factors))):
        model.factors.append(to_factor(network, [v], np.ones(network.cards[v])))
    return model
