"""``pgmext polyfit``."""

from pathlib import Path
from typing import Annotated

import typer

from pgmext.cli.options import FormatOption, OutputOption, show
from pgmext.cli.tables import DataArgument, ReadOption, open_table
from pgmext.core import PgmextError


def polyfit(
    data: DataArgument,
    x: Annotated[
        str | None,
        typer.Option("--x", metavar="COLUMN", help="Numbers or dates. Default: the first of two."),
    ] = None,
    y: Annotated[
        str | None,
        typer.Option("--y", metavar="COLUMN", help="Numbers. Default: the second of two."),
    ] = None,
    max_degree: Annotated[
        int | None, typer.Option(help="The highest degree to try. Default: 20.")
    ] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="X ...", help="Predict y at these values of x.")
    ] = None,
    level: Annotated[float, typer.Option(help="The probability of every interval.")] = 0.95,
    weight_variance: Annotated[
        float | None, typer.Option(help="Use a Gaussian prior on the coefficients.")
    ] = None,
    noise_variance: Annotated[
        float | None, typer.Option(help="The known noise, for that Gaussian prior.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write the figure to this PNG, PDF or SVG file.")
    ] = None,
    read: ReadOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Find which degree of polynomial fits two columns."""
    from pgmext.linear.polyfit import fit_columns
    from pgmext.linear.priors import GaussianPrior
    from pgmext.report import save_figure

    prior = None
    if weight_variance is not None and noise_variance is not None:
        prior = GaussianPrior(weight_variance, noise_variance)
    elif weight_variance is not None or noise_variance is not None:
        raise PgmextError("Give both --weight-variance and --noise-variance, or neither.")
    rows = open_table(data, read, used=[x, y] if x and y else None)
    result = fit_columns(rows, x, y, max_degree, prior, at or [], level)
    if plot is not None:
        save_figure(result.comparison.plot(result.level), plot)
    show(result, format, output)
