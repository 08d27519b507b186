"""A network drawn with its evidence, its open paths and what blocks the others."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Evidence
from pgmext.engine import Engine
from pgmext.graph import Conditioned, Path
from pgmext.reasons.beliefs import Assignment, likeliest, posterior
from pgmext.report.graphs import Edge, Node, draw_graph
from pgmext.report.pictures import BLUE, GREEN, PURPLE, RED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WHOLE = 20  # a graph of up to so many nodes is drawn whole
_MOST_NODES = 24  # no further path is added once the picture has so many
_LONGEST = 20  # a longer route keeps only its ends and the node that decides it
_MOST_BARS = 5

_FOCUS = Node("", fill="#e3f1fa", outline=BLUE, width=2)
_OBSERVED = Node("observed", fill="#d3d8de")
_BLOCKER = Node("blocks a path", outline=RED, width=2.5)
_PLAIN = Edge(0, 0, "#aab3bd")
_OPEN = Edge(0, 0, GREEN, 2.2, label="open path")
_OPENER = Edge(0, 0, PURPLE, 2.2, label="opens a collider")
_BLOCKED = Edge(0, 0, RED, 1.2, dashed=True, label="blocked path")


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
            edge = (a, b) if a in self.graph.dag.parents[b] else (b, a)
            if place > before + 1:
                label = f"{place - before - 1:,} more"
                self.elisions.append(
                    Edge(a, b, style.colour, directed=False, dashed=True, label=label)
                )
            elif self.styles.get(edge, _BLOCKED) is _BLOCKED:
                self.styles[edge] = style

    def edges(self) -> Iterable[Edge]:
        for child in sorted(self.variables):
            for parent in self.graph.dag.parents[child]:
                if parent in self.variables:
                    style = self.styles.get((parent, child), _PLAIN)
                    yield replace(style, tail=parent, head=child, label="")
        yield from dict.fromkeys(self.elisions)


def draw_paths(
    graph: Conditioned,
    focus: Sequence[Hashable],
    paths: Sequence[Path],
    role: str,
    title: str = "",
    content: Callable[[int], Node] | None = None,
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
    """
    dag, scene = graph.dag, _Scene(graph, paths)
    asked = list(map(dag.variable, focus))
    scene.variables.update(asked[:_MOST_NODES])
    places = {v: place for place, v in enumerate(sorted(scene.variables))}

    def node(v: int) -> Node:
        box = content(v) if content else Node(str(dag.variables[v]))
        look = _FOCUS if v in asked else _OBSERVED if v in graph.given else box
        rim = _BLOCKER if v in scene.blockers else look
        return replace(box, fill=look.fill, outline=rim.outline, width=rim.width)

    legend: list[Node | Edge] = [replace(_FOCUS, label=role)]
    legend += [_OBSERVED] if places.keys() & graph.given else []
    legend += [_BLOCKER] if places.keys() & scene.blockers else []
    legend += [style for style in (_OPEN, _OPENER, _BLOCKED) if style in scene.styles.values()]
    if len(places) < len(dag):
        part = f"{len(places):,} of {len(dag):,} variables"
        title = f"{title}: {part}" if title else part
    edges = [
        replace(edge, tail=places[edge.tail], head=places[edge.head]) for edge in scene.edges()
    ]
    return draw_graph(list(map(node, places)), edges, title, legend)


def draw_beliefs(
    engine: Engine, findings: Assignment, focus: Hashable, paths: list[Path], role: str, title: str
) -> Figure:
    """`draw_paths` with each variable's posterior in its box."""
    evidence = engine.network.encode(findings)
    graph, content = Conditioned(engine.network, evidence), partial(_belief_box, engine, evidence)
    return draw_paths(graph, [focus], paths, role, title, content)


def _belief_box(engine: Engine, evidence: Evidence, v: int) -> Node:
    """A variable as a picture shows it: its observed state, or a bar for each state."""
    name, states = str(engine.network.variables[v]), engine.network.states[v]
    if v in evidence:
        return Node(name, note=f"= {states[evidence[v]]}")
    belief = posterior(engine, v, evidence)
    shown = likeliest(belief, _MOST_BARS if len(states) <= _MOST_BARS else _MOST_BARS - 1)
    bars = [(str(states[state]), belief[state]) for state in shown]
    if len(shown) < len(states):
        bars.append((f"{len(states) - len(shown):,} others", np.delete(belief, shown).sum()))
    return Node(name, bars=bars)
