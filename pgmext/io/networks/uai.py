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
from collections.abc import Hashable, Iterator, Mapping
from math import prod
from typing import Any

import numpy as np

from pgmext.bridge import Model, encode_model
from pgmext.core import Network, ParseError, UndirectedNetwork
from pgmext.core.undirected import are_weights
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.cursor import NOTHING, TextCursor, token
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.source import FilePath, decode, read_bytes, write_bytes

MAX_EVIDENCE_SIZE = 2**24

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
    markov = cursor.expect(token(r"(BAYES|MARKOV)(?!\S)"), "BAYES or MARKOV")[0] == "MARKOV"
    if not markov and (signed := _AGRUM_SCOPE.search(text)):
        problem = (
            "this comment is as pyAgrum writes them, and pyAgrum reverses UAI's order of parents. "
            "Save it from pyAgrum as BIF instead, or delete the comments if they are your own"
        )
        raise ParseError(problem, path, text.count("\n", 0, signed.start()) + 1)
    count = _integer(cursor, "the number of variables")
    cards = [_integer(cursor, "a variable's number of states", 1) for _ in range(count)]
    scopes_start, kind = cursor.position, "factor" if markov else "CPD"
    if markov:
        factors = _integer(cursor, "the number of factors")
    else:
        factors = _integer(cursor, f"{count:,} CPDs, one for each variable", count, count)
    scopes, variable = [], f"a variable from 0 to {count - 1:,}"
    for _ in range(factors):
        size = _integer(cursor, f"the number of variables in a {kind}", 0 if markov else 1)
        scopes.append([_integer(cursor, variable, 0, count - 1) for _ in range(size)])
    values, starts = [], []
    for f, scope in enumerate(scopes):  # the numbers come first: they bound the states
        name, shape = f"factor {f}" if markov else f"var_{scope[-1]}", [cards[v] for v in scope]
        starts.append(cursor.position)
        builder.check_limits(name, shape, cursor.position)
        size = prod(shape)
        what = name if markov else f"the CPD of {name}"
        _integer(cursor, f"{size:,}, the size of {what}", size, size)
        words = cursor.expect(token(rf"(?:\S++\s*+){{0,{size}}}+"), "numbers")
        numbers = builder.numbers(words[0], words.start())
        if numbers.size < size:
            raise cursor.unexpected(f"{size:,} numbers for {name}")
        values.append(numbers.reshape(shape))
    cursor.expect(NOTHING, "the end of the file")
    if markov:
        return _undirected(builder, cards, list(zip(scopes, values, strict=True)), starts)
    if orphans := set(range(count)) - {scope[-1] for scope in scopes}:
        raise builder.error(f"expected a CPD that ends in variable {min(orphans)}", scopes_start)
    for v, card in enumerate(cards):
        builder.add_variable(f"var_{v}", range(card), {}, 0)
    for (*parents, v), cpd, start in zip(scopes, values, starts, strict=True):
        builder.add_cpd(f"var_{v}", [f"var_{u}" for u in parents], cpd, start)
    return builder.network(cursor.position)


def _undirected(
    builder: NetworkBuilder, cards: list[int], factors: list[Any], starts: list[int]
) -> Network:
    for (scope, values), start in zip(factors, starts, strict=True):
        if len(set(scope)) < len(scope):
            raise builder.error("expected distinct variables in a factor, found one twice", start)
        if not are_weights(values):
            raise builder.error("expected finite numbers, none negative and not all zero", start)
    held = {v for scope, _ in factors for v in scope}
    if not cards or sum(card for v, card in enumerate(cards) if v not in held) > 2**20:
        raise builder.error("expected variables that the factors hold", 0)
    return UndirectedNetwork([f"var_{v}" for v in range(len(cards))], map(range, cards), factors)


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
        warnings.warn(
            f"UAI has no place for names, so {path} keeps only the order: it reads back as "
            "var_0, var_1, ... with states 0, 1, ...",
            stacklevel=4,
        )
    keys = {key for x in network.annotations.values() for key, value in vars(x).items() if value}
    nouns = sorted(_NOUNS.get(key, key.replace("_", " ").removesuffix("s") + "s") for key in keys)
    if lost := ", ".join(nouns):
        warnings.warn(f"UAI has no place for {lost}, so {path} is without them.", stacklevel=4)


def read_evidence(path: FilePath, model: Model) -> dict[Hashable, Hashable]:
    """A count, then that many pairs of variable and state, numbered from zero."""
    network = encode_model(model)
    cursor = TextCursor(path, decode(read_bytes(path, MAX_EVIDENCE_SIZE)), _COMMENTS)
    if len(cursor.text.split()) % 2 == 0:
        cursor.match(token(r"1(?!\S)"))  # the older form's number of samples
    evidence: dict[int, int] = {}
    for _ in range(_integer(cursor, "the number of observed variables")):
        v = _integer(cursor, f"a variable from 0 to {len(network) - 1:,}", 0, len(network) - 1)
        low, high = (evidence[v], evidence[v]) if v in evidence else (0, network.cards[v] - 1)
        evidence[v] = _integer(cursor, f"a state of variable {v} from {low} to {high}", low, high)
    cursor.expect(NOTHING, "the end of the file after one set of evidence")
    return network.decode(evidence)


def write_evidence(evidence: Mapping[Any, Any], path: FilePath, model: Model) -> None:
    """Write evidence for the UAI file of `model`.

    Parameters
    ----------
    evidence : mapping
        States by variable.
    path : str or path
        By custom, the network file's name followed by ``.evid``.
    model : DiscreteBayesianNetwork

    See Also
    --------
    read_evidence, write_network

    Examples
    --------
    >>> import pgmext as px
    >>> from pathlib import Path
    >>> path = Path("gene.uai.evid")
    >>> write_evidence({"C": "active", "B": "inactive"}, path, px.example_network("gene"))
    >>> print(path.read_text())
    2 2 0 1 1
    """
    pairs = [f" {v} {state}" for v, state in encode_model(model).encode(evidence).items()]
    write_bytes(path, f"{len(pairs)}{''.join(pairs)}\n".encode())
