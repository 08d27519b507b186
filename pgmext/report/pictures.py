"""The colours and the canvas that all pictures share.

Examples
--------
>>> (line,) = new_figure().subplots().plot([0, 1], color=BLUE)
"""

import os
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from pgmext.core import require, unknown, write_atomically

if TYPE_CHECKING:
    import matplotlib.figure

Picture: TypeAlias = "matplotlib.figure.Figure"
"""What ``plot()`` returns, named so that an annotation need not import matplotlib."""

# The hues are Okabe and Ito's, which readers with any common colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
INK = "#1f2933"
GREY = "#7b8794"
PALE = "#e4e7eb"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)

# Leaving out the date makes the same picture the same file.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_FORMATS = ["png", "jpg", "jpeg", "pdf", "svg"]


def new_figure(width: float = 7.0, height: float = 4.0) -> Picture:
    """An empty matplotlib figure, sized in inches, that pyplot knows nothing of.

    It displays itself in a notebook, and its text is never parsed as mathematics.

    See Also
    --------
    Figure : The block that shows it in a report.
    save_figure

    Examples
    --------
    >>> figure = new_figure(4, 3)
    >>> figure.subplots().set_title("from $5 to $10").get_text()
    'from $5 to $10'
    """
    require("matplotlib", "plot")
    from pgmext.report.canvas import Canvas

    return Canvas(figsize=(width, height), layout="constrained")


def save_figure(figure: Picture, path: str | os.PathLike[str]) -> None:
    """Write `figure` as PNG, JPEG, PDF or SVG, by the suffix of `path`.

    See Also
    --------
    new_figure, draw_graph

    Examples
    --------
    >>> save_figure(new_figure(), "fit.docx")
    Traceback (most recent call last):
    pgmext.core.errors.PgmextError: Unknown picture format 'docx' in 'fit.docx'...
    """
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in _FORMATS:
        raise unknown(format, _FORMATS, "picture format", f" in {os.fspath(path)!r}")
    write_atomically(path, encode_figure(figure, format))


def encode_figure(figure: Picture, format: str) -> bytes:
    """The bytes of a picture file."""
    from matplotlib import rc_context

    buffer = BytesIO()
    with rc_context({"svg.hashsalt": "pgmext"}):
        figure.savefig(buffer, format=format, dpi=150, metadata=_UNDATED.get(format))
    return buffer.getvalue()
