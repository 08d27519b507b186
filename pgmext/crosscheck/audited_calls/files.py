"""Saving and loading, against pgmext's own readers of the formats."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pgmext.core import Network, ParseError, PgmextError
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparison, Comparisons
from pgmext.crosscheck.copies import ModelCopy
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.crosscheck.network_comparison import differences
from pgmext.io import load_network

INSTEAD = "Use pgmext.write_network and pgmext.read_network."
NET_TOLERANCE = 1e-7  # pgmpy writes eight decimals in this format
_FORMATS = ("BIF", "NET", "UAI", "XDSL", "XMLBIF")


@judges("models", "DiscreteBayesianNetwork", "load")
@judges("readwrite", " ".join(f"{name}Reader" for name in _FORMATS), "get_model", constructor=True)
def load(call: Call, answer: Any) -> Comparisons:
    """the network that pgmext reads from the same file"""
    path = call["filename"] or call["path"]
    if not (path or call["string"]):
        raise NotCovered("The reader was made before the audit began.")
    with TemporaryDirectory() as folder:
        if not path:
            path = Path(folder, f"network.{call.kind.__name__.removesuffix('Reader').lower()}")
            path.write_text(call["string"], "utf-8")
        try:
            right = load_network(_regular(path))
        except ParseError as error:
            raise NotCovered(f"pgmext cannot read the file: {error.problem}") from None
        if re.search(b"pgmext_(name|states)", Path(path).read_bytes()):
            raise NotCovered("The file keeps labels in properties that only pgmext reads.")
    yield from _compare(answer, [right], TOLERANCE)


@judges("models", "DiscreteBayesianNetwork", "save", writes=True)
@judges("readwrite", " ".join(f"{name}Writer" for name in _FORMATS), "write", writes=True)
@judges("readwrite", "BIFWriter", "write_bif", writes=True)
@judges("readwrite", "NETWriter", "write_net", writes=True)
@judges("readwrite", "UAIWriter", "write_uai", writes=True)
@judges("readwrite", "XDSLWriter", "write_xdsl", writes=True)
@judges("readwrite", "XMLBIFWriter", "write_xmlbif", writes=True)
def save(call: Call, answer: Any) -> Comparisons:
    """the network that pgmext reads from the file that was written"""
    if call["filename"] is None or call["round_values"] is not None or not call.model.is_directed:
        raise NotCovered("Only a Bayesian network, written to a file unrounded, is covered.")
    suffix = Path(call["filename"]).suffix.lower()
    filetype = call.kind.__name__.removesuffix("Writer").lower()
    if call.method == "save":
        filetype = suffix[1:] if suffix[1:].upper() in _FORMATS else call["filetype"]
    elsewhere = call.changed(filename=f"reproduction.{filetype}")  # a script spares the user's file
    try:
        written = load_network(_regular(call["filename"]))
    except ParseError as error:
        yield Comparison("the file", error.problem, "one that can be read", instance=elsewhere)
    else:
        for comparison in _compare(written, *_as_saved(call.model, filetype)):
            yield comparison._replace(instance=elsewhere)


def round_trip(call: Call, answer: Any) -> Comparisons:
    yield from _compare(answer, *_as_saved(call.model, call["filetype"]))


def _regular(path: Any) -> Any:
    if not Path(path).is_file():  # reading a pipe would take what is in it
        raise NotCovered("It is not a regular file.")
    return path


def _compare(answer: ModelCopy | Network, readings: list[Network], tolerance: float) -> Comparisons:
    """Hold a model against the nearest of the networks that it may be."""
    try:
        network = answer if isinstance(answer, Network) else answer.network
    except PgmextError as error:
        yield Comparison("the loaded model", str(error), "a CPD for each variable")
        return
    yield Comparison("the network", "the same", "the same", 0.0, tolerance)
    fewest = min((list(differences(right, network, tolerance)) for right in readings), key=len)
    for part, right, value, variables in fewest:
        yield Comparison(part, value, right, tolerance=tolerance, variables=variables)


def _as_saved(model: ModelCopy, filetype: str) -> tuple[list[Network], float]:
    """What a file may hold, and how exactly. UAI has no labels, and either order will do."""
    network, plain = model.network, range(len(model.nodes))
    if filetype != "uai":
        return [network], NET_TOLERANCE if filetype == "net" else TOLERANCE
    by_size = sorted(plain, key=lambda v: (str(network.cards[v]), str(network.variables[v])))
    states = list(map(range, network.cards))
    numberings = ([f"var_{order.index(v)}" for v in plain] for order in (by_size, plain))
    readings = [Network(names, states, network.parents, network.given_cpds) for names in numberings]
    return readings, TOLERANCE
