"""The tables and pictures that several solutions show."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.checks import Check
from pgmext.reasons.derivation.notation import cpd_table, recurs
from pgmext.report import Block, Edge, Figure, Node, Report, Reportable, Table, draw_graph
from pgmext.report.equations import Expression, call, label

Working: TypeAlias = Iterator[str | Block | Reportable | Check]
"""What a solution yields: paragraphs, blocks, whole results, and checks for the closing table."""


def question(text: str, *given: Block) -> Report:
    """What a solution yields first: all that a student is told, besides the material."""
    return Report([f"Question. {text}", *given])


def fruit_table(fruit: DiscreteFactor, margins: bool = False) -> Table:
    """The joint distribution in fractions, with a row for each fruit."""
    states, exact = fruit.state_names, np.vectorize(px.reference.fraction, [object])(fruit.values.T)
    joint = pd.DataFrame(exact, states["Fruit"], states["Box"])
    if margins:
        joint.loc["P(Box)"] = joint.sum()
        joint["P(Fruit)"] = joint.sum(axis=1)
    return Table(["P(Box, Fruit)", *joint], joint.itertuples())


def tally(data: pd.DataFrame) -> Table:
    """How often each row occurs, with ? for a missing value."""
    seen = data.astype(str).mask(data.isna(), "?").groupby(sorted(data.columns)).size()
    return Table([*seen.index.names, "times"], seen.reset_index().to_numpy())


def p(event: str, given: str = "") -> Expression:
    """P(event | given), for variables of one letter."""
    return call("P", [*map(label, event)], [*map(label, given)])


def untitled(result: Reportable) -> Report:
    """A result without its heading, to stand under one of the solution's."""
    return Report(result.report().blocks[1:])


def cpd_tables(model: DiscreteBayesianNetwork, but: str = "") -> list[Table]:
    """A model's CPDs as a question sheet gives them, except for that of the variable `but`."""
    network = px.as_network(model)
    shown = (v for v in network.order if network.variables[v] != but)
    return [cpd_table(network, v, recurs(network)) for v in shown]


def graph_figure(caption: str, *graphs: DAG, notes: Mapping[Any, str] | None = None) -> Figure:
    """Graphs side by side. `notes` label nodes, by their graph's position and their name."""
    places = [(n, node) for n, graph in enumerate(graphs) for node in graph]
    nodes = [Node(str(node), (notes or {}).get((n, node), "")) for n, node in places]
    edges = [
        Edge(places.index((n, parent)), places.index((n, child)))
        for n, graph in enumerate(graphs)
        for parent, child in graph.edges
    ]
    return Figure(caption, lambda: draw_graph(nodes, edges))
