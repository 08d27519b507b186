"""``pgmext dsep``."""

from collections.abc import Hashable
from typing import Annotated, Any

import typer

import pgmext as px
from pgmext import core
from pgmext.cli.answers import PlotOption, show_answer
from pgmext.cli.edges import EdgesOption, parse_edges
from pgmext.cli.evidence import open_named, parse_mentions
from pgmext.cli.options import FormatOption, OutputOption, parse_variables

EndsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="[NETWORK] X Y",
        help="A network (or give --edges), and two variables, or sets such as A,B.",
    ),
]


def dsep(
    words: EndsArgument,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE ...", help="The observed variables, or findings."),
    ] = None,
    do: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE ...", help="Set these by intervention.")
    ] = None,
    edges: EdgesOption = None,
    max_paths: Annotated[int, typer.Option(min=0, help="The most paths to list.")] = 100,
    plot: PlotOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Say whether two variables are d-separated, path by path."""
    graph, x, y = open_ends(words, edges)
    observed, forced = parse_names(graph, given), parse_names(graph, do)
    result = px.trace_dseparation(graph, x, y, observed, max_paths, do=forced)
    show_answer(result, format, output, plot=plot)


def open_ends(words: list[str], edges: list[str] | None) -> tuple["core.Dag", list[Any], list[Any]]:
    """The graph, and the variables at the two ends of a question about it."""
    if len(words) != (2 if edges else 3):
        raise px.PgmextError(
            f"Expected NETWORK X Y, or X Y with --edges, not {' '.join(words)!r}"
            f"{' with --edges' if edges else ''}. Join the variables of a set with commas."
        )
    graph = parse_edges(edges) if edges else open_named(words[0])
    return graph, list(parse_names(graph, words[-2:-1])), list(parse_names(graph, words[-1:]))


def parse_names(graph: "core.Dag", words: list[str] | None) -> dict[Hashable, Any]:
    """The variables in `words`, each with its finding if one was copied from another command."""
    if not isinstance(graph, core.Network):
        return dict.fromkeys(parse_variables(graph.variables, words) or ())
    findings = {graph.variables[v]: finding for v, finding in parse_mentions(graph, words)}
    # Which state it is cannot matter, but a wrong one is still a mistake.
    core.encode_evidence(graph, {name: f for name, f in findings.items() if f is not None})
    return findings
