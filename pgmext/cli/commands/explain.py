"""``pgmext explain``."""

from pathlib import Path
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
)


def explain(
    network: NetworkArgument,
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", help="A variable, or VARIABLE=STATE to follow that state."
        ),
    ],
    given: GivenOption = None,
    check: Annotated[
        bool, typer.Option("--check", help="Put the query to pgmpy and the reference engine too.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the network to this PNG, SVG or PDF file.")
    ] = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Give a posterior, and say how each finding brought it about."""
    import numpy as np

    from pgmext.cli.checked import show_checked
    from pgmext.reasons import explain
    from pgmext.report import save_figure

    model = open_network(network)
    evidence = parse_assignment(model, given)
    with_state = "=" in target and model.variables.find(target) is None
    asked = parse_assignment(model, [target]) if with_state else target
    result = explain(model, asked, evidence, max_memory=max_memory)
    verdict = None
    if check:
        from pgmext.crosscheck import check_query

        posterior = np.array(list(result.posterior.values()))
        verdict = check_query(
            model, model.select(result.target), model.encode(evidence), posterior, max_memory
        )
    if plot:
        save_figure(result.plot(), plot)
    show_checked(result, verdict, format, output)
