"""Network files of any format."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pgmext.bridge import Model, encode_model, require_bayesian, to_model
from pgmext.core import Diagram, Network, ParseError, PgmextError, UndirectedNetwork
from pgmext.io.networks import bif, net, netica, textbook, uai, xdsl, xml_tree, xmlbif
from pgmext.io.networks.builder import MAX_ENTRIES, NetworkBuilder
from pgmext.io.source import FilePath, check_size, decode, read_bytes, suffix, write_bytes

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

MAX_SIZE = 2**28
MAX_EVIDENCE_SIZE = 2**24

# Each format's module, and its suffixes. A module that has `write` is written too.
_FORMATS = {
    bif: [".bif"],
    net: [".net", ".hugin"],
    netica: [".dne", ".dnet"],
    textbook: [".cpds"],
    uai: [".uai"],
    xdsl: [".xdsl"],
    xmlbif: [".xmlbif", ".bifxml", ".xbif", ".xml"],
}
_BY_SUFFIX = {ending: module for module, endings in _FORMATS.items() for ending in endings}
# Under any other suffix, a format is known by the first line that opens with one of its keywords.
_KEYWORDS = {bif: "network|variable", net: "net|node|class", netica: "bnet", uai: "BAYES|MARKOV"}
_BY_KEYWORD = {word: module for module, words in _KEYWORDS.items() for word in words.split("|")}
_BY_XML_ROOT = {"bif": xmlbif, "smile": xdsl}
# Formats that we do not read, by suffix and by how they open.
_FOREIGN = {
    "GeNIe's old DSL format. Save it from GeNIe as .xdsl": (".dsl", r"net\s++\w++\s*+\{"),
    "Microsoft's DSC format. R's bnlearn can save it as .bif": (".dsc", r"belief\s++network\b"),
    "Netica's binary format. Save it from Netica as .dne": (".neta", None),
    "Hugin's binary format. Save it from Hugin as .net": (".hkb", None),
    "BayesiaLab's XBL format": (".xbl", None),
    "Elvira's format": (".elv", r'(?:bnet|idiagram)\s++"'),
    "a Pajek graph, which has no probabilities": (None, r"\*(?i:vertices|network)\b"),
}
_FOREIGN_XML = {
    **dict.fromkeys(["xmlbif", "xbif"], "UnBBayes' XML. Save it from UnBBayes as .net"),
    "analysisnotebook": "Microsoft's XBN format",
    "probmodelxml": "OpenMarkov's ProbModelXML",
}
_EXPECTED = "expected BIF, XMLBIF, NET, XDSL, DNE or UAI"


def read_network(path: FilePath) -> DiscreteBayesianNetwork:
    """Read a BIF, XMLBIF, Hugin NET, GeNIe XDSL, Netica, UAI or ``.cpds`` file, gzipped or not.

    Parameters
    ----------
    path : str or path
        The format is known by the suffix or, failing that, by the contents.

    Returns
    -------
    DiscreteBayesianNetwork
        Variables, states and parents are in the file's order, and the numbers are as given.
        Captions, positions and the like are in each node's `Annotation`.
        A UAI ``MARKOV`` file gives a `DiscreteMarkovNetwork`, and a dynamic XDSL file a
        `DynamicBayesianNetwork`.

    Raises
    ------
    ParseError
        If the file is malformed or holds a decision or a continuous node. Utility nodes are
        left aside with a warning.
    TooLargeError
        Past 256 MiB uncompressed, 33,554,432 CPD entries, or 100 levels of nesting.

    See Also
    --------
    write_network, parse_network, read_diagram, read_evidence, example_network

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


def parse_network(text: str) -> DiscreteBayesianNetwork:
    """Make a network from a line for each CPD. `read_network` reads the same from a file.

    Parameters
    ----------
    text : str
        Lines such as ``Child | Parent, Other: state = numbers; state = numbers``. A state has a
        number for each configuration of the parents, the last parent changing fastest: 0.25, 1/4
        or 25%. One state may go without, and takes what the others leave. ``#`` starts a comment.

    Returns
    -------
    DiscreteBayesianNetwork

    Raises
    ------
    ParseError
        Naming the line.

    See Also
    --------
    read_network, derive, question_sheet

    Examples
    --------
    >>> import pgmext as px
    >>> lawn = parse_network('''
    ...     Rain: yes = 1/3; no
    ...     Wet | Rain: yes = 0.9 0.2; no''')
    >>> px.derive(lawn, {"Rain": "yes"}, {"Wet": "yes"}).value
    Fraction(9, 13)
    """
    if not isinstance(text, str):
        raise PgmextError(f"Expected text, not a {type(text).__name__}. read_network opens files.")
    return to_model(textbook.read("the text", text).network())


