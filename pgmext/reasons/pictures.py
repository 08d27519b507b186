"""A network drawn with its beliefs and its paths, and the waterfall from prior to posterior."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Captions, Floats, Query, decode_evidence, printable, shortened, spell
from pgmext.engine import Engine
from pgmext.graph import Conditioned, Path
from pgmext.reasons.beliefs import conditioned, likeliest, posterior
from pgmext.report import format_probability
from pgmext.report.graphs import Edge, Node, draw_graph
from pgmext.report.pictures import BLUE, GREEN, GREY, INK, PURPLE, RED, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WHOLE = 20  # a graph of up to so many nodes is drawn whole
_MOST_NODES = 24  # no further path is added once the picture has so many
_LONGEST = 20  # a longer route keeps only its ends and the node that decides it
_MOST_BARS = 5

_FOCUS = Node("", fill="#e3f1fa", outline=BLUE, width=2)
_OBSERVED = Node("observed", fill="#d3d8de")
_WEIGHED = Node("partly observed", fill="#eceff2")
_SET = Node("set by intervention", fill="#fbeccb")
_BLOCKER = Node("blocks a path", outline=RED, width=2.5)
_PLAIN = Edge(0, 0, "#aab3bd")
_OPEN = Edge(0, 0, GREEN, 2.2, label="open path")
_OPENER = Edge(0, 0, PURPLE, 2.2, label="opens a collider")
_BLOCKED = Edge(0, 0, RED, 1.2, dotted=True, label="blocked path")
_FOR = Edge(0, 0, BLUE, 3, label="carries evidence for")
_AGAINST = Edge(0, 0, RED, 3, dashed=True, label="carries evidence against")


@dataclass(frozen=True)
class EdgeShare:
    """An edge, and the part of the findings' shares that it carries: positive for, or negative."""

    parent: Hashable
    child: Hashable
    share: float


class _Scene:
    """The variables to draw, and the style of the edges between them. Open styles win."""

    def __init__(self, graph: Conditioned, paths: Sequence[Path]) -> None:
        self.graph = graph
        self.variables: set[int] = set()
        self.blockers: set[int] = set()
        self.styles: dict[tuple[int, int], Edge] = {}
        self.elisions: list[Edge] = []
        code, whole = graph.dag.variable, len(graph.dag) <= _WHOLE
        drawn: list[Path] = []
        for path in sorted(paths, key=lambda path: not path.open):
            route = list(map(code, path.nodes))
            if whole or not drawn or len(self.variables.union(route)) <= _MOST_NODES:
                drawn.append(path)
                deciding = [code(step.node) for step in path.blockers or path.colliders]
                self._follow(route, _OPEN if path.open else _BLOCKED, *deciding[:1])
                self.blockers.update(code(step.node) for step in path.blockers)
        for step in (step for path in drawn if path.open for step in path.colliders):
            if code(step.node) in self.variables:
                self._follow(graph.descent(code(step.node)), _OPENER)
        if whole:
            self.variables.update(range(len(graph.dag)))

    def _follow(self, route: list[int], style: Edge, *deciding: int) -> None:
        places = list(range(len(route)))
        if len(route) > _LONGEST:
            anchors = [1, len(route) - 2, *map(route.index, deciding)]
            places = [
                place for place in places if any(abs(place - anchor) <= 2 for anchor in anchors)
            ]
        self.variables.update(route[place] for place in places)
        for before, place in pairwise(places):
            a, b = route[before], route[place]
            edge = self._edge(a, b)
            if place > before + 1:
                label = f"{place - before - 1:,} more"
                self.elisions.append(
                    Edge(a, b, style.colour, directed=False, dashed=True, label=label)
                )
            elif self.styles.get(edge, _BLOCKED) is _BLOCKED:
                self.styles[edge] = style

    def _edge(self, a: int, b: int) -> tuple[int, int]:
        onward = a in self.graph.dag.parents[b] if self.graph.dag.directed else a < b
        return (a, b) if onward else (b, a)

    def edges(self, shares: Sequence[EdgeShare]) -> Iterable[Edge]:
        """Each labelled with the meaning of its style. One that carries both ways comes twice."""
        code, widest = self.graph.dag.variable, max((abs(e.share) for e in shares), default=0)
        carrying: dict[tuple[int, int], list[Edge]] = {}
        for edge in shares:
            width = 1 + 4 * abs(edge.share) / widest
            style = replace(_FOR if edge.share > 0 else _AGAINST, width=width)
            carrying.setdefault(self._edge(code(edge.parent), code(edge.child)), []).append(style)
        for child in sorted(self.variables):
            for parent in self.graph.dag.parents[child]:
                if parent in self.variables and self._edge(parent, child) == (parent, child):
                    plain = self.styles.get((parent, child), _PLAIN)
                    for style in carrying.get((parent, child), [plain]):
                        yield replace(
                            style, tail=parent, head=child, directed=self.graph.dag.directed
                        )


