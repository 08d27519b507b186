"""Pictures of graphs. Graphviz places the boxes and routes the edges; matplotlib draws them.

Graphviz is told only numbers, so it never interprets a user's text. Lengths are in points.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from pgmext.core import Floats, TooLargeError, printable, require, shortened
from pgmext.report.numbers import format_probability
from pgmext.report.pictures import BLUE, GREY, INK, Picture, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Pair: TypeAlias = tuple[float, float]

MOST_NODES, MOST_EDGES = 2000, 5000
_TITLE, _SMALL = 10, 8  # font sizes
_ROW, _PAD, _BAR = 12, 6, 36
_LONGEST_SIDE = 40 * 72  # a larger picture is scaled down
_LONGEST_LABEL = 40
_MOST_SPREAD = 6  # saved positions may make a picture so many times as wide as its boxes packed


@dataclass(frozen=True)
class Node:
    """A box with a label, then a line of smaller text if any, then a bar for each probability.

    If every node has a `position`, to the right and down, the picture keeps their arrangement.

    Examples
    --------
    >>> figure = draw_graph([Node("Rain", note="= yes")], [])
    >>> [text.get_text() for text in figure.axes[0].texts]
    ['Rain', '= yes']
    """

    label: str
    note: str = ""
    bars: Sequence[tuple[str, float]] = ()
    fill: str = "white"
    outline: str = GREY
    width: float = 1.0
    shape: Literal["rounded", "rectangle", "hexagon"] = "rounded"
    position: tuple[float, float] | None = None


@dataclass(frozen=True)
class Edge:
    """A line between two nodes, named by their positions in the list of nodes.

    Examples
    --------
    >>> figure = draw_graph([Node("Rain"), Node("Wet")], [Edge(0, 1, label="soaks")])
    >>> [text.get_text() for text in figure.axes[0].texts]
    ['soaks', 'Rain', 'Wet']
    """

    tail: int
    head: int
    colour: str = GREY
    width: float = 1.0
    directed: bool = True
    dashed: bool = False
    label: str = ""
    dotted: bool = False

    @property
    def line_style(self) -> str:
        return ":" if self.dotted else "--" if self.dashed else "-"


def draw_graph(
    nodes: Sequence[Node],
    edges: Sequence[Edge],
    title: str = "",
    legend: Sequence[Node | Edge] = (),
) -> Picture:
    """Draw a graph with its arrows pointing down where they can.

    Parameters
    ----------
    nodes : sequence of Node
    edges : sequence of Edge
    title : str
    legend : sequence of Node or Edge
        Samples of the styles used, each with its meaning as its label.

    See Also
    --------
    Node, Edge, save_figure

    Examples
    --------
    >>> figure = draw_graph([Node("Rain"), Node("Wet", bars=[("yes", 0.3)])], [Edge(0, 1)])
    >>> [text.get_text() for text in figure.axes[0].texts]
    ['Rain', 'Wet', 'yes', '0.300']
    """
    if len(nodes) > MOST_NODES or len(edges) > MOST_EDGES:
        raise TooLargeError(
            f"A picture holds at most {MOST_NODES:,} nodes and {MOST_EDGES:,} edges, "
            f"and this graph has {len(nodes):,} and {len(edges):,}."
        )
    require("matplotlib", "plot")
    boxes = list(map(_Box, nodes))
    sizes = [(box.width, box.height) for box in boxes]
    graph = lay_out(sizes, [node.position for node in nodes], edges)
    size = points_of(graph.graph_attr["bb"]).ravel()[2:] + 2 * _PAD if nodes else np.ones(2)
    drawing = _Drawing(size, title, legend)
    for index, edge in sorted(enumerate(edges), key=lambda pair: pair[1].width):
        drawing.edge(edge, graph.get_edge(edge.tail, edge.head, str(index)).attr)
    for index, box in enumerate(boxes):
        drawing.box(box, *points_of(graph.get_node(index).attr["pos"])[0])
    return drawing.figure


class _Box:
    """The measurements of a node."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.label, self.note = _shorten(node.label), _shorten(node.note)
        self.rows = [(_shorten(name), p, format_probability(p)) for name, p in node.bars]
        self.numbers = max((_width(number, _SMALL) for *_, number in self.rows), default=0)
        names = max((_width(name, _SMALL) for name, *_ in self.rows), default=0)
        bars = names + _BAR + self.numbers + 1.5 * _PAD if self.rows else 0
        self.width = max(_width(self.label, _TITLE), _width(self.note, _SMALL), bars, 14) + 2 * _PAD
        self.height = _ROW * (1 + bool(self.note) + len(self.rows)) + 2 * _PAD


