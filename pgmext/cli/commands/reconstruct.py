"""``pgmext reconstruct``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import pgmext as px
from pgmext.cli.options import FormatOption, OutputOption, show
from pgmext.core import PgmextError, printable, require

_PICTURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def reconstruct(
    image: Annotated[
        Path | None,
        typer.Argument(
            metavar="IMAGE", help="A PNG, JPEG, TIFF or .npy file. Default: a head phantom."
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(help="Lines to measure, counting line 0. Default: 17, or all if fewer."),
    ] = None,
    noise: Annotated[
        float, typer.Option(help="The noise in each pixel, where black is 0 and white is 1.")
    ] = 0.01,
    size: Annotated[
        int, typer.Option(help="Shrink a larger image to this many pixels a side; at most 512.")
    ] = 128,
    seed: Annotated[int, typer.Option(help="The seed of the noise.")] = 0,
    plot: Annotated[
        Path | None,
        typer.Option(help="Draw to this PNG, SVG or PDF file. Default: IMAGE-reconstruction.png."),
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Simulate a scan that chooses its own Fourier lines, and draw what it recovers."""
    from pgmext.imaging import read_image, shrink
    from pgmext.imaging.design import simulate_scan
    from pgmext.report import save_figure

    if output and output.suffix.lower() in _PICTURES and not plot:
        plot, output = output, None
    plot = plot or Path(f"{image.stem if image else 'phantom'}-reconstruction.png")
    require("matplotlib", "plot")
    if plot.suffix.lower() not in _PICTURES:  # the scan is long, so refuse before it
        raise PgmextError(f"The figure's name must end in {', '.join(_PICTURES)}, not {plot}.")

    original = read_image(image) if image else px.phantom(size)
    truth = shrink(original, size)
    if truth.shape != original.shape:
        note = "Shrunk from {} × {} to {} × {} pixels; see --size."
        print(note.format(*original.shape, *truth.shape), file=sys.stderr)
    if budget is None:
        budget = min(17, len(truth) // 2 + 1)
    result = simulate_scan(truth, budget, noise, seed)
    save_figure(result.scan.plot(truth), plot)
    show(result, format, output)
    print(f"Saved the figure to {printable(str(plot))}.", file=sys.stderr)
