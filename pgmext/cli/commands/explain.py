"""``pgmext explain``."""

from typing import Annotated

import typer

from pgmext.cli.checked import CheckOption, PlotOption, show_answer
from pgmext.cli.evidence import open_named, parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    FormatOption,
    GivenOption,
    MaxMemoryOption,
    NetworkArgument,
    OutputOption,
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
    check: CheckOption = False,
    plot: PlotOption = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The error to allow in sampled shares. Default: 0.005.")
    ] = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Give a posterior, and say how each finding brought it about."""
    import numpy as np

    from pgmext.core import encode_evidence
    from pgmext.reasons import explain

    model = open_named(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    with_state = "=" in target and model.find_variable(target) is None
    asked = parse_assignment(model, [target]) if with_state else target
    result = explain(model, asked, evidence, max_memory, do=settings, tolerance=tolerance)
    verdict = None
    if check:
        from pgmext.crosscheck import check_query

        posterior = np.array(list(result.posterior.values()))
        targets, findings = model.select(result.target), encode_evidence(model, evidence)
        forced = model.encode(settings)
        verdict = check_query(model, targets, findings, posterior, max_memory, do=forced)
    show_answer(result, format, output, plot=plot, check=verdict)
