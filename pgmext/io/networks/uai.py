"""The format of the UAI inference competitions, and its evidence files.

::

    BAYES  2  2 2          two variables, of two states each
    2  1 0  2 0 1          two tables and their variables, with the child last
    2 0.8 0.2  4 0.9 0.1 0.2 0.8

The child changes fastest. The format has no names, so variables are called ``var_0``, ``var_1``
and so on, as pgmpy calls them, and states are the numbers from zero.
"""

import re
import warnings
from collections.abc import Hashable, Iterator, Mapping
from itertools import islice, takewhile
from math import prod
from typing import Any

import numpy as np

from pgmext.bridge import Model, as_network
from pgmext.core import Floats, Network, ParseError
from pgmext.io.networks.draft import Draft, format_columns, is_number
from pgmext.io.networks.scanner import Scanner
from pgmext.io.source import FilePath, decode, read_bytes, write_bytes

MAX_EVIDENCE_SIZE = 2**24

_COMMENTS = re.compile(r"(#[^\n]*|^c\b[^\n]*)", re.MULTILINE)


class _Words:
    """A file's words, taken in turn. A position is a word's index."""

    def __init__(self, path: FilePath, text: str) -> None:
        self._scanner = Scanner(path, text, _COMMENTS)
        self.all = self._scanner.text.split()
        self.at = 0

    def line(self, at: int) -> int:
        return self._scanner.line(self._offset(at))

    def numbers(self, count: int, what: str) -> Floats:
        words = self.all[self.at : self.at + count]
        try:
            values = np.fromiter(map(float, words), np.float64, count)
        except ValueError:
            self.at += len(list(takewhile(is_number, words)))
            raise self.unexpected(what) from None
        self.at += count
        return values

    def integer(self, what: str, low: int = 0, high: int = 10**18) -> int:
        word = self.all[self.at] if self.at < len(self.all) else ""
        if not (word.isdecimal() and len(word) < 19 and low <= int(word) <= high):
            raise self.unexpected(what)
        self.at += 1
        return int(word)

    def end(self, what: str) -> None:
        if self.at < len(self.all):
            raise self.unexpected(what)

    def unexpected(self, what: str) -> ParseError:
        self._scanner.at = self._offset(self.at)
        return self._scanner.unexpected(what)

    def _offset(self, at: int) -> int:
        word = next(islice(re.finditer(r"\S+", self._scanner.text), at, None), None)
        return word.start() if word else len(self._scanner.text)


def read(path: FilePath, text: str) -> Network:
    words = _Words(path, text)
    draft = Draft(path, words.line)
    kind = "".join(words.all[:1]).upper()
    if kind == "MARKOV":
        raise draft.error("expected BAYES, found MARKOV; undirected models are not supported", 0)
    if kind != "BAYES":
        raise words.unexpected("BAYES")
    words.at += 1
    count = words.integer("the number of variables")
    cards = [words.integer("a variable's number of states", 1) for _ in range(count)]
    words.integer(f"{count:,} tables, one for each variable", count, count)
    families, variable = [], f"a variable from 0 to {count - 1:,}"
    for _ in range(count):
        size = words.integer("the number of variables in a table", 1)
        families.append([words.integer(variable, 0, count - 1) for _ in range(size)])
    tables = []
    for *parents, v in families:  # the numbers come first: they bound what the states may take
        name, at, shape = f"var_{v}", words.at, [cards[u] for u in (*parents, v)]
        draft.check_limits(name, shape, at)
        cells = prod(shape)
        words.integer(f"{cells:,}, the size of the table of {name}", cells, cells)
        numbers = words.numbers(cells, f"{cells:,} numbers for {name}")
        tables.append((name, [f"var_{u}" for u in parents], numbers, at))
    words.end("the end of the file")
    if orphans := set(range(count)) - {family[-1] for family in families}:
        raise draft.error(f"expected a table that ends in variable {min(orphans)}", count + 2)
    for v, card in enumerate(cards):
        draft.add_variable(f"var_{v}", range(card), {}, v + 2)
    for name, given, numbers, at in tables:
        draft.add_table(name, given, numbers, at)
    return draft.network(words.at)


def write(network: Network) -> Iterator[str]:
    yield from ("BAYES", str(len(network)), " ".join(map(str, network.cards)), str(len(network)))
    for v in range(len(network)):
        yield " ".join(map(str, (len(network.family(v)), *network.family(v))))
    for table in network.given_cpds:
        yield f"\n{table.size}"
        yield from format_columns(table)


def warn_of_lost_labels(path: FilePath, network: Network) -> None:
    named = any(name != f"var_{v}" for v, name in enumerate(network.variables))
    if named or any(own != tuple(range(len(own))) for own in network.states):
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
    words = _Words(path, decode(read_bytes(path, MAX_EVIDENCE_SIZE)))
    if len(words.all) % 2 == 0 and words.all[:1] == ["1"]:  # the older form
        words.at += 1
    evidence: dict[int, int] = {}
    for _ in range(words.integer("the number of observed variables")):
        v = words.integer(f"a variable from 0 to {len(network) - 1:,}", 0, len(network) - 1)
        low, high = (evidence[v], evidence[v]) if v in evidence else (0, network.cards[v] - 1)
        evidence[v] = words.integer(f"a state of variable {v} from {low} to {high}", low, high)
    words.end("the end of the file after one set of evidence")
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
