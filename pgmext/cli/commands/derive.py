"""``pgmext derive``."""

from typing import Annotated

import typer

from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    FormatOption,
    GivenOption,
    MaxMemoryOption,
    NetworkArgument,
    OutputOption,
    open_network,
    show,
)


def derive(
    network: NetworkArgument,
    query: Annotated[
        list[str], typer.Argument(metavar="VARIABLE=STATE ...", help="The event to ask about.")
    ],
    given: GivenOption = None,
    max_length: Annotated[
        int, typer.Option(min=1, help="Summarise a product of more CPDs than this.")
    ] = 12,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Work out a probability step by step, to an exact fraction."""
    from pgmext.reasons import derive

    model = open_network(network)
    event, evidence = parse_assignment(model, query), parse_assignment(model, given)
    show(
        derive(model, event, evidence, max_length=max_length, max_memory=max_memory), format, output
    )
