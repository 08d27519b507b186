"""A network drawn with its paths, and with its findings and posteriors."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pgmext.core import Assignment, Captions, Evidence, decode_evidence, spell
from pgmext.engine import Engine, Posteriors
from pgmext.graph import Conditioned, Path, requisite
from pgmext.reasons.reporting import state_rows
from pgmext.report import Edge, Node, Picture, draw_graph, format_probability
from pgmext.report.pictures import BLUE, GREEN, INK, PURPLE, RED

_WHOLE = 20  # a graph of up to so many nodes is drawn whole
_MOST_NODES = 24  # no further path is added once the picture has so many
_LONGEST = 20  # a longer route keeps only its ends and the node that decides it
_MOST_BARS = 5

# Styles, each labelled with its meaning for the legend.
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


class NetworkPicture:
    """A small graph whole, and of a large one the first `paths`. With None for them, all of it.

    `focus` are the variables asked about, which the legend calls by their `role`.
    """

    def __init__(
        self, graph: Conditioned, focus: Sequence[Hashable], role: str, paths: list[Path] | None
    ) -> None:
        self.graph, self.dag, self.role = graph, graph.dag, role
        self.shown: set[int] = set()
        self.blockers: set[int] = set()
        self.styles: dict[tuple[int, int], list[Edge]] = {}
        self.elisions: list[Edge] = []
        whole, code, colliders = paths is None or len(self.dag) <= _WHOLE, self.dag.variable, []
        for path in sorted(paths or [], key=lambda path: not path.open):
            route = list(map(code, path.nodes))
            if whole or not self.shown or len(self.shown.union(route)) <= _MOST_NODES:
                deciding = [code(step.node) for step in path.blockers or path.colliders]
                self._follow(route, _OPEN if path.open else _BLOCKED, *deciding[:1])
                if path.open:
                    colliders += deciding
                else:
                    self.blockers.update(deciding)
        for v in colliders:
            if v in self.shown:
                self._follow(graph.descent(v), _OPENER)
        self.focus = list(map(code, focus))
        self.shown.update(range(len(self.dag)) if whole else self.focus[:_MOST_NODES])
        self.boxes = {v: self._box(v) for v in sorted(self.shown)}

    def show_beliefs(
        self, engine: Engine, evidence: Evidence, do: Assignment, known: Posteriors | None = None
    ) -> None:
        """Give each box its finding, and bars unless that leaves no doubt.

        Posteriors that are already `known` are not computed again.
        """
        network, captions = engine.network, Captions(engine.network)
        findings = decode_evidence(network, {**evidence, **do})
        for v, box in self.boxes.items():
            name, note, bars = network.variables[v], "", []
            if name in findings:
                text = spell({"": captions.finding(name, findings[name])})
                sign, state = text[0], text[1:]
                note = f"set to {state}" if v in do else f"{sign} {state}"
            if v not in self.graph.given:
                if known and v in known.distributions:
                    posterior = known[v]
                else:
                    posterior = engine.joint([v], requisite(network, [v], evidence))
                rows = state_rows(network, v, posterior, _MOST_BARS)
                bars = [(str(label), posterior[states].sum()) for label, states in rows.items()]
            self.boxes[v] = replace(box, note=note, bars=bars)

    def show_shares(self, shares: Mapping[Hashable, float], edges: Sequence[EdgeShare]) -> None:
        """Note each finding's share, and make `edges` as wide as what they carry."""
        for v, box in self.boxes.items():
            if share := shares.get(self.dag.variables[v]):
                note = f"{box.note}  ({format_probability(share, signed=True)})"
                self.boxes[v] = replace(box, note=note)
        widest = max((abs(edge.share) for edge in edges), default=0)
        carrying: dict[tuple[int, int], list[Edge]] = {}  # two lines, if it carries both ways
        for edge in edges:
            width = 1 + 4 * abs(edge.share) / widest
            style = replace(_FOR if edge.share > 0 else _AGAINST, width=width)
            ends = self._ends(self.dag.variable(edge.parent), self.dag.variable(edge.child))
            carrying.setdefault(ends, []).append(style)
        self.styles |= carrying

    def draw(self, title: str = "") -> Picture:
        """The picture, with a legend of the styles that it uses."""
        dag, place = self.dag, {v: index for index, v in enumerate(self.boxes)}
        edges, meanings = [], set()
        for a, b in dag.edges:
            if a in place and b in place and self._ends(a, b) == (a, b):
                for style in self.styles.get((a, b), [_PLAIN]):
                    meanings.add(style.label)
                    edges.append(replace(style, tail=a, head=b, directed=dag.directed, label=""))
        edges += dict.fromkeys(self.elisions)
        edges = [replace(edge, tail=place[edge.tail], head=place[edge.head]) for edge in edges]

        fills = {box.fill for box in self.boxes.values()}
        samples = replace(_FOCUS, label=self.role), *_KNOWN.values()
        legend: list[Node | Edge] = [sample for sample in samples if sample.fill in fills]
        legend += [_BLOCKER] if self.shown & self.blockers else []
        legend += [s for s in (_FOR, _AGAINST, _OPEN, _OPENER, _BLOCKED) if s.label in meanings]
        if len(place) < len(dag):
            title = ": ".join(filter(None, [title, f"{len(place):,} of {len(dag):,} variables"]))
        return draw_graph(list(self.boxes.values()), edges, title, legend)

    def _box(self, v: int) -> Node:
        look = _FOCUS if v in self.focus else _KNOWN.get(self.graph.status.get(v, ""), Node(""))
        rim = _BLOCKER if v in self.blockers else look
        caption = Captions(self.dag).variable(self.dag.variables[v])
        position = self.dag.annotation(v).position
        return replace(rim, label=caption, fill=look.fill, position=position)

    def _follow(self, route: list[int], style: Edge, *deciding: int) -> None:
        """Show a route, or the ends of a long one and any `deciding` variable. Open styles win."""
        places = list(range(len(route)))
        if len(route) > _LONGEST:
            anchors = [1, len(route) - 2, *map(route.index, deciding)]
            places = [p for p in places if any(abs(p - anchor) <= 2 for anchor in anchors)]
        self.shown.update(route[place] for place in places)
        for before, place in pairwise(places):
            a, b = route[before], route[place]
            if left_out := place - before - 1:
                label = f"{left_out:,} more"
                elision = Edge(a, b, style.colour, directed=False, dashed=True, label=label)
                self.elisions.append(elision)
            elif self.styles.get(self._ends(a, b)) in (None, [_BLOCKED]):
                self.styles[self._ends(a, b)] = [style]

    def _ends(self, a: int, b: int) -> tuple[int, int]:
        """The edge between two neighbours, from its tail to its head."""
        onward = a in self.dag.parents[b] if self.dag.directed else a < b
        return (a, b) if onward else (b, a)
