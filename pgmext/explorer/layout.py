"""Where the page's boxes and edges go, in pixels to the right and down."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from pgmext.core import Floats, Network, TooLargeError
from pgmext.report.graphs import MOST_EDGES, MOST_NODES, Edge, Pair, lay_out, points_of

_STRETCH = 1.6  # boxes are laid out smaller and the result enlarged, which widens the gaps
_ASPECT = 1.4  # the width over the height that suits a screen
_GAP = 44  # between the boxes of a folded rank


def arrange(network: Network, boxes: Mapping[int, Pair]) -> dict[str, Any]:
    """The centre of each box, and for each edge its Bézier points and then any arrow's tip."""
    place = {v: index for index, v in enumerate(boxes)}
    pairs = [(a, b) for a, b in network.edges if a in place and b in place]
    pairs = [(a, b) for a, b in pairs if network.directed or a < b]  # those are listed both ways
    if len(boxes) > MOST_NODES or len(pairs) > MOST_EDGES:
        raise TooLargeError(f"A view holds {MOST_NODES:,} variables and {MOST_EDGES:,} edges.")
    edges = [Edge(place[a], place[b], width=0, directed=network.directed) for a, b in pairs]
    positions = [network.annotation(v).position for v in boxes]
    sizes = np.array(list(boxes.values()))

    def points(item: Any) -> Floats:
        text = item.attr["pos"]
        tip_last = np.roll(points_of(text.removeprefix("e,")), -text.startswith("e,"), axis=0)
        return tip_last * (_STRETCH, -_STRETCH)

    def placed(positions: Any) -> tuple[Any, Floats]:
        graph = lay_out((sizes / _STRETCH).tolist(), positions, edges)
        return graph, np.concatenate([points(graph.get_node(index)) for index in place.values()])

    graph, centres = placed(positions)
    width, height = np.ptp(centres, axis=0) + sizes.max(axis=0)
    if None in positions and width > 1.5 * _ASPECT * height:
        graph, centres = placed(_fold(centres, sizes, np.sqrt(width / height / _ASPECT)))
    routes = (points(graph.get_edge(e.tail, e.head, str(i))) for i, e in enumerate(edges))
    return {
        "centres": centres.tolist(),
        "edges": [[*pair, route.tolist()] for pair, route in zip(pairs, routes, strict=True)],
    }


def _fold(centres: Floats, sizes: Floats, squeeze: float) -> list[Pair]:
    """A layered drawing made narrower: a box that no longer fits its rank drops to a row below."""
    xs, ys, top = centres[:, 0] / squeeze, np.zeros(len(centres)), 0
    for level in np.unique(centres[:, 1]):
        rank = np.flatnonzero(centres[:, 1] == level)
        pitch, row_ends = sizes[rank, 1].max() + _GAP, dict[int, float]()
        for box in sorted(rank, key=xs.__getitem__):
            left = xs[box] - sizes[box, 0] / 2
            row = next(row for row in count() if row_ends.get(row, -np.inf) + _GAP <= left)
            row_ends[row], ys[box] = left + sizes[box, 0], top + (row + 0.5) * pitch
        top += len(row_ends) * pitch
    return list(zip(xs, ys, strict=True))
