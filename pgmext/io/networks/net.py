"""Hugin's NET language, which SamIam, GeNIe and R's gRain also write.

::

    node Wet { states = ("no" "yes"); }
    potential (Wet | Rain) { data = ((0.9 0.1) (0.2 0.8)); }

The variable itself changes fastest, and the brackets inside ``data`` only help the eye.
A distribution need not sum to one, and positions count upwards.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from operator import itemgetter

import numpy as np

from pgmext.core import Floats, Network, NodeKind
from pgmext.io.networks import annotations, identifiers
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.cursor import CLOSE, END, NOTHING, OPEN, STRING, TextCursor, token
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.source import FilePath

_ID = r'[^\s"(){}|;=:,]++'

_COMMENTS = re.compile(rf"{STRING}?|(%[^\n]*+)")
_WORD = re.compile(rf'{STRING}|[^\s(),"]+')
_ESCAPE = re.compile(r'\\(["\\])')
_HEADER = token(rf"net\s*+\{{|class\s++({_ID})\s*+\{{")
_NODE = token(
    rf"((?:(?:discrete|continuous)\s++)?(?:node|decision|utility|function)|instance|temporal)"
    rf"\s++({_ID})"
)
_POTENTIAL = token(r"potential\b")
_FAMILY = token(rf"\(\s*+({_ID})\s*+(?:\|([^(){{}}|;]*+))?\)")
_ATTRIBUTE = token(rf"({_ID})\s*+=")
_VALUE = token(rf'(?:[^"{{}};=]++|{STRING})*+')
_EXPRESSION = token(rf'(?:[^"{{}};]++|{STRING})*+')

_NODES: dict[str, NodeKind] = {"": "chance", "decision": "decision", "utility": "utility"}
_KINDS = {"instance": "an instance of another class", "temporal": "a temporal clone"}
_KEYWORDS = "net|class|node|potential|discrete|continuous|decision|utility|function|instance"
_PLAIN_NAME = re.compile(rf"(?!(?:{_KEYWORDS}|temporal|data|states)$)[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_STATE = re.compile(r'[^"\\]+')
_SHOWN = {"caption", "description", "position", "bounds", "role"}
_UNREAD = {"experience": "case counts", "fading": "fading rates", "model_data": "expressions"}


_Attributes = dict[str, re.Match[str]]


def read(path: FilePath, text: str) -> NetworkBuilder:
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line, normalise=True)
    header = cursor.match(_HEADER)
    class_name = header[1] if header else None  # a class's braces enclose the whole network
    net_attributes = _attributes(cursor)
    if header and not class_name:
        cursor.expect(CLOSE, "an attribute or '}'")
    potentials, nodes = [], {}
    while not cursor.match(CLOSE if class_name else NOTHING):
        start = cursor.position
        if cursor.match(_POTENTIAL):
            family = cursor.expect(_FAMILY, "the variables, as in (Wet | Rain)")
            parents = (family[2] or "").replace(",", " ").split()
            potentials.append((family[1], parents, _body(cursor), start))
        elif node := cursor.match(_NODE):
            kind = " ".join(w for w in node[1].lower().split() if w not in ("discrete", "node"))
            if kind not in _NODES:
                raise builder.refusal(node[2], _KINDS.get(kind, f"a {kind} node"), start)
            nodes[node[2]] = attributes = _body(cursor)
            states, properties = _states(attributes), _properties(attributes)
            builder.add_variable(node[2], states, properties, start, _NODES[kind])
        elif more := _attributes(cursor):
            net_attributes |= more
        else:
            raise cursor.unexpected("'node' or 'potential'")
    cursor.expect(NOTHING, "the end of the file after its one class")
    title = class_name or _text(net_attributes, "name")
    builder.set_name(title, _properties(net_attributes), 0)
    for name, parents, attributes, start in potentials:
        builder.add_cpd(name, parents, _cpd(builder, name, parents, attributes, start), start)
    _annotate(builder, nodes)
    builder.unread = _unread(nodes.values(), (attributes for _, _, attributes, _ in potentials))
    return builder


def _unread(nodes: Iterable[_Attributes], potentials: Iterable[_Attributes]) -> Iterator[str]:
    for potential in potentials:
        yield from (noun for key, noun in _UNREAD.items() if _text(potential, key))
    for node in nodes:
        if _text(node, "subtype") == "number" and _states(node) != _words(node, "state_values"):
            yield "the numbers attached to named states"


def _annotate(builder: NetworkBuilder, nodes: dict[str, _Attributes]) -> None:
    positions = [annotations.point(_text(node, "position")) for node in nodes.values()]
    for (name, node), position in zip(nodes.items(), _flipped(positions), strict=True):
        builder.annotate(
            name,
            caption=_text(node, "label").strip(),
            description=_text(node, "HR_Desc").replace("\\n", "\n"),
            position=position,
            bounds=_words(node, "state_values") if _text(node, "subtype") == "interval" else (),
            role=_text(node, "diagnosistype"),  # SamIam's
        )


def _flipped(positions: Collection[annotations.Point | None]) -> list[annotations.Point | None]:
    """The drawing upside down, in the same place."""
    heights = [position[1] for position in positions if position] or [0]
    total = min(heights) + max(heights)
    return [position and (position[0], total - position[1]) for position in positions]


def _body(cursor: TextCursor) -> _Attributes:
    cursor.expect(OPEN, "'{'")
    attributes = _attributes(cursor)
    cursor.expect(CLOSE, "an attribute or '}'")
    return attributes


def _attributes(cursor: TextCursor) -> _Attributes:
    attributes = {}
    while key := cursor.match(_ATTRIBUTE):
        value = cursor.expect(_EXPRESSION if key[1] == "model_data" else _VALUE, "a value")
        cursor.expect(END, f"';' after the value of {key[1]}")
        attributes[key[1]] = value
    return attributes


def _words(attributes: _Attributes, key: str) -> list[str]:
    words = _WORD.findall(attributes[key][0]) if key in attributes else []
    return [_ESCAPE.sub(itemgetter(1), word[1:-1]) if word[0] == '"' else word for word in words]


def _text(attributes: _Attributes, key: str) -> str:
    return " ".join(_words(attributes, key))


def _properties(attributes: _Attributes) -> dict[str, str]:
    return {key: _text(attributes, key) for key in attributes if "pgmext_" in key}


def _states(attributes: _Attributes) -> list[str]:
    """A node's states. Hugin leaves them blank where the node's subtype says what they are."""
    states, values = _words(attributes, "states"), _words(attributes, "state_values")
    if states and all(states):
        return states
    match _words(attributes, "subtype"):
        case ["boolean"]:
            implied = ["false", "true"]
        case ["interval"]:
            implied = [f"{low} - {high}" for low, high in pairwise(values)]
        case _:
            implied = values
    if len(implied) != len(states) and states:
        implied = [str(code) for code in range(len(states))]
    return [state or other for state, other in zip(states or implied, implied, strict=True)]


def _cpd(
    builder: NetworkBuilder, name: str, parents: list[str], attributes: _Attributes, start: int
) -> Floats:
    if builder.kind(name) == "decision":
        return np.empty(0)
    if "data" in attributes:
        text, start = attributes["data"][0], attributes["data"].start()
        if text.count("(") != text.count(")"):
            raise builder.error(f"expected balanced brackets in the data of {name!r}", start)
        return builder.numbers(text.replace("(", " ").replace(")", " ").replace(",", " "), start)
    if attributes:
        what = "only an expression (model_data)" if "model_data" in attributes else min(attributes)
        raise builder.error(f"expected data for {name!r}, found {what}", start)
    shape = builder.shape(name, parents, start)
    # Hugin takes an empty potential to be uniform, or of no utility.
    return np.full(shape, 0.0 if builder.kind(name) == "utility" else 1 / shape[-1])


def write(network: Network) -> Iterator[str]:
    title, properties = identifiers.spell_title(network, _PLAIN_STATE)
    yield from _block("net", {}, {"name": title, **properties})
    variables = annotations.spell(network, _PLAIN_NAME, _PLAIN_STATE, _SHOWN, _PLAIN_STATE)
    positions = _flipped([network.annotation(v).position for v in range(len(network))])
    for v, (name, states, shown, properties) in enumerate(variables):
        label = str(network.variables[v])
        plain = label if _PLAIN_STATE.fullmatch(label) and label.isprintable() else name
        values = {"states": _listed(f'"{state}"' for state in states)}
        strings = {"label": shown.get("caption", plain), **properties}
        if position := positions[v]:
            values["position"] = _listed(str(round(x)) for x in position)
        if "bounds" in shown:
            bounds = (repr(x).replace("inf", "infinity") for x in shown["bounds"])
            values |= {"subtype": "interval", "state_values": _listed(bounds)}
        if "description" in shown:
            strings["HR_Desc"] = shown["description"]
        if "role" in shown:
            strings["diagnosistype"] = shown["role"].upper()
        yield from _block(f"node {name}", values, strings)
    for v, cpd in enumerate(network.given_cpds):
        given = "".join(f" {variables[parent].name}" for parent in network.parents[v])
        family = f"{variables[v].name} |{given}" if given else variables[v].name
        yield from _block(f"potential ({family})", {"data": _nested(cpd)}, {})


def _listed(words: Iterable[str]) -> str:
    return f"({' '.join(words)})"


def _block(head: str, values: dict[str, str], strings: dict[str, str]) -> Iterator[str]:
    yield f"{head}\n{{"
    yield from (f"    {key} = {value};" for key, value in values.items())
    yield from (f'    {key} = "{value}";' for key, value in strings.items())
    yield "}\n"


def _nested(cpd: Floats) -> str:
    """The CPD with a pair of brackets for each axis, and a line for each distribution."""
    groups = [f"({distribution})" for distribution in format_distributions(cpd)]
    for depth in range(cpd.ndim - 1, 0, -1):
        card, indent = cpd.shape[depth - 1], "\n" + " " * (len("    data = ") + depth)
        groups = [f"({indent.join(groups[n : n + card])})" for n in range(0, len(groups), card)]
    return groups[0]
