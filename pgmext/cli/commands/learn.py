"""``pgmext learn``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import pgmext as px
from pgmext import io, prediction
from pgmext.cli.bins import BinsOption, CutsOption, WeightsOption, column_named, parse_bins
from pgmext.cli.edges import parse_edge_list
from pgmext.cli.options import DEFAULT_MEMORY, Format, MaxMemoryOption, parse_variables, show
from pgmext.cli.tables import DataArgument, DropOption, ReadOption, open_data
from pgmext.core import Labels, PgmextError


class Method(StrEnum):
    score = "score"
    constraint = "constraint"
    average = "average"


_OPTIONS = {
    Method.score: {"score", "search", "max_parents", "equivalent_sample_size", "seed"},
    Method.constraint: {"test", "significance_level", "max_cond_vars", "why"},
    Method.average: {"max_parents", "equivalent_sample_size", "n_samples", "seed"},
}
# Each sets the search's setting of the same name, but for these.
_SETTINGS = {"score": "scoring_method", "search": "method", "test": "ci_test"}


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def learn(
    data: DataArgument,
    method: Annotated[Method, typer.Option(help="How to learn the graph.")] = Method.score,
    output: Annotated[
        Path | None, typer.Option(help="Write the fitted network here, such as model.bif.")
    ] = None,
    target: Annotated[
        str | None, _option("COLUMN", "Build a calibrated classifier of this column instead.")
    ] = None,
    drop: DropOption = None,
    bins: BinsOption = None,
    cuts: CutsOption = None,
    score: Annotated[str | None, _option("bic|bdeu|k2|aic|ll", "Default: bic.")] = None,
    search: Annotated[str | None, _option("auto|hill-climb|order|exact", "Default: auto.")] = None,
    max_parents: Annotated[
        int | None, _option("N", "Default: no limit for a score, and 3 for an average.")
    ] = None,
    equivalent_sample_size: Annotated[
        float | None, _option("SIZE", "BDeu's pseudo-counts for each CPD. Default: 1.")
    ] = None,
    weights: WeightsOption = None,
    tiers: Annotated[
        list[str] | None, _option("A,B ...", "Earliest first. No edge leads to an earlier tier.")
    ] = None,
    require: Annotated[list[str] | None, _option("'A->B' ...", "Edges to include.")] = None,
    forbid: Annotated[list[str] | None, _option("'A->B' ...", "Edges to exclude.")] = None,
    test: Annotated[str | None, _option("chi_square|g_sq", "Default: chi_square.")] = None,
    significance_level: Annotated[float | None, _option("LEVEL", "Default: 0.05.")] = None,
    max_cond_vars: Annotated[
        int | None, _option("N", "The most variables that a test is given. Default: 5.")
    ] = None,
    why: Annotated[
        tuple[str, str] | None, _option("X Y", "Report only the test that parted this pair.")
    ] = None,
    n_samples: Annotated[
        int | None, _option("N", "Raise it if an average has not converged. Default: 1000.")
    ] = None,
    seed: Annotated[int | None, _option("N", "Default: 0.")] = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    read: ReadOption = None,
    report: Annotated[
        Path | None, typer.Option(help="Write the report here. HTML includes the pictures.")
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="The report's format. Default: by its suffix, or text.")
    ] = None,
) -> None:
    """Learn a network from data: bins, a graph, then CPDs. Values may be missing."""
    given = {name: value for name, value in locals().items() if value is not None}
    _check_options(given, method)
    if output:
        io.network_format(output)  # refuses a wrong suffix before the work
    frame = open_data(data, None, read, drop=drop or ())
    weights = weights and column_named(frame, weights)
    binning: dict[str, Any] = parse_bins(frame, bins, cuts) | {"sample_weight": weights}
    if target is not None:
        classifier = prediction.learn_classifier(frame, column_named(frame, target), **binning)
        if output:
            io.save_network(classifier.network, output)
        return show(classifier, format, report)
    frame, columns = prediction.bin_columns(frame, **binning)
    if frame.columns.difference([weights]).empty:
        raise PgmextError(" ".join(["No column is left to learn from.", *columns.reasons()]))

    kinds = {
        "score": px.ScoreSearch,
        "constraint": px.ConstraintSearch,
        "average": px.StructureAveraging,
    }
    settings = {_SETTINGS.get(x, x): given[x] for x in _OPTIONS[method] - {"why"} if x in given}
    learner = kinds[method](
        tiers=[parse_variables(Labels(frame), [tier]) for tier in tiers or ()],
        required_edges=parse_edge_list(require),
        forbidden_edges=parse_edge_list(forbid),
        max_memory=max_memory,
        **settings,
    ).fit(frame, sample_weight=weights)
    result = learner.why(*why) if why else learner
    network = _write_network(learner, method, output) if output else None
    return show(px.report.join(result, columns=columns or None, network=network), format, report)


def _check_options(given: dict[str, Any], method: Method) -> None:
    """Refuse an option that would have no effect."""
    of_searches = set().union(*_OPTIONS.values())
    job, idle = f"--method {method}", of_searches - _OPTIONS[method]
    if "target" in given:
        job, idle = "--target", of_searches | {"tiers", "require", "forbid"}
        if method is not Method.score:
            idle.add("method")
    if names := [name for name in given if name in idle]:
        raise PgmextError(f"--{names[0].replace('_', '-')} does not apply to {job}.")


def _write_network(search: Any, method: Method, path: Path) -> "px.report.Report":
    """Fit the CPDs and save the network. Returns the report's section about it."""
    fit = search.fit_cpds()
    io.save_network(fit.network, path)
    graph = {
        Method.score: "this graph",
        Method.constraint: "this graph, with a direction chosen for each open edge",
        Method.average: "the single most probable graph that a search found",
    }[method]
    how = "EM" if fit.missing_cells else "counting"
    sentences = [
        f"{path} holds {graph}.",
        f"Its CPDs were learned by {how} from all rows, with a pseudo-count of 1 for each entry.",
    ]
    if not fit.converged:
        sentences += ["EM stopped before it converged: run pgmext fit with a higher --max-iter."]
    return px.report.Report([px.report.Heading("The network", 2), *sentences])
