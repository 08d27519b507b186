"""``pgmext diff``."""

from typing import Annotated

import typer

import pgmext as px
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    FormatOption,
    MaxMemoryOption,
    OutputOption,
    open_network,
    show,
)


def diff(
    first: Annotated[str, typer.Argument(help="A network file, or a built-in name.")],
    second: Annotated[str, typer.Argument(help="Another.")],
    tolerance: Annotated[float, typer.Option(help="Probabilities this close are equal.")] = 1e-9,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Say whether two networks are the same distribution, and where they differ."""
    old, new = open_network(first), open_network(second)
    comparison = px.compare_networks(old, new, tolerance, max_memory=max_memory)
    show(comparison, format, output)
    raise typer.Exit(0 if comparison.ok else 1)
