"""``pgmext explain``."""

from typing import Annotated

import typer

import pgmext as px
from pgmext import crosscheck
from pgmext.cli.answers import CheckOption, PlotOption, show_answer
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
        str, typer.Argument(metavar="TARGET", help="A variable, or VARIABLE=STATE to follow it.")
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
    model = open_named(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    with_state = "=" in target and model.find_variable(target) is None
    asked = parse_assignment(model, [target]) if with_state else target
    result = px.explain(model, asked, evidence, max_memory, do=settings, tolerance=tolerance)
    verdict = None
    if check:
        posteriors = {result.target: result.posterior}
        verdict = crosscheck.check_posteriors(model, posteriors, evidence, settings, max_memory)
    show_answer(result, format, output, plot=plot, check=verdict)
