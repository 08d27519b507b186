"""Netica's text format, after Norsys's "DNET-1 file format".

::

    bnet Garden {
    node Wet { kind = NATURE; discrete = TRUE; states = (no, yes); parents = (Rain);
               probs = ((0.9, 0.1), (0.2, 0.8)); evidence = yes; };
    };

The variable itself changes fastest, and old files leave out each distribution's last entry.
A continuous node's ``levels`` bound its states; a discrete node's give each state a number.
"""

import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from pgmext.core import Floats, Network, NodeKind, PgmextError, TooLargeError, listing
from pgmext.core.evidence import decode_evidence, encode_evidence
from pgmext.core.intervals import Interval, as_number, locate
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.cursor import CLOSE, END, NOTHING, OPEN, STRING, TextCursor, token
from pgmext.io.networks.xml_tree import MAX_DEPTH
from pgmext.io.source import FilePath

# A few bytes can ask for any amount of either.
MAX_STATES = 2**20  # given only by their number
MAX_INHERITED = 2**24  # characters that nodes take from their classes

_COMMENTS = re.compile(rf"{STRING}?|(//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))")
_HEADER = token(r"bnet\s++(\w++)\s*+\{")
_FIELD = token(rf'(\w++)\s*+=((?:[^"{{}};=]++|{STRING})*+)')
_BLOCK = token(r"(define\s++)?(\w++)\s*+(\w*+)\s*+(?:\(([\w\s,]*+)\)\s*+)?\{")
_ITEM = re.compile(rf'(?:^|,)((?:[^",]++|{STRING})*+)')
_ESCAPE = re.compile(r"\\(?:\n[ \t]*|(.))")
_ESCAPES = {"n": "\n", "t": "\t", "r": "", None: ""}
_EMPTY = re.compile(r"@imposs|@undef|\*")
_PUNCTUATION = str.maketrans("(),", "   ")
_KINDS: dict[str, NodeKind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}


@dataclass
class _Block:
    name: str
    start: int
    fields: dict[str, re.Match[str]] = field(default_factory=dict)
    blocks: list[tuple[str, "_Block"]] = field(default_factory=list)

    def text(self, key: str) -> str:
        return _unquoted(self.fields[key][2]) if key in self.fields else ""

    def items(self, key: str) -> list[str]:
        """A list's items, of which any may be blank."""
        text = self.text(key).removeprefix("(").removesuffix(")").strip()
        if key == "states":
            text = text.removesuffix(",")
        return list(map(_unquoted, _ITEM.findall(" " + text))) if text else []

    def words(self, key: str) -> list[str]:
        return self.text(key).translate(_PUNCTUATION).split()

    @property
    def kind(self) -> str:
        return self.text("kind").upper() or "NATURE"

    @property
    def is_continuous(self) -> bool:
        return self.text("discrete").upper() == "FALSE"


def read(path: FilePath, text: str) -> NetworkBuilder:
    builder, nodes = _parse(path, text)
    for node in nodes:
        if node.kind not in _KINDS:
            raise builder.refusal(node.name, f"a {node.kind[:30].lower()} node", node.start)
        if any(as_number(delay) != 0 for delay in node.words("delays")):
            raise builder.refusal(node.name, "linked over time: expand time in Netica", node.start)
        states = [] if node.kind == "UTILITY" else _states(builder, node)
        builder.add_variable(node.name, states, {}, node.start, _KINDS[node.kind])
        visual = next((block for kind, block in node.blocks if kind == "visual"), node)
        builder.annotate(
            node.name,
            caption=node.text("title"),
            description=node.text("comment"),
            state_captions=node.items("statetitles"),
            position=visual.text("center"),
            bounds=node.words("levels") if node.is_continuous else (),
        )
    for node in nodes:
        parents = node.words("parents")
        if node.kind == "DECISION":
            builder.add_cpd(node.name, parents, np.empty(0), node.start)
        elif (values := _values(builder, node, parents)) is not None:
            builder.add_cpd(node.name, parents, values, node.start)
    return builder


