"""``pgmext decide``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pgmext import crosscheck, decisions, io, report
from pgmext.cli.answers import CheckOption, PlotOption, show_answer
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
from pgmext.cli.tables import ReadOption, open_table
from pgmext.core import Labels, PgmextError

_FOR_A_LOSS = "--costs, --sets, --margin, --read or --check"


def decide(
    network: NetworkArgument,
    loss: Annotated[
        Path | None,
        typer.Argument(metavar="[LOSS]", help="A table: a row an action, a column a state."),
    ] = None,
    on: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE ...", help="What the loss depends on, or the targets."),
    ] = None,
    given: GivenOption = None,
    do: DoOption = None,
    sets: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="The variable that the action sets.")
    ] = None,
    margin: Annotated[
        float | None, typer.Option(help="Also give the price: minus the risk, plus this.")
    ] = None,
    measure: Annotated[
        bool, typer.Option("--next", help="Also rank the variables to observe before acting.")
    ] = False,
    candidates: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE ...", help="Rank only these.")
    ] = None,
    costs: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE=COST ...", help="What observing costs.")
    ] = None,
    order: Annotated[
        list[str] | None,
        typer.Option(metavar="DECISION ...", help="A diagram's decisions, first to last."),
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="DECISION", help="Rank what to learn before this one.")
    ] = None,
    check: CheckOption = False,
    plot: PlotOption = None,
    read: ReadOption = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Choose the action of least expected loss, or the next measurement, or solve a diagram.

    Without --on, NETWORK is an influence diagram, with its own decisions and utilities.
    Without LOSS, the measurements are ranked by what they would say about the variables in --on.
    """
    from pgmext.io.networks.examples import example_names

    needs_loss = costs or sets or read or check or margin is not None
    if not on:
        diagram = None if loss or network in example_names() else io.load_diagram(network)
        if not (diagram and diagram.utilities):
            raise PgmextError("Say with --on what the loss depends on, or what to learn about.")
        if needs_loss:
            raise PgmextError(f"{network} is an influence diagram, which takes no {_FOR_A_LOSS}.")
        solution = decisions.InfluenceDiagram.from_coded(diagram).solve(
            parse_assignment(diagram.network, given),
            do=parse_assignment(diagram.network, do),
            order=parse_variables(diagram.variables, order),
            max_memory=max_memory,
        )
        wanted = _variables(diagram.variables, candidates, "--candidates")
        values = solution.rank_information(before, wanted) if measure or wanted or before else None
        if plot:
            report.save_figure(solution.plot(), plot)
        show(report.join(solution, next=values), format, output)
        return
    if order or before or plot:
        raise PgmextError("--order, --before and --plot are for a diagram, which takes no --on.")
    if needs_loss and loss is None:
        raise PgmextError(
            f"A loss table is needed for {_FOR_A_LOSS}. Name its file straight after the network."
        )
    model = open_network(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    rank = partial(decisions.next_measurement, model, do=settings, max_memory=max_memory)
    on = _variables(model.variables, on, "--on") or on
    candidates = _variables(model.variables, candidates, "--candidates")
    if loss is None:
        show(rank(on, evidence=evidence, candidates=candidates), format, output)
        return
    losses = decisions.loss_from_sheet(open_table(loss, read), model, on, sets)
    decision = decisions.decide(model, losses, evidence, sets, do=settings, max_memory=max_memory)
    ranking = verdict = None
    if measure or candidates or costs:
        prices = {name: _cost(name, text) for name, text in parse_assignment(model, costs).items()}
        ranking = rank(None, losses, evidence, candidates, prices, sets)
    if check:
        chances, checks = decision.chances, []
        for action, row in (chances if sets else chances.head(1)).iterrows():
            joint = {tuple(chances.columns.names): row}
            forced = settings | {sets: action} if sets else settings
            checks.append(crosscheck.check_posteriors(model, joint, evidence, forced, max_memory))
        verdict = crosscheck.SecondOpinions.worst_of(checks)
    show_answer(report.join(decision.priced(margin), next=ranking), format, output, check=verdict)


def _variables(names: Labels, words: list[str] | None, option: str) -> list[str] | None:
    variables = parse_variables(names, words)
    for word in variables or ():
        name = word.partition("=")[0]
        if names.find(word) is None and names.find(name) is not None:
            raise PgmextError(
                f"{option} takes variables without states: write {name}, not {word}. "
                "Findings go in --given."
            )
    return variables


def _cost(variable: object, text: object) -> float:
    try:
        return float(str(text))
    except ValueError:
        raise PgmextError(f"The cost of {variable!r} must be a number, not {text!r}.") from None
