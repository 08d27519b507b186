"""``pgmext polyfit``."""

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated

import typer

import pgmext as px
from pgmext.cli.options import FormatOption, OutputOption, show
from pgmext.cli.tables import DataArgument, ReadOption, open_table
from pgmext.core import Labels, PgmextError, listing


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
    from pgmext.linear.polyfit import PolyfitResult
    from pgmext.report import save_figure

    prior = None
    if weight_variance is not None and noise_variance is not None:
        prior = px.GaussianPrior(weight_variance, noise_variance)
    elif weight_variance is not None or noise_variance is not None:
        raise PgmextError("Give both --weight-variance and --noise-variance, or neither.")
    table = open_table(data, read, used=[x, y] if x and y else None)
    x_name, y_name = _choose_columns(Labels(table.columns), x, y)
    full = table.dropna(subset=[x_name, y_name])
    if len(table) and not len(full):
        raise PgmextError(f"No row has both {x_name!r} and {y_name!r} filled in.")
    comparison = px.compare_polynomials(full[x_name], full[y_name], max_degree, prior)
    result = PolyfitResult(comparison, len(table) - len(full), at or [], level)
    if plot:
        save_figure(comparison.plot(level), plot)
    show(result, format, output)


def _choose_columns(columns: Labels, *typed: str | None) -> list[Hashable]:
    """The columns named, in any letter case. In a table of two, the names may be left out."""
    named = {
        name: columns[columns.code(columns.respell([name])[0], "column")]
        for name in typed
        if name is not None
    }
    if None in typed and len(columns) != 2:
        raise PgmextError(f"Name the columns to fit with --x and --y. Columns: {listing(columns)}.")
    spare = (column for column in columns if column not in named.values())
    return [next(spare) if name is None else named[name] for name in typed]
