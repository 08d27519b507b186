"""``pgmext learn``."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pgmext.cli.edges import parse_edges
from pgmext.cli.options import Format, parse_variables, show
from pgmext.cli.tables import DataArgument, ReadOption, open_data
from pgmext.core import Labels, PgmextError

if TYPE_CHECKING:
    import pandas as pd


class Method(StrEnum):
    score = "score"
    constraint = "constraint"
    average = "average"


_OPTIONS = {
    Method.score: "score search max-parents equivalent-sample-size require forbid seed",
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
    drop: Annotated[list[str] | None, _option("COLUMN ...", "Columns to leave out.")] = None,
    score: Annotated[str | None, _option("bic|bdeu|k2", "Default: bic.")] = None,
    search: Annotated[str | None, _option("auto|hill-climb|order|exact", "Default: auto.")] = None,
    max_parents: Annotated[
        int | None, _option("N", "Default: no limit for a score, and 3 for an average.")
    ] = None,
    equivalent_sample_size: Annotated[
        float | None, _option("SIZE", "BDeu's imaginary rows. Default: 1.")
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
    read: ReadOption = None,
    report: Annotated[
        Path | None, typer.Option(help="Write the report here. HTML includes the pictures.")
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="The report's format. Default: by its suffix, or text.")
    ] = None,
) -> None:
    """Learn a network from a table: its graph, then its tables. Cells may be missing."""
    given = {name: value for name, value in locals().items() if value is not None}
    for flag in " ".join(_OPTIONS.values()).split():
        if flag.replace("-", "_") in given and flag not in _OPTIONS[method].split():
            raise PgmextError(f"--{flag} does not apply to --method {method}.")

    from pgmext import structure
    from pgmext.bridge import UnusableColumnError
    from pgmext.io import network_format
    from pgmext.report import Report
    from pgmext.report.reportable import report_format
    from pgmext.structure.inputs import discrete_data
    from pgmext.structure.scores import named_score

    def settings(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    if output:
        network_format(output)  # refuses a wrong suffix before the work
    if report and not format:
        format = Format(report_format(report))
    frame = open_data(data, None, read)
    columns = Labels(frame.columns)
    dropped = parse_variables(columns, drop) or ()
    frame = frame.drop(columns=[columns[columns.code(name, "column")] for name in dropped])
    try:
        coded = discrete_data(frame)
    except UnusableColumnError as error:
        raise PgmextError(f"{error} --drop leaves columns out.") from None
    result: Any
    if method is Method.score:
        result = structure.search_by_score(
            coded,
            named_score(given.get("score", "bic"), equivalent_sample_size),
            given.get("search", "auto"),
            required_edges=_edges(require),
            forbidden_edges=_edges(forbid),
            **settings("max_parents", "seed"),
        )
    elif method is Method.constraint:
        limits = settings("significance_level", "max_cond_vars")
        result = structure.search_by_tests(coded, given.get("test", "chi_square"), **limits)
    else:
        limits = settings("equivalent_sample_size", "max_parents", "n_samples", "seed")
        result = structure.average_graphs(coded, **limits)

    shown = result.why(*why) if why else result
    if output:
        notes = _write_network(result, frame, method, output)
        if format is not Format.json:
            shown = Report([*shown.report().blocks, *notes])
    show(shown, format, report)


def _edges(words: list[str] | None) -> list[tuple[Any, Any]]:
    """Each edge is read alone, because forbidden edges may well form a cycle."""
    edges = []
    for chain in filter(str.strip, ",".join(words or ()).split(",")):
        dag = parse_edges([chain])
        if not dag.edges:
            raise PgmextError(f"Expected an edge such as 'A->B', not {chain!r}.")
        edges += [(dag.variables[parent], dag.variables[child]) for parent, child in dag.edges]
    return edges


def _write_network(result: Any, frame: "pd.DataFrame", method: Method, path: Path) -> list[Any]:
    """Fit the tables and save the network. Returns the report's section about it."""
    from pgmext.io import save_network
    from pgmext.parameters import fit_em
    from pgmext.report import Heading, Sentence

    fit = fit_em(result.dag, frame)
    save_network(fit.network, path)
    graph = {
        Method.score: "this graph",
        Method.constraint: "this graph, with a direction chosen for each open edge",
        Method.average: "the single most probable graph that a search found",
    }[method]
    how = "EM" if fit.missing_cells else "counting"
    sentences = [
        f"{path} holds {graph}.",
        f"Its tables were learned by {how} from all rows, with one prior count a cell.",
    ]
    if not fit.converged:
        sentences += ["EM stopped before it converged: run pgmext fit with a higher --max-iter."]
    return [Heading("The network", 2), *map(Sentence, sentences)]
