"""``pgmext convert``: write a network in another format."""

from pathlib import Path
from typing import Annotated

import typer

from pgmext import io
from pgmext.cli.options import FormatOption, NetworkArgument, show


def convert(
    network: NetworkArgument,
    output: Annotated[
        Path,
        typer.Argument(
            metavar="TARGET",
            help="The file to write: .bif, .xmlbif, .net, .xdsl or .uai, and then .gz to compress.",
        ),
    ],
    format: FormatOption = None,
    report: Annotated[Path | None, typer.Option(help="Write the report to this file.")] = None,
) -> None:
    """Write a network in another file format."""
    from pgmext.core import Timed
    from pgmext.report import Report

    unread: list[str] = []
    model = io.find_network(network, unread)
    io.save_network(model, output)
    edges = len(model.edges) if model.directed else len(model.edges) // 2
    written = f"Wrote {output} (variables: {len(model):,}, edges: {edges:,})."
    if isinstance(last := model.variables[-1], Timed):
        written += f" The dynamic network was unrolled to {last.slice + 1:,} slices."
    if unread:
        written += f" Not carried over: {'; '.join(unread)}."
    show(Report([written]), format, report)
