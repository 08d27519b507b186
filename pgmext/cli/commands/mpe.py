"""``pgmext mpe``."""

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
    parse_variables,
)


def mpe(
    network: NetworkArgument,
    given: GivenOption = None,
    top: Annotated[
        int, typer.Option("--top", "-k", min=1, help="How many configurations to list.")
    ] = 1,
    variables: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE ...", help="Configure only these, and sum out the rest."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Put the query to pgmpy and the reference engine too.")
    ] = False,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Find the most probable configuration of the unobserved variables."""
    from pgmext.cli.checked import show_checked
    from pgmext.reasons import most_probable

    model = open_network(network)
    evidence = parse_assignment(model, given)
    wanted = parse_variables(model.variables, variables)
    result = most_probable(model, evidence, top, wanted, max_memory=max_memory)
    verdict = None
    if check:
        from pgmext.crosscheck import check_most_probable

        best = model.encode(result.configurations[0].assignment)
        verdict = check_most_probable(model, model.encode(evidence), best, max_memory)
    show_checked(result, verdict, format, output)
