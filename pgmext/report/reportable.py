"""What every result can do, given its blocks."""

from __future__ import annotations

import inspect
import json
import os
import re
import reprlib
import sys
from collections.abc import Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pgmext.core import PgmextError, unknown, write_atomically
from pgmext.core.errors import MissingExtraError
from pgmext.report import html, latex, markdown, text
from pgmext.report.blocks import (
    Bar,
    Block,
    Blocks,
    Code,
    Equation,
    Figure,
    Heading,
    Sentence,
    Table,
)
from pgmext.report.jsonable import jsonable, public_fields
from pgmext.report.pictures import encode_figure

_SUFFIXES = {
    "text": ("", ".txt"),
    "markdown": (".md", ".markdown"),
    "latex": (".tex",),
    "html": (".html", ".htm"),
    "json": (".json",),
}
# The formats that keep their figures in other files: the renderer, and the kind of picture.
_LINKING = {"markdown": (markdown.render, "png"), "latex": (latex.render, "pdf")}

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring, _BRIEF.maxother = 2, 60, 120


class Reportable:
    """A result that can be printed, shown in a notebook and saved in five formats.

    Derive a frozen dataclass from it and define `report`.

    See Also
    --------
    Report : Blocks, with no result behind them.
    join

    Examples
    --------
    >>> @dataclass(frozen=True)
    ... class Tosses(Reportable):
    ...     heads: int
    ...     def report(self):
    ...         return Report([Sentence(f"Heads came up {self.heads} times.")])
    >>> print(Tosses(7))
    Heads came up 7 times.
    >>> Tosses(7).to_dict()
    {'heads': 7}
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A dataclass keeps a __repr__ that it finds here. Its own would print whole arrays.
        if "__repr__" not in vars(cls):
            cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def report(self) -> Report:
        """The result as blocks."""
        return Report(self._blocks())

    def _blocks(self) -> Blocks:
        """What `report` holds, for a result that would rather yield it block by block."""
        raise TypeError(f"{type(self).__name__} must define report().")

    def _facts(self) -> dict[str, object]:
        """What `to_dict` gives besides the public fields, or in place of some."""
        return {}

    def __bool__(self) -> bool:
        """Refuse, so that ``assert result`` never passes on nothing.

        A result with one verdict overrides this. A collection is true unless it is empty.
        """
        if isinstance(self, Sized):
            return len(self) > 0
        verdicts = " or ".join(f".{name}" for name in _verdicts(type(self)))
        raise TypeError(
            f"This {type(self).__name__} is neither true nor false. "
            f"Test {verdicts or 'one of its attributes'}, or compare it with None."
        )

    def __str__(self) -> str:
        """The text, in characters that ``print`` can write to wherever output now goes."""
        return text.render(self.report().blocks, getattr(sys.stdout, "encoding", None))

    def __repr__(self) -> str:
        fields = (f"{name}={_brief(value)}" for name, value in public_fields(self).items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return html.fragment(self.report().blocks)

    def to_markdown(self) -> str:
        """GitHub-flavoured Markdown. Figures need files, so only `save` includes them."""
        return markdown.render(self.report().blocks, {})

    def to_latex(self) -> str:
        """A whole LaTeX document. Figures need files, so only `save` includes them."""
        return latex.render(self.report().blocks, {})

    def to_html(self) -> str:
        """One self-contained page, figures included."""
        return html.page(self.report().blocks)

    def to_dict(self) -> dict[str, Any]:
        """The unrounded numbers, ready for strict JSON."""
        return jsonable(public_fields(self) | self._facts())

    def render(self, format: str = "text") -> str:
        """The result as ``text``, ``markdown``, ``latex``, ``html`` or ``json``."""
        renderers = {
            "text": lambda: text.render(self.report().blocks),
            "markdown": self.to_markdown,
            "latex": self.to_latex,
            "html": self.to_html,
            "json": lambda: json.dumps(jsonable(self), indent=2, allow_nan=False),
        }
        if format not in renderers:
            raise unknown(format, list(renderers), "format")
        return renderers[format]()

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the report in `format`, or in the one that the suffix of `path` names.

        The figures of ``name.md`` or ``name.tex`` go beside it, as ``name-figure-1.png`` or
        ``name-figure-1.pdf`` and so on.
        """
        path = Path(path)
        format = format or report_format(path)
        pictures: dict[str, bytes] = {}
        # A pipe or a device has no folder to put pictures in.
        if format in _LINKING and (path.is_file() or not path.exists()):
            content, pictures = _illustrated(self.report(), format, path.stem)
        else:
            content = self.render(format)
        write_atomically(path, f"{content}\n".encode())
        for name, picture in pictures.items():
            write_atomically(path.with_name(name), picture)


