"""XDSL's dynamic networks.

A node marked ``dynamic="plate"`` is in every slice. Its CPD after the first slice may be given
under ``<dynamic>``, with its parents in the slice before following its other parents. An unmarked
node holds for all time. pgmpy has no such node, so it becomes one that keeps its state.
"""

from math import prod
from xml.etree.ElementTree import Element

import numpy as np

from pgmext.core import DynamicNetwork, Floats, Gate, Network, Timed
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.xml_tree import words


def read(builder: NetworkBuilder, root: Element, first: Network) -> Network:
    """The network whose first slice is `first`, or that itself if no node is temporal."""
    codes = {node.name: v for v, node in enumerate(builder.in_order("chance"))}
    plate = {}
    for node in root.iterfind("nodes/*[@dynamic]"):
        if (name := node.get("id", "")) in codes:
            if (kind := node.get("dynamic")) != "plate":
                raise builder.error(f"expected {name!r} on the plate or off it, found {kind}", node)
            plate[name] = codes[name]
    if not plate:
        return first
    width, parents, cpds = len(first), [*first.parents], list[Floats | Gate](first.given)
    for name, v in codes.items():
        if name not in plate and any(u.name in plate for u in builder.nodes[name].parents):
            raise builder.error(f"expected {name!r} on the plate, as a parent of it is", root)
        parents.append(tuple(u + width for u in first.parents[v]) if name in plate else (v,))
        cpds.append(first.given[v] if name in plate else np.eye(first.cards[v]))
    for node in root.iterfind("dynamic/*"):
        name, earlier = node.get("id", ""), words(node, "parents")
        if node.tag != "cpt" or node.get("order") != "1":
            problem = f"expected a cpt of order 1 for {name!r}: only the slice before may act on it"
            raise builder.error(problem, node)
        if others := [other for other in (name, *earlier) if other not in plate]:
            raise builder.error(f"expected a node on the plate, found {others[0]!r}", node)
        later = plate[name] + width
        parents[later] += tuple(plate[parent] for parent in earlier)
        shape = first.shape(u % width for u in (*parents[later], later))
        builder.check_limits(name, shape, node)
        values = builder.numbers(node.findtext("probabilities", ""), node)
        builder.check_count(name, prod(shape), values.size, node)
        cpds[later] = values.reshape(shape)
    variables = [Timed(name, t) for t in (0, 1) for name in first.variables]
    with builder.locating(group := next(root.iterfind("dynamic"), root)):
        network = DynamicNetwork(variables, first.states * 2, parents, cpds, first.name)
    if (slices := group.get("numslices", "")[:9]).isdecimal():
        network.slices = int(slices)
    return network
