"""XDSL's dynamic networks.

A node marked ``dynamic="plate"`` is in every slice. Its CPD after the first slice may be given
under ``<dynamic>``, with its parents in the slice before following its other parents. An unmarked
node holds for all time. pgmpy has no such node, so it becomes one that keeps its state.
"""

import numpy as np

from pgmext.core import DynamicNetwork, Floats, Gate, Network, PgmextError, Timed
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.xml_tree import XmlElement


def read(builder: NetworkBuilder, root: XmlElement, first: Network) -> Network:
    """The network whose first slice is `first`, or that itself if no node is temporal."""
    nodes = {
        node.attributes["id"]: node
        for node in root.all("nodes")[0].children
        if builder.kind(node.attributes.get("id", "")) == "chance"
    }
    for name, node in nodes.items():
        if (kind := node.attributes.get("dynamic", "plate")) != "plate":
            raise builder.error(
                f"expected {name!r} on the plate or off it, found {kind}", node.line
            )
    plate = [name for name, node in nodes.items() if "dynamic" in node.attributes]
    if not plate:
        return first
    width, codes = len(first), dict(zip(plate, builder.codes(plate), strict=True))
    if lasting := set().union(*(first.children[v] for v in codes.values())) - {*codes.values()}:
        name = str(first.variables[min(lasting)])
        raise builder.error(f"expected {name!r} on the plate, as a parent of it is", root.line)
    parents = [[v] for v in range(width)]
    cpds: list[Floats | Gate] = [np.eye(card) for card in first.cards]
    for v in codes.values():
        parents[v], cpds[v] = [u + width for u in first.parents[v]], first.given[v]
    groups = root.all("dynamic")
    for node in (node for group in groups for node in group.children):
        name, earlier = node.attributes.get("id", ""), " ".join(node.texts("parents")).split()
        if node.tag != "cpt" or node.attributes.get("order") != "1":
            problem = f"expected a cpt of order 1 for {name!r}: only the slice before may act on it"
            raise builder.error(problem, node.line)
        if strangers := [x for x in (name, *earlier) if x not in codes]:
            raise builder.error(f"expected a node on the plate, found {strangers[0]!r}", node.line)
        v = codes[name]
        parents[v] += [codes[parent] for parent in earlier]
        shape = first.shape(u % width for u in (*parents[v], v))
        builder.check_limits(name, shape, node.line)
        values = builder.numbers(" ".join(node.texts("probabilities")), node.line)
        builder.check_count(name, int(np.prod(shape)), values.size, node.line)
        cpds[v] = values.reshape(shape)
    variables = [Timed(name, t) for t in (0, 1) for name in first.variables]
    try:
        parents, cpds = [*map(list, first.parents), *parents], [*first.given, *cpds]
        network = DynamicNetwork(variables, first.states * 2, parents, cpds, first.name)
    except PgmextError as error:
        raise builder.error(str(error), groups[0].line) from None
    if groups and (slices := groups[0].attributes.get("numslices", "")[:9]).isdecimal():
        network.slices = int(slices)
    return network
