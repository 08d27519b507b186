"""``pgmext doctor``."""

import typer

import pgmext as px
from pgmext.cli.commands.check import AllowOption
from pgmext.cli.options import FormatOption, OutputOption, show, split_commas


def doctor(
    allow: AllowOption = None, format: FormatOption = None, output: OutputOption = None
) -> None:
    """Say which known faults the installed pgmpy has, and what to call instead."""
    diagnosis = px.doctor(split_commas(*allow or ()))
    show(diagnosis, format, output)
    raise typer.Exit(0 if diagnosis.ok else 1)