def _shorten(text: str) -> str:
    return shortened(printable(text), _LONGEST_LABEL)


def _width(text: str, size: float) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] if text else 0


def lay_out(sizes: Sequence[Pair], positions: Sequence[Pair | None], edges: Sequence[Edge]) -> Any:
    """A Graphviz graph of boxes of these widths and heights, placed, with its edges routed."""
    graph = require("pygraphviz", "plot").AGraph(directed=True, strict=False)
    graph.graph_attr.update(nodesep=0.2, ranksep=0.35)
    if len(edges) > 200:  # the best layout of a large graph takes minutes
        graph.graph_attr.update(nslimit=1, nslimit1=1, mclimit=0.2, splines="line")
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    for index, (width, height) in enumerate(sizes):
        graph.add_node(index, width=width / 72, height=height / 72)
    for index, edge in enumerate(edges):
        graph.add_edge(
            edge.tail,
            edge.head,
            str(index),
            dir="forward" if edge.directed else "none",
            arrowsize=0.5 + 0.12 * edge.width,
            label=_room_for(_shorten(edge.label)),
        )
    if (places := _saved_places(sizes, positions)) is None:
        graph.layout("dot", args="-q")
        return graph
    for index, (x, y) in enumerate(places):
        graph.get_node(index).attr["pos"] = f"{x:.1f},{-y:.1f}"
    graph.graph_attr.update(splines="line" if len(edges) > 200 else "true")
    graph.layout("nop", args="-q")
    return graph


def _saved_places(boxes: Sequence[Pair], positions: Sequence[Pair | None]) -> Floats | None:
    """The nodes' positions, spread until no boxes touch; None if they cannot reasonably be."""
    if len(boxes) < 2 or None in positions:
        return None
    places, sizes = np.array(positions, float), np.array(boxes) + 3 * _PAD
    i, j = np.triu_indices(len(boxes), 1)
    clearance = (2 * np.abs(places[i] - places[j]) / (sizes[i] + sizes[j])).max(axis=1).min()
    extent = np.ptp(places, axis=0).max()
    if not extent < clearance * _MOST_SPREAD * np.sqrt(sizes.prod(axis=1).sum()):
        return None
    return (places - places.min(axis=0)) / clearance


def _room_for(text: str) -> str:
    """An empty Graphviz label of the size of `text`. It needs no fonts, so all machines agree."""
    size = f'WIDTH="{_width(text, _SMALL) + _PAD:.0f}" HEIGHT="{_ROW}"'
    return f'<<TABLE BORDER="0" {size}><TR><TD></TD></TR></TABLE>>' if text else ""


def points_of(text: str) -> Floats:
    """The (x, y) pairs in one of Graphviz's attributes."""
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 2)