def read_findings(path: FilePath, text: str, network: Network) -> dict[Hashable, Any]:
    """The findings saved in a file. A negative finding is a likelihood of zeros and ones."""
    builder, nodes = _parse(path, text)
    findings: dict[Hashable, Any] = {}
    for node in nodes:
        key = next((key for key in ("evidence", "likelihood", "value") if node.text(key)), None)
        if key is None or node.kind == "UTILITY":
            continue
        states, start = _states(builder, node), node.fields[key].start()
        finding: Any
        if node.text(key).startswith("("):
            weights = _numbers(builder, node, key)
            builder.check_count(node.name, len(states), weights.size, start)
            finding = dict(zip(states, weights.tolist(), strict=True))
        else:
            finding = states[_codes(builder, node, key, [node.text(key)])[0]]
        try:
            findings |= decode_evidence(network, encode_evidence(network, {node.name: finding}))
        except PgmextError as error:
            raise builder.error(str(error), start) from None
    return findings


def _parse(path: FilePath, text: str) -> tuple[NetworkBuilder, list[_Block]]:
    """The nodes, without the constants that Netica keeps for titles, notes and equations."""
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line)
    net = _body(cursor, _Block(cursor.expect(_HEADER, "'bnet NAME {'")[1], 0), 1)
    cursor.expect(NOTHING, "the end of the file after its one bnet")
    builder.set_name(net.name, {}, 0)
    blocks = [block for kind, block in net.blocks if kind in ("node", "param")]
    constants = {node.name for node in blocks if node.kind in ("CONSTANT", "ASSUME")}
    nodes, states = [node for node in blocks if node.name not in constants], 0.0
    for node in nodes:
        if fixed := constants.intersection(node.words("parents")):
            raise builder.refusal(
                min(fixed), f"a constant, and a parent of {node.name!r}", node.start
            )
        states += max(0, as_number(node.text("numstates")) or 0)
        _check_limit(cursor, node, states, MAX_STATES, "states")
    return builder, nodes


def _check_limit(cursor: TextCursor, block: _Block, count: float, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"{cursor.error(f'the limit is {limit:,} {what}', block.start)}.")


def _body(cursor: TextCursor, block: _Block, depth: int) -> _Block:
    _check_limit(cursor, block, depth, MAX_DEPTH, "levels of nesting")
    inherited = 0
    classes: dict[str, _Block] = {}
    while not cursor.match(CLOSE):
        if match := cursor.match(_FIELD):
            if match[1].endswith("font") and cursor.match(OPEN):
                _body(cursor, _Block("", match.start()), depth + 1)
            else:
                cursor.expect(END, f"';' after the value of {match[1]}")
                block.fields[match[1].lower()] = match
            continue
        match = cursor.expect(_BLOCK, "a field, a node or '}'")
        inner, kind = _Block(match[3], match.start()), match[2].lower()
        for name in (match[4] or "").replace(",", " ").split() if kind == "node" else ():
            if name not in classes:
                raise cursor.error(f"expected a defined class, found {name!r}", inner.start)
            inner.fields |= classes[name].fields
            inherited += sum(len(match[0]) for match in classes[name].fields.values())
            _check_limit(cursor, inner, inherited, MAX_INHERITED, "inherited characters")
        _body(cursor, inner, depth + 1)
        if match[1]:
            classes[inner.name] = inner
        else:
            block.blocks.append((kind, inner))
    cursor.match(END)
    return block


def _unquoted(text: str) -> str:
    """A value. In a string, a backslash at the end of a line joins the next without its indent."""
    if not (text := text.strip()).startswith('"'):
        return text
    return _ESCAPE.sub(lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1]).strip()


