"""BIF, the Bayesian Interchange Format, after F. G. Cozman's description of version 0.15.

::

    variable Wet { type discrete [ 2 ] { no, yes }; }
    probability ( Wet | Rain ) { (no) 0.9, 0.1; default 0.2, 0.8; }

Commas and bars are optional, and any text may stand between blocks. In the other form of a
probability block, ``table``, the variable itself changes slowest.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from pgmext.core import Floats, Network, listing
from pgmext.io.networks import annotations, identifiers
from pgmext.io.networks.builder import NetworkBuilder, Node
from pgmext.io.networks.cursor import CLOSE, END, OPEN, TextCursor, token
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.source import FilePath

_STRING = r'"[^"\n]*+"'
_NAMES = rf'(?:[^"(){{}};]++|{_STRING})*+'
_NUMBERS = r'[^"(){};]*+'

_COMMENTS = re.compile(
    rf"{_STRING}|property\s(?:{_STRING}|[^;\n])*+|(//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))"
)
_BLOCK = re.compile(
    r"(?:^|(?<=\}))[^\S\n]*+(network|variable|probability|(?:decision|utility)(?=\s++\S+\s*\{))\b",
    re.IGNORECASE | re.MULTILINE,
)
_WORD = re.compile(r'"([^"\n]*)"|([^\s,|"]+)')
_NAME = token(rf'{_STRING}|[^"{{}};\n]*+')
_PROPERTY = token(rf"property\b((?:{_STRING}|[^;])*+);")
_TYPE = token(r"type\s++(\w++)(?!\Z)")
_COUNT = token(r"\[\s*(\d{1,18})\s*\]")
_STATES = token(rf'\{{((?:[^"{{}};]++|{_STRING})*+)\}}')
_FAMILY = token(rf"\(({_NAMES})\)")
_ENTRY = token(rf"(?:\(({_NAMES})\)|(table|default)\b)({_NUMBERS})(;?)")

_KEYWORDS = "network|variable|probability|property|type|discrete|default|table"
_PLAIN_NAME = re.compile(rf"(?!(?:{_KEYWORDS})$)[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_STATE = re.compile(rf"{_PLAIN_NAME.pattern}|[0-9]+")


def read(path: FilePath, text: str) -> NetworkBuilder:
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line)
    blocks = []
    while match := _BLOCK.search(cursor.text, cursor.position):
        keyword, start, cursor.position = match[1].lower(), match.start(), match.end()
        if keyword == "probability":
            family = cursor.expect(_FAMILY, "the variables, as in ( Wet | Rain )")[1]
            blocks.append((family, _entries(cursor), start))
            continue
        name = cursor.expect(_NAME, "a name")[0].strip().strip('"')
        cursor.expect(OPEN, "'{'")
        if keyword == "network":
            builder.set_name(name, _properties(cursor), start)
            cursor.expect(CLOSE, "a property or '}'")
        elif keyword == "variable":
            builder.declare(_variable(cursor, builder, name, start))
        else:
            raise builder.refusal(name, f"a {keyword} node", start)
    for family, entries, start in blocks:  # only now is every variable declared
        name, *parents = _family(builder, family)
        node = builder.connect(name, parents, start)
        builder.fill(node, _cpd(builder, node, entries))
    return builder


def _properties(cursor: TextCursor) -> dict[str, str]:
    texts = []
    while match := cursor.match(_PROPERTY):
        texts.append(match[1])
    return identifiers.parse_properties(texts)


def _variable(cursor: TextCursor, builder: NetworkBuilder, name: str, start: int) -> Node:
    properties = _properties(cursor)
    kind = cursor.expect(_TYPE, "'type discrete'")[1].lower()
    if kind != "discrete":
        raise builder.refusal(name, f"of type {kind}", start)
    count = int(cursor.expect(_COUNT, "the number of states, as in [ 2 ]")[1])
    listed = cursor.expect(_STATES, "the states, as in { no, yes }")
    states = _names(listed[1], count)
    if len(states) != count:
        problem = f"expected {count} states of {name!r}, found {len(states)}"
        raise builder.error(problem, listed.start())
    cursor.match(END)
    properties |= _properties(cursor)
    cursor.expect(CLOSE, "a property or '}'")
    return Node(name, states, start, "chance", properties, {"position": properties.get("position")})


def _entries(cursor: TextCursor) -> list[re.Match[str]]:
    """The body of a probability block."""
    cursor.expect(OPEN, "'{'")
    entries = []
    while True:
        if entry := cursor.match(_ENTRY):
            if not entry[4]:
                raise cursor.unexpected("';' after the numbers")
            entries.append(entry)
        elif not cursor.match(_PROPERTY):
            cursor.expect(CLOSE, "a row, 'table', 'default' or '}'")
            return entries


def _family(builder: NetworkBuilder, text: str) -> list[str]:
    """A block's variable and parents. Declared names may hold spaces even without quotes."""
    parts = [part.strip() for part in text.replace("|", ",").split(",")]
    return parts if all(part in builder.nodes for part in parts) else _names(text) or parts