class _Drawing:
    """A figure whose coordinates are Graphviz's, with a title above and a legend below."""

    def __init__(self, size: Floats, title: str, legend: Sequence[Node | Edge]) -> None:
        self.scale = min(1.0, _LONGEST_SIDE / size.max())
        title = printable(title)
        entries = [_width(printable(sample.label), _SMALL) + 44 for sample in legend]
        width = max(size[0] * self.scale, _width(title, _TITLE) + 16, 2 * max(entries, default=0))
        columns = len(legend) if sum(entries) <= width else int(width // max(entries))
        below = 14 * -(-len(legend) // columns) + 10 if legend else 0
        height = size[1] * self.scale + below + (24 if title else 0)

        self.figure = new_figure(width / 72, height / 72)
        self.figure.set_layout_engine("none")
        self.axes: Axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        left = (size[0] - width / self.scale) / 2 - _PAD
        bottom = -below / self.scale - _PAD
        self.axes.set_xlim(left, left + width / self.scale)
        self.axes.set_ylim(bottom, bottom + height / self.scale)
        if title:
            self.figure.suptitle(title, y=1 - 7 / height, size=_TITLE)
        if legend:
            handles = list(map(_sample, legend))
            self.figure.legend(
                handles=handles, loc="lower center", ncols=columns, fontsize=_SMALL, frameon=False
            )

    def text(self, x: float, y: float, text: str, size: float, align: str = "center") -> None:
        style = {"ha": align, "va": "baseline", "color": INK}
        self.axes.text(x, y - 0.35 * size, text, style, size=size * self.scale)

    def box(self, box: _Box, x: float, y: float) -> None:
        from matplotlib.patches import FancyBboxPatch, Polygon, Rectangle

        node, left, right = box.node, x - box.width / 2, x + box.width / 2
        bottom, top = y - box.height / 2, y + box.height / 2
        look: dict[str, Any] = {"fc": node.fill, "ec": node.outline, "lw": node.width * self.scale}
        if node.shape == "hexagon":
            half = np.array([(left + _PAD, top), (left, y), (left + _PAD, bottom)])
            self.axes.add_artist(Polygon([*half, *((2 * x, 2 * y) - half)], **look))
        else:
            style = "square,pad=0" if node.shape == "rectangle" else "round,pad=0,rounding_size=5"
            patch = FancyBboxPatch((left, bottom), box.width, box.height, style, **look)
            self.axes.add_artist(patch)
        y += box.height / 2 - _PAD - _ROW / 2
        self.text(x, y, box.label, _TITLE)
        if box.note:
            y -= _ROW
            self.text(x, y, box.note, _SMALL)
        start = right - 1.7 * _PAD - box.numbers - _BAR
        for name, probability, number in box.rows:
            y -= _ROW
            self.text(left + _PAD, y, name, _SMALL, "left")
            self.text(right - _PAD, y, number, _SMALL, "right")
            for share, alpha in ((1, 0.15), (probability, 1)):
                bar = Rectangle((start, y - 3.5), _BAR * share, 7, fc=BLUE, alpha=alpha, lw=0)
                self.axes.add_artist(bar)

    def edge(self, edge: Edge, route: Any) -> None:
        """Graphviz gives a route as the arrow's tip, if any, then cubic Bézier control points."""
        from matplotlib.patches import PathPatch, Polygon
        from matplotlib.path import Path

        points = points_of(route["pos"].removeprefix("e,"))
        curve = points[1:] if edge.directed else points
        path = Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1))
        look = {"ec": edge.colour, "lw": edge.width * self.scale, "ls": edge.line_style}
        self.axes.add_artist(PathPatch(path, fill=False, **look))
        if edge.directed:
            tip, base = points[0], points[-1]
            wing = 0.42 * (tip - base)[::-1] * (1, -1)
            self.axes.add_artist(Polygon([tip, base + wing, base - wing], fc=edge.colour, lw=0))
        if edge.label:
            x, y = points_of(route["lp"])[0]
            self.text(x, y, _shorten(edge.label), _SMALL)


def _sample(style: Node | Edge) -> Any:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    label = printable(style.label)
    if isinstance(style, Node):
        return Patch(fc=style.fill, ec=style.outline, lw=style.width, label=label)
    return Line2D([], [], color=style.colour, lw=style.width, ls=style.line_style, label=label)
