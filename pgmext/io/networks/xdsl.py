"""XDSL, the format of BayesFusion's GeNIe and SMILE.

::

    <cpt id="Wet">
      <state id="no"/><state id="yes"/>
      <parents>Rain</parents><probabilities>0.9 0.1 0.2 0.8</probabilities>
    </cpt>

The variable itself changes fastest. Nodes and states go by ``id``, as they do in SMILE.
pyAgrum 3.3 lays its numbers out with the parents reversed, and signs the file.
"""

import re
from collections.abc import Iterator
from math import prod

import numpy as np

from pgmext.core import Diagram, Floats, Gate, Network, NodeKind
from pgmext.io.networks import annotations, identifiers, xdsl_drawing, xdsl_dynamic, xdsl_noisy
from pgmext.io.networks.builder import PLACE, NetworkBuilder
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.networks.xml_tree import DECLARATION, XmlElement, branch, leaf
from pgmext.io.source import FilePath

_NODES: dict[str, NodeKind] = {
    **dict.fromkeys(["cpt", "deterministic", "noisymax"], "chance"),
    "decision": "decision",
    "utility": "utility",
}
_KINDS = {"equation": "a continuous (equation) node", "noisyadder": "a noisy-adder node"}
_SHOWN = {"caption", "description", "position", "role", "faults"}
_DEFAULT_ID = re.compile(r"Unnamed|Network\d+")
_UNREAD = {  # by tag or attribute
    "cases": "saved cases",
    "dynamic": "a dynamic network's captions and positions",
    "obscost": "observation costs",
    "submodel": "the grouping into submodels",
    "textbox": "text boxes",
    **{key: f"{key} marks" for key in ("default", "mandatory", "ranked")},
    "target": "the choice of nodes to update",
}


class _SmileBuilder(NetworkBuilder):
    """Adds what only a network has (time, noisy nodes), or only a diagram (weighted utilities)."""

    def __init__(self, path: FilePath, root: XmlElement) -> None:
        super().__init__(path, int)
        self._root, self._nodes = root, root.one("nodes", path)

    def network(self, end: int = 1) -> Network:
        network, nodes = super().network(self._root.line), self._nodes.all("noisymax", "cpt")
        flipped = [_id(self, node) for node in nodes if xdsl_noisy.REVERSED in _properties(node)]
        network = xdsl_noisy.reverse_states(network, self.codes(flipped))
        return xdsl_dynamic.read(self, self._root, network)

    def diagram(self) -> Diagram:
        for node in self._nodes.children:
            if "dynamic" in node.attributes:
                raise self.error("expected an influence diagram without temporal nodes", node.line)
        # A multi-attribute utility is a weighted sum, and is listed after its parents.
        weights: dict[str, float] = {}
        for node in reversed(self._nodes.all("mau")):
            name, parents = _id(self, node), _parents(node)
            if node.all("expression"):
                problem = f"expected weights for the utility {name!r}, found an expression"
                raise self.error(problem, node.line)
            factors = self.numbers(" ".join(node.texts("weights")), node.line)
            self.check_count(name, len(parents), factors.size, node.line)
            share = weights.pop(name, 1)
            for parent, factor in zip(parents, factors.tolist(), strict=True):
                weights[parent] = weights.get(parent, 0) + share * factor
        for name, weight in weights.items():
            if self.kind(name) != "utility":
                problem = f"expected an earlier utility as the parent of a mau, found {name!r}"
                raise self.error(problem, self._nodes.all("mau")[0].line)
            self.scale(name, weight)
        return super().diagram()


