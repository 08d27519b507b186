"""XDSL, the format of BayesFusion's GeNIe and SMILE.

::

    <cpt id="Wet">
      <state id="no"/><state id="yes"/>
      <parents>Rain</parents><probabilities>0.9 0.1 0.2 0.8</probabilities>
    </cpt>

The variable itself changes fastest. Nodes and states go by ``id``, as they do in SMILE.
pyAgrum 3.3 lays its numbers out with the parents reversed, and signs the file.

A noisy-MAX node lists its states from the strongest down. Its parameters hold a distribution for
each state of each parent, in the order that the strengths give, and last the leak's.

GeNIe's own part of the file, under ``<extensions>``, has each node's caption, description and box.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from math import floor, prod
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from pgmext.core import Diagram, Floats, Gate, Network
from pgmext.core.network import expand
from pgmext.io.networks import annotations, identifiers, xdsl_dynamic
from pgmext.io.networks.builder import PLACE, NetworkBuilder, Node
from pgmext.io.networks.distributions import are_distributions, format_distributions
from pgmext.io.networks.xml_tree import DECLARATION, branch, leaf, line, only, text_of, words
from pgmext.io.source import FilePath

_KINDS = {"equation": "continuous (equation)", "noisyadder": "noisy-adder"}
_KINDS |= dict.fromkeys(["cpt", "deterministic", "noisymax"], "chance")
_SHOWN = {"caption", "description", "position", "role", "faults"}
_DEFAULT_ID = re.compile(r"Unnamed|Network\d+")
_REVERSED = "pgmext_reversed"  # the model lists this noisy node's states from the weakest up
# GeNIe needs a box for every node. Under the first signature, all the boxes are made up.
_UNPLACED, _PLACED = "pgmext", "pgmext, with saved positions"
_UNREAD = {  # by tag or attribute
    "cases": "saved cases",
    "dynamic": "a dynamic network's captions and positions",
    "obscost": "observation costs",
    "submodel": "the grouping into submodels",
    "textbox": "text boxes",
    **{key: f"{key} marks" for key in ("default", "mandatory", "ranked")},
    "target": "the choice of nodes to update",
}


def read(path: FilePath, root: Element) -> NetworkBuilder:
    return _SmileReader(path, root)


class _SmileReader(NetworkBuilder):
    """Adds what only a network has (time, noisy nodes), or only a diagram (weighted utilities)."""

    def __init__(self, path: FilePath, root: Element) -> None:
        super().__init__(path, line)
        self._root, self._elements = root, only(root, "nodes", path)
        self._genie = next(root.iterfind("extensions/genie"), Element("genie", app=_UNPLACED))
        self._app = self._genie.get("app", "")
        self.set_name(self._title(), _properties(root, "properties/property"), root)
        self.unread = self._unread()
        elements = [element for element in self._elements if element.tag != "mau"]
        boxes = {box.get("id"): self._drawn(box) for box in self._genie.iter("node")}
        for element in elements:
            self._declare(element, boxes.get(element.get("id"), {}))
        for element in elements:
            self._read_cpd(element)

    def network(self) -> Network:
        network, nodes = super().network(), self.in_order("chance")
        flipped = [v for v, node in enumerate(nodes) if _REVERSED in node.properties]
        return xdsl_dynamic.read(self, self._root, _reverse_states(network, flipped))

    def diagram(self) -> Diagram:
        for element in self._elements.findall("*[@dynamic]"):
            raise self.error("expected an influence diagram without temporal nodes", element)
        for name, weight in self._weights().items():
            self.nodes[name].values = weight * np.asarray(self.nodes[name].values)
        nodes = self.nodes.values()
        cpds = expand({node.name: node.values for node in nodes if isinstance(node.values, Gate)})
        for node in nodes:
            node.values = cpds.get(node.name, node.values)
        return super().diagram()

    def _weights(self) -> dict[str, float]:
        """Each utility's weight. A multi-attribute utility is a weighted sum of earlier ones."""
        weights: dict[str, float] = defaultdict(float)
        for mau in reversed(maus := self._elements.findall("mau")):
            name, parents = self._id(mau), words(mau, "parents")
            if mau.findall("expression"):
                problem = f"expected weights for the utility {name!r}, found an expression"
                raise self.error(problem, mau)
            factors = self.numbers(mau.findtext("weights", ""), mau)
            self.check_count(name, len(parents), factors.size, mau)
            for parent, weight in zip(parents, weights.pop(name, 1) * factors, strict=True):
                weights[parent] += weight
        for name in sorted(weights.keys() - {node.name for node in self.in_order("utility")}):
            problem = f"expected an earlier utility as the parent of a mau, found {name!r}"
            raise self.error(problem, maus[0])
        return weights

    def _title(self) -> str:
        """The network's id or, if GeNIe made that up, any name that the author gave it."""
        title = self._root.get("id", "")
        if not _DEFAULT_ID.fullmatch(title) or self._app.startswith("pgmext"):
            return title
        name = self._genie.get("name", "")
        return "" if _DEFAULT_ID.fullmatch(name) else name

    def _unread(self) -> Iterator[str]:
        for element in self._root.iter():
            yield from filter(None, map(_UNREAD.get, (element.tag, *element.attrib)))
            if element is self._genie and element.findtext("comment", "").strip():
                yield "the network's comment"

    def _drawn(self, box: Element) -> dict[str, Any]:
        return {
            "caption": box.findtext("name", ""),
            "description": box.findtext("comment", "").strip().replace("\\n", "\n"),
            "position": box.findtext("position") if self._app != _UNPLACED else None,
        }

    def _id(self, element: Element) -> str:
        if (name := element.get("id")) is None:
            raise self.error(f"expected an id in <{element.tag}>, found none", element)
        return name

    def _declare(self, element: Element, drawn: dict[str, Any]) -> None:
        name, outcomes = self._id(element), element.findall("state")
        kind = self.kind(name, _KINDS.get(element.tag, element.tag), element)
        faults = tuple([state.get("fault") == "true" for state in outcomes])
        shown = {**drawn, "role": element.get("diagtype", ""), "faults": any(faults) and faults}
        states, properties = list(map(self._id, outcomes)), _properties(element, "property")
        self.declare(Node(name, states, element, kind, properties, shown))

    def _read_cpd(self, element: Element) -> None:
        tag, parents = element.tag, words(element, "parents")
        if tag in ("cpt", "utility") and parents[1:] and self._app.startswith("aGrUM"):
            if not self._app.startswith("aGrUM 3.3."):
                problem = (
                    f"the order of parents in a file from {self._app[:30]!r} is unknown, as "
                    "pyAgrum 3.3 reverses XDSL's. Save it from pyAgrum as BIF instead"
                )
                raise self.error(problem, self._genie)
            parents.reverse()
        node = self.connect(self._id(element), parents, element, compact=tag == "noisymax")
        if tag == "noisymax":
            node.values = self._gate(node, element)
        elif tag == "deterministic":
            self.fill(node, self._certain(node, only(element, "resultingstates", self.path)))
        elif tag != "decision":
            numbers = only(element, "probabilities" if tag == "cpt" else "utilities", self.path)
            self.fill(node, self.numbers(text_of(numbers), numbers))

    def _certain(self, node: Node, results: Element) -> Floats:
        """The CPD of a deterministic node."""
        states, count = text_of(results).split(), prod(node.shape[:-1])
        self.check_count(node.name, count, len(states), results, "resulting states")
        codes = {state: code for code, state in enumerate(node.states)}
        if others := [state for state in states if state not in codes]:
            raise self.no_state(node.name, codes, others[0], results)
        return np.equal.outer([codes[state] for state in states], range(len(codes))).astype(float)

    def _gate(self, node: Node, element: Element) -> Gate:
        parameters, (*cards, card) = only(element, "parameters", self.path), node.shape
        draws = self.numbers(text_of(parameters), parameters)
        self.check_count(node.name, (sum(cards) + 1) * card, draws.size, parameters)
        gate = Gate(draws.reshape(-1, card), node.shape, card - 1)
        if not are_distributions(gate.draws):
            problem = f"expected each distribution of {node.name!r}'s parameters to sum to one"
            raise self.error(problem, parameters)
        if (strengths := element.find("strengths")) is not None:
            orders = np.split(self.numbers(text_of(strengths), strengths), np.cumsum(cards)[:-1])
            for link, order in zip(gate.links, orders, strict=False):
                if sorted(order) != list(range(len(link))):
                    problem = f"expected the strengths of {node.name!r} to list each parent's"
                    raise self.error(f"{problem} states once", strengths)
                link[:] = link[np.argsort(order)]
        return gate


