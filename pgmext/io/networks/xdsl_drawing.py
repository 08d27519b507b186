"""GeNIe's own part of an XDSL file: each node's caption, description and box."""

from collections.abc import Iterator
from math import floor

from pgmext.core import Network
from pgmext.io.networks.annotations import WrittenVariable
from pgmext.io.networks.xml_tree import XmlElement, branch, leaf

# GeNIe needs a box for every node. Under the first signature, all the boxes are made up.
_UNPLACED, _PLACED = "pgmext", "pgmext, with saved positions"


def read(root: XmlElement) -> dict[str, dict[str, str]]:
    """The fields of each node's annotation, by its id."""
    drawn = {}
    for tool in root.within("extensions", "genie"):
        placed, groups = tool.attributes.get("app") != _UNPLACED, [tool]
        for group in groups:
            groups += group.all("submodel")
            for node in group.all("node"):
                parts = {child.tag: child.text for child in node.children if child.pieces}
                drawn[node.attributes.get("id", "")] = {
                    "caption": parts.get("name", ""),
                    "description": parts.get("comment", "").replace("\\n", "\n"),
                    "position": parts.get("position", "") if placed else "",
                }
    return drawn


def write(network: Network, variables: list[WrittenVariable], title: str) -> Iterator[str]:
    """A node without a position goes on a row below its parents, and below those that have one."""
    saved = [x.shown["position"] for x in variables if "position" in x.shown]
    shift = [max(0, -min((point[axis] for point in saved), default=0)) for axis in (0, 1)]
    right, down = (distance and distance + 80 for distance in shift)  # onto GeNIe's canvas
    first_row = max((y + 100 for _, y in saved), default=45)
    rows: dict[int, int] = {}
    widths = [0] * len(network)
    lines: list[str] = []
    for v in network.order:
        name, _, shown, _ = variables[v]
        row = rows[v] = max((rows[parent] + 1 for parent in network.parents[v]), default=0)
        x, y = shown.get("position", (80 + 140 * widths[row], first_row + 100 * row))
        widths[row] += 1
        x, y, label = x + right, y + down, str(network.variables[v])
        left, top = max(0, floor(x - 60)), max(0, floor(y - 25))
        node = [
            leaf("name", shown.get("caption", label if label.isprintable() else name)),
            '<interior color="e5f6f7" />',
            '<outline color="000080" />',
            '<font color="000000" name="Arial" size="8" />',
            leaf("position", f"{left} {top} {round(2 * x) - left} {round(2 * y) - top}"),
        ]
        if "description" in shown:
            node.append(leaf("comment", shown["description"]))
        lines += branch("node", node, f'id="{name}"')
    app = _PLACED if saved else _UNPLACED
    return branch("genie", lines, f'version="1.0" app="{app}" name="{title}"')
