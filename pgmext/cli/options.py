"""The arguments and options that commands share."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from pgmext.core import Labels, Network
    from pgmext.report import Reportable


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    html = "html"
    json = "json"


NetworkArgument = Annotated[
    str,
    typer.Argument(metavar="NETWORK", help="A network file, or a built-in name such as alarm."),
]
GivenOption = Annotated[
    list[str] | None,
    typer.Option(
        "--given",
        metavar="VARIABLE=STATE ...",
        help="The evidence. Also A=x,y (one of), A!=x (not), and A=x:0.9,y:0.2 (a likelihood).",
    ),
]
DoOption = Annotated[
    list[str] | None,
    typer.Option("--do", metavar="VARIABLE=STATE ...", help="Set these by intervention."),
]
FormatOption = Annotated[
    Format | None,
    typer.Option("--format", help="The report's format. Default: by the file's suffix, or text."),
]
OutputOption = Annotated[
    Path | None, typer.Option("--report", "--output", help="Write the report to this file.")
]


def parse_size(text: str) -> float:
    """The bytes in a size such as ``4GiB``."""
    size = re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)(i?)B?", text.strip(), re.IGNORECASE)
    if not size or not float(size[1]):
        raise typer.BadParameter(f"{text!r} is no size such as 500MiB or 8GB")
    return float(size[1]) * (1024 if size[3] else 1000) ** " KMGT".index(size[2].upper() or " ")


MaxMemoryOption = Annotated[
    float,
    typer.Option("--max-memory", parser=parse_size, metavar="SIZE", help="Limit for inference."),
]
DEFAULT_MEMORY: Any = "4GiB"


def open_network(source: str) -> "Network":
    """The network in the file `source`, or the built-in one of that name."""
    from pgmext.io import find_network

    return find_network(source)


def parse_variables(names: "Labels", words: list[str] | None) -> list[str] | None:
    """Read names with spaces or commas between them. A name may itself hold a comma."""
    if not words:
        return None
    known = names.find
    return [
        name for word in words for name in (split_commas(word) if known(word) is None else [word])
    ]


def split_commas(*words: str) -> list[str]:
    """The parts of `words` between commas."""
    return [part.strip() for word in words for part in word.split(",") if part.strip()]


def show(result: "Reportable", format: Format | None, output: Path | None) -> None:
    """Print a result's report, or write it to `output`."""
    if output is None:
        print(result.render(format or Format.text))
    else:
        result.save(output, format)
