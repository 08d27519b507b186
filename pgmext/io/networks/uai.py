"""The format of the UAI inference competitions, and its evidence files.

::

    BAYES  2  2 2          two variables, of two states each
    2  1 0  2 0 1          two CPDs and their variables, with the child last
    2 0.8 0.2  4 0.9 0.1 0.2 0.8

The child changes fastest. The format has no names, so variables are called ``var_0``, ``var_1``
and so on, as pgmpy calls them, and states are the numbers from zero.
"""

import re
import warnings
from collections.abc import Hashable, Iterator, Mapping
from math import prod
from typing import Any

from pgmext.bridge import Model, as_network
from pgmext.core import Network
from pgmext.io.networks.builder import NetworkBuilder, format_distributions
from pgmext.io.networks.cursor import TextCursor, token
from pgmext.io.source import FilePath, decode, read_bytes, write_bytes

MAX_EVIDENCE_SIZE = 2**24

_COMMENTS = re.compile(r"(#[^\n]*|^c\b[^\n]*)", re.MULTILINE)
_INTEGER, _NOTHING = token(r"\d{1,18}(?!\S)"), token(r"\Z")


def _integer(cursor: TextCursor, what: str, low: int = 0, high: int = 10**18) -> int:
    word = cursor.expect(_INTEGER, what)
    if not low <= int(word[0]) <= high:
        cursor.position = word.start()
        raise cursor.unexpected(what)
    return int(word[0])


def read(path: FilePath, text: str) -> Network:
    cursor = TextCursor(path, text, _COMMENTS)
    builder = NetworkBuilder(path, cursor.line)
    if cursor.match(token("MARKOV")):
        raise builder.error("expected BAYES, found MARKOV; undirected models are not supported", 0)
    cursor.expect(token(r"BAYES(?!\S)"), "BAYES")
    count = _integer(cursor, "the number of variables")
    cards = [_integer(cursor, "a variable's number of states", 1) for _ in range(count)]
    scopes_start = cursor.position
    _integer(cursor, f"{count:,} CPDs, one for each variable", count, count)
    families, variable = [], f"a variable from 0 to {count - 1:,}"
    for _ in range(count):
        size = _integer(cursor, "the number of variables in a CPD", 1)
        families.append([_integer(cursor, variable, 0, count - 1) for _ in range(size)])
    cpds = []
    for *parents, v in families:  # the numbers come first: they bound what the states may take
        name, start, shape = f"var_{v}", cursor.position, [cards[u] for u in (*parents, v)]
        builder.check_limits(name, shape, start)
        size = prod(shape)
        _integer(cursor, f"{size:,}, the size of the CPD of {name}", size, size)
        words = cursor.expect(token(rf"(?:\S++\s*+){{0,{size}}}+"), "numbers")
        numbers = builder.numbers(words[0], words.start())
        if numbers.size < size:
            raise cursor.unexpected(f"{size:,} numbers for {name}")
        cpds.append((name, [f"var_{u}" for u in parents], numbers, start))
    cursor.expect(_NOTHING, "the end of the file")
    if orphans := set(range(count)) - {family[-1] for family in families}:
        raise builder.error(f"expected a CPD that ends in variable {min(orphans)}", scopes_start)
    for v, card in enumerate(cards):
        builder.add_variable(f"var_{v}", range(card), {}, 0)
    for cpd in cpds:
        builder.add_cpd(*cpd)
    return builder.network(cursor.position)


def write(network: Network) -> Iterator[str]:
    yield from ("BAYES", str(len(network)), " ".join(map(str, network.cards)), str(len(network)))
    for v in range(len(network)):
        yield " ".join(map(str, (len(network.family(v)), *network.family(v))))
    for cpd in network.given_cpds:
        yield f"\n{cpd.size}"
        yield from format_distributions(cpd)


def warn_of_lost_labels(path: FilePath, network: Network) -> None:
    named = any(name != f"var_{v}" for v, name in enumerate(network.variables))
    if named or any(states != tuple(range(len(states))) for states in network.states):
        warnings.warn(
            f"UAI has no place for names, so {path} keeps only the order: it reads back as "
            "var_0, var_1, ... with states 0, 1, ...",
            stacklevel=4,
        )


def read_evidence(path: FilePath, model: Model) -> dict[Hashable, Hashable]:
    """Read a UAI evidence file.

    Parameters
    ----------
    path : str or path
        Holds a count, then that many pairs of variable and state, numbered from zero. The older
        form, which starts with a number of samples, is read if it holds one sample.
    model : DiscreteBayesianNetwork
        The network whose variables and states the numbers count.

    Returns
    -------
    dict
        States by variable, with the model's labels.

    See Also
    --------
    write_evidence, read_network

    Examples
    --------
    >>> import pgmext as px
    >>> from pathlib import Path
    >>> path, gene = Path("gene.uai.evid"), px.example_network("gene")
    >>> _ = path.write_text("2  2 0  1 1")
    >>> read_evidence(path, gene)
    {'C': 'active', 'B': 'inactive'}
    """
    network = as_network(model)
    cursor = TextCursor(path, decode(read_bytes(path, MAX_EVIDENCE_SIZE)), _COMMENTS)
    if len(cursor.text.split()) % 2 == 0:
        cursor.match(token(r"1(?!\S)"))  # the older form's number of samples
    evidence: dict[int, int] = {}
    for _ in range(_integer(cursor, "the number of observed variables")):
        v = _integer(cursor, f"a variable from 0 to {len(network) - 1:,}", 0, len(network) - 1)
        low, high = (evidence[v], evidence[v]) if v in evidence else (0, network.cards[v] - 1)
        evidence[v] = _integer(cursor, f"a state of variable {v} from {low} to {high}", low, high)
    cursor.expect(_NOTHING, "the end of the file after one set of evidence")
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
    pairs = [f" {v} {state}" for v, state in as_network(model).encode(evidence).items()]
    write_bytes(path, f"{len(pairs)}{''.join(pairs)}\n".encode())