def draw_paths(
    graph: Conditioned,
    focus: Sequence[Hashable],
    paths: Sequence[Path],
    role: str,
    title: str = "",
    content: Callable[[int], Node] | None = None,
    shares: Sequence[EdgeShare] = (),
) -> Figure:
    """Draw a small graph whole, and of a large one the first `paths`.

    Parameters
    ----------
    graph : Conditioned
    focus : sequence of hashable
        The variables that were asked about.
    paths : sequence of Path
    role : str
        What the legend calls the `focus`.
    title : str
    content : callable, optional
        The text and bars of a variable's box. By default it holds only the name.
    shares : sequence of EdgeShare
        These edges are as wide as what they carry.
    """
    dag, scene = graph.dag, _Scene(graph, paths)
    asked = list(map(dag.variable, focus))
    scene.variables.update(asked[:_MOST_NODES])
    places = {v: place for place, v in enumerate(sorted(scene.variables))}

    def node(v: int) -> Node:
        box = content(v) if content else Node(str(dag.variables[v]))
        look = _FOCUS if v in asked else _OBSERVED if v in graph.given and not content else box
        rim = _BLOCKER if v in scene.blockers else look
        return replace(box, fill=look.fill, outline=rim.outline, width=rim.width)

    nodes, edges = list(map(node, places)), list(scene.edges(shares))
    legend: list[Node | Edge] = [replace(_FOCUS, label=role), *_fills(nodes)]
    legend += [_BLOCKER] if places.keys() & scene.blockers else []
    used = {edge.label for edge in edges}
    legend += [style for style in (_FOR, _AGAINST, _OPEN, _OPENER, _BLOCKED) if style.label in used]
    if len(places) < len(dag):
        part = f"{len(places):,} of {len(dag):,} variables"
        title = f"{title}: {part}" if title else part
    edges = [*(replace(edge, label="") for edge in edges), *dict.fromkeys(scene.elisions)]
    edges = [replace(edge, tail=places[edge.tail], head=places[edge.head]) for edge in edges]
    return draw_graph(nodes, edges, title, legend)


def draw_beliefs(
    engine: Engine,
    query: Query,
    paths: Sequence[Path],
    role: str,
    title: str,
    edges: Sequence[EdgeShare] = (),
    shares: Mapping[Hashable, float] | None = None,
) -> Figure:
    """`draw_paths` with each variable's posterior in its box, and any finding's share."""
    network = engine.network
    graph = conditioned(network, query.evidence, query.do)

    def content(v: int) -> Node:
        box = _belief_box(query, v, lambda v: posterior(engine, v, query.evidence))
        if share := (shares or {}).get(network.variables[v]):
            return replace(box, note=f"{box.note}  ({format_probability(share, signed=True)})")
        return box

    return draw_paths(graph, [network.variables[query.target]], paths, role, title, content, edges)


def draw_network(query: Query, belief: Callable[[int], Floats], title: str = "") -> Figure:
    """The whole network with its findings, and a bar for each state of every other variable.

    `belief` gives a variable's posterior. The query's targets are marked. Captions and saved
    positions are used where the network has them.
    """
    nodes = [_belief_box(query, v, belief) for v in range(len(query.network))]
    for v in query.targets:
        nodes[v] = replace(nodes[v], fill=_FOCUS.fill, outline=_FOCUS.outline, width=_FOCUS.width)
    edges = [Edge(*edge, directed=query.network.directed) for edge in query.network.edges]
    legend = [replace(_FOCUS, label="target")] if query.targets else []
    return draw_graph(nodes, edges, title, [*legend, *_fills(nodes)])


def _fills(nodes: Sequence[Node]) -> list[Node]:
    """The legend's entries for the kinds of finding among `nodes`."""
    fills = {node.fill for node in nodes}
    return [sample for sample in (_OBSERVED, _WEIGHED, _SET) if sample.fill in fills]


def _belief_box(query: Query, v: int, belief: Callable[[int], Floats]) -> Node:
    """A variable as a picture shows it: its finding, and its bars unless that leaves no doubt."""
    network, captions = query.network, Captions(query.network)
    name, states = network.variables[v], network.states[v]
    box = Node(captions.variable(name), position=network.annotation(v).position)
    if v in query.do:
        state = captions.finding(name, states[query.do[v]])
        return replace(box, note=f"set to {state}", fill=_SET.fill)
    if v in query.evidence:
        finding = captions.finding(name, decode_evidence(network, {v: query.evidence[v]})[name])
        note = spell({"": finding})
        box = replace(box, note=f"{note[0]} {note[1:]}", fill=_WEIGHED.fill)
        if not isinstance(finding, list | dict):
            return replace(box, fill=_OBSERVED.fill)
    chances = belief(v)
    shown = likeliest(chances, _MOST_BARS if len(states) <= _MOST_BARS else _MOST_BARS - 1)
    bars = [(str(captions.finding(name, states[state])), chances[state]) for state in shown]
    if len(shown) < len(states):
        bars.append((f"{len(states) - len(shown):,} others", np.delete(chances, shown).sum()))
    return replace(box, bars=bars)


def draw_waterfall(
    prior: float, posterior: float, steps: Sequence[tuple[str, float]], event: str
) -> Figure:
    """Each labelled step starts where the last ended. Those against are hatched."""
    figure = new_figure(7, 1.3 + 0.3 * (len(steps) + 1))
    axes = figure.subplots()
    labels = ["prior", *(shortened(printable(label), 44) for label, _ in steps), "posterior"]
    ends = list(accumulate([prior, *(share for _, share in steps)]))
    for row, (start, length) in enumerate(
        [(0, prior), *zip(ends, (s for _, s in steps), strict=False), (0, posterior)]
    ):
        step = 0 < row <= len(steps)
        colour = GREY if not step else BLUE if length > 0 else RED
        hatch = "////" if length < 0 else None
        axes.barh(row, length, 0.62, start, color=colour, hatch=hatch, ec="white", lw=0)
        number, right = format_probability(length, signed=step), max(start, start + length)
        axes.annotate(number, (right, row), (4, 0), textcoords="offset points", va="center", size=9)
    rows = np.arange(len(ends))
    axes.vlines(ends, rows - 0.31, rows + 1.31, INK, lw=0.6)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1.16 * max(ends) or 1), xlabel=printable(event))
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
