"""The picture of a reconstruction."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.core import Floats
from pgmext.imaging.images import as_image, psnr
from pgmext.imaging.measurements import Measurements
from pgmext.report import Picture, new_figure
from pgmext.report.pictures import BLUE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL = 2.6  # inches


def draw_reconstruction(
    measurements: Measurements, mode: Floats, mean: Floats, std: Floats, truth: Any
) -> Picture:
    """The estimates on one grey scale; below them what was measured, uncertainty and error."""
    lines = measurements.lines
    first = "Back-projection" if lines is None else "Zero-filled"
    estimates = {first: measurements.zero_filled, "MAP": mode, "Posterior mean": mean}
    spreads = {"Uncertainty (standard deviation)": std}
    reference = mean if truth is None else as_image(truth)
    black, white = reference.min(), reference.max()
    if truth is not None:
        scored = {f"{name}, {psnr(x, truth):.1f} dB": x for name, x in estimates.items()}
        estimates = {"Truth": reference, **scored}
        spreads["Error of the mean"] = abs(mean - reference)

    grey = {"cmap": "gray", "vmin": black, "vmax": white}
    most = max(np.quantile(spread, 0.995) for spread in spreads.values())
    hot = {"cmap": "magma", "vmin": 0, "vmax": most}
    upper = [(title, image, grey) for title, image in estimates.items()]
    lower = [(title, image, hot) for title, image in spreads.items()]
    if lines is None:  # the back-projection shows what was measured
        lower.insert(0, upper.pop(-3))

    height, width = mean.shape
    tall = _PANEL * np.clip(height / width, 0.5, 1.5) + 0.45
    figure = new_figure(_PANEL * len(upper) + 0.7, 2 * tall)
    grid = figure.add_gridspec(2, len(upper))
    for row, panels in enumerate((upper, lower)):
        for column, (title, image, colours) in enumerate(panels, -len(panels)):
            axes = figure.add_subplot(grid[row, column])
            axes.set_title(title, fontsize=10)
            axes.set_axis_off()
            shown = axes.imshow(image, interpolation="nearest", **colours)
        bar = axes.inset_axes((1.04, 0, 0.05, 1))
        figure.colorbar(shown, cax=bar, extend="max" if panels is lower else "neither")
    if lines is not None:
        _show_lines(figure.add_subplot(grid[1, :2]), lines, height // 2)
    return figure


def _show_lines(axes: "Axes", lines: tuple[int, ...], highest: int) -> None:
    steps = np.arange(1, len(lines) + 1)
    axes.vlines(lines, 0, steps, color=BLUE, linewidth=1)
    axes.plot(lines, steps, "o", color=BLUE, markersize=4)
    axes.set_title(f"Lines measured: {len(lines)} of {highest + 1}", fontsize=10)
    axes.set(xlabel="Frequency", ylabel="Order measured", xlim=(-1, highest + 1), ylim=(0, None))
    axes.locator_params(integer=True)
    axes.spines[["top", "right"]].set_visible(False)
