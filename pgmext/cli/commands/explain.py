"""``pgmext explain``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    Format,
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
    do: DoOption = None,
    check: Annotated[
        bool, typer.Option("--check", help="Put the query to pgmpy and the reference engine too.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the network to this PNG, SVG or PDF file.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The error to allow in sampled shares. Default: 0.005.")
    ] = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Give a posterior, and say how each finding brought it about."""
    import numpy as np

    from pgmext.cli.checked import show_checked
    from pgmext.core import encode_evidence
    from pgmext.reasons import explain
    from pgmext.report import save_figure

    model = open_network(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    with_state = "=" in target and model.find_variable(target) is None
    asked = parse_assignment(model, [target]) if with_state else target
    result = explain(model, asked, evidence, max_memory, do=settings, tolerance=tolerance)
    result = replace(result, model=Path(network).name)
    verdict = None
    if check:
        from pgmext.crosscheck import check_query

        posterior = np.array(list(result.posterior.values()))
        targets, findings = model.select(result.target), encode_evidence(model, evidence)
        forced = model.encode(settings)
        verdict = check_query(model, targets, findings, posterior, max_memory, do=forced)
    if plot:
        save_figure(result.plot(), plot)
    on_screen = output is None and format in (None, Format.text)
    show_checked(result.summary() if on_screen else result, verdict, format, output)