@dataclass(frozen=True, init=False)
class Report(Reportable):
    """Blocks in reading order.

    Parameters
    ----------
    blocks : iterable of Heading, Sentence, Code, Table, Equation or Figure
        A string stands for a Sentence, and an empty one for nothing.

    Examples
    --------
    >>> print(Report([Heading("Coin"), Table(["side", "P", ""], [["heads", "0.25", Bar(0.25)]])]))
    Coin
    side      P
    heads  0.25  █████
    """

    blocks: tuple[Block, ...]

    def __init__(self, blocks: Blocks) -> None:
        kept: list[Block] = []
        for block in [blocks] if isinstance(blocks, str) else blocks:
            if isinstance(block, Block):
                kept.append(block)
            elif not isinstance(block, str):
                raise PgmextError(
                    "A report holds Heading, Sentence, Code, Table, Equation and Figure blocks, "
                    f"not {_brief(block)}."
                )
            elif block:
                kept.append(Sentence(block))
        object.__setattr__(self, "blocks", tuple(kept))

    def report(self) -> Report:
        return self

    def __repr__(self) -> str:
        return str(self)

    def to_dict(self) -> dict[str, Any]:
        """The blocks, each with its ``kind``."""
        blocks = [{"kind": type(block).__name__.lower(), **_data(block)} for block in self.blocks]
        return {"blocks": jsonable(blocks)}


@dataclass(frozen=True)
class _Joined(Reportable):
    first: Reportable
    sections: dict[str, Reportable]

    def _blocks(self) -> Blocks:
        yield from self.first.report().blocks
        for section in self.sections.values():
            for block in section.report().blocks:
                yield replace(block, level=2) if isinstance(block, Heading) else block

    def to_dict(self) -> dict[str, Any]:
        return self.first.to_dict() | {key: part.to_dict() for key, part in self.sections.items()}


def join(first: Reportable, /, **sections: Reportable | None) -> Reportable:
    """One result followed by others, as sections of its report and as keys of its JSON.

    Parameters
    ----------
    first : Reportable
    **sections : Reportable or None
        None is left out.

    See Also
    --------
    Report : For blocks in any order.

    Examples
    --------
    >>> from pgmext.report import Sentence
    >>> both = join(Report([Sentence("Heads.")]), check=Report([Sentence("Agreed.")]))
    >>> print(both)
    Heads.
    <BLANKLINE>
    Agreed.
    >>> list(both.to_dict())
    ['blocks', 'check']
    """
    given = {key: section for key, section in sections.items() if section is not None}
    return _Joined(first, given) if given else first


def _data(block: Block) -> dict[str, Any]:
    match block:
        case Heading() | Sentence() | Code():
            return public_fields(block)
        case Table(header, rows):
            cells = [[c.share if isinstance(c, Bar) else c for c in row] for row in rows]
            return {"header": header, "rows": cells}
        case Equation(left, steps):
            worked = [{"expression": step.text(), "reason": reason} for step, reason in steps]
            return {"left": left.text(), "steps": worked}
        case Figure(caption):
            return {"caption": caption}


def _verdicts(result: type) -> list[str]:
    """The public fields and properties that are declared to be Boolean."""
    declared = inspect.get_annotations(result) | {
        name: member.fget.__annotations__.get("return")
        for name, member in inspect.getmembers(result, lambda member: isinstance(member, property))
    }
    return [name for name, kind in declared.items() if kind in (bool, "bool") and name[0] != "_"]


def _brief(value: Any) -> str:
    shape = getattr(value, "shape", None)
    if isinstance(shape, tuple):  # numpy's and pandas' objects
        return f"<{type(value).__name__} of shape {shape}>" if shape else str(value)
    return _BRIEF.repr(value)


def report_format(path: Path) -> str:
    """The format that the suffix of `path` names."""
    for format, suffixes in _SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return format
    raise PgmextError(
        f"Cannot tell a report's format from {path.name!r}. "
        "End the name in .txt, .md, .tex, .html or .json, or give the format."
    )


def _illustrated(report: Report, format: str, stem: str) -> tuple[str, dict[str, bytes]]:
    """A document, and by name the picture files that it refers to."""
    render, kind = _LINKING[format]
    # Neither format can refer to every name, and different stems must stay different.
    stem = re.sub(r"[^A-Za-z0-9_-]", lambda match: f"+{ord(match[0]):x}", stem)
    blocks = list(report.blocks)
    files: dict[Figure, str] = {}
    pictures: dict[str, bytes] = {}
    for index, block in enumerate(blocks):
        if isinstance(block, Figure):
            name = f"{stem}-figure-{len(pictures) + 1}.{kind}"
            try:
                pictures[name] = encode_figure(block.draw(), kind)
                files[block] = name
            except MissingExtraError as error:
                blocks[index] = block.stand_in(error)
    return render(blocks, files), pictures
