"""``pgmext derive``."""

from typing import Annotated, Any, Literal

import typer

from pgmext import core, crosscheck, reasons
from pgmext.cli.answers import CheckOption, show_answer
from pgmext.cli.evidence import parse_assignment, parse_mentions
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
)

QueryArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="VARIABLE[=STATE] ...", help="An event or, without states, a whole distribution."
    ),
]
OrderOption = Annotated[
    list[str] | None,
    typer.Option("--order", metavar="VARIABLE ...", help="Eliminate in this order."),
]
NumbersOption = Annotated[
    Literal["auto", "fractions", "decimals"], typer.Option(help="How the working is written.")
]


def derive(
    network: NetworkArgument,
    query: QueryArgument,
    given: GivenOption = None,
    do: DoOption = None,
    order: OrderOption = None,
    numbers: NumbersOption = "auto",
    max_length: Annotated[
        int, typer.Option(min=1, help="Summarise a product of more CPDs than this.")
    ] = 12,
    check: CheckOption = False,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Work out a probability step by step, to an exact fraction."""
    model = open_network(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    solution = reasons.derive(
        model,
        parse_query(model, query),
        evidence,
        do=settings,
        order=parse_variables(model.variables, order),
        numbers=numbers,
        max_length=max_length,
        max_memory=max_memory,
    )
    verdict = None
    if check:
        asked, value = solution.query, solution.value
        by_state = {tuple(asked.values()): value} if isinstance(asked, dict) else value
        posteriors = {tuple(asked): by_state}
        verdict = crosscheck.check_posteriors(model, posteriors, evidence, settings, max_memory)
    show_answer(solution, format, output, check=verdict)


def parse_query(network: "core.Network", words: list[str]) -> Any:
    bare = [network.variables[v] for v, state in parse_mentions(network, words) if state is None]
    if bare and any("=" in word and word not in bare for word in words):
        raise core.PgmextError(f"Give a state for {bare[0]} too, or for none of the targets.")
    return bare or parse_assignment(network, words)
