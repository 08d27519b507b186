"""The format of the UAI inference competitions, and its evidence files.

::

    BAYES  2  2 2          two variables, of two states each
    2  1 0  2 0 1          two CPDs and their variables, with the child last
    2 0.8 0.2  4 0.9 0.1 0.2 0.8

The child changes fastest. A ``MARKOV`` file has any number of factors in place of the CPDs.
The format has no names, so variables are called ``var_0``, ``var_1``
and so on, as pgmpy calls them, and states are the numbers from zero.
"""

import re
import warnings
from collections.abc import Hashable, Iterator
from math import prod

import numpy as np

from pgmext.core import Floats, Network, ParseError, UndirectedNetwork
from pgmext.core.undirected import are_weights
from pgmext.io.networks.builder import NetworkBuilder, Node
from pgmext.io.networks.cursor import NOTHING, TextCursor, token
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.source import FilePath

_NOUNS = {"bounds": "interval bounds", "faults": "fault marks", "latent": "latent marks"}
_COMMENTS = re.compile(r"(#[^\n]*|^c\b[^\n]*)", re.MULTILINE)
_AGRUM_SCOPE = re.compile(r"^\d++(?: \d++){3,}+   # \S", re.MULTILINE)  # of two parents or more
_INTEGER = token(r"\d{1,18}(?!\S)")


def _integer(cursor: TextCursor, what: str, low: int = 0, high: int = 10**18) -> int:
    word = cursor.expect(_INTEGER, what)
    if not low <= int(word[0]) <= high:
        cursor.position = word.start()
        raise cursor.unexpected(what)
    return int(word[0])


def read(path: FilePath, text: str) -> Network:
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line)
    kind = cursor.expect(token(r"(BAYES|MARKOV)(?!\S)"), "BAYES or MARKOV")[1].upper()
    if kind == "BAYES" and (signed := _AGRUM_SCOPE.search(text)):
        problem = (
            "this comment is as pyAgrum writes them, and pyAgrum reverses UAI's order of parents. "
            "Save it from pyAgrum as BIF instead, or delete the comments if they are your own"
        )
        raise ParseError(problem, path, text.count("\n", 0, signed.start()) + 1)
    count = _integer(cursor, "the number of variables")
    cards = [_integer(cursor, "a variable's number of states", 1) for _ in range(count)]
    return (_bayesian if kind == "BAYES" else _markov)(cursor, builder, cards)


def _bayesian(cursor: TextCursor, builder: NetworkBuilder, cards: list[int]) -> Network:
    count, start = len(cards), cursor.position
    _integer(cursor, f"{count:,} CPDs, one for each variable", count, count)
    scopes = [_scope(cursor, count, "CPD", 1) for _ in cards]
    if orphans := set(range(count)) - {scope[-1] for scope in scopes}:
        raise builder.error(f"expected a CPD that ends in variable {min(orphans)}", start)
    # The numbers come first, since the file's size then bounds the states.
    cpds = [_factor(cursor, builder, f"the CPD of var_{x[-1]}", x, cards) for x in scopes]
    cursor.expect(NOTHING, "the end of the file")
    for v, card in enumerate(cards):
        builder.declare(Node(f"var_{v}", range(card), 0))
    for (*parents, v), (start, cpd) in zip(scopes, cpds, strict=True):
        builder.fill(builder.connect(f"var_{v}", [f"var_{u}" for u in parents], start), cpd)
    return builder.network()


def _markov(cursor: TextCursor, builder: NetworkBuilder, cards: list[int]) -> Network:
    count, factors = _integer(cursor, "the number of factors"), []
    scopes = [_scope(cursor, len(cards), "factor", 0) for _ in range(count)]
    for number, scope in enumerate(scopes):
        start, values = _factor(cursor, builder, f"factor {number}", scope, cards)
        if len(set(scope)) < len(scope):
            raise builder.error("expected distinct variables in a factor, found one twice", start)
        if not are_weights(values):
            raise builder.error("expected finite numbers, none negative and not all zero", start)
        factors.append((scope, values))
    cursor.expect(NOTHING, "the end of the file")
    held = set().union(*scopes)
    if not cards or sum(card for v, card in enumerate(cards) if v not in held) > 2**20:
        raise builder.error("expected variables that the factors hold", 0)
    return UndirectedNetwork([f"var_{v}" for v in range(len(cards))], map(range, cards), factors)


def _scope(cursor: TextCursor, count: int, kind: str, least: int) -> list[int]:
    size = _integer(cursor, f"the number of variables in a {kind}", least)
    variable = f"a variable from 0 to {count - 1:,}"
    return [_integer(cursor, variable, 0, count - 1) for _ in range(size)]


def _factor(
    cursor: TextCursor, builder: NetworkBuilder, name: str, scope: list[int], cards: list[int]
) -> tuple[int, Floats]:
    """Where a factor or CPD starts, and its numbers."""
    start, shape = cursor.position, [cards[v] for v in scope]
    builder.check_limits(name.removeprefix("the CPD of "), shape, start)
    size = prod(shape)
    _integer(cursor, f"{size:,}, the size of {name}", size, size)
    words = cursor.expect(token(rf"(?:\S++\s*+){{0,{size}}}+"), "numbers")
    if (numbers := builder.numbers(words[0], words.start())).size < size:
        raise cursor.unexpected(f"{size:,} numbers for {name}")
    return start, numbers.reshape(shape)


def write(network: Network) -> Iterator[str]:
    if isinstance(network, UndirectedNetwork):
        kind, factors = "MARKOV", network.factors
    else:
        kind, factors = "BAYES", [(network.family(v), x) for v, x in enumerate(network.given_cpds)]
    yield from (kind, str(len(network)), " ".join(map(str, network.cards)), str(len(factors)))
    for scope, _ in factors:
        yield " ".join(map(str, (len(scope), *scope)))
    for _, values in factors:
        yield f"\n{values.size}"
        yield from format_distributions(np.atleast_1d(values))


def warn_of_loss(path: FilePath, network: Network) -> None:
    named = any(name != f"var_{v}" for v, name in enumerate(network.variables))
    if named or any(states != tuple(range(len(states))) for states in network.states):
        lost = "keeps only the order: it reads back as var_0, var_1, ... with states 0, 1, ..."
        warnings.warn(f"UAI has no place for names, so {path} {lost}", stacklevel=4)
    keys = {key for x in network.annotations.values() for key, value in vars(x).items() if value}
    nouns = sorted(_NOUNS.get(key, key.replace("_", " ").removesuffix("s") + "s") for key in keys)
    if lost := ", ".join(nouns):
        warnings.warn(f"UAI has no place for {lost}, so {path} is without them.", stacklevel=4)


def read_findings(path: FilePath, text: str, network: Network) -> dict[Hashable, Hashable]:
    """A count, then that many pairs of variable and state, numbered from zero."""
    cursor = TextCursor(path, text, _COMMENTS)
    if len(cursor.text.split()) % 2 == 0:
        cursor.match(token(r"1(?!\S)"))  # the older form's number of samples
    evidence: dict[int, int] = {}
    for _ in range(_integer(cursor, "the number of observed variables")):
        v = _integer(cursor, f"a variable from 0 to {len(network) - 1:,}", 0, len(network) - 1)
        low, high = (evidence[v], evidence[v]) if v in evidence else (0, network.cards[v] - 1)
        evidence[v] = _integer(cursor, f"a state of variable {v} from {low} to {high}", low, high)
    cursor.expect(NOTHING, "the end of the file after one set of evidence")
    return network.decode(evidence)
