"""A graph typed on the command line."""

import re
from collections.abc import Iterator
from typing import Annotated

import typer

from pgmext import core
from pgmext.core import PgmextError

EdgesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--edges",
        metavar="'A->B' ...",
        help="The graph, as quoted edges or chains such as 'A->C<-B'.",
    ),
]


def parse_edges(words: list[str]) -> "core.Dag":
    """Read edges, chains and lone variables, as separate words or with commas between them.

    Variables and parents keep the order in which they first appear.

    >>> dag = parse_edges(["A->C<-B", "C -> D, E"])
    >>> dag.variables, dag.edges
    (('A', 'C', 'B', 'D', 'E'), [(0, 1), (2, 1), (1, 3)])
    """
    parents: dict[str, list[str]] = {}
    for names, edges in _chains(words):
        for name in names:
            parents.setdefault(name, [])
        for parent, child in edges:
            if parent not in parents[child]:
                parents[child].append(parent)
    codes = {name: code for code, name in enumerate(parents)}
    return core.Dag(parents, [[codes[parent] for parent in names] for names in parents.values()])


def parse_edge_list(words: list[str] | None) -> list[tuple[str, str]]:
    """Read edges that need not make a graph: forbidden ones may well form a cycle.

    >>> parse_edge_list(["A->B->A; C<-A"])
    [('A', 'B'), ('B', 'A'), ('A', 'C')]
    """
    listed = []
    for names, edges in _chains(words or []):
        if not edges:
            raise PgmextError(f"Expected an edge such as 'A->B', not {names[0]!r}.")
        listed += edges
    return listed


def _chains(words: list[str]) -> Iterator[tuple[list[str], list[tuple[str, str]]]]:
    """The variables of each chain, and its edges as (parent, child)."""
    for chain in filter(str.strip, re.split(r"[,;\n]", "\n".join(words))):
        parts = [part.strip() for part in re.split(r"(->|<-|→|←)", chain)]
        names, arrows = parts[::2], parts[1::2]
        _check(chain.strip(), names)
        links = zip(names, arrows, names[1:], strict=False)
        yield names, [(a, b) if arrow in ("->", "→") else (b, a) for a, arrow, b in links]


def _check(chain: str, names: list[str]) -> None:
    if len(names) == 1 and chain.endswith("-"):
        raise PgmextError(f"The edge {chain!r} is cut short. Put it in quotes, as in 'A->B'.")
    if not all(names) or any(re.search(r"^>|<$|-$|--|=>", name) for name in names):
        raise PgmextError(f"Expected edges such as 'A->B' or 'A->C<-B', not {chain!r}.")
    for name in names[1:-1]:
        if len(name.split()) > 1:
            raise PgmextError(
                f"In {chain!r}, {name!r} could be one variable or two. Put commas between edges."
            )
