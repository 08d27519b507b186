"""Showing a command's answer, with the verdict of ``--check`` and the picture of ``--plot``.

A command checks its posterior by one call, with the labels that it already holds::

    verdict = None
    if check:
        posteriors = {result.target: result.posterior}
        verdict = crosscheck.check_posteriors(model, posteriors, evidence, settings, max_memory)
    show_answer(result, format, output, check=verdict)

`crosscheck.check_configuration` does the same for a most probable configuration.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from pgmext.cli.options import Format, show

CheckOption = Annotated[
    bool, typer.Option("--check", help="Put the query to pgmpy and the reference engine too.")
]
PlotOption = Annotated[
    Path | None, typer.Option(help="Draw the graph to this PNG, SVG or PDF file.")
]


def show_answer(
    result: Any,
    format: Format | None,
    output: Path | None,
    *,
    plot: Path | None = None,
    check: Any = None,
) -> None:
    """Show `result`, on a screen in summary. Exit with status 1 if its `check` disagrees."""
    from pgmext.reasons.reporting import Summarised
    from pgmext.report import join, save_figure

    if plot:
        save_figure(result.plot(), plot)
    if isinstance(result, Summarised) and output is None and format in (None, Format.text):
        result = result.summary()
    show(join(result, check=check), format, output)
    if check is not None and not check.ok:
        raise typer.Exit(1)
