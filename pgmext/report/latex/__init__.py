"""Reports as LaTeX documents that pdflatex, xelatex and lualatex all compile."""

from pgmext.report.latex.characters import escape, escape_math
from pgmext.report.latex.document import render

__all__ = ["escape", "escape_math", "render"]
