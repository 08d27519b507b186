"""Reports as HTML: a self-contained page, or a fragment for a notebook."""

import html
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path

from pgmext.core import printable
from pgmext.core.errors import MissingExtraError
from pgmext.report.blocks import Bar, Block, Code, Equation, Figure, Heading, Sentence, Table
from pgmext.report.equations import Binding, Expression, row
from pgmext.report.pictures import encode_figure

_SECTIONS_FOR_CONTENTS = 4


def page(blocks: Sequence[Block]) -> str:
    """A page that needs no other file and no network."""
    headings = {n: block for n, block in enumerate(blocks) if isinstance(block, Heading)}
    template = _resource("page.html").rstrip()
    return template.format(
        title=escape(headings[min(headings)].text) if headings else "Report",
        style=_resource("report.css") + _resource("page.css"),
        contents=_contents(headings),
        body="\n".join(_block(block, f' id="s{n}"') for n, block in enumerate(blocks)),
    )


def fragment(blocks: Sequence[Block]) -> str:
    """An element whose styles reach nothing outside it, and which takes its host's colours."""
    body = "\n".join(map(_block, blocks))
    # Notebooks would otherwise hand whatever lies between two dollar signs to MathJax.
    classes = "pgmext tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">\n<style>\n{_resource("report.css")}</style>\n{body}\n</div>'


def escape(text: str) -> str:
    """HTML that shows `text` as it is, in an element or a quoted attribute."""
    return html.escape(printable(text))


def _resource(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _contents(headings: dict[int, Heading]) -> str:
    links = [
        f'<a class="level{heading.level}" href="#s{n}">{escape(heading.text)}</a>\n'
        for n, heading in headings.items()
        if heading.level <= 2
    ]
    if len(links) < _SECTIONS_FOR_CONTENTS:
        return ""
    return f'<nav aria-label="Contents">\n{"".join(links)}</nav>\n'


def _block(block: Block, anchor: str = "") -> str:
    match block:
        case Heading(text, level):
            return f"<h{min(level, 6)}{anchor}>{escape(text)}</h{min(level, 6)}>"
        case Sentence(text):
            return f"<p>{escape(text)}</p>"
        case Code():
            return "<pre><code>" + "\n".join(map(escape, block.lines)) + "</code></pre>"
        case Table():
            return "\n".join(_table(block))
        case Equation():
            return "\n".join(_equation(block))
        case Figure():
            return _figure(block)


def _table(table: Table) -> Iterator[str]:
    classes = [' class="number"' if numeric else "" for numeric in table.numeric]

    def line(cells: Sequence[str | Bar], tag: str) -> str:
        pairs = zip(cells, classes, strict=True)
        return f"<tr>{''.join(f'<{tag}{kind}>{_cell(cell)}</{tag}>' for cell, kind in pairs)}</tr>"

    yield '<div class="scroll"><table>'
    if any(table.header):
        yield f"<thead>{line(table.header, 'th')}</thead>"
    yield "<tbody>"
    yield from (line(cells, "td") for cells in table.rows)
    yield "</tbody></table></div>"


def _cell(cell: str | Bar) -> str:
    if isinstance(cell, Bar):
        return f'<span class="bar"><span style="width:{cell.length:.1%}"></span></span>'
    return escape(cell)


def _equation(equation: Equation) -> Iterator[str]:
    """Browsers never break a line within a math element, so each term gets its own."""
    yield '<div class="equation">'
    for left, step, reason in equation.lines:
        line = Expression.of(left) if left else row(" ")
        if step:
            line = row(line, "=", Expression.of(step), binding=Binding.SUM)
        terms = filter(None, line.mathml_terms)
        # After an empty operand, a term's operator keeps the space on both its sides.
        maths = "<wbr>".join(f'<math displaystyle="true"><mi></mi>{term}</math>' for term in terms)
        yield f'<div class="step"><span>{maths}</span>'
        yield f'<span class="reason">{escape(reason)}</span></div>'
    yield "</div>"


def _figure(figure: Figure) -> str:
    try:
        picture = figure.draw()
    except MissingExtraError as error:
        return _block(figure.stand_in(error))
    source = "data:image/png;base64," + b64encode(encode_figure(picture, "png")).decode()
    caption, width = escape(figure.caption), round(100 * picture.get_figwidth())
    return (
        f'<figure><img alt="{caption}" width="{width}" src="{source}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )
