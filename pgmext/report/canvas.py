"""The figure class. It has a module of its own because importing matplotlib is slow."""

from io import BytesIO

from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogitFormatter, ScalarFormatter


class Canvas(Figure):
    """A figure whose text is only ever text, and which a notebook shows without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        # A numbered axis writes its own ticks, and needs mathtext for powers of ten.
        numbers = {
            text
            for axis in self.findobj(Axis)
            if isinstance(axis.major.formatter, LogFormatter | LogitFormatter | ScalarFormatter)
            for text in axis.findobj(Text)
            if text is not axis.label
        }
        for text in self.findobj(Text):
            text.set_parse_math(text in numbers)
            text.set_usetex(False)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=150)
        return buffer.getvalue()
