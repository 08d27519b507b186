"""``pgmext mpe``."""

from typing import Annotated

import typer

from pgmext import crosscheck, reasons
from pgmext.cli.answers import CheckOption, show_answer
from pgmext.cli.evidence import open_named, parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    FormatOption,
    GivenOption,
    MaxMemoryOption,
    NetworkArgument,
    OutputOption,
    parse_variables,
)


def mpe(
    network: NetworkArgument,
    given: GivenOption = None,
    do: DoOption = None,
    top: Annotated[
        int, typer.Option("--top", "-k", min=1, help="How many configurations to list.")
    ] = 1,
    variables: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE ...", help="Configure only these, and sum out the rest."),
    ] = None,
    check: CheckOption = False,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Find the most probable configuration of the unobserved variables."""
    model = open_named(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    wanted = parse_variables(model.variables, variables)
    result = reasons.most_probable(model, evidence, top, wanted, do=settings, max_memory=max_memory)
    verdict = None
    if check:
        best = result.configurations[0].assignment
        verdict = crosscheck.check_configuration(model, best, evidence, settings, max_memory)
    show_answer(result, format, output, check=verdict)
