"""``pgmext predict``."""

import sys
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pgmext.cli.options import (
    DEFAULT_MEMORY,
    MaxMemoryOption,
    NetworkArgument,
    open_network,
    parse_variables,
)
from pgmext.cli.tables import DataArgument, OnUnknown, OnUnknownOption, ReadOption, open_sheet
from pgmext.core import PgmextError, count_of, listing, suggestion

if TYPE_CHECKING:
    import pandas as pd

    from pgmext.core import Network
    from pgmext.io.tables.sheet import Column, Sheet

_REPORTED_ROWS = 50


def predict(
    source: NetworkArgument,
    data: DataArgument,
    variables: Annotated[
        list[str] | None,
        typer.Option(metavar="VARIABLE ...", help="Add the posteriors of these variables."),
    ] = None,
    impute: Annotated[
        bool, typer.Option("--impute", help="Fill missing values with their best joint states.")
    ] = False,
    score: Annotated[
        bool, typer.Option("--score", help="Add the log probability of each row's observed cells.")
    ] = False,
    on_impossible: Annotated[
        Literal["raise", "nan"],
        typer.Option(help="For rows of probability zero: stop, or leave them empty."),
    ] = "raise",
    on_unknown: OnUnknownOption = OnUnknown.error,
    read: ReadOption = None,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    output: Annotated[Path | None, typer.Option(help="Write the CSV to this file.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a report here: what was assumed, and the first rows.")
    ] = None,
) -> None:
    """Answer for every row of a data file, and write it out as CSV with the answers beside it.

    With none of --variables, --impute and --score, the answers are all the posteriors.
    """
    import pandas as pd

    from pgmext.engine import LabelledInference
    from pgmext.io import write_data
    from pgmext.io.tables.states import as_states, labelled

    network = open_network(source)
    inference = LabelledInference(network, max_memory)
    with open_sheet(data, read, network, keep="all") as sheet:
        columns = labelled(sheet)
        copied = [name for name in columns if name not in sheet.states]
        cells = {
            name: x.as_it_came() if name in copied else as_states(sheet, x, name, on_unknown)
            for name, x in columns.items()
        }
        _check_copied(sheet, network, columns, copied)
        rows = sheet.frame(cells).set_axis(sheet.rows)
        evidence, answers = rows.drop(columns=copied), []
        if variables or not (impute or score):
            targets = parse_variables(network.variables, variables)
            posteriors = inference.predict_proba(evidence, targets, on_impossible)
            answers.append(posteriors.set_axis([f"{v}={s}" for v, s in posteriors], axis=1))
        if score:
            answers.append(inference.score_samples(evidence, on_impossible).to_frame())
        if impute:
            for name, column in inference.impute(evidence, on_impossible).items():
                rows[name] = column
        for name, column in columns.items():
            if name not in copied and network.intervals(network.variable(name)):
                # A number is not replaced by its bin, but an imputed cell can only name one.
                filled = rows[name].astype(object).where(evidence[name].isna())
                rows[name] = filled.where(filled.notna(), column.as_it_came())
                copied.append(name)
        result = pd.concat([rows, *answers], axis=1)
        if len(taken := result.columns[result.columns.duplicated()]):
            raise PgmextError(
                f"The answers would repeat the columns {listing(taken)}. Rename them."
            )
        write_data(result, output or sys.stdout, verbatim=copied)
        if report:
            _save_report(result, sheet, report)


def _check_copied(
    sheet: "Sheet", network: "Network", columns: dict[Hashable, "Column"], copied: list[Hashable]
) -> None:
    """Refuse a column with nearly the name of an absent variable and its states. Note the rest."""
    from pgmext.io.tables.cells import readings
    from pgmext.io.tables.writer import is_formula

    absent = [v for v, name in enumerate(network.variables) if name not in columns]
    for name in copied:
        values = [cell for cell in columns[name].values if not sheet.is_missing(cell)]
        alike = [
            network.variables[v]
            for v in absent
            if all(network.states[v].find_in_any_case(value) is not None for value in values)
            or (network.intervals(v) and all(map(readings, values)))
        ]
        if values and (hint := suggestion(name, alike)):
            problem = f"The column {name!r} is no variable, but holds the states of one"
            raise PgmextError(f"{problem}.{hint} Rename the column.")
        if any(is_formula(str(cell)) for cell in columns[name].raw):
            sheet.notes.append(f"put an apostrophe before what could run as a formula in {name!r}")
    if copied:
        sheet.notes.append(f"not in the network, so only copied: {listing(map(repr, copied))}")


def _save_report(result: "pd.DataFrame", sheet: "Sheet", path: Path) -> None:
    from pgmext.report import Heading, Report, Table, format_probability

    first = result.head(_REPORTED_ROWS).astype(object).fillna("")
    cells = first.map(
        lambda x: format_probability(x) if isinstance(x, float) and 0 < x < 1 else str(x)
    )
    shown = "" if len(first) == len(result) else f" The first {len(first)} are shown."
    count = f"Answered {count_of(len(result), 'row')}.{shown}"
    notes = sheet.summary() if sheet.notes else ""
    table = Table(["row", *result], cells.itertuples())
    Report([Heading("Predictions"), count, notes, table]).save(path)