def write_network(model: Model, path: FilePath) -> None:
    """Write a network so that `read_network` gives it back to the last bit.

    A label or annotation for which the format has no place of its own is kept in a property.
    Only UAI has none of those, and warns of what it loses. A failure leaves the old file whole.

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


def read_evidence(path: FilePath, model: Model) -> dict[Hashable, Any]:
    """Read a UAI evidence file, or the findings saved in a Netica file.

    Parameters
    ----------
    path : str or path
        A Netica file ends in ``.dne`` or ``.dnet``. A UAI file holds a count, then that many pairs
        of variable and state, numbered from zero. Its older form, which starts with a number of
        samples, is read if it holds one sample.
    model : DiscreteBayesianNetwork
        The network that the findings are about.

    Returns
    -------
    dict
        Findings by variable, with the model's labels.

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
    if suffix(path) in _FORMATS[netica]:
        return netica.read_findings(path, _text(path, MAX_SIZE), encode_model(model))
    return uai.read_findings(path, _text(path, MAX_EVIDENCE_SIZE), encode_model(model))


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


def load_network(path: FilePath, unread: list[str] | None = None) -> Network:
    """`read_network`, without pgmpy. `unread` is told what else the file holds, looks apart."""
    if isinstance(contents := _read(path), Network):
        return contents
    if unread is not None:
        unread += dict.fromkeys(contents.unread)
    return contents.network()


def load_diagram(path: FilePath) -> Diagram:
    """The influence diagram in a file. A Bayesian network is one with only chance nodes."""
    if isinstance(contents := _read(path), Network):
        raise ParseError("expected an influence diagram, found a UAI file", path, 1)
    return contents.diagram()


def _text(path: FilePath, limit: int) -> str:
    text = decode(read_bytes(path, limit))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read(path: FilePath) -> NetworkBuilder | Network:
    text = _text(path, MAX_SIZE)
    if re.match(r"\s*<", text):  # Weka, for one, saves XML as .bif
        root = xml_tree.parse(path, text)
        if root.tag not in _BY_XML_ROOT:
            what = _FOREIGN_XML.get(root.tag, f"<{root.tag}>")
            raise ParseError(f"{_EXPECTED}, found {what}", path, xml_tree.line(root))
        return _BY_XML_ROOT[root.tag].read(path, root)
    ending = suffix(path)
    for what, (foreign, opening) in _FOREIGN.items():
        if ending == foreign or (opening and re.match(rf"(?:\s|//.*)*+{opening}", text)):
            raise ParseError(f"{_EXPECTED}, found {what}", path, 1)
    format = _BY_SUFFIX.get(ending) or (textbook if textbook.OPENING.match(text) else None)
    if format and format not in _BY_XML_ROOT.values():
        return format.read(path, text)
    if keyword := re.search(rf"(?m)^[ \t]*+({'|'.join(_BY_KEYWORD)})\b", text):
        return _BY_KEYWORD[keyword[1]].read(path, text)
    start = repr(text.lstrip()[:30]) if text.strip() else "an empty file"
    raise ParseError(f"{_EXPECTED}, found {start}", path, 1)


def save_network(network: Network, path: FilePath) -> None:
    """`write_network`, without pgmpy."""
    format = network_format(path)
    if not isinstance(network, UndirectedNetwork):
        require_bayesian(network)
        entries = sum(x.size for x in (network.parameters if format is xdsl else network.cpds))
    elif format is uai:
        entries = sum(values.size for _, values in network.factors)
    else:
        raise PgmextError("Of the formats, only .uai holds a Markov network or factor graph.")
    if not entries:
        raise PgmextError("The network has no variables, so there is nothing to write.")
    check_size(path, 8 * entries, 8 * MAX_ENTRIES)  # never write what could not be read back
    content = ("\n".join(format.write(network)).rstrip() + "\n").encode()
    check_size(path, len(content), MAX_SIZE)
    write_bytes(path, content)
    if format is uai:
        uai.warn_of_loss(path, network)


def network_format(path: FilePath) -> ModuleType:
    """The module that would write a network to `path`, or an error if none would.

    >>> network_format("alarm.hugin.gz") is net
    True
    """
    if (format := _BY_SUFFIX.get(suffix(path))) and hasattr(format, "write"):
        return format
    problem = f"Cannot tell a network format from the name {str(path)!r}"
    if format:
        problem = f"Cannot write {str(path)!r}, as that format is only read"
    remedy = "End it in .bif, .xmlbif, .net, .xdsl or .uai, and then .gz to compress."
    raise PgmextError(f"{problem}. {remedy}")
