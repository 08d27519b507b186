"""Networks by name: two from the lectures, and the standard ones that ship inside pgmpy."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pgmext.bridge import to_model
from pgmext.core import DynamicNetwork, Network, PgmextError, listing, suggestion, unknown
from pgmext.io.networks.formats import load_network
from pgmext.io.source import FilePath

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


def example_network(name: str) -> DiscreteBayesianNetwork:
    """A built-in network, as a pgmpy model. Nothing is downloaded.

    Parameters
    ----------
    name : str
        ``"gene"`` or ``"fruit"`` from the lectures, or one of the 24 standard networks of the
        bnlearn repository, such as ``"asia"``, ``"alarm"`` or ``"munin"``.

    See Also
    --------
    read_network

    Examples
    --------
    >>> list(example_network("gene").edges)
    [('A', 'C'), ('B', 'C')]
    """
    if (network := _built_in(str(name).lower())) is None:
        raise unknown(name, example_names(), "network")
    return to_model(network)


def find_network(source: FilePath, unread: list[str] | None = None) -> Network:
    """The network in the file `source` or, if there is no such file, the built-in of that name.

    A dynamic network comes unrolled, to the number of slices in its file. `unread` is that of
    `load_network`.

    >>> len(find_network("alarm"))
    37
    """
    path, name = Path(source), os.fspath(source)
    if path.suffix or path.name != name or (path.exists() and not path.is_dir()):
        loaded = load_network(source, unread)
        return loaded.unroll(loaded.slices) if isinstance(loaded, DynamicNetwork) else loaded
    if (network := _built_in(name.lower())) is None:
        names = example_names()
        raise PgmextError(
            f"{name!r} is neither a file nor a built-in network.{suggestion(name, names)} "
            f"Built in: {listing(names, most=len(names))}."
        )
    return network


def example_names() -> list[str]:
    """The names of the built-in networks."""
    return [*_LECTURES, *standard_files()]


def standard_files() -> dict[str, Path]:
    """The standard networks' files by name, found without importing pgmpy."""
    package = find_spec("pgmpy")
    if package is None or package.origin is None:
        return {}
    files = Path(package.origin).parent.glob("utils/example_models/*.bif.gz")
    return {file.name.removesuffix(".bif.gz"): file for file in sorted(files)}


def _built_in(name: str) -> Network | None:
    if name in _LECTURES:
        return _LECTURES[name]()
    if (file := standard_files().get(name)) is None:
        return None
    network = load_network(file)
    network.name = name
    return network


def _gene() -> Network:
    c = [[[0.9, 0.1], [0.6, 0.4]], [[0.7, 0.3], [0.1, 0.9]]]
    states = [["active", "inactive"]] * 3
    return Network("ABC", states, [(), (), (0, 1)], [[0.3, 0.7], [0.3, 0.7], c], "gene")


def _fruit() -> Network:
    states = [["red", "blue"], ["apple", "orange"]]
    fruit = [[0.25, 0.75], [0.75, 0.25]]
    return Network(["Box", "Fruit"], states, [(), (0,)], [[0.4, 0.6], fruit], "fruit")


_LECTURES = {"gene": _gene, "fruit": _fruit}
