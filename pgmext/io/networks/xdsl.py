"""XDSL, the format of BayesFusion's GeNIe and SMILE.

::

    <cpt id="Wet">
      <state id="no"/><state id="yes"/>
      <parents>Rain</parents><probabilities>0.9 0.1 0.2 0.8</probabilities>
    </cpt>

The variable itself changes fastest. Nodes and states go by ``id``, as they do in SMILE.
"""

import warnings
from collections.abc import Iterator
from math import prod

import numpy as np

from pgmext.core import Floats, Network, listing
from pgmext.io.networks import labels
from pgmext.io.networks.draft import POSITION, Draft, are_distributions, format_columns
from pgmext.io.networks.markup import DECLARATION, Element, branch, leaf
from pgmext.io.source import FilePath

_KINDS = {
    "equation": "a continuous (equation) node",
    "mau": "a multi-attribute utility node",
    "noisyadder": "a noisy-adder node",
}


def read(path: FilePath, root: Element) -> Network:
    draft = Draft(path, int)
    properties = {k: v for group in root.all("properties") for k, v in _properties(group).items()}
    draft.set_name(root.attributes.get("id", ""), properties, root.line)
    nodes = root.one("nodes", path).children
    for node in nodes:
        name = _id(draft, node)
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise draft.refusal(name, _KINDS.get(node.tag, f"a {node.tag} node"), node.line)
        if "dynamic" in node.attributes:
            raise draft.refusal(name, "a temporal node of a dynamic network", node.line)
        states = [_id(draft, state) for state in node.all("state")]
        draft.add_variable(name, states, _properties(node), node.line)
    for node in nodes:
        name, parents = _id(draft, node), " ".join(node.texts("parents")).split()
        if node.tag == "cpt":
            numbers = node.one("probabilities", path)
            table = draft.numbers(numbers.text, numbers.line)
        elif node.tag == "deterministic":
            table = _deterministic(draft, name, parents, node.one("resultingstates", path))
        else:
            parts = node.all("strengths"), node.one("parameters", path)
            table = _noisy_max(draft, name, parents, *parts)
        draft.add_table(name, parents, table, node.line)
    network = draft.network(root.line)
    _warn_of_agrum(path, root, network)
    return network


def _id(draft: Draft, element: Element) -> str:
    if "id" not in element.attributes:
        raise draft.error(f"expected an id in <{element.tag}>, found none", element.line)
    return element.attributes["id"]


def _properties(element: Element) -> dict[str, str]:
    return {child.attributes.get("id", ""): child.text for child in element.all("property")}


def _deterministic(draft: Draft, name: str, parents: list[str], results: Element) -> Floats:
    *cards, card = draft.shape(name, parents, results.line)
    codes = {state: code for code, state in enumerate(draft.states(name, results.line))}
    states = results.text.split()
    if len(states) != prod(cards):
        problem = f"expected {prod(cards):,} resulting states for {name!r}, found {len(states):,}"
        raise draft.error(problem, results.line)
    if strangers := [state for state in states if state not in codes]:
        problem = f"expected a state of {name!r} ({listing(codes)}), found {strangers[0]!r}"
        raise draft.error(problem, results.line)
    return np.equal.outer([codes[state] for state in states], np.arange(card)).astype(np.float64)


def _noisy_max(
    draft: Draft, name: str, parents: list[str], strengths: list[Element], parameters: Element
) -> Floats:
    """The full table of a noisy-MAX node.

    Each parent, and the leak, draws a state of the child on its own, and the strongest draw wins:
    the one listed first. The parameters hold a column for each state of each parent, in the order
    that the strengths give, and last the leak's.
    """
    at = parameters.line
    *cards, card = draft.shape(name, parents, at)
    values = draft.numbers(parameters.text, at)
    draft.check_count(name, (sum(cards) + 1) * card, values.size, at)
    columns = values.reshape(-1, card)
    if not are_distributions(columns):
        raise draft.error(f"expected each column of {name!r}'s parameters to sum to one", at)
    columns = columns / columns.sum(axis=1, keepdims=True)
    order = draft.numbers(" ".join(element.text for element in strengths), at)
    table, start = columns[-1], 0
    for count in cards:
        own = order[start : start + count] if strengths else np.arange(count)
        if sorted(own) != list(range(count)) or len(order) not in (0, sum(cards)):
            problem = f"expected the strengths of {name!r} to list each parent's states once"
            raise draft.error(problem, strengths[0].line)
        draws, table = columns[start + np.argsort(own)], table[..., np.newaxis, :]
        table = table * (draws + _weaker(draws)) + _weaker(table) * draws
        start += count
    return table


def _weaker(columns: Floats) -> Floats:
    """For each state, the probability of a later one. No subtraction, so small ones stay exact."""
    later = np.zeros_like(columns)
    later[..., :-1] = columns[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return later


def _warn_of_agrum(path: FilePath, root: Element, network: Network) -> None:
    tools = [tool for group in root.all("extensions") for tool in group.children]
    exposed = [v for v, own in zip(network.variables, network.parents, strict=True) if own[1:]]
    if exposed and any("aGrUM" in tool.attributes.get("app", "") for tool in tools):
        warnings.warn(
            f"{path} comes from pyAgrum, which lists parents in the reverse of XDSL's order. It "
            f"is read as GeNIe reads it, so the tables of {listing(exposed)} may not be the ones "
            "that pyAgrum held. Save it from pyAgrum as BIF instead.",
            stacklevel=5,
        )


def write(network: Network) -> Iterator[str]:
    title, properties = labels.spell_title(network, labels.IDENTIFIER)
    variables = labels.spell(network, labels.IDENTIFIER, labels.IDENTIFIER)
    lines = [
        *(branch("properties", _property_lines(properties)) if properties else ()),
        *branch("nodes", _nodes(network, variables)),
        *branch("extensions", _drawing(network, variables, title)),
    ]
    yield DECLARATION
    yield from branch("smile", lines, f'version="1.0" id="{title}" numsamples="10000"')


def _nodes(network: Network, variables: list[labels.Spelled]) -> Iterator[str]:
    in_order = all(parent < child for parent, child in network.edges)  # SMILE needs parents first
    for v in range(len(network)) if in_order else network.order:
        name, states, properties = variables[v]
        lines = [f'<state id="{state}" />' for state in states]
        if network.parents[v]:
            lines.append(leaf("parents", " ".join(variables[u].name for u in network.parents[v])))
        lines.append(leaf("probabilities", " ".join(format_columns(network.given_cpds[v]))))
        lines += _property_lines(properties if in_order else {**properties, POSITION: str(v)})
        yield from branch("cpt", lines, f'id="{name}"')


def _property_lines(properties: dict[str, str]) -> list[str]:
    return [leaf("property", value, f'id="{key}"') for key, value in properties.items()]


def _drawing(network: Network, variables: list[labels.Spelled], title: str) -> Iterator[str]:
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
