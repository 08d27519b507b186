"""Hugin's NET language, which SamIam, GeNIe and R's gRain also write.

::

    node Wet { states = ("no" "yes"); }
    potential (Wet | Rain) { data = ((0.9 0.1) (0.2 0.8)); }

The variable itself changes fastest, and the brackets inside ``data`` only help the eye.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pgmext.core import Floats, Network
from pgmext.io.networks import identifiers
from pgmext.io.networks.builder import NetworkBuilder, format_distributions
from pgmext.io.networks.cursor import TextCursor, token
from pgmext.io.source import FilePath

_STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'
_ID = r'[^\s"(){}|;=:,]++'

_COMMENTS = re.compile(rf"{_STRING}?|(%[^\n]*+)")
_WORD = re.compile(rf'{_STRING}|[^\s(),"]+')
_HEADER = token(rf"net\s*+\{{|class\s++({_ID})\s*+\{{")
_NODE = token(
    rf"((?:(?:discrete|continuous)\s++)?(?:node|decision|utility|function)|instance|temporal)"
    rf"\s++({_ID})"
)
_POTENTIAL = token(r"potential\b")
_FAMILY = token(rf"\(\s*+({_ID})\s*+(?:\|([^(){{}}|;]*+))?\)")
_ATTRIBUTE = token(rf"({_ID})\s*+=")
_VALUE = token(rf'(?:[^"{{}};=]++|{_STRING})*+')
_EXPRESSION = token(rf'(?:[^"{{}};]++|{_STRING})*+')
_OPEN, _CLOSE, _END, _NOTHING = token(r"\{"), token(r"\}"), token(";"), token(r"\Z")

_KINDS = {"instance": "an instance of another class", "temporal": "a temporal clone"}
_KEYWORDS = "net|class|node|potential|discrete|continuous|decision|utility|function|instance"
_PLAIN_NAME = re.compile(rf"(?!(?:{_KEYWORDS}|temporal|data|states)$)[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_STATE = re.compile(r'[^"\\]+')


class _Attribute(NamedTuple):
    text: str
    start: int

    def words(self) -> list[str]:
        words = _WORD.findall(self.text)
        return [re.sub(r'\\(["\\])', r"\1", w[1:-1]) if w[0] == '"' else w for w in words]


_Attributes = dict[str, _Attribute]


def read(path: FilePath, text: str) -> Network:
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line)
    header = cursor.match(_HEADER)
    class_name = header[1] if header else None  # a class's braces enclose the whole network
    net_attributes = _attributes(cursor)
    if header and not class_name:
        cursor.expect(_CLOSE, "an attribute or '}'")
    potentials = []
    while not cursor.match(_CLOSE if class_name else _NOTHING):
        start = cursor.position
        if cursor.match(_POTENTIAL):
            family = cursor.expect(_FAMILY, "the variables, as in (Wet | Rain)")
            potentials.append(
                (family[1], (family[2] or "").replace(",", " "), _body(cursor), start)
            )
        elif node := cursor.match(_NODE):
            kind = " ".join(node[1].lower().split()).removesuffix(" node")
            if kind not in ("node", "discrete"):
                raise builder.refusal(node[2], _KINDS.get(kind, f"a {kind} node"), start)
            attributes = _body(cursor)
            builder.add_variable(node[2], _states(attributes), _properties(attributes), start)
        elif more := _attributes(cursor):
            net_attributes |= more
        else:
            raise cursor.unexpected("'node' or 'potential'")
    cursor.expect(_NOTHING, "the end of the file after its one class")
    title = class_name or " ".join(_words(net_attributes, "name"))
    builder.set_name(title, _properties(net_attributes), 0)
    for name, listed, attributes, start in potentials:
        parents = listed.split()
        builder.add_cpd(name, parents, _cpd(builder, name, parents, attributes, start), start)
    return builder.network(cursor.position)


def _body(cursor: TextCursor) -> _Attributes:
    cursor.expect(_OPEN, "'{'")
    attributes = _attributes(cursor)
    cursor.expect(_CLOSE, "an attribute or '}'")
    return attributes


def _attributes(cursor: TextCursor) -> _Attributes:
    attributes = {}
    while key := cursor.match(_ATTRIBUTE):
        value = cursor.expect(_EXPRESSION if key[1] == "model_data" else _VALUE, "a value")
        cursor.expect(_END, f"';' after the value of {key[1]}")
        attributes[key[1]] = _Attribute(value[0], value.start())
    return attributes


def _words(attributes: _Attributes, key: str) -> list[str]:
    return attributes[key].words() if key in attributes else []


def _properties(attributes: _Attributes) -> dict[str, str]:
    return {key: " ".join(_words(attributes, key)) for key in attributes if "pgmext_" in key}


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
    if "data" in attributes:
        text, start = attributes["data"]
        if text.count("(") != text.count(")"):
            raise builder.error(f"expected balanced brackets in the data of {name!r}", start)
        return builder.numbers(text.replace("(", " ").replace(")", " ").replace(",", " "), start)
    if "model_data" in attributes:
        raise builder.error(
            f"expected data for {name!r}, found only an expression (model_data)", start
        )
    if attributes:
        raise builder.error(f"expected data for {name!r}, found {next(iter(attributes))}", start)
    shape = builder.shape(name, parents, start)
    return np.full(shape, 1 / shape[-1])  # Hugin takes an empty potential to be uniform


def write(network: Network) -> Iterator[str]:
    title, properties = identifiers.spell_title(network, _PLAIN_STATE)
    yield from _block("net", {}, {"name": title, **properties})
    variables = identifiers.spell(network, _PLAIN_NAME, _PLAIN_STATE)
    for label, (name, states, properties) in zip(network.variables, variables, strict=True):
        shown = str(label) if _PLAIN_STATE.fullmatch(str(label)) else name
        listed = " ".join(f'"{state}"' for state in states)
        strings = {"label": shown if shown.isprintable() else name, **properties}
        yield from _block(f"node {name}", {"states": f"({listed})"}, strings)
    for v, cpd in enumerate(network.given_cpds):
        given = "".join(f" {variables[parent].name}" for parent in network.parents[v])
        family = f"{variables[v].name} |{given}" if given else variables[v].name
        yield from _block(f"potential ({family})", {"data": _nested(cpd)}, {})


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
