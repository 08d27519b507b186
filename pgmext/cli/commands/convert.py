"""``pgmext convert``: write a network in another format."""

from pathlib import Path
from typing import Annotated

import typer

from pgmext.cli.options import FormatOption, NetworkArgument, open_network, show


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
    from pgmext.io import save_network
    from pgmext.io.networks.formats import unread
    from pgmext.report import Report, Sentence
    from pgmext.report.reportable import report_format

    if report and not format:
        report_format(report)  # refuse before anything is written
    model = open_network(network)
    left = unread(network) if Path(network).is_file() else []
    save_network(model, output)
    edges = len(model.edges) if model.directed else len(model.edges) // 2
    written = f"Wrote {output} (variables: {len(model):,}, edges: {edges:,})."
    if isinstance(last := model.variables[-1], Timed):
        written += f" The dynamic network was unrolled to {last.slice + 1:,} slices."
    if left:
        written += f" Not carried over: {'; '.join(left)}."
    show(Report([Sentence(written)]), format, report)