def _names(text: str, count: int | None = None) -> list[str]:
    """The names in a list. Spaces part them, unless commas alone give the expected `count`."""
    if '"' in text:
        return [quoted or bare for quoted, bare in _WORD.findall(text)]
    names = text.replace(",", " ").replace("|", " ").split()
    if len(names) != count and text.count(",") + 1 == count:
        return [name for part in text.split(",") if (name := part.strip())]
    return names


def _cpd(builder: NetworkBuilder, node: Node, entries: list[re.Match[str]]) -> Floats:
    """Rows come first, then a whole ``table``, and ``default`` fills what is left, or else NaN."""
    *cards, card = node.shape
    cpd = np.empty((prod(cards), card))
    offsets = [
        {state: code * prod(cards[axis + 1 :]) for code, state in enumerate(parent.states)}
        for axis, parent in enumerate(node.parents)
    ]
    given: dict[int | str, Floats] = {}
    for entry in entries:
        row, keyword, text, _ = entry.groups()
        key = keyword.lower() if keyword else _row(builder, node, offsets, entry)
        if key in given:
            what = f"{keyword or f'row ({row.strip()})'} for {node.name!r}"
            raise builder.error(f"expected one {what}, found a second", entry.start())
        if keyword or text.strip():
            given[key] = numbers = builder.numbers(text.replace(",", " "), entry.start(3))
            if len(numbers) != (needed := cpd.size if key == "table" else card):
                builder.check_count(node.name, needed, len(numbers), entry.start())
    cpd[:] = given.pop("default", np.nan)
    if "table" in given:
        cpd[:] = given.pop("table").reshape(card, -1).T
    if given:
        cpd[np.array(list(given))] = list(given.values())
    return cpd


def _row(
    builder: NetworkBuilder, node: Node, offsets: list[dict[str, int]], entry: re.Match[str]
) -> int:
    """The number of the row that `entry` names by its parents' states."""
    states, number = _names(entry[1], len(offsets)), 0
    if len(states) != len(offsets):
        expected = f"a state for each of [{listing(parent.name for parent in node.parents)}]"
        raise builder.error(f"expected {expected}, found {len(states)}", entry.start())
    for parent, by_state, state in zip(node.parents, offsets, states, strict=False):
        if state not in by_state:
            raise builder.no_state(parent.name, parent.states, state, entry.start())
        number += by_state[state]
    return number


def write(network: Network) -> Iterator[str]:
    title, properties = identifiers.spell_title(network, _PLAIN_NAME)
    yield from _block(f"network {title}", [], properties)
    variables = annotations.spell(network, _PLAIN_NAME, _PLAIN_STATE)
    for name, states, shown, properties in variables:
        entries = [f"type discrete [ {len(states)} ] {{ {', '.join(states)} }}"]
        entries += [f"property {key} = {value}" for key, value in shown.items()]
        yield from _block(f"variable {name}", entries, properties)
    for v, cpd in enumerate(network.given_cpds):
        name, parents = variables[v].name, [variables[parent] for parent in network.parents[v]]
        distributions = format_distributions(cpd, ", ")
        if parents:
            name += f" | {', '.join(parent.name for parent in parents)}"
            rows = zip(product(*(parent.states for parent in parents)), distributions, strict=True)
            entries = [f"({', '.join(states)}) {distribution}" for states, distribution in rows]
        else:
            entries = [f"table {distributions[0]}"]
        yield from _block(f"probability ( {name} )", entries, {})


def _block(head: str, entries: Sequence[str], properties: dict[str, str]) -> Iterator[str]:
    yield f"{head} {{"
    yield from (f"  {entry};" for entry in entries)
    yield from (f'  property {key} = "{value}";' for key, value in properties.items())
    yield "}"
