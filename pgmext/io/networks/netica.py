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
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod

import numpy as np

from pgmext.core import Floats, Network, listing
from pgmext.core.intervals import Interval, as_number, locate
from pgmext.io.networks.builder import NetworkBuilder, Node
from pgmext.io.networks.cursor import CLOSE, END, NOTHING, STRING, Fields, TextCursor, token
from pgmext.io.networks.xml_tree import MAX_DEPTH
from pgmext.io.source import FilePath

MAX_STATES = 2**20  # given only by their number, which takes a few bytes

_COMMENTS = re.compile(rf"{STRING}?|(//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))")
_HEADER = token(r"(bnet)\s++(\w++)\s*+\{")
_FONT = r"\w*font\s*+=(?=[^;{]*+\{)"  # the one field whose value is a block
_FIELD = token(rf"(?!{_FONT})(\w++)\s*+=")
_BLOCK = token(rf"({_FONT}|\w++)\s*+(\w*+)\s*+\{{")
_FINDING = re.compile(r"evid|likel|finding|^value$")  # in the name of a field
_UNREAD = {
    "equation": "equations",
    "numcases": "case counts",
    "statecomments": "comments on states",
    "units": "units",
}
_ITEM = re.compile(rf'(?:^|,)((?:[^",]++|{STRING})*+)')
_ESCAPE = re.compile(r"\\(?:\n[ \t]*|(.))")
_ESCAPES = {"n": "\n", "t": "\t", "r": "", None: ""}
_EMPTY = re.compile(r"@imposs|@undef|\*")
_PUNCTUATION = str.maketrans("(),", "   ")
_CONSTANT = ("constant", "assume")


@dataclass
class _Block:
    """``keyword name { ... }``, around fields and other blocks."""

    keyword: str
    name: str
    start: int
    fields: Fields = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)

    def text(self, key: str) -> str:
        return _unquoted(self.fields[key][0]) if key in self.fields else ""

    def items(self, key: str) -> list[str]:
        """A list's items, of which any may be blank."""
        text = self.text(key).removeprefix("(").removesuffix(")").strip()
        if key == "states":
            text = text.removesuffix(",")
        return list(map(_unquoted, _ITEM.findall(" " + text))) if text else []

    def words(self, key: str) -> list[str]:
        return self.text(key).translate(_PUNCTUATION).split()

    @property
    def findings(self) -> list[str]:
        """The fields that hold one."""
        keys = filter(_FINDING.search, self.fields) if self.kind != "utility" else ()
        return sorted(filter(self.text, keys))

    @property
    def kind(self) -> str:
        return self.text("kind").lower() or "nature"

    @property
    def is_continuous(self) -> bool:
        return self.text("discrete").upper() == "FALSE"


def read(path: FilePath, text: str) -> NetworkBuilder:
    builder, blocks = _parse(path, text)
    for block in blocks:
        builder.declare(_node(builder, block))
    for block in blocks:
        node = builder.connect(block.name, block.words("parents"), block.start)
        if node.kind != "decision" and (values := _values(builder, node, block)) is not None:
            builder.fill(node, values)
    return builder


def read_findings(path: FilePath, text: str, network: Network) -> dict[Hashable, Hashable]:
    """The states saved as findings. No file with any other kind of finding could be tried."""
    builder, blocks = _parse(path, text)
    findings: dict[Hashable, Hashable] = {}
    for block in blocks:
        for key in block.findings:
            word, start = block.text(key), block.fields[key].start()
            if key not in ("evidence", "value") or word[0] in "({~[":
                problem = (
                    f"expected one state as the finding on {block.name!r}. A likelihood or a "
                    "negative finding is not read from a file: give the evidence yourself"
                )
                raise builder.error(problem, start)
            if key == block.findings[0]:  # a state says more than a value beside it
                state = _states(builder, block)[_codes(builder, block, key, [word])[word]]
                with builder.locating(start):
                    findings |= network.decode(network.encode({block.name: state}))
    return findings


def _parse(path: FilePath, text: str) -> tuple[NetworkBuilder, list[_Block]]:
    """The nodes, without the constants that Netica keeps for titles, notes and equations."""
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line)
    net = _block(cursor, builder, cursor.expect(_HEADER, "'bnet NAME {'"), 1)
    cursor.expect(NOTHING, "the end of the file after its one bnet")
    builder.set_name(net.name, {}, 0)
    blocks = [block for block in net.blocks if block.keyword in ("node", "param")]
    constants = {node.name for node in blocks if node.kind in _CONSTANT}
    nodes, states = [node for node in blocks if node.name not in constants], 0.0
    for node in nodes:
        if fixed := constants.intersection(node.words("parents")):
            kind = f"a constant, and a parent of {node.name!r}"
            raise builder.refusal(min(fixed), kind, node.start)
        states += max(0, as_number(node.text("numstates")) or 0)
        if states > MAX_STATES:
            raise builder.excess(f"the limit is {MAX_STATES:,} states", node.start)
    builder.unread = _unread(path, net, nodes)
    return builder, nodes


