"""``pgmext check``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import pgmext as px
from pgmext.cli.options import (
    FormatOption,
    MaxMemoryOption,
    NetworkArgument,
    OutputOption,
    open_network,
    show,
    split_commas,
)
from pgmext.cli.tables import ReadOption, open_data

SWEEP_MEMORY: Any = "512MiB"  # for each of a hundred calls, so less than other commands take
AllowOption = Annotated[
    list[str] | None,
    typer.Option("--allow", metavar="FAULT ...", help="Known faults that leave the status 0."),
]


def check(
    network: NetworkArgument,
    data: Annotated[
        Path | None, typer.Option(help="A data file on which to check fits, scores and tests too.")
    ] = None,
    read: ReadOption = None,
    seed: Annotated[int, typer.Option(help="Chooses the questions.")] = 0,
    allow: AllowOption = None,
    max_memory: MaxMemoryOption = SWEEP_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Check pgmpy's answers on a network against the reference engine."""
    if read and data is None:
        raise px.PgmextError("--read says how to read --data, which was not given.")
    model = open_network(network)
    rows = None if data is None else open_data(data, model, read)
    log = px.cross_check(model, rows, seed, allow=split_commas(*allow or ()), max_memory=max_memory)
    show(log, format, output)
    raise typer.Exit(0 if log.ok else 1)
