"""What the commands that take a data file share: ``--read``, and the line of what was assumed."""

import re
import shlex
import sys
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pgmext.cli.options import parse_variables
from pgmext.core import Labels, ParseError, PgmextError, listing, printable, unknown

if TYPE_CHECKING:
    import pandas as pd

    from pgmext.core import Network
    from pgmext.io.tables.sheet import Sheet

DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="A CSV, TSV, Excel or Parquet file.")
]
ReadOption = Annotated[
    list[str] | None,
    typer.Option(
        "--read",
        metavar="SETTING=VALUE ...",
        help="How to read an ambiguous file, such as sheet=2 or header=3. "
        "An error names the setting when one is needed.",
    ),
]

DropOption = Annotated[
    list[str] | None, typer.Option("--drop", metavar="COLUMN ...", help="Columns to leave out.")
]


class OnUnknown(StrEnum):
    error = "error"
    missing = "missing"


OnUnknownOption = Annotated[
    OnUnknown, typer.Option(help="For a cell that is no state: stop, or take it as missing.")
]


def open_data(
    path: Path,
    network: "Network | None" = None,
    read: list[str] | None = None,
    *,
    used: Collection[Hashable] | None = None,
    drop: Sequence[str] = (),
    on_unknown: str | None = None,
) -> "pd.DataFrame":
    """`read_data` for a command, indexed by the file's row numbers.

    Only the `network`'s variables and the `used` columns are given a meaning, or all if there are
    neither. `drop` holds the words of ``--drop``.
    """
    from pgmext.io.tables.states import as_states, labelled

    asked = [name for name in used or () if name is not None]
    with open_sheet(path, read, network) as sheet:
        columns = labelled(sheet, asked)
        names = Labels(columns)
        for word in names.respell(parse_variables(names, list(drop)) or ()):
            columns.pop(names[names.code(word, "column")], None)
        if "" in columns and len(names) > 1:
            del columns[""]
            sheet.notes.append("left out the unnamed first column")
        meant = names if network is None and used is None else [*sheet.states, *asked]
        data = {
            name: as_states(sheet, column, name, on_unknown)
            if name in meant
            else column.as_it_came()
            for name, column in columns.items()
        }
        if unused := listing(repr(name) for name in data if name not in meant):
            sheet.notes.append(f"did not use {unused}")
        return sheet.frame(data).set_axis(sheet.rows)


def open_table(
    path: Path, read: list[str] | None = None, *, used: Sequence[str] | None = None
) -> "pd.DataFrame":
    """`read_table` for a command, indexed by the file's row numbers.

    If the `used` columns are named, the others stay text.
    """
    from pgmext.io.tables.measurements import measure

    with open_sheet(path, read, measurements=True) as sheet:
        chosen = Labels(sheet.names).respell(sheet.names if used is None else used)
        data = {
            x.name: measure(sheet, x) if x.name in chosen else x.as_it_came() for x in sheet.columns
        }
        return sheet.frame(data).set_axis(sheet.rows)


@contextmanager
def open_sheet(
    path: Path,
    read: list[str] | None,
    network: "Network | None" = None,
    *,
    measurements: bool = False,
    keep: str = "none",
) -> Iterator["Sheet"]:
    """A file's data, read with the settings of ``--read``, in which any question is worded too.

    When the block ends well, one line on stderr says what was left out or assumed.
    """
    from pgmext.io.settings import AmbiguousTableError, Settings
    from pgmext.io.tables.layout import read_sheet

    foreign = ("case",) if measurements else ("dates", "century")
    known = [field.name for field in fields(Settings) if field.name not in foreign]
    settings = Settings(**_settings(read or [], known))
    try:
        yield (sheet := read_sheet(path, settings, network, keep))
    except AmbiguousTableError as error:
        raise ParseError(error.worded(_spelled), error.file) from None
    if sheet.notes:
        print(printable(sheet.summary()), file=sys.stderr)


def _settings(words: list[str], known: list[str]) -> dict[str, Any]:
    """``SETTING=VALUE`` words as keyword arguments. ``case:COLUMN=keep`` names one column."""
    settings: dict[str, Any] = {}
    for word in words:
        by_column = word.startswith("case:")
        key, equals, value = word.rpartition("=") if by_column else word.partition("=")
        name, _, column = key.partition(":") if by_column else (key, "", "")
        if not equals:
            raise PgmextError(f"Expected SETTING=VALUE after --read, not {word!r}.")
        if name not in known:
            raise unknown(name, known, "setting", " after --read")
        if name in settings and not (by_column and isinstance(settings[name], dict)):
            raise PgmextError(f"--read gives {name} twice.")
        if by_column:
            settings.setdefault(name, {})[column] = value
        else:
            settings[name] = _value(name, value)
    return settings


def _value(name: str, text: str) -> Any:
    if name in ("skip", "missing") and text == "none":
        return []
    if name == "skip":
        return [row for word in text.split(",") for row in _rows(word)]
    if name == "missing":
        return text.split(",")
    if name in ("header", "century") and text.isdecimal():
        return int(text)
    return "\t" if name == "separator" and text in ("tab", r"\t") else text


def _rows(word: str) -> Any:
    """The rows of ``7`` or ``7-12``."""
    ends = re.fullmatch(r"(\d{1,7})-(\d{1,7})", word)
    return (ends and range(int(ends[1]), int(ends[2]) + 1)) or [_value("header", word)]


def _spelled(setting: str, value: Any) -> str:
    """A setting as it is typed on the command line."""
    if isinstance(value, dict):
        ((column, value),) = value.items()
        setting += f":{column}"
    elif isinstance(value, range):
        value = f"{value[0]}-{value[-1]}"
    elif isinstance(value, list):
        value = ",".join(map(str, value)) or "none"
    word = "separator=tab" if value == "\t" else f"{setting}={value}"
    return f"--read {shlex.quote(word)}"
