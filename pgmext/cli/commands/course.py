"""``pgmext course``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import course_models
from pgmext import core, decisions, report
from pgmext.cli.options import FormatOption, OutputOption, open_network, show
from pgmext.cli.tables import ReadOption, open_data, open_table


def course(
    topics: Annotated[
        list[str] | None, typer.Argument(metavar="[TOPIC ...]", help="By default, all of them.")
    ] = None,
    list_topics: Annotated[bool, typer.Option("--list", help="Name the topics, and stop.")] = False,
    questions: Annotated[
        bool, typer.Option("--questions", help="Give the questions, without the solutions.")
    ] = False,
    genes: Annotated[
        str | None, typer.Option(metavar="NETWORK", help="Your own CPDs for A → C ← B.")
    ] = None,
    fruit: Annotated[
        str | None, typer.Option(metavar="NETWORK", help="Your own CPDs for Box and Fruit.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Your own observations of A, B and C.")] = None,
    loss: Annotated[Path | None, typer.Option(help="Your own loss table, on A.")] = None,
    read: ReadOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Work through two lecture courses, and check every value."""
    if list_topics:
        titles = report.Table(["topic", "title"], course_models.TOPICS.items())
        show(report.Report([titles]), format, output)
        return
    if read and not (data or loss):
        raise core.PgmextError("--read needs a table to read: give --data or --loss.")
    sources = {"genes": genes, "fruit": fruit}
    material: dict[str, Any] = {name: open_network(s) for name, s in sources.items() if s}
    if data:
        gene = open_network("gene")
        rows = open_data(data, gene, read)
        others = [name for name in rows.columns if name not in gene.variables]
        material["data"] = rows.drop(columns=others)
    if loss:
        sheet = open_table(loss, read)
        material["loss"] = decisions.loss_from_sheet(sheet, open_network("gene"), ["A"])
    solved = course_models.solve(topics or None, **material)
    show(solved.questions() if questions else solved, format, output)
    if not solved.ok:
        raise typer.Exit(1)
