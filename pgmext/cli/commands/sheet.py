"""``pgmext sheet``."""

from pathlib import Path
from typing import Annotated

import typer

from pgmext import reasons
from pgmext.cli.commands.derive import NumbersOption, OrderOption, QueryArgument, parse_query
from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    FormatOption,
    GivenOption,
    MaxMemoryOption,
    NetworkArgument,
    OutputOption,
    open_network,
    parse_variables,
    show,
)


def sheet(
    network: NetworkArgument,
    query: QueryArgument,
    given: GivenOption = None,
    do: DoOption = None,
    order: OrderOption = None,
    numbers: NumbersOption = "auto",
    seed: Annotated[
        int | None, typer.Option(min=0, help="Make this variant, with new round numbers.")
    ] = None,
    solution: Annotated[
        Path | None, typer.Option(help="Write the worked solution to this file.")
    ] = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Set a query as an exercise, with the solution in a file of its own."""
    model = open_network(network)
    exercise = reasons.question_sheet(
        model,
        parse_query(model, query),
        parse_assignment(model, given),
        do=parse_assignment(model, do),
        order=parse_variables(model.variables, order),
        numbers=numbers,
        seed=seed,
        max_memory=max_memory,
    )
    if solution:
        exercise.solution.save(solution, format)
    show(exercise, format, output)
