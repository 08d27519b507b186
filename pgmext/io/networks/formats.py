"""Network files of any format."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from pgmext.bridge import Model, encode_model, require_bayesian, to_model
from pgmext.core import Network, ParseError, PgmextError, UndirectedNetwork
from pgmext.io.networks import bif, net, uai, xdsl, xml_tree, xmlbif
from pgmext.io.networks.builder import MAX_ENTRIES
from pgmext.io.source import FilePath, check_size, decode, read_bytes, suffix, write_bytes

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

MAX_SIZE = 2**28

_FORMATS = {
    "bif": (bif.write, [".bif"]),
    "net": (net.write, [".net", ".hugin"]),
    "xmlbif": (xmlbif.write, [".xmlbif", ".bifxml", ".xbif", ".xml"]),
    "xdsl": (xdsl.write, [".xdsl"]),
    "uai": (uai.write, [".uai"]),
}
_SUFFIXES = {end: format for format, (_, ends) in _FORMATS.items() for end in ends}
_TEXT_READERS = {"bif": bif.read, "net": net.read, "uai": uai.read}
_XML_READERS = {"bif": xmlbif.read, "smile": xdsl.read}
_FIRST_KEYWORD = re.compile(
    r"^[ \t]*+(?:(?P<bif>network|variable)|(?P<net>net|node|class)|(?P<uai>BAYES|MARKOV))\b",
    re.MULTILINE,
)


def read_network(path: FilePath) -> DiscreteBayesianNetwork:
    """Read a BIF, XMLBIF, Hugin NET, GeNIe XDSL or UAI file, gzipped or not.

    Parameters
    ----------
    path : str or path
        The format is known by the suffix or, failing that, by the contents.

    Returns
    -------
    DiscreteBayesianNetwork
        Variables, states and parents are in the file's order, and the numbers are as given.
        A UAI ``MARKOV`` file gives a `DiscreteMarkovNetwork`, and a dynamic XDSL file a
        `DynamicBayesianNetwork`.

    Raises
    ------
    ParseError
        If the file is malformed or holds something other than discrete chance nodes.
    TooLargeError
        Past 256 MiB uncompressed, 33,554,432 CPD entries, or 100 levels of XML.

    See Also
    --------
    write_network, example_network

    Examples
    --------
    >>> from pathlib import Path
    >>> path = Path("coin.net")
    >>> _ = path.write_text('''
    ...     node Coin { states = ("heads" "tails"); }
    ...     potential (Coin) { data = (0.4 0.6); }''')
    >>> read_network(path).states
    {'Coin': ['heads', 'tails']}
    """
    return to_model(load_network(path))


def write_network(model: Model, path: FilePath) -> None:
    """Write a network so that `read_network` gives it back to the last bit.

    A label that the format cannot hold is written as a plain identifier and kept in a property.
    Only UAI has no place for labels, and warns of that. A failure leaves the old file whole.

    Parameters
    ----------
    model : DiscreteBayesianNetwork
        Or, for UAI, a `DiscreteMarkovNetwork` or `FactorGraph`.
    path : str or path
        Ends in ``.bif``, ``.xmlbif``, ``.net``, ``.xdsl`` or ``.uai``, and then ``.gz`` to
        compress.

    See Also
    --------
    read_network
    compare_networks : Checks an export that another tool has saved again.

    Examples
    --------
    >>> import pgmext as px
    >>> from pathlib import Path
    >>> path = Path("gene.xdsl.gz")
    >>> write_network(px.example_network("gene"), path)
    >>> read_network(path).get_cpds("A").values
    array([0.3, 0.7])
    """
    save_network(encode_model(model), path)


def load_network(path: FilePath) -> Network:
    """`read_network`, without pgmpy."""
    text = decode(read_bytes(path, MAX_SIZE)).replace("\r\n", "\n").replace("\r", "\n")
    format = _SUFFIXES.get(suffix(path))
    if re.match(r"\s*<", text):  # Weka, for one, saves XML as .bif
        root = xml_tree.parse(path, text)
        if root.tag not in _XML_READERS:
            raise ParseError(f"expected <BIF> or <smile>, found <{root.tag}>", path, root.line)
        return _XML_READERS[root.tag](path, root)
    if format not in _TEXT_READERS and (keyword := _FIRST_KEYWORD.search(text)):
        format = keyword.lastgroup
    if format not in _TEXT_READERS:
        start = repr(text.lstrip()[:30]) if text.strip() else "an empty file"
        raise ParseError(f"expected BIF, XMLBIF, NET, XDSL or UAI, found {start}", path, 1)
    return _TEXT_READERS[format](path, text)


def save_network(network: Network, path: FilePath) -> None:
    """`write_network`, without pgmpy."""
    format = network_format(path)
    write, _ = _FORMATS[format]
    if not isinstance(network, UndirectedNetwork):
        require_bayesian(network)
        entries = sum(x.size for x in (network.parameters if format == "xdsl" else network.cpds))
    elif format == "uai":
        entries = sum(values.size for _, values in network.factors)
    else:
        raise PgmextError("Of the formats, only .uai holds a Markov network or factor graph.")
    if not entries:
        raise PgmextError("The network has no variables, so there is nothing to write.")
    check_size(path, 8 * entries, 8 * MAX_ENTRIES)  # never write what could not be read back
    content = ("\n".join(write(network)).rstrip() + "\n").encode()
    check_size(path, len(content), MAX_SIZE)
    write_bytes(path, content)
    if format == "uai":
        uai.warn_of_lost_labels(path, network)


def network_format(path: FilePath) -> str:
    """The format in which a network would be written to `path`.

    >>> network_format("alarm.hugin.gz")
    'net'
    """
    if suffix(path) not in _SUFFIXES:
        raise PgmextError(
            f"Cannot tell a network format from the name {str(path)!r}. "
            "End it in .bif, .xmlbif, .net, .xdsl or .uai, and then .gz to compress."
        )
    return _SUFFIXES[suffix(path)]
