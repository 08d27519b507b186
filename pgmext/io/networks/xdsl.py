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

from pgmext.core import Floats, Network, listing
from pgmext.io.networks import identifiers
from pgmext.io.networks.builder import (
    PLACE,
    NetworkBuilder,
    are_distributions,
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
        if "dynamic" in node.attributes:
            raise builder.refusal(name, "a temporal node of a dynamic network", node.line)
        states = [_id(builder, state) for state in node.all("state")]
        builder.add_variable(name, states, _properties(node), node.line)
    for node in nodes:
        name, parents = _id(builder, node), " ".join(node.texts("parents")).split()
        if node.tag == "cpt":
            numbers = node.one("probabilities", path)
            cpd = builder.numbers(numbers.text, numbers.line)
            if parents[1:] and _is_from_agrum(builder, root):
                parents.reverse()
        elif node.tag == "deterministic":
            cpd = _deterministic(builder, name, parents, node.one("resultingstates", path))
        else:
            parts = node.all("strengths"), node.one("parameters", path)
            cpd = _noisy_max(builder, name, parents, *parts)
        builder.add_cpd(name, parents, cpd, node.line)
    return builder.network(root.line)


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


def _noisy_max(
    builder: NetworkBuilder,
    name: str,
    parents: list[str],
    strengths: list[XmlElement],
    parameters: XmlElement,
) -> Floats:
    """The full CPD of a noisy-MAX node.

    Each parent, and the leak, draws a state of the child on its own, and the strongest draw wins:
    the one listed first. The parameters hold a distribution for each state of each parent, in the
    order that the strengths give, and last the leak's.
    """
    line = parameters.line
    *cards, card = builder.shape(name, parents, line)
    values = builder.numbers(parameters.text, line)
    builder.check_count(name, (sum(cards) + 1) * card, values.size, line)
    distributions = values.reshape(-1, card)
    if not are_distributions(distributions):
        raise builder.error(
            f"expected each distribution of {name!r}'s parameters to sum to one", line
        )
    distributions = distributions / distributions.sum(axis=1, keepdims=True)
    order = builder.numbers(" ".join(element.text for element in strengths), line)
    cpd, start = distributions[-1], 0
    for count in cards:
        ranks = order[start : start + count] if strengths else np.arange(count)
        if sorted(ranks) != list(range(count)) or len(order) not in (0, sum(cards)):
            problem = f"expected the strengths of {name!r} to list each parent's states once"
            raise builder.error(problem, strengths[0].line)
        draws, cpd = distributions[start + np.argsort(ranks)], cpd[..., np.newaxis, :]
        cpd = cpd * (draws + _weaker(draws)) + _weaker(cpd) * draws
        start += count
    return cpd


def _weaker(distributions: Floats) -> Floats:
    """For each state, the probability of a later one. No subtraction, so small ones stay exact."""
    later = np.zeros_like(distributions)
    later[..., :-1] = distributions[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return later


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
    title, properties = identifiers.spell_title(network, identifiers.IDENTIFIER)
    variables = identifiers.spell(network, identifiers.IDENTIFIER, identifiers.IDENTIFIER)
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
        lines.append(leaf("probabilities", " ".join(format_distributions(network.given_cpds[v]))))
        lines += _property_lines(properties if in_order else {**properties, PLACE: str(v)})
        yield from branch("cpt", lines, f'id="{name}"')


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
