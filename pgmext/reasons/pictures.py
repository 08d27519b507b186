"""A network drawn with its beliefs and its paths, and the waterfall from prior to posterior."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import (
    Captions,
    Dag,
    Floats,
    Network,
    Query,
    decode_evidence,
    printable,
    shortened,
    spell,
)
from pgmext.graph import Conditioned, Path
from pgmext.reasons.beliefs import conditioned, likeliest, posterior
from pgmext.reasons.wording import namer
from pgmext.report import format_probability
from pgmext.report.graphs import Edge, Node, draw_graph
from pgmext.report.pictures import BLUE, GREEN, GREY, INK, PURPLE, RED, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pgmext.engine import Engine

_WHOLE = 20  # a graph of up to so many nodes is drawn whole
_MOST_NODES = 24  # no further path is added once the picture has so many
_LONGEST = 20  # a longer route keeps only its ends and the node that decides it
_MOST_BARS = 5

_FOCUS = Node("", fill="#e3f1fa", outline=BLUE, width=2)
_KNOWN = {
    "observed": Node("observed", fill="#d3d8de"),
    "partly observed": Node("partly observed", fill="#eceff2"),
    "set": Node("set by intervention", fill="#fbeccb"),
}
_BLOCKER = Node("blocks a path", outline=INK, width=3)
_PLAIN = Edge(0, 0, "#aab3bd")
_OPEN = Edge(0, 0, GREEN, 2.2, label="open path")
_OPENER = Edge(0, 0, PURPLE, 2.2, label="opens a collider")
_BLOCKED = Edge(0, 0, INK, 1.2, dotted=True, label="blocked path")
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

    def __init__(self, graph: Conditioned, paths: Sequence[Path], whole: bool) -> None:
        self.graph = graph
        self.variables: set[int] = set()
        self.blockers: set[int] = set()
        self.styles: dict[tuple[int, int], Edge] = {}
        self.elisions: list[Edge] = []
        code = graph.dag.variable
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
    box: Callable[[int], Node],
    title: str = "",
    shares: Sequence[EdgeShare] = (),
    *,
    whole: bool = False,
) -> Figure:
    """Draw a small graph whole, and of a large one the first `paths`.

    `focus` are the variables asked about, which the legend calls by their `role`. `box` gives a
    variable's text and bars. The edges in `shares` are as wide as what they carry.
    """
    dag = graph.dag
    scene = _Scene(graph, paths, whole or len(dag) <= _WHOLE)
    asked = list(map(dag.variable, focus))
    scene.variables.update(asked[:_MOST_NODES])
    places = {v: place for place, v in enumerate(sorted(scene.variables))}

    def node(v: int) -> Node:
        content = box(v)
        look = _FOCUS if v in asked else _KNOWN.get(graph.status.get(v, ""), content)
        rim = _BLOCKER if v in scene.blockers else look
        return replace(content, fill=look.fill, outline=rim.outline, width=rim.width)

    nodes, edges = list(map(node, places)), list(scene.edges(shares))
    fills = {node.fill for node in nodes}
    samples = replace(_FOCUS, label=role), *_KNOWN.values()
    legend: list[Node | Edge] = [sample for sample in samples if sample.fill in fills]
    legend += [_BLOCKER] if places.keys() & scene.blockers else []
    used = {edge.label for edge in edges}
    legend += [style for style in (_FOR, _AGAINST, _OPEN, _OPENER, _BLOCKED) if style.label in used]
    if len(places) < len(dag):
        part = f"{len(places):,} of {len(dag):,} variables"
        title = f"{title}: {part}" if title else part
    edges = [*(replace(edge, label="") for edge in edges), *dict.fromkeys(scene.elisions)]
    edges = [replace(edge, tail=places[edge.tail], head=places[edge.head]) for edge in edges]
    return draw_graph(nodes, edges, title, legend)


def name_box(graph: Dag, v: int) -> Node:
    """A variable with only its name, at any saved position."""
    position = graph.annotation(v).position if isinstance(graph, Network) else None
    return Node(namer(graph)(graph.variables[v]), position=position)


def draw_beliefs(
    engine: Engine,
    query: Query,
    paths: Sequence[Path] | None,
    role: str,
    title: str,
    edges: Sequence[EdgeShare] = (),
    shares: Mapping[Hashable, float] | None = None,
    *,
    known: Mapping[int, Sequence[float]] | None = None,
) -> Figure:
    """`draw_paths` with findings, shares and posteriors in the boxes; with no `paths`, all of it.

    Posteriors that are already `known` are not computed again.
    """
    network, evidence = engine.network, query.evidence

    def belief(v: int) -> Floats:
        return np.array(known[v]) if known and v in known else posterior(engine, v, evidence)

    def box(v: int) -> Node:
        node = _belief_box(query, v, belief)
        if share := (shares or {}).get(network.variables[v]):
            return replace(node, note=f"{node.note}  ({format_probability(share, signed=True)})")
        return node

    graph = conditioned(network, evidence, query.do)
    focus = [network.variables[v] for v in query.targets]
    return draw_paths(graph, focus, paths or (), role, box, title, edges, whole=paths is None)


def _belief_box(query: Query, v: int, belief: Callable[[int], Floats]) -> Node:
    """A variable as a picture shows it: its finding, and its bars unless that leaves no doubt."""
    network, captions = query.network, Captions(query.network)
    name, states, box = network.variables[v], network.states[v], name_box(network, v)
    if v in query.do:
        return replace(box, note=f"set to {captions.finding(name, states[query.do[v]])}")
    if v in query.evidence:
        finding = captions.finding(name, decode_evidence(network, {v: query.evidence[v]})[name])
        note = spell({"": finding})
        box = replace(box, note=f"{note[0]} {note[1:]}")
        if not isinstance(finding, list | dict):
            return box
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
