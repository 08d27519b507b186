"""Hugin's NET language, which SamIam, GeNIe and R's gRain also write.

::

    node Wet { states = ("no" "yes"); }
    potential (Wet | Rain) { data = ((0.9 0.1) (0.2 0.8)); }

The variable itself changes fastest, and the brackets inside ``data`` only help the eye.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pgmext.core import Floats, Network
from pgmext.io.networks import labels
from pgmext.io.networks.draft import Draft, format_columns
from pgmext.io.networks.scanner import Scanner, token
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


class _Value(NamedTuple):
    text: str
    at: int

    def words(self) -> list[str]:
        words = _WORD.findall(self.text)
        return [re.sub(r'\\(["\\])', r"\1", w[1:-1]) if w[0] == '"' else w for w in words]


def read(path: FilePath, text: str) -> Network:
    scanner = Scanner(path, text, _COMMENTS)
    draft = Draft(path, scanner.line)
    header = scanner.match(_HEADER)
    class_name = header[1] if header else None  # a class's braces enclose the whole network
    own = _attributes(scanner)
    if header and not class_name:
        scanner.expect(_CLOSE, "an attribute or '}'")
    potentials = []
    while not scanner.match(_CLOSE if class_name else _NOTHING):
        at = scanner.at
        if scanner.match(_POTENTIAL):
            family = scanner.expect(_FAMILY, "the variables, as in (Wet | Rain)")
            potentials.append((family[1], (family[2] or "").replace(",", " "), _body(scanner), at))
        elif node := scanner.match(_NODE):
            kind = " ".join(node[1].lower().split()).removesuffix(" node")
            if kind not in ("node", "discrete"):
                raise draft.refusal(node[2], _KINDS.get(kind, f"a {kind} node"), at)
            attributes = _body(scanner)
            draft.add_variable(node[2], _states(attributes), _properties(attributes), at)
        elif more := _attributes(scanner):
            own |= more
        else:
            raise scanner.unexpected("'node' or 'potential'")
    scanner.expect(_NOTHING, "the end of the file after its one class")
    draft.set_name(class_name or " ".join(_words(own, "name")), _properties(own), 0)
    for name, listed, attributes, at in potentials:
        parents = listed.split()
        draft.add_table(name, parents, _table(draft, name, parents, attributes, at), at)
    return draft.network(scanner.at)


def _body(scanner: Scanner) -> dict[str, _Value]:
    scanner.expect(_OPEN, "'{'")
    attributes = _attributes(scanner)
    scanner.expect(_CLOSE, "an attribute or '}'")
    return attributes


def _attributes(scanner: Scanner) -> dict[str, _Value]:
    attributes = {}
    while key := scanner.match(_ATTRIBUTE):
        value = scanner.expect(_EXPRESSION if key[1] == "model_data" else _VALUE, "a value")
        scanner.expect(_END, f"';' after the value of {key[1]}")
        attributes[key[1]] = _Value(value[0], value.start())
    return attributes


def _words(attributes: Mapping[str, _Value], key: str) -> list[str]:
    return attributes[key].words() if key in attributes else []


def _properties(attributes: Mapping[str, _Value]) -> dict[str, str]:
    return {key: " ".join(_words(attributes, key)) for key in attributes if "pgmext_" in key}


def _states(attributes: Mapping[str, _Value]) -> list[str]:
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


def _table(
    draft: Draft, name: str, parents: list[str], attributes: Mapping[str, _Value], at: int
) -> Floats:
    if "data" in attributes:
        text, at = attributes["data"]
        if text.count("(") != text.count(")"):
            raise draft.error(f"expected balanced brackets in the data of {name!r}", at)
        return draft.numbers(text.replace("(", " ").replace(")", " ").replace(",", " "), at)
    if "model_data" in attributes:
        raise draft.error(f"expected data for {name!r}, found only an expression (model_data)", at)
    if attributes:
        raise draft.error(f"expected data for {name!r}, found {next(iter(attributes))}", at)
    shape = draft.shape(name, parents, at)
    return np.full(shape, 1 / shape[-1])  # Hugin takes an empty potential to be uniform


def write(network: Network) -> Iterator[str]:
    title, properties = labels.spell_title(network, _PLAIN_STATE)
    yield from _block("net", {}, {"name": title, **properties})
    variables = labels.spell(network, _PLAIN_NAME, _PLAIN_STATE)
    for label, (name, states, properties) in zip(network.variables, variables, strict=True):
        shown = str(label) if _PLAIN_STATE.fullmatch(str(label)) else name
        listed = " ".join(f'"{state}"' for state in states)
        strings = {"label": shown if shown.isprintable() else name, **properties}
        yield from _block(f"node {name}", {"states": f"({listed})"}, strings)
    for v, table in enumerate(network.given_cpds):
        given = "".join(f" {variables[parent].name}" for parent in network.parents[v])
        family = f"{variables[v].name} |{given}" if given else variables[v].name
        yield from _block(f"potential ({family})", {"data": _nested(table)}, {})


def _block(head: str, values: dict[str, str], strings: dict[str, str]) -> Iterator[str]:
    yield f"{head}\n{{"
    yield from (f"    {key} = {value};" for key, value in values.items())
    yield from (f'    {key} = "{value}";' for key, value in strings.items())
    yield "}\n"


def _nested(table: Floats) -> str:
    """The table with a pair of brackets for each axis, and a line for each column."""
    groups = [f"({column})" for column in format_columns(table)]
    for depth in range(table.ndim - 1, 0, -1):
        card, gap = table.shape[depth - 1], "\n" + " " * (len("    data = ") + depth)
        groups = [f"({gap.join(groups[at : at + card])})" for at in range(0, len(groups), card)]
    return groups[0]
