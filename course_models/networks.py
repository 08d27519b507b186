"""The lectures' networks and graphs, as pgmpy's own classes.

The genes and the graphs are Passerini's. The fruit boxes are Cevher and Seeger's.
"""

import numpy as np
from pgmpy.base import DAG
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px

ACTIVITY = ("active", "inactive")
GENE_STATES = {gene: list(ACTIVITY) for gene in "ABC"}


def gene_graph() -> DiscreteBayesianNetwork:
    """The graph A → C ← B with no CPDs, ready to be fitted.

    Examples
    --------
    >>> gene_graph().get_parents("C")
    ['A', 'B']
    """
    model = DiscreteBayesianNetwork()
    model.add_nodes_from("ABC")
    model.add_edges_from([("A", "C"), ("B", "C")])
    return model


def gene_network() -> DiscreteBayesianNetwork:
    """Two independent genes, A and B, that both enhance a third, C.

    Examples
    --------
    >>> gene_network().get_cpds("C").get_values()[0]
    array([0.9, 0.6, 0.7, 0.1])
    """
    return px.parse_network("""
        A: active = 0.3; inactive
        B: active = 0.3; inactive
        C | A, B: active = 0.9 0.6 0.7 0.1; inactive
    """)


def fruit_joint() -> DiscreteFactor:
    """The joint distribution of picking a box, then a fruit from it.

    Examples
    --------
    >>> float(fruit_joint().get_value(Box="red", Fruit="orange"))
    0.3
    """
    joint = [[1 / 10, 3 / 10], [9 / 20, 3 / 20]]
    states = {"Box": ["red", "blue"], "Fruit": ["apple", "orange"]}
    return DiscreteFactor(list(states), [2, 2], joint, states)


def fruit_network() -> DiscreteBayesianNetwork:
    """The fruit boxes as the network Box → Fruit.

    Examples
    --------
    >>> fruit_network().get_cpds("Box").values
    array([0.4, 0.6])
    """
    return px.parse_network("""
        Box: red = 2/5; blue
        Fruit | Box: apple = 1/4 3/4; orange
    """)


def seven_node_graph() -> DAG:
    """The graph that illustrates factorisation. The lecture gives it no CPDs.

    Examples
    --------
    >>> seven_node_graph().get_parents("x4")
    ['x1', 'x2', 'x3']
    """
    parents = {"x4": ["x1", "x2", "x3"], "x5": ["x1", "x3"], "x6": ["x4"], "x7": ["x4", "x5"]}
    graph = DAG()
    graph.add_nodes_from([f"x{i}" for i in range(1, 8)])
    graph.add_edges_from([(parent, child) for child in parents for parent in parents[child]])
    return graph


def dseparation_graph() -> DAG:
    """The graph that illustrates d-separation: a → e ← f → b, with e → c.

    Examples
    --------
    >>> dseparation_graph().get_parents("e")
    ['a', 'f']
    """
    return DAG([("a", "e"), ("f", "e"), ("f", "b"), ("e", "c")])


def connection_graphs() -> dict[str, DAG]:
    """The three ways in which c can stand between a and b, and a collider with a child d.

    Examples
    --------
    >>> list(connection_graphs())
    ['tail-to-tail', 'head-to-tail', 'head-to-head', 'with a descendant']
    """
    return {
        "tail-to-tail": DAG([("c", "a"), ("c", "b")]),
        "head-to-tail": DAG([("a", "c"), ("c", "b")]),
        "head-to-head": DAG([("a", "c"), ("b", "c")]),
        "with a descendant": DAG([("a", "c"), ("b", "c"), ("c", "d")]),
    }


def with_synthetic_tables(graph: DAG, seed: int = 0) -> DiscreteBayesianNetwork:
    """A model on `graph` with the states 0 and 1, and random CPDs in tenths.

    No two distributions of a CPD are alike, which allows for up to three parents.

    Examples
    --------
    >>> with_synthetic_tables(seven_node_graph()).check_model()
    True
    """
    rng = np.random.default_rng(seed)
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(graph.nodes)
    model.add_edges_from(graph.edges)
    for node in graph:
        parents = graph.get_parents(node)
        tenths = rng.choice(np.arange(1, 10), 2 ** len(parents), replace=False)
        values = [1 - tenths / 10, tenths / 10]
        model.add_cpds(TabularCPD(node, 2, values, parents, [2] * len(parents)))
    return model


def joint_of(model: DiscreteBayesianNetwork) -> DiscreteFactor:
    """The product of a small model's CPDs, with the variables in the model's order.

    Examples
    --------
    >>> joint_of(fruit_network()).values.round(2).tolist()
    [[0.1, 0.3], [0.45, 0.15]]
    """
    network = px.as_network(model)
    states = dict(zip(network.variables, map(list, network.states), strict=True))
    return DiscreteFactor(list(states), network.cards, px.reference.joint_table(network), states)
