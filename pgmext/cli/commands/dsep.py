"""``pgmext dsep``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgmext.cli.edges import EdgesOption, parse_edges
from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import (
    FormatOption,
    OutputOption,
    open_network,
    show,
    split_commas,
)
from pgmext.core import PgmextError

if TYPE_CHECKING:
    from pgmext.core import Dag


def dsep(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[NETWORK] X Y",
            help="A network (or give --edges), and two variables, or sets such as A,B.",
        ),
    ],
    given: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE ...", help="The observed variables.")
    ] = None,
    edges: EdgesOption = None,
    max_paths: Annotated[int, typer.Option(min=0, help="The most paths to list.")] = 100,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the paths to this PNG, SVG or PDF file.")
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Say whether two variables are d-separated, path by path."""
    from pgmext.reasons import trace_dseparation
    from pgmext.report import save_figure

    if len(words) != (2 if edges else 3):
        raise PgmextError(
            f"Expected NETWORK X Y, or X Y with --edges, not {' '.join(words)!r}"
            f"{' with --edges' if edges else ''}. Join the variables of a set with commas."
        )
    graph = parse_edges(edges) if edges else open_network(words[0])
    x, y = (_variables(graph, word) for word in words[-2:])
    observed = [name for word in given or () for name in _variables(graph, word)]
    result = trace_dseparation(graph, x, y, observed, max_paths)
    if plot:
        save_figure(result.plot(), plot)
    show(result, format, output)


def _variables(graph: "Dag", word: str) -> list[str]:
    """The names in a word. A finding copied from another command stands for its variable."""
    from pgmext.core import Network

    if graph.variables.find(word) is not None:
        return [word]
    if "=" in word and isinstance(graph, Network):
        finding = parse_assignment(graph, [word])
        graph.encode(finding)  # the state cannot matter, but a wrong one is still a mistake
        return list(map(str, finding))
    return split_commas(word)
