"""``pgmext sample``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pgmext.cli.evidence import parse_assignment
from pgmext.cli.options import (
    DEFAULT_MEMORY,
    DoOption,
    GivenOption,
    MaxMemoryOption,
    NetworkArgument,
    open_network,
)
from pgmext.core import count_of, spell


def sample(
    network: NetworkArgument,
    rows: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many to draw.")] = 1000,
    given: GivenOption = None,
    do: DoOption = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same rows.")] = 0,
    max_memory: MaxMemoryOption = DEFAULT_MEMORY,
    output: Annotated[Path | None, typer.Option(help="Write the rows to this file.")] = None,
    report: Annotated[Path | None, typer.Option(help="Record what was drawn in this file.")] = None,
) -> None:
    """Draw independent rows from the exact posterior, and write them as CSV."""
    from pgmext.engine import LabelledInference
    from pgmext.io import write_data
    from pgmext.report import Report

    model = open_network(network)
    evidence, settings = parse_assignment(model, given), parse_assignment(model, do)
    draws = LabelledInference(model, max_memory).sample(rows, evidence, seed=seed, do=settings)
    write_data(draws, output or sys.stdout)
    if report:
        findings = spell(evidence, len(evidence) + len(settings), settings) or "no evidence"
        drawn = f"Drew {count_of(rows, 'row')} from {network} given {findings}, with seed {seed}."
        Report([drawn]).save(report)