def _properties(element: Element, path: str) -> dict[str, str]:
    return {child.get("id", ""): text_of(child) for child in element.findall(path)}


def _reverse_states(network: Network, variables: Collection[int]) -> Network:
    """The same distribution, with the states of `variables` listed in the other order."""
    if not variables:
        return network
    steps = [slice(None, None, -1 if v in variables else 1) for v in range(len(network))]

    def reordered(v: int, cpd: Floats | Gate) -> Floats | Gate:
        *above, last = (steps[u] for u in network.family(v))
        if not isinstance(cpd, Gate):
            return cpd[*above, last]
        links = [link[step] for link, step in zip(cpd.links, above, strict=True)]
        weakest = range(network.cards[v])[last].index(cpd.weakest)
        return replace(cpd, draws=np.vstack([*links, cpd.draws[-1]])[:, last], weakest=weakest)

    states = [labels[step] for labels, step in zip(network.states, steps, strict=True)]
    cpds = map(reordered, range(len(network)), network.given)
    notes = {v: x.for_states(network.states[v], states[v]) for v, x in network.annotations.items()}
    return Network(network.variables, states, network.parents, cpds, network.name, notes)


def write(network: Network) -> Iterator[str]:
    flipped = {v for v, gate in network.gates.items() if not gate.weakest}
    network = _reverse_states(network, flipped)
    plain = identifiers.IDENTIFIER
    title, properties = identifiers.spell_title(network, plain)
    variables = annotations.spell(network, plain, plain, _SHOWN)
    for v in flipped:
        variables[v].properties[_REVERSED] = "true"
    app = _PLACED if any("position" in variable.shown for variable in variables) else _UNPLACED
    genie = branch("genie", _boxes(network, variables), f'version="1.0" app="{app}" name="{title}"')
    lines = [
        *(branch("properties", _property_lines(properties)) if properties else ()),
        *branch("nodes", _nodes(network, variables)),
        *branch("extensions", genie),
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
            # SMILE takes each parent's last state, in the order of the strengths, to do nothing.
            orders = [np.argsort(link[:, -1], kind="stable") for link in cpd.links]
            draws = np.vstack([*map(np.ndarray.__getitem__, cpd.links, orders), cpd.draws[-1]])
            lines.append(leaf("strengths", " ".join(str(x) for order in orders for x in order)))
            lines.append(leaf("parameters", " ".join(format_distributions(draws))))
        else:
            lines.append(leaf("probabilities", " ".join(format_distributions(cpd))))
        lines += _property_lines(properties if in_order else {**properties, PLACE: str(v)})
        role = f' diagtype="{shown["role"]}"' if "role" in shown else ""
        yield from branch("noisymax" if v in network.gates else "cpt", lines, f'id="{name}"{role}')


def _property_lines(properties: dict[str, str]) -> list[str]:
    return [leaf("property", value, f'id="{key}"') for key, value in properties.items()]


def _boxes(network: Network, variables: list[annotations.WrittenVariable]) -> Iterator[str]:
    """A node without a position goes on a row below its parents, and below those that have one."""
    saved = [x.shown["position"] for x in variables if "position" in x.shown]
    shift = [max(0, -min((point[axis] for point in saved), default=0)) for axis in (0, 1)]
    right, down = (distance and distance + 80 for distance in shift)  # onto GeNIe's canvas
    first_row = max((y + 100 for _, y in saved), default=45)
    rows, widths = [0] * len(network), [0] * len(network)
    for v in network.order:
        name, _, shown, _ = variables[v]
        row = rows[v] = max((rows[parent] + 1 for parent in network.parents[v]), default=0)
        x, y = shown.get("position", (80 + 140 * widths[row], first_row + 100 * row))
        widths[row] += 1
        x, y, label = x + right, y + down, str(network.variables[v])
        left, top = max(0, floor(x - 60)), max(0, floor(y - 25))
        lines = [
            leaf("name", shown.get("caption", label if label.isprintable() else name)),
            '<interior color="e5f6f7" />',
            '<outline color="000080" />',
            '<font color="000000" name="Arial" size="8" />',
            leaf("position", f"{left} {top} {round(2 * x) - left} {round(2 * y) - top}"),
        ]
        if "description" in shown:
            lines.append(leaf("comment", shown["description"]))
        yield from branch("node", lines, f'id="{name}"')
