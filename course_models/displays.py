"""The tables and pictures that several solutions show."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

import pandas as pd
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD

from course_models.checks import Check
from pgmext.reference import fraction
from pgmext.report import Block, Edge, Figure, Node, Report, Reportable, Sentence, Table, draw_graph
from pgmext.report.equations import Expression, call, label

Working: TypeAlias = Iterator[str | Block | Reportable | Check]
"""What a solution yields: paragraphs, blocks, whole results, and checks for the closing table."""


def question(text: str, *given: Block) -> Report:
    """What a solution yields first: all that a student is told, besides the material."""
    return Report([Sentence(f"Question. {text}"), *given])


def shown(name: str, material: Any) -> list[Block]:
    """One piece of the material, as a question gives it."""
    if name == "genes":
        cpds = (cpd_table(material.get_cpds(gene)) for gene in "ABC")
        return [graph_figure("The gene network.", material), *cpds]
    if name == "data":
        return [tally(material)]
    if name == "loss":
        rows = [[str(action), *(f"{x:g}" for x in row)] for action, row in material.iterrows()]
        return [Table(["action", *(f"loss if A is {state}" for state in material.columns)], rows)]
    boxes, fruits = material.state_names["Box"], material.state_names["Fruit"]
    joint = zip(fruits, material.values.T, strict=True)
    rows = [[fruit, *(str(fraction(entry)) for entry in row)] for fruit, row in joint]
    return [Table(["P(Box, Fruit)", *boxes], rows)]


def tally(data: pd.DataFrame) -> Table:
    """How often each row occurs, with ? for a missing value."""
    seen = data.astype(str).mask(data.isna(), "?").groupby(sorted(data.columns)).size()
    rows = [[*states, str(times)] for states, times in seen.items()]
    return Table([*seen.index.names, "times"], rows)


def p(event: str, given: str = "") -> Expression:
    """P(event | given), for variables of one letter."""
    return call("P", [*map(label, event)], [*map(label, given)])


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
