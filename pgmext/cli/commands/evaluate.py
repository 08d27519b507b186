"""``pgmext evaluate``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import pgmext as px
from pgmext import prediction
from pgmext.cli.bins import BinsOption, CutsOption, WeightsOption, column_named, parse_bins
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    FormatOption,
    MaxMemoryOption,
    OutputOption,
    open_network,
    show,
)
from pgmext.cli.tables import DropOption, OnUnknown, OnUnknownOption, ReadOption, open_data
from pgmext.core import PgmextError


class Learner(StrEnum):
    classifier = "classifier"
    score = "score"


def evaluate(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="[NETWORK] DATA",
            help="A network to score on held-out rows, or a data file alone to cross-validate.",
        ),
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    method: Annotated[
        Learner | None,
        typer.Option(help="As pgmext learn with --target (the default), or without."),
    ] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Default: 5.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the shuffle into folds.")] = 0,
    bins: BinsOption = None,
    cuts: CutsOption = None,
    drop: DropOption = None,
    weights: WeightsOption = None,
    on_unknown: OnUnknownOption = OnUnknown.error,
    read: ReadOption = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Say how well a column is predicted: log loss, AUC, accuracy, ROC and calibration."""
    if len(sources) > 2:
        raise PgmextError(f"Expected DATA, or NETWORK DATA, not {' '.join(sources)!r}.")
    network = open_network(sources[0]) if len(sources) == 2 else None
    if network and (method or folds or bins or cuts):
        raise PgmextError(
            "--method, --folds, --bins and --cuts are for cross-validation, which takes DATA alone."
        )
    used = [weights] if network else None
    data = open_data(
        Path(sources[-1]), network, read, used=used, drop=drop or (), on_unknown=on_unknown
    )
    if not (network and network.find_variable(target) is not None):
        target = column_named(data, target)
    weights = weights and column_named(data, weights)
    settings = parse_bins(data, bins, cuts)
    if target in settings["bins"]:  # every fold must have the same classes
        classes = {target: settings["bins"].pop(target)}
        data[target] = prediction.bin_columns(data[[target]], classes)[0][target]

    def learn(rows: Any, **weighting: Any) -> Any:
        if method is not Learner.score:
            return prediction.learn_classifier(rows, target, **weighting, **settings).network
        binned, _ = prediction.bin_columns(rows, **weighting, **settings)
        return px.ScoreSearch(max_memory=max_memory).fit(binned, **weighting).fit_cpds().network

    model = network or learn
    result = px.evaluate(
        model, data, target, cv=folds, seed=seed, sample_weight=weights, max_memory=max_memory
    )
    show(result, format, output)
