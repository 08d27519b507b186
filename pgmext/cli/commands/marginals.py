"""``pgmext marginals``."""

from typing import Annotated

import typer

from pgmext import crosscheck
from pgmext.cli.answers import CheckOption, PlotOption, show_answer
from pgmext.cli.evidence import open_named, parse_assignment, parse_mentions
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    FormatOption,
    GivenOption,
    MaxMemoryOption,
    NetworkArgument,
    OutputOption,
)


def marginals(
    network: NetworkArgument,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET ...]", help="Rank these variables, or VARIABLE=STATE."),
    ] = None,
    given: GivenOption = None,
    do: DoOption = None,
    check: CheckOption = False,
    plot: PlotOption = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Give every posterior, or rank those named, as in a differential diagnosis."""
    from pgmext.engine import prepare
    from pgmext.reasons.diagnosis import differential

    model = open_named(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    named = parse_mentions(model, targets)
    variables = model.labels(v for v, _ in named) or None
    engine, query = prepare(model, variables, evidence, settings, max_memory, markov=True)
    result = differential(engine, query, named)
    verdict = None
    if check:
        posteriors = result.probabilities
        verdict = crosscheck.check_posteriors(model, posteriors, evidence, settings, max_memory)
    show_answer(result, format, output, plot=plot, check=verdict)
