"""The tables and pictures that several solutions show."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD

from course_models.checks import Check
from pgmext.report import Block, Edge, Figure, Node, Report, Reportable, Table, draw_graph

Working: TypeAlias = Iterator[str | Block | Reportable | Check]
"""What a solution yields: paragraphs, blocks, whole results, and checks for the closing table."""


def untitled(result: Reportable) -> Report:
    """A result without its heading, to stand under one of the solution's."""
    return Report(result.report().blocks[1:])


def cpd_table(cpd: TabularCPD) -> Table:
    """A row for each configuration of the parents."""
    parents = cpd.variables[1:]
    settings = product(*(cpd.state_names[parent] for parent in parents))
    rows = [
        [*map(str, setting), *(f"{p:.4g}" for p in distribution)]
        for setting, distribution in zip(settings, cpd.get_values().T, strict=True)
    ]
    states = cpd.state_names[cpd.variable]
    return Table([*parents, *(f"P({cpd.variable}={state})" for state in states)], rows)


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
