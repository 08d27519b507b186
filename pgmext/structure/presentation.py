"""The sentences and pictures that the three kinds of result share."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Floats, Labels, count_of, printable, shortened
from pgmext.report import new_figure
from pgmext.report.graphs import Edge, Node, draw_graph
from pgmext.report.pictures import BLUE, GREY, INK, PALE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pgmext.structure.inputs import SearchData

FAINTEST = 0.2  # a less probable link is not drawn


def describe_data(data: SearchData) -> str:
    """The size of the data, in a sentence."""
    size = f"{count_of(round(data.total), 'row')} of {count_of(len(data.variables), 'variable')}"
    if missing := data.missing_cells:
        size += f", with {count_of(ceil(missing), 'missing value')}"
    return f"The data has {size}."


def describe_direction(compelled: bool, by_user: bool) -> str:
    """What settles the direction of an edge, if anything."""
    return "fixed by the user" if by_user else "fixed" if compelled else "open"


def draw_edges(
    variables: Labels,
    fixed: Sequence[tuple[int, int]],
    others: Sequence[tuple[int, int]],
    open_arrows: bool,
) -> Figure:
    """A graph in which only some edges have a fixed direction."""
    edges = [Edge(*edge, BLUE, 1.3) for edge in fixed]
    edges += [Edge(*edge, GREY, 1.3, directed=open_arrows, dashed=True) for edge in others]
    legend = [
        Edge(0, 0, BLUE, 1.3, label="direction fixed"),
        Edge(0, 0, GREY, 1.3, dashed=True, label="direction open"),
    ]
    return draw_graph([Node(str(name)) for name in variables], edges, legend=legend)


def draw_probable_edges(variables: Labels, probabilities: Floats) -> Figure:
    """One line for each likely link, as wide as it is probable, pointing its likelier way."""
    links, edges = probabilities + probabilities.T, []
    for a, b in np.argwhere(np.triu(links >= FAINTEST)).tolist():
        tail, head = (b, a) if probabilities[b, a] > probabilities[a, b] + 1e-9 else (a, b)
        link = links[a, b]
        directed = bool(probabilities[tail, head] >= 0.75 * link)
        colour, label = BLUE if link >= 0.5 else GREY, f"{link:.2f}" if link < 0.995 else ""
        edges.append(Edge(tail, head, colour, 3 * link, directed, label=label))
    legend = [
        Edge(0, 0, BLUE, 3, label="certain link"),
        Edge(0, 0, GREY, 3 * 0.25, label="probability 0.25"),
    ]
    return draw_graph([Node(str(name)) for name in variables], edges, legend=legend)


def draw_heat_map(variables: Labels, probabilities: Floats) -> Figure:
    """Every edge's probability, with a row for the parent and a column for the child."""
    size = len(variables)
    names = [printable(str(name)) for name in variables]
    names = [shortened(name, 30) for name in names]
    cell = min(0.7, 5.5 / size) if size <= 35 else min(0.15, 24 / size)  # inches
    side = size * cell + 0.065 * max(map(len, names)) + 0.8
    figure = new_figure(side + 1, side)
    axes = figure.subplots(subplot_kw={"facecolor": PALE})
    shown = np.ma.array(probabilities, mask=np.eye(size, dtype=bool))
    image = axes.imshow(shown, "Blues", vmin=0, vmax=1, interpolation="nearest")
    font = min(9, 55 * cell)
    axes.set_xticks(range(size), names, size=font, rotation=90 * (max(map(len, names)) > 4))
    axes.set_yticks(range(size), names, size=font)
    axes.set(xlabel="child", ylabel="parent")
    axes.grid(False)
    for (parent, child), p in np.ndenumerate(probabilities if size <= 12 else np.empty((0, 0))):
        if p >= 0.005:
            colour = "white" if p > 0.6 else INK
            axes.text(child, parent, f"{p:.2f}", ha="center", va="center", size=8, color=colour)
    figure.colorbar(image, label="probability of the edge", shrink=0.7)
    return figure
