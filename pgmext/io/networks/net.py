"""Hugin's NET language, which SamIam, GeNIe and R's gRain also write.

::

    node Wet { states = ("no" "yes"); }
    potential (Wet | Rain) { data = ((0.9 0.1) (0.2 0.8)); }

The variable itself changes fastest, and the brackets inside ``data`` only help the eye.
A distribution need not sum to one, and positions count upwards.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from pgmext.core import Floats, Network, NodeKind
from pgmext.io.networks import annotations, identifiers
from pgmext.io.networks.builder import NetworkBuilder, Node
from pgmext.io.networks.cursor import CLOSE, NOTHING, OPEN, STRING, Fields, TextCursor, token
from pgmext.io.source import FilePath

_ID = r'[^\s"(){}|;=:,]++'

_COMMENTS = re.compile(rf"{STRING}?|(%[^\n]*+)")
_ITEM = re.compile(rf'{STRING}|[^\s(),"]+')
_ESCAPE = re.compile(r'\\(["\\])')
_HEADER = token(rf"net\s*+\{{|class\s++({_ID})\s*+\{{")
_TYPE = r"(?:(?:discrete|continuous)\s++)?(?:node|decision|utility|function)|instance|temporal"
_NODE = token(rf"({_TYPE})\s++({_ID})")
_ATTRIBUTE = token(rf"({_ID})\s*+=")
_POTENTIAL = token(r"potential\b")
_FAMILY = token(rf"\(\s*+({_ID})\s*+(?:\|([^(){{}}|;]*+))?\)")

_OBJECTS = {"instance": "an instance of another class", "temporal": "a temporal clone"}
_KEYWORDS = "net|class|node|potential|discrete|continuous|decision|utility|function|instance"
_PLAIN_NAME = re.compile(rf"(?!(?:{_KEYWORDS}|temporal|data|states)$)[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_STATE = re.compile(r'[^"\\]+')
_SHOWN = {"caption", "description", "position", "bounds", "role"}
_UNREAD = {"experience": "case counts", "fading": "fading rates", "model_data": "expressions"}


def read(path: FilePath, text: str) -> NetworkBuilder:
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line, normalise=True)
    header = cursor.match(_HEADER)
    class_name = header[1] if header else None  # a class's braces enclose the whole network
    net = cursor.fields(_ATTRIBUTE)
    if header and not class_name:
        cursor.expect(CLOSE, "an attribute or '}'")
    nodes, potentials = [], []
    while not cursor.match(CLOSE if class_name else NOTHING):
        if cursor.match(_POTENTIAL):
            family = cursor.expect(_FAMILY, "the variables, as in (Wet | Rain)")
            potentials.append((family, _body(cursor)))
        elif head := cursor.match(_NODE):
            word = " ".join(w for w in head[1].lower().split() if w not in ("discrete", "node"))
            if word in _OBJECTS:
                raise builder.refusal(head[2], _OBJECTS[word], head.start())
            kind = builder.kind(head[2], word or "chance", head.start())
            nodes.append(fields := _body(cursor))
            builder.declare(_node(head[2], kind, fields, head.start()))
        elif more := cursor.fields(_ATTRIBUTE):
            net |= more
        else:
            raise cursor.unexpected("'node' or 'potential'")
    cursor.expect(NOTHING, "the end of the file after its one class")
    builder.set_name(class_name or _text(net, "name"), _properties(net), 0)
    for family, fields in potentials:
        parents = (family[2] or "").replace(",", " ").split()
        node = builder.connect(family[1], parents, family.start())
        if node.kind != "decision":
            builder.fill(node, _values(builder, node, fields))
    _flip(node.shown for node in builder.nodes.values())
    builder.unread = _unread(nodes, (fields for _, fields in potentials))
    return builder


def _body(cursor: TextCursor) -> Fields:
    cursor.expect(OPEN, "'{'")
    fields = cursor.fields(_ATTRIBUTE)
    cursor.expect(CLOSE, "an attribute or '}'")
    return fields


def _node(name: str, kind: NodeKind, fields: Fields, start: int) -> Node:
    shown = {
        "caption": _text(fields, "label"),
        "description": _text(fields, "HR_Desc").replace("\\n", "\n"),
        "position": annotations.point(_text(fields, "position")),
        "bounds": _words(fields, "state_values") if _text(fields, "subtype") == "interval" else (),
        "role": _text(fields, "diagnosistype"),  # SamIam's
    }
    return Node(name, _states(fields), start, kind, _properties(fields), shown)


def _unread(nodes: Iterable[Fields], potentials: Iterable[Fields]) -> Iterator[str]:
    for potential in potentials:
        yield from (noun for key, noun in _UNREAD.items() if _text(potential, key))
    for node in nodes:
        if _text(node, "subtype") == "number" and _states(node) != _words(node, "state_values"):
            yield "the numbers attached to named states"


def _flip(drawing: Iterable[dict[str, Any]]) -> None:
    """Turn the nodes' positions upside down, within the same frame."""
    placed = [shown for shown in drawing if shown.get("position")]
    heights = [shown["position"][1] for shown in placed] or [0]
    total = min(heights) + max(heights)
    for shown in placed:
        shown["position"] = shown["position"][0], total - shown["position"][1]


