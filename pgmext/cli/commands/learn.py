"""``pgmext learn``."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pgmext.cli.bins import (
    BinsOption,
    CutsOption,
    DropOption,
    WeightsOption,
    column_named,
    parse_bins,
)
from pgmext.cli.edges import parse_edges
from pgmext.cli.options import DEFAULT_MEMORY, Format, MaxMemoryOption, parse_variables, show
from pgmext.cli.tables import DataArgument, ReadOption, open_data
from pgmext.core import PgmextError

if TYPE_CHECKING:
    from pgmext.report import Report


class Method(StrEnum):
    score = "score"
    constraint = "constraint"
    average = "average"


_OPTIONS = {
    Method.score: "score search max-parents equivalent-sample-size seed",
    Method.constraint: "test significance-level max-cond-vars why",
    Method.average: "max-parents equivalent-sample-size n-samples seed",
}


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
    for flag in " ".join(_OPTIONS.values()).split():
        if flag.replace("-", "_") in given and flag not in _OPTIONS[method].split():
            raise PgmextError(f"--{flag} does not apply to --method {method}.")
    searching = [*" ".join(_OPTIONS.values()).split(), "tiers", "require", "forbid"]
    flags = [flag for flag in searching if flag.replace("-", "_") in given]
    if target is not None and (flags or method is not Method.score):
        raise PgmextError(f"--{[*flags, 'method'][0]} does not apply to --target.")

    from pgmext import prediction, structure
    from pgmext.io import network_format, save_network
    from pgmext.report import join
    from pgmext.report.reportable import report_format
    from pgmext.structure.inputs import discrete_data
    from pgmext.structure.scores import named_score
    from pgmext.structure.search_space import SearchSpace

    def settings(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    if output:
        network_format(output)  # refuses a wrong suffix before the work
    if report and not format:
        format = Format(report_format(report))
    frame = open_data(data, None, read, drop=drop or ())
    weights = weights and column_named(frame, weights)
    binning: dict[str, Any] = parse_bins(frame, bins, cuts) | {"sample_weight": weights}
    if target is not None:
        classifier = prediction.learn_classifier(frame, column_named(frame, target), **binning)
        if output:
            save_network(classifier.network, output)
        return show(classifier, format, report)
    frame, columns = prediction.bin_columns(frame, **binning)
    if frame.columns.difference([weights]).empty:
        raise PgmextError(" ".join(["No column is left to learn from.", *columns.reasons()]))
    coded = discrete_data(frame, sample_weight=weights)
    limit = given.get("max_parents", 3 if method is Method.average else None)
    order = [parse_variables(coded.variables, [tier]) for tier in tiers or ()]
    space = SearchSpace.of(coded.variables, limit, _edges(require), _edges(forbid), order)
    result: Any
    if method is Method.score:
        formula = named_score(given.get("score", "bic"), equivalent_sample_size)
        options = settings("seed", "max_memory") | {"method": given.get("search", "auto")}
        result = structure.search_by_score(coded, space, formula, **options)
    elif method is Method.constraint:
        options = settings("significance_level", "max_cond_vars")
        result = structure.search_by_tests(
            coded, space, ci_test=given.get("test", "chi_square"), **options
        )
    else:
        options = settings("equivalent_sample_size", "n_samples", "seed", "max_memory")
        result = structure.average_graphs(coded, space, **options)

    shown = join(result.why(*why) if why else result, columns=columns or None)
    if output:
        shown = join(shown, network=_write_network(result, method, output, max_memory))
    return show(shown, format, report)


def _edges(words: list[str] | None) -> list[tuple[Any, Any]]:
    """Each edge is read alone, because forbidden edges may well form a cycle."""
    edges = []
    for chain in filter(str.strip, ",".join(words or ()).split(",")):
        dag = parse_edges([chain])
        if not dag.edges:
            raise PgmextError(f"Expected an edge such as 'A->B', not {chain!r}.")
        edges += [(dag.variables[parent], dag.variables[child]) for parent, child in dag.edges]
    return edges


def _write_network(result: Any, method: Method, path: Path, max_memory: float) -> "Report":
    """Fit the CPDs and save the network. Returns the report's section about it."""
    from pgmext.io import save_network
    from pgmext.report import Heading, Report, Sentence

    fit = result.data.fit_cpds(result.dag, max_memory)
    save_network(fit.network, path)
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
    return Report([Heading("The network", 2), *map(Sentence, sentences)])
