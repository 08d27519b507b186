"""The arguments and options that commands share."""

import re
from collections.abc import Hashable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pgmext.core import PgmextError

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
    typer.Option("--given", metavar="VARIABLE=STATE ...", help="The evidence."),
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
    typer.Option(
        "--max-memory", parser=parse_size, metavar="SIZE", help="Limit for inference."
    ),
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


def parse_assignment(network: "Network", words: list[str] | None) -> dict[Hashable, Hashable]:
    """Read ``VARIABLE=STATE`` with spaces or commas between, and UAI evidence files."""
    assignment: dict[Hashable, Hashable] = {}
    for word in words or ():
        for variable, state in _findings(network, word):
            if (first := assignment.setdefault(variable, state)) != state:
                raise PgmextError(f"{variable!r} is given as both {first!r} and {state!r}.")
    return assignment


def _findings(network: "Network", word: str) -> Iterable[tuple[Hashable, Hashable]]:
    # Names and states may themselves hold "=".
    if splits := [(word[:i], word[i + 1 :]) for i, mark in enumerate(word) if mark == "="]:
        known = (split for split in splits if network.variables.find(split[0]) is not None)
        variable, state = next(known, splits[0])
        if "," in state and (v := network.variables.find(variable)) is not None:
            return _first_and_rest(network, v, state)
        return [(variable, state)]
    if word.endswith((".evid", ".evid.gz")):
        from pgmext.io import read_evidence

        return read_evidence(word, network).items()
    raise PgmextError(f"Expected VARIABLE=STATE, not {word!r}.")


def _first_and_rest(network: "Network", v: int, text: str) -> list[tuple[Hashable, Hashable]]:
    """Read what follows ``VARIABLE=``: a state, which may hold commas, then any more findings."""
    if network.states[v].find(text) is None:
        for comma in (i for i, mark in enumerate(text) if mark == ","):
            state, rest = text[:comma], text[comma + 1 :].strip()
            if not rest or any(rest.startswith(f"{name}=") for name in network.variables):
                return [(network.variables[v], state), *(_findings(network, rest) if rest else ())]
    return [(network.variables[v], text)]


def show(result: "Reportable", format: Format | None, output: Path | None) -> None:
    """Print a result's report, or write it to `output`."""
    if output is None:
        print(result.render(format or Format.text))
    else:
        result.save(output, format)