def _words(fields: Fields, key: str) -> list[str]:
    words = _ITEM.findall(fields[key][0]) if key in fields else []
    return [_ESCAPE.sub(itemgetter(1), word[1:-1]) if word[0] == '"' else word for word in words]


def _text(fields: Fields, key: str) -> str:
    return " ".join(_words(fields, key))


def _properties(fields: Fields) -> dict[str, str]:
    return {key: _text(fields, key) for key in fields if "pgmext_" in key}


def _states(fields: Fields) -> list[str]:
    """A node's states. Hugin leaves them blank where the node's subtype says what they are."""
    states, values = _words(fields, "states"), _words(fields, "state_values")
    if states and all(states):
        return states
    match _words(fields, "subtype"):
        case ["boolean"]:
            implied = ["false", "true"]
        case ["interval"]:
            implied = [f"{low} - {high}" for low, high in pairwise(values)]
        case _:
            implied = values
    if len(implied) != len(states) and states:
        implied = [str(code) for code in range(len(states))]
    return [state or other for state, other in zip(states or implied, implied, strict=True)]


def _values(builder: NetworkBuilder, node: Node, fields: Fields) -> Floats:
    if not fields:  # Hugin takes an empty potential to be uniform, or of no utility
        return np.full(node.shape, 0.0 if node.kind == "utility" else 1 / node.shape[-1])
    if "data" not in fields:
        what = "only an expression (model_data)" if "model_data" in fields else min(fields)
        raise builder.error(f"expected data for {node.name!r}, found {what}", node.cpd_start)
    text, start = fields["data"][0], fields["data"].start()
    if text.count("(") != text.count(")"):
        raise builder.error(f"expected balanced brackets in the data of {node.name!r}", start)
    return builder.numbers(text.replace("(", " ").replace(")", " ").replace(",", " "), start)


def write(network: Network) -> Iterator[str]:
    title, properties = identifiers.spell_title(network, _PLAIN_STATE)
    yield from _block("net", {}, {"name": title, **properties})
    variables = annotations.spell(network, _PLAIN_NAME, _PLAIN_STATE, _SHOWN, _PLAIN_STATE)
    _flip(variable.shown for variable in variables)
    for v, (name, states, shown, properties) in enumerate(variables):
        label = str(network.variables[v])
        plain = label if _PLAIN_STATE.fullmatch(label) and label.isprintable() else name
        values = {"states": _listed(f'"{state}"' for state in states)}
        strings = {"label": shown.get("caption", plain), **properties}
        if "position" in shown:
            values["position"] = _listed(str(round(x)) for x in shown["position"])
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
    margin = len("    data = ") + cpd.ndim
    text = re.sub(r", (\[+)", lambda opening: "\n" + opening[1].rjust(margin), str(cpd.tolist()))
    return text.replace("[", "(").replace("]", ")").replace(",", "")