def _block(cursor: TextCursor, builder: NetworkBuilder, head: re.Match[str], depth: int) -> _Block:
    if depth > MAX_DEPTH:
        raise builder.excess(f"the limit is {MAX_DEPTH} levels of nesting", head.start())
    block = _Block(head[1].lower(), head[2], head.start())
    while not cursor.match(CLOSE):
        if fields := cursor.fields(_FIELD):
            block.fields |= {key.lower(): value for key, value in fields.items()}
        elif inner := cursor.match(_BLOCK):
            block.blocks.append(_block(cursor, builder, inner, depth + 1))
        elif match := cursor.match(token(r"define\b")):
            problem = "expected nodes without inheritance. Save the file again from Netica"
            raise builder.error(problem, match.start())
        else:
            raise cursor.unexpected("a field, a node or '}'")
    cursor.match(END)
    return block


def _unread(path: FilePath, net: _Block, nodes: list[_Block]) -> Iterator[str]:
    if observed := listing(node.name for node in nodes if node.findings):
        yield f"the findings saved on {observed} (give them to a command with --given {path})"
    if net.text("comment"):
        yield "the network's comment"
    if any(block.kind in _CONSTANT for block in net.blocks):
        yield "constants and notes"
    for node in nodes:
        yield from (noun for key, noun in _UNREAD.items() if node.text(key))
        if not node.is_continuous and node.text("levels") and node.text("states"):
            yield "the numbers attached to named states"


def _node(builder: NetworkBuilder, block: _Block) -> Node:
    kind = builder.kind(block.name, "chance" if block.kind == "nature" else block.kind, block.start)
    if any(as_number(delay) != 0 for delay in block.words("delays")):
        raise builder.refusal(block.name, "linked over time: expand time in Netica", block.start)
    states = [] if kind == "utility" else _states(builder, block)
    titles = [] if block.items("statetitles") == states else block.items("statetitles")
    visual = next((inner for inner in block.blocks if inner.keyword == "visual"), block)
    shown = {
        "caption": block.text("title"),
        "description": block.text("comment"),
        "state_captions": tuple(titles) if any(titles) and len(titles) == len(states) else (),
        "position": visual.text("center"),
        "bounds": block.words("levels") if block.is_continuous else (),
    }
    return Node(block.name, states, block.start, kind, shown=shown)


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


def _values(builder: NetworkBuilder, node: Node, block: _Block) -> Floats | None:
    """A CPD or utilities, with NaN for what is left empty."""
    count, card, probs = prod(node.shape[:-1]), node.shape[-1], block.text("probs")
    if node.kind == "utility":
        return _numbers(builder, block, "functable") if block.text("functable") else None
    if probs and "#" not in probs:
        values = _numbers(builder, block, "probs")
        first = probs.partition(")")[0].translate(_PUNCTUATION).split()
        if len(first) != card - 1 or values.size != count * (card - 1):
            return values
        given = values.reshape(count, card - 1)
        return np.column_stack([given, 1 - given.sum(axis=1)])
    if probs or block.text("functable"):
        return _certain(builder, block, "probs" if probs else "functable", count, card)
    if block.text("equation"):
        problem = f"expected a CPD for {node.name!r}, found only an equation"
        raise builder.error(f"{problem}. In Netica, choose Equation to Table", node.start)
    if node.parents:
        return None
    message = f"{node.name!r} has no CPD. It is taken to be uniform, as in Netica."
    warnings.warn(message, stacklevel=2)
    return np.full(card, 1 / card)


def _numbers(builder: NetworkBuilder, node: _Block, key: str) -> Floats:
    text = _EMPTY.sub("nan", node.fields[key][0].translate(_PUNCTUATION))
    return builder.numbers(text, node.fields[key].start())


def _certain(builder: NetworkBuilder, node: _Block, key: str, count: int, card: int) -> Floats:
    """A CPD in which a state stands for the distribution that is certain of it."""
    words, start = node.words(key), node.fields[key].start()
    states = {word for word in words if word[0] == "#" or key == "functable"}
    if key == "functable":
        builder.check_count(node.name, count, len(words), start, "states in the function table")
    entries = sum(card if word in states else 1 for word in words)
    builder.check_count(node.name, count * card, entries, start)
    codes = _codes(builder, node, key, sorted(x for x in states if not _EMPTY.fullmatch(x)))
    pieces = [
        np.arange(card) == codes.get(word, -1)
        if word in states
        else builder.numbers(_EMPTY.sub("nan", word), start)
        for word in words
    ]
    return np.concatenate(pieces, dtype=np.float64)


def _codes(builder: NetworkBuilder, node: _Block, key: str, words: list[str]) -> dict[str, int]:
    """The state that each word means: by its name, as ``#2``, or as a number among the levels."""
    states = _states(builder, node)
    codes = {f"#{code}": code for code in range(len(states))}
    codes |= {name: code for code, name in enumerate(node.items("states")[: len(states)])}
    numbers = {word: x for word in words if (x := as_number(word)) is not None}
    if numbers and node.text("levels"):
        levels = _numbers(builder, node, "levels").tolist()
        ends = pairwise(levels) if node.is_continuous else zip(levels, levels, strict=True)
        intervals = [Interval(min(pair), max(pair)) for pair in ends][: len(states)]
        codes |= zip(numbers, locate(intervals, list(numbers.values())).tolist(), strict=True)
    if others := [word for word in words if codes.get(word, -1) < 0]:
        raise builder.no_state(node.name, states, others[0], node.fields[key].start())
    return codes
