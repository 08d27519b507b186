"""How edges are shown: their directions in words, and the pictures of the three searches."""

import numpy as np

from pgmext.core import Dag, Floats, Labels, printable, shortened
from pgmext.report import Edge, Node, Picture, draw_graph, new_figure
from pgmext.report.pictures import BLUE, GREY, INK, PALE
from pgmext.structure.bitsets import Adjacency

FAINTEST = 0.2  # a less probable link is not drawn


def describe_direction(compelled: bool, by_user: bool) -> str:
    """What settles the direction of an edge, if anything."""
    return "fixed by the user" if by_user else "fixed" if compelled else "open"


def likely_links(probabilities: Floats, least: float) -> list[tuple[int, int]]:
    """The pairs that are linked with at least that probability, each in its likelier direction."""
    pairs = np.argwhere(np.triu(probabilities + probabilities.T >= least)).tolist()
    backwards = probabilities + 1e-9 < probabilities.T
    return [(b, a) if backwards[a, b] else (a, b) for a, b in pairs]


def draw_cpdag(dag: Dag, fixed: Adjacency, open_arrows: bool) -> Picture:
    """A graph in which only some edges have a fixed direction."""
    edges = [Edge(*edge, BLUE, 1.3) for edge in dag.edges if fixed[edge]]
    others = [edge for edge in dag.edges if not fixed[edge]]
    edges += [Edge(*edge, GREY, 1.3, directed=open_arrows, dashed=True) for edge in others]
    legend = [
        Edge(0, 0, BLUE, 1.3, label="direction fixed"),
        Edge(0, 0, GREY, 1.3, dashed=True, label="direction open"),
    ]
    return draw_graph([Node(str(name)) for name in dag.variables], edges, legend=legend)


def draw_probable_edges(variables: Labels, probabilities: Floats) -> Picture:
    """One line for each likely link, as wide as it is probable, pointing its likelier way."""
    edges = []
    for tail, head in likely_links(probabilities, FAINTEST):
        link = probabilities[tail, head] + probabilities[head, tail]
        directed = bool(probabilities[tail, head] >= 0.75 * link)
        colour, label = BLUE if link >= 0.5 else GREY, f"{link:.2f}" if link < 0.995 else ""
        edges.append(Edge(tail, head, colour, 3 * link, directed, label=label))
    legend = [
        Edge(0, 0, BLUE, 3, label="certain link"),
        Edge(0, 0, GREY, 3 * 0.25, label="probability 0.25"),
    ]
    return draw_graph([Node(str(name)) for name in variables], edges, legend=legend)


def draw_heat_map(variables: Labels, probabilities: Floats) -> Picture:
    """Every edge's probability, with a row for the parent and a column for the child."""
    size = len(variables)
    names = [shortened(printable(str(name)), 30) for name in variables]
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