def _states(builder: NetworkBuilder, node: _Block) -> list[str]:
    """The states' names or, failing those, what Netica shows: their titles, or their levels."""
    levels, count = node.words("levels"), node.text("numstates")
    if node.is_continuous:
        if len(levels) < 2:
            raise builder.refusal(node.name, "a continuous node without levels", node.start)
        ends = (sorted(pair, key=lambda end: as_number(end) or 0) for pair in pairwise(levels))
        levels = [low if low == high else f"{low} to {high}" for low, high in ends]
    for names in (node.items("states"), node.items("statetitles"), levels):
        if names and all(names):
            return names
    card = int(float(count)) if count.isdecimal() else len(node.items("statetitles"))
    return [f"state{code}" for code in range(card)]


def _values(builder: NetworkBuilder, node: _Block, parents: list[str]) -> Floats | None:
    """A CPD or utilities, with NaN for what is left empty."""
    if node.kind == "UTILITY":
        return _numbers(builder, node, "functable") if node.text("functable") else None
    *cards, card = builder.shape(node.name, parents, node.start)
    if node.text("probs") and "#" not in node.text("probs"):
        values = _numbers(builder, node, "probs")
        first = node.text("probs").partition(")")[0].translate(_PUNCTUATION).split()
        if len(first) != card - 1 or values.size != prod(cards) * (card - 1):
            return values
        given = values.reshape(prod(cards), card - 1)
        return np.column_stack([given, 1 - given.sum(axis=1)])
    if key := next((key for key in ("probs", "functable") if node.text(key)), None):
        return _certain(builder, node, key, prod(cards), card)
    if node.text("equation"):
        problem = f"expected a CPD for {node.name!r}, found only an equation"
        raise builder.error(f"{problem}. In Netica, choose Equation to Table", node.start)
    if parents:
        return None
    message = f"{node.name!r} has no CPD. It is taken to be uniform, as in Netica."
    warnings.warn(message, stacklevel=2)
    return np.full(card, 1 / card)


def _numbers(builder: NetworkBuilder, node: _Block, key: str) -> Floats:
    text = _EMPTY.sub("nan", node.fields[key][2].translate(_PUNCTUATION))
    return builder.numbers(text, node.fields[key].start(2))


def _certain(builder: NetworkBuilder, node: _Block, key: str, count: int, card: int) -> Floats:
    """A CPD in which a state stands for the distribution that is certain of it."""
    words, start = node.words(key), node.fields[key].start(2)
    states = {word for word in words if word[0] == "#" or key == "functable"}
    if key == "functable" and len(words) != count:
        problem = f"expected {count:,} states in the function table of {node.name!r}"
        raise builder.error(f"{problem}, found {len(words):,}", start)
    entries = sum(card if word in states else 1 for word in words)
    builder.check_count(node.name, count * card, entries, start)
    named = sorted(word for word in states if not _EMPTY.fullmatch(word))
    codes = dict(zip(named, _codes(builder, node, key, named), strict=True))
    pieces = [
        np.arange(card) == codes.get(word, -1)
        if word in states
        else builder.numbers(_EMPTY.sub("nan", word), start)
        for word in words
    ]
    return np.concatenate(pieces, dtype=np.float64)


def _codes(builder: NetworkBuilder, node: _Block, key: str, words: list[str]) -> list[int]:
    """The state that each word means: by its name, as ``#2``, or as a number among the levels."""
    states = _states(builder, node)
    codes = {f"#{code}": code for code in range(len(states))}
    codes |= {name: code for code, name in enumerate(node.items("states"))}
    numbers = {word: x for word in words if (x := as_number(word)) is not None}
    if numbers and node.text("levels"):
        levels = _numbers(builder, node, "levels").tolist()
        ends = pairwise(levels) if node.is_continuous else zip(levels, levels, strict=True)
        intervals = [Interval(min(pair), max(pair)) for pair in ends][: len(states)]
        codes |= zip(numbers, locate(intervals, list(numbers.values())).tolist(), strict=True)
    if strangers := [word for word in words if codes.get(word, -1) < 0]:
        known = f"{node.name!r} ({listing(states)})"
        problem = f"expected a state of {known}, found {strangers[0][:30]!r}"
        raise builder.error(problem, node.fields[key].start(2))
    return [codes[word] for word in words]
