"""``pgmext adjust``."""

from typing import Annotated

import typer

import pgmext as px
from pgmext.cli.answers import PlotOption, show_answer
from pgmext.cli.commands.dsep import EndsArgument, open_ends, parse_names
from pgmext.cli.edges import EdgesOption
from pgmext.cli.options import FormatOption, OutputOption


def adjust(
    words: EndsArgument,
    given: Annotated[
        list[str] | None,
        typer.Option("--given", "--for", metavar="VARIABLE ...", help="Check this set instead."),
    ] = None,
    latent: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE ...", help="These are not measured.")
    ] = None,
    edges: EdgesOption = None,
    max_sets: Annotated[int, typer.Option(min=1, help="The most sets to list.")] = 100,
    plot: PlotOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """List what to adjust for to get the effect of X on Y, or check a set."""
    graph, x, y = open_ends(words, edges)
    latents = parse_names(graph, latent)
    result = (
        px.check_adjustment(graph, x, y, parse_names(graph, given), latents=latents)
        if given
        else px.adjustment_sets(graph, x, y, latents=latents, max_sets=max_sets)
    )
    show_answer(result, format, output, plot=plot)