def read(path: FilePath, root: XmlElement) -> NetworkBuilder:
    builder = _SmileBuilder(path, root)
    properties = {x.attributes.get("id", ""): x.text for x in root.within("properties", "property")}
    builder.set_name(_title(root), properties, root.line)
    builder.unread = _unread(root)
    nodes = [node for node in root.one("nodes", path).children if node.tag != "mau"]
    drawn = xdsl_drawing.read(root)
    for node in nodes:
        name = _id(builder, node)
        if node.tag not in _NODES:
            raise builder.refusal(name, _KINDS.get(node.tag, f"a {node.tag} node"), node.line)
        outcomes = node.all("state")
        states = [_id(builder, state) for state in outcomes]
        builder.add_variable(name, states, _properties(node), node.line, _NODES[node.tag])
        faults = tuple([state.attributes.get("fault") == "true" for state in outcomes])
        role = node.attributes.get("diagtype")
        builder.annotate(name, role=role, faults=any(faults) and faults, **drawn.get(name, {}))
    for node in nodes:
        name, parents = _id(builder, node), _parents(node)
        if node.tag in ("cpt", "utility"):
            numbers = node.one("probabilities" if node.tag == "cpt" else "utilities", path)
            cpd: Floats | Gate = builder.numbers(numbers.text, numbers.line)
            if parents[1:] and _is_from_agrum(builder, root):
                parents.reverse()
        elif node.tag == "decision":
            cpd = np.empty(0)
        elif node.tag == "deterministic":
            cpd = _deterministic(builder, name, parents, node.one("resultingstates", path))
        else:
            parts = node.all("strengths"), node.one("parameters", path)
            cpd = xdsl_noisy.read(builder, name, parents, *parts)
        builder.add_cpd(name, parents, cpd, node.line)
    return builder


def _title(root: XmlElement) -> str:
    """The network's id or, if GeNIe made that up, any name that the author gave it."""
    title = root.attributes.get("id", "")
    for tool in root.within("extensions", "genie"):
        if _DEFAULT_ID.fullmatch(title) and not tool.attributes.get("app", "").startswith("pgmext"):
            name = tool.attributes.get("name", "")
            return "" if _DEFAULT_ID.fullmatch(name) else name
    return title


def _unread(element: XmlElement) -> Iterator[str]:
    yield from filter(None, map(_UNREAD.get, (element.tag, *element.attributes)))
    if element.tag == "genie" and any(element.texts("comment")):
        yield "the network's comment"
    for child in element.children:
        yield from _unread(child)


def _parents(node: XmlElement) -> list[str]:
    return " ".join(node.texts("parents")).split()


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
    builder.check_count(name, prod(cards), len(states), results.line, "resulting states")
    if strangers := [state for state in states if state not in codes]:
        raise builder.stranger(name, codes, strangers[0], results.line)
    return np.equal.outer([codes[state] for state in states], np.arange(card)).astype(np.float64)


def _is_from_agrum(builder: NetworkBuilder, root: XmlElement) -> bool:
    for tool in root.within("extensions", "genie"):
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
    plain = identifiers.IDENTIFIER
    title, properties = identifiers.spell_title(network, plain)
    variables = annotations.spell(network, plain, plain, _SHOWN)
    for v in flipped:
        variables[v].properties[xdsl_noisy.REVERSED] = "true"
    lines = [
        *(branch("properties", _property_lines(properties)) if properties else ()),
        *branch("nodes", _nodes(network, variables)),
        *branch("extensions", xdsl_drawing.write(network, variables, title)),
    ]
    yield DECLARATION
    yield from branch("smile", lines, f'version="1.0" id="{title}" numsamples="10000"')


def _nodes(network: Network, variables: list[annotations.WrittenVariable]) -> Iterator[str]:
    in_order = all(parent < child for parent, child in network.edges)  # SMILE needs parents first
    for v in range(len(network)) if in_order else network.order:
        name, states, shown, properties = variables[v]
        marks = (' fault="true"' * fault for fault in shown.get("faults", ()))
        lines = [f'<state id="{state}"{next(marks, "")} />' for state in states]
        if network.parents[v]:
            lines.append(leaf("parents", " ".join(variables[u].name for u in network.parents[v])))
        if isinstance(cpd := network.given[v], Gate):
            lines += xdsl_noisy.write(cpd)
        else:
            lines.append(leaf("probabilities", " ".join(format_distributions(cpd))))
        lines += _property_lines(properties if in_order else {**properties, PLACE: str(v)})
        role = f' diagtype="{shown["role"]}"' if "role" in shown else ""
        yield from branch("noisymax" if v in network.gates else "cpt", lines, f'id="{name}"{role}')


def _property_lines(properties: dict[str, str]) -> list[str]:
    return [leaf("property", value, f'id="{key}"') for key, value in properties.items()]
