"""``pgmext fit``."""

from pathlib import Path
from typing import Annotated

import typer

import pgmext as px
from pgmext import core, io, parameters, prediction
from pgmext.cli.bins import BinsOption, CutsOption, WeightsOption, parse_bins
from pgmext.cli.edges import EdgesOption, parse_edges
from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    Format,
    FormatOption,
    GivenOption,
    MaxMemoryOption,
    open_network,
    show,
)
from pgmext.cli.tables import ReadOption, open_data
from pgmext.core import PgmextError


def fit(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="[NETWORK] DATA",
            help="A network for its graph and states, unless --edges is given, and a data file.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option(help="Write the learned network here, such as model.bif.")
    ] = None,
    edges: EdgesOption = None,
    prior_counts: Annotated[
        float | None,
        typer.Option(help="Each entry's pseudo-count. Default: 1, or 0 with a sample size."),
    ] = None,
    equivalent_sample_size: Annotated[
        float | None, typer.Option(help="Pseudo-counts spread evenly over each CPD (BDeu).")
    ] = None,
    bins: BinsOption = None,
    cuts: CutsOption = None,
    weights: WeightsOption = None,
    latent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VARIABLE[=N] ...", help="Variables with no column, and their number of states."
        ),
    ] = None,
    max_iter: Annotated[int, typer.Option(min=1, help="The most iterations of EM.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="For EM's starts and --ask's draws.")] = 0,
    ask: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE=STATE ...", help="Give this probability with error bars."),
    ] = None,
    given: GivenOption = None,
    do: DoOption = None,
    level: Annotated[
        float | None, typer.Option(help="The probability of --ask's interval. Default: 0.95.")
    ] = None,
    steps: Annotated[
        bool, typer.Option("--steps", help="Show the CPDs even with --output or --ask.")
    ] = False,
    read: ReadOption = None,
    format: FormatOption = None,
    report: Annotated[Path | None, typer.Option(help="Write the report to this file.")] = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
) -> None:
    """Learn a network's CPDs from data: by counting, or by EM where values are missing."""
    from pgmext.report.reportable import report_format

    if len(sources) != (1 if edges else 2):
        raise PgmextError(
            f"Expected NETWORK DATA, or DATA with --edges, not {' '.join(sources)!r}"
            f"{' with --edges' if edges else ''}."
        )
    if not ask and (given or do or level is not None):
        raise PgmextError(
            "--given, --do and --level belong to a question. Add --ask VARIABLE=STATE."
        )
    if not edges and (bins or cuts):
        raise PgmextError("--bins and --cuts belong to --edges. A network's states are its bins.")
    if output:
        io.network_format(output)  # refuses a wrong suffix before the work
    if report and not format:
        format = Format(report_format(report))
    prior = parameters.Prior(prior_counts, equivalent_sample_size)
    network = None if edges else open_network(sources[0])
    if network and isinstance(network.variables[0], core.Timed):
        raise PgmextError(
            "The slices of a dynamic network share their CPDs: learn them in Python, "
            "with PriorCountEstimator or MissingDataEM."
        )
    graph = network or parse_edges(edges or [])
    cards = {}
    for word in latent or ():
        name, _, card = word.rpartition("=")
        if graph.variables.find(word) is not None or not (card.isdecimal() and name):
            name, card = word, ""
        if name in cards:
            raise PgmextError(f"--latent names {name!r} twice.")
        if card:
            cards[name] = int(card)
        else:
            cards[name] = network.cards[network.variable(name)] if network else 2
    observed = [name for name in graph.variables if name not in cards]
    data = open_data(Path(sources[-1]), network, read, used=[*observed, weights])
    columns = None
    if edges:
        used = data.loc[:, data.columns.isin([*observed, weights])]
        options = parse_bins(used, bins, cuts)
        binned, columns = prediction.bin_columns(used, sample_weight=weights, **options)
        data[binned.columns] = binned
        columns.left_out.clear()  # the graph needs them: an empty one is latent, and an id an error
    result = parameters.fit_em(
        graph,
        data,
        prior,
        sample_weight=weights,
        latent_card=cards,
        max_iter=max_iter,
        seed=seed,
        max_memory=max_memory,
    )
    interval = None
    if ask:
        target, evidence, settings = (parse_assignment(result.network, x) for x in (ask, given, do))
        level = 0.95 if level is None else level
        interval = px.credible_interval(result, target, evidence, level, data, seed, do=settings)
    if output:
        io.save_network(result.network, output)
    in_full = steps or not (output or ask) or format is Format.json
    shown = result if in_full else result.summary()
    show(px.report.join(shown, columns=columns or None, interval=interval), format, report)
