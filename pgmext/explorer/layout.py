"""Where the page's boxes and edges go, in pixels to the right and down."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pgmext.core import Network, TooLargeError
from pgmext.report.graphs import MOST_EDGES, MOST_NODES, Edge, Pair, lay_out, points_of

_FEW, _MANY = 20, 200


def arrange(network: Network, boxes: Mapping[int, Pair]) -> dict[str, Any]:
    """The centre of each box, and for each edge its Bézier points and then any arrow's tip."""
    place = {v: index for index, v in enumerate(boxes)}
    pairs = [(a, b) for a, b in network.edges if a in place and b in place]
    pairs = [(a, b) for a, b in pairs if network.directed or a < b]
    if len(boxes) > MOST_NODES or len(pairs) > MOST_EDGES:
        raise TooLargeError(f"A view holds {MOST_NODES:,} variables and {MOST_EDGES:,} edges.")
    positions = [network.annotation(v).position for v in boxes]
    # Boxes are laid out smaller and the result enlarged, which widens the gaps between them.
    # A large graph has far more boxes in a rank than it has ranks, so those gaps widen most.
    stretch = np.array([1.8, 1.8] if len(boxes) <= _FEW else [1.1, 1.1])
    if len(boxes) > _MANY and None in positions:
        stretch[1] = 8
    edges = [Edge(place[a], place[b], width=0, directed=network.directed) for a, b in pairs]
    graph = lay_out([tuple(size / stretch) for size in boxes.values()], positions, edges)

    def points(item: Any) -> Any:
        text = item.attr["pos"]
        tip_last = np.roll(points_of(text.removeprefix("e,")), -text.startswith("e,"), axis=0)
        return (tip_last * stretch * (1, -1)).tolist()

    routes = (points(graph.get_edge(e.tail, e.head, str(i))) for i, e in enumerate(edges))
    return {
        "centres": [points(graph.get_node(index))[0] for index in place.values()],
        "edges": [[*pair, route] for pair, route in zip(pairs, routes, strict=True)],
    }
