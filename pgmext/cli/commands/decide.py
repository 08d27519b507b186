"""``pgmext decide``."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
from pgmext.core import PgmextError

if TYPE_CHECKING:
    from pgmext.core import Network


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
    plot: Annotated[
        Path | None, typer.Option(help="Draw the diagram to this PNG, SVG or PDF file.")
    ] = None,
    read: ReadOption = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Choose the action of least expected loss, or the next measurement, or solve a diagram.

    Without --on, NETWORK is an influence diagram, with its own decisions and utilities.
    Without LOSS, the measurements are ranked by what they would say about the variables in --on.
    """
    from pgmext import decisions
    from pgmext.decisions.sheets import loss_from_sheet
    from pgmext.io import load_diagram
    from pgmext.io.networks.examples import example_names
    from pgmext.report import join, save_figure

    if not on:
        single = loss or costs or sets or read or margin is not None or network in example_names()
        if single or not (diagram := load_diagram(network)).utilities:
            raise PgmextError("Say with --on what the loss depends on, or what to learn about.")
        solution = decisions.InfluenceDiagram.from_coded(diagram).solve(
            parse_assignment(diagram.network, given),
            do=parse_assignment(diagram.network, do),
            order=parse_variables(diagram.variables, order),
            max_memory=max_memory,
        )
        wanted = parse_variables(diagram.variables, candidates)
        values = solution.rank_information(before, wanted) if measure or wanted or before else None
        if plot:
            save_figure(solution.plot(), plot)
        show(join(solution, next=values), format, output)
        return
    if order or before or plot:
        raise PgmextError("--order, --before and --plot are for a diagram, which takes no --on.")
    model = open_network(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    rank = partial(decisions.next_measurement, model, do=settings, max_memory=max_memory)
    on = parse_variables(model.variables, on) or on
    candidates = parse_variables(model.variables, candidates)
    if loss is None:
        if costs or sets or read or margin is not None:
            raise PgmextError(
                "A loss table is needed for --costs, --sets, --margin or --read. "
                "Name its file straight after the network."
            )
        show(rank(on, evidence=evidence, candidates=candidates), format, output)
        return
    losses = loss_from_sheet(open_table(loss, read), model, on, sets)
    decision = decisions.decide(model, losses, evidence, sets, do=settings, max_memory=max_memory)
    ranking = None
    if measure or candidates or costs:
        ranking = rank(None, losses, evidence, candidates, _parse_costs(model, costs), sets)
    show(join(decision.priced(margin), next=ranking), format, output)


def _parse_costs(network: "Network", words: list[str] | None) -> dict[Hashable, float]:
    costs = {}
    for variable, cost in parse_assignment(network, words).items():
        try:
            costs[variable] = float(str(cost))
        except ValueError:
            raise PgmextError(f"The cost of {variable!r} must be a number, not {cost!r}.") from None
    return costs
