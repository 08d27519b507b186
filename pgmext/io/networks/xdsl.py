"""XDSL, the format of BayesFusion's GeNIe and SMILE.

::

    <cpt id="Wet">
      <state id="no"/><state id="yes"/>
      <parents>Rain</parents><probabilities>0.9 0.1 0.2 0.8</probabilities>
    </cpt>

The variable itself changes fastest. Nodes and states go by ``id``, as they do in SMILE.
pyAgrum 3.3 lays its numbers out with the parents reversed, and signs the file.
"""

from collections.abc import Iterator
from math import prod

import numpy as np

from pgmext.core import Floats, Gate, Network, listing
from pgmext.io.networks import identifiers, xdsl_dynamic, xdsl_noisy
from pgmext.io.networks.builder import (
    PLACE,
    NetworkBuilder,
    format_distributions,
)
from pgmext.io.networks.xml_tree import DECLARATION, XmlElement, branch, leaf
from pgmext.io.source import FilePath

_KINDS = {
    "equation": "a continuous (equation) node",
    "mau": "a multi-attribute utility node",
    "noisyadder": "a noisy-adder node",
}


def read(path: FilePath, root: XmlElement) -> Network:
    builder = NetworkBuilder(path, int)
    properties = {k: v for group in root.all("properties") for k, v in _properties(group).items()}
    builder.set_name(root.attributes.get("id", ""), properties, root.line)
    nodes = root.one("nodes", path).children
    for node in nodes:
        name = _id(builder, node)
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise builder.refusal(name, _KINDS.get(node.tag, f"a {node.tag} node"), node.line)
        states = [_id(builder, state) for state in node.all("state")]
        builder.add_variable(name, states, _properties(node), node.line)
    for node in nodes:
        name, parents = _id(builder, node), " ".join(node.texts("parents")).split()
        if node.tag == "cpt":
            numbers = node.one("probabilities", path)
            cpd: Floats | Gate = builder.numbers(numbers.text, numbers.line)
            if parents[1:] and _is_from_agrum(builder, root):
                parents.reverse()
        elif node.tag == "deterministic":
            cpd = _deterministic(builder, name, parents, node.one("resultingstates", path))
        else:
            parts = node.all("strengths"), node.one("parameters", path)
            cpd = xdsl_noisy.read(builder, name, parents, *parts)
        builder.add_cpd(name, parents, cpd, node.line)
    flipped = [_id(builder, node) for node in nodes if xdsl_noisy.REVERSED in _properties(node)]
    network = builder.network(root.line)
    return xdsl_dynamic.read(
        builder, root, xdsl_noisy.reverse_states(network, builder.codes(flipped))
    )


def _id(builder: NetworkBuilder, element: XmlElement) -> str:
    if "id" not in element.attributes:
        raise builder.error(f"expected an id in <{element.tag}>, found none", element.line)
    return element.attributes["id"]


def _properties(element: XmlElement) -> dict[str, str]:
    return {child.attributes.get("id", ""): child.text for child in element.all("property")}


def _deterministic(
    builder: NetworkBuilder, name: str, parents: list[str], results: XmlElement
) -> Floats:
    *cards, card = builder.shape(name, parents, results.line)
    codes = {state: code for code, state in enumerate(builder.states(name, results.line))}
    states = results.text.split()
    if len(states) != prod(cards):
        problem = f"expected {prod(cards):,} resulting states for {name!r}, found {len(states):,}"
        raise builder.error(problem, results.line)
    if strangers := [state for state in states if state not in codes]:
        problem = f"expected a state of {name!r} ({listing(codes)}), found {strangers[0]!r}"
        raise builder.error(problem, results.line)
    return np.equal.outer([codes[state] for state in states], np.arange(card)).astype(np.float64)


def _is_from_agrum(builder: NetworkBuilder, root: XmlElement) -> bool:
    for tool in (tool for group in root.all("extensions") for tool in group.children):
        if (app := tool.attributes.get("app", "")).startswith("aGrUM"):
            if app.startswith("aGrUM 3.3."):
                return True
            raise builder.error(
                f"the order of parents in a file from {app[:30]!r} is unknown, as pyAgrum 3.3 "
                "reverses XDSL's. Save it from pyAgrum as BIF instead",
                tool.line,
            )
    return False


def write(network: Network) -> Iterator[str]:
    flipped = {v for v, gate in network.gates.items() if not gate.weakest}
    network = xdsl_noisy.reverse_states(network, flipped)
    title, properties = identifiers.spell_title(network, identifiers.IDENTIFIER)
    variables = identifiers.spell(network, identifiers.IDENTIFIER, identifiers.IDENTIFIER)
    for v in flipped:
        variables[v].properties[xdsl_noisy.REVERSED] = "true"
    lines = [
        *(branch("properties", _property_lines(properties)) if properties else ()),
        *branch("nodes", _nodes(network, variables)),
        *branch("extensions", _drawing(network, variables, title)),
    ]
    yield DECLARATION
    yield from branch("smile", lines, f'version="1.0" id="{title}" numsamples="10000"')


def _nodes(network: Network, variables: list[identifiers.WrittenVariable]) -> Iterator[str]:
    in_order = all(parent < child for parent, child in network.edges)  # SMILE needs parents first
    for v in range(len(network)) if in_order else network.order:
        name, states, properties = variables[v]
        lines = [f'<state id="{state}" />' for state in states]
        if network.parents[v]:
            lines.append(leaf("parents", " ".join(variables[u].name for u in network.parents[v])))
        if isinstance(cpd := network.given[v], Gate):
            lines += xdsl_noisy.write(cpd)
        else:
            lines.append(leaf("probabilities", " ".join(format_distributions(cpd))))
        lines += _property_lines(properties if in_order else {**properties, PLACE: str(v)})
        yield from branch("noisymax" if v in network.gates else "cpt", lines, f'id="{name}"')


def _property_lines(properties: dict[str, str]) -> list[str]:
    return [leaf("property", value, f'id="{key}"') for key, value in properties.items()]


def _drawing(
    network: Network, variables: list[identifiers.WrittenVariable], title: str
) -> Iterator[str]:
    """GeNIe's own part: each node's caption, and a place for it on a row below its parents."""
    rows: dict[int, int] = {}
    widths = [0] * len(network)
    lines: list[str] = []
    for v in network.order:
        row = rows[v] = max((rows[parent] + 1 for parent in network.parents[v]), default=0)
        left, top = 20 + 140 * widths[row], 20 + 100 * row
        widths[row] += 1
        name, caption = variables[v].name, str(network.variables[v])
        node = [
            leaf("name", caption if caption.isprintable() else name),
            '<interior color="e5f6f7" />',
            '<outline color="000080" />',
            '<font color="000000" name="Arial" size="8" />',
            leaf("position", f"{left} {top} {left + 120} {top + 50}"),
        ]
        lines += branch("node", node, f'id="{name}"')
    return branch("genie", lines, f'version="1.0" app="pgmext" name="{title}"')
