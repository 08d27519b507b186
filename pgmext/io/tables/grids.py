"""The cells of a CSV, Excel or Parquet file, before any meaning is given to them.

A column is held as its distinct values and a code for each row, so everything that follows costs
time by the distinct value and not by the cell.
"""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice, zip_longest
from typing import Any, NamedTuple, TypeAlias

import clevercsv
import numpy as np
import pandas as pd

from pgmext.core import (
    Integers,
    ParseError,
    PgmextError,
    TooLargeError,
    listing,
    require,
    unknown,
)
from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath, check_size, decode, read_bytes

MAX_SIZE = 2**31
MAX_CELLS = 2**30
MAX_COLUMNS = 100_000
CHUNK = 2**22  # cells; far more than pandas takes at once, as each chunk has a cost per column
HEAD = 100  # the rows that are searched for the separator and the header

_QUOTED = re.compile(r"""(?<![^,;|\s])"(?:[^"]++|"")*+"?|["'~\\]""")
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')

Cell: TypeAlias = str | int | float


class Column(NamedTuple):
    """Row ``r`` holds ``values[codes[r]]``. An empty cell is the empty string."""

    codes: Integers
    values: list[Cell]
    ordered: bool = False  # the file declares the values and their order


class Grid(NamedTuple):
    columns: list[Column]
    names: list[str] | None = None  # only where the format stores them apart from the cells
    fields: Callable[[Integers], list[int]] | None = None  # CSV: how many these rows really have


def read_grid(path: FilePath, settings: Settings) -> Grid:
    """The file's cells. Its first bytes tell the format."""
    content = read_bytes(path, MAX_SIZE)
    if content.startswith(b"PAR1\x15"):
        unused = "sheet", "header", "skip", "separator", "encoding"
        _refuse_settings(path, settings, "Parquet", *unused)
        return _parquet(path, content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        _refuse_settings(path, settings, "Excel", "separator", "encoding")
        return _excel(path, content, settings.sheet)
    _refuse_settings(path, settings, "text", "sheet")
    content = _as_utf8(path, content, settings.encoding)
    return _csv(path, content, settings.separator)


def _refuse_settings(path: FilePath, settings: Settings, format: str, *names: str) -> None:
    if given := [name for name in names if getattr(settings, name) is not None]:
        raise PgmextError(f"{path} is a {format} file, to which {listing(given)} does not apply.")


def _as_utf8(path: FilePath, content: bytes, encoding: str | None) -> bytes:
    try:
        if encoding or not content.isascii():
            content = (content.decode(encoding) if encoding else decode(content)).encode()
    except (UnicodeError, LookupError) as error:
        raise ParseError(f"expected text in {encoding}: {error}", path) from None
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise AmbiguousTableError(
            f"line {line} holds a NUL byte, so this is no CSV, Excel or Parquet file as it stands.",
            path,
            ("encoding", "utf-16-le", "if it is UTF-16 without a byte-order mark"),
        )
    return content.removeprefix("\ufeff".encode())


def _csv(path: FilePath, content: bytes, separator: str | None) -> Grid:
    if not content or content.isspace():
        return Grid([])
    separator = separator or _separator(content)
    try:
        columns = _parse(path, content, separator)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        cause = re.sub(r"Expected \d+ fields in line (\d+).*", r"row \1 has too many cells", cause)
        raise ParseError(f"expected a table parted by {separator!r}: {cause}", path) from None
    return Grid(columns, None, partial(_fields, content, separator, columns))


def _parse(path: FilePath, content: bytes, separator: str) -> list[Column]:
    head = list(zip_longest(*islice(_records(content, separator), HEAD)))
    rows = max(_count(content, "\n"), _count(content, "\r") if b"\r" in content else 0)
    _check_shape(path, rows, len(head))
    # pandas cuts a long row short if it opens a chunk, so a spare column is there to show it.
    head.append(())
    # Categories are much the quickest way to read a long column that repeats, and no other.
    repeats = [rows > 10_000 and len(set(cells)) < HEAD // 2 for cells in head]
    chunks = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        names=range(len(head)),
        dtype={at: "category" if own else object for at, own in enumerate(repeats)},
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator == " " or b'"' in content,  # it is slow, and cells get tidied
        low_memory=False,
        chunksize=CHUNK // len(head) + 1,
    )
    parts = [[_coded(column) for _, column in chunk.items()] for chunk in chunks]
    return list(map(_joined, zip(*parts, strict=True)))


def _fields(content: bytes, separator: str, columns: list[Column], rows: Integers) -> list[int]:
    """How many cells `rows` had before pandas padded them, counted the cheapest way that holds."""
    total, width = len(columns[0].codes), len(columns) - 1
    if _count(content, separator) == total * (width - 1):
        return [width] * len(rows)
    if len(lines := content.splitlines()) == total:
        return [lines[row].count(ord(separator)) + 1 for row in rows.tolist()]
    return np.array(list(map(len, _records(content, separator))))[rows].tolist()


def _count(content: bytes, character: str) -> int:
    """Several times quicker than ``bytes.count``."""
    blocks = np.array_split(np.frombuffer(content, np.uint8), len(content) // 2**18 + 1)
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _records(content: bytes, separator: str) -> Iterator[list[str]]:
    return csv.reader(_lines(content), delimiter=separator, skipinitialspace=True)


def _joined(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    codes: dict[Cell, int] = {}
    lookups = [[codes.setdefault(cell, len(codes)) for cell in part.values] for part in parts]
    kind, pairs = np.min_scalar_type(-len(codes)), zip(lookups, parts, strict=True)
    return Column(np.concatenate([np.array(x, kind).take(own.codes) for x, own in pairs]), [*codes])


def _separator(content: bytes) -> str:
    # Quoting is always the standard's, so the detector is shown nothing else that it could try.
    lines = _QUOTED.sub("x", "".join(islice(_lines(content), HEAD))).split("\n")
    sample = "\n".join(line[:300] for line in lines)
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _excel(path: FilePath, content: bytes, sheet: str | int | None) -> Grid:
    require("python_calamine", "tables")
    with _damaged(path, "an Excel workbook"):
        if content.startswith(b"PK"):
            _check_archive(path, zipfile.ZipFile(io.BytesIO(content)))
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
            name = _sheet(path, book, sheet)
            frame = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
    return Grid([_typed(column.map(_cell).astype(object)) for _, column in frame.items()])


def _check_archive(path: FilePath, archive: zipfile.ZipFile) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away can make it huge."""
    check_size(path, sum(part.file_size for part in archive.infolist()), MAX_SIZE)
    for part in archive.infolist():
        with archive.open(part) as file:
            if extent := _EXTENT.search(file.read(4096)):
                columns = sum((x - 64) * 26**at for at, x in enumerate(reversed(extent[1])))
                _check_shape(path, int(extent[2]), columns)


def _sheet(path: FilePath, book: pd.ExcelFile, sheet: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if sheet is None:
        filled = [
            name for name in names if not pd.read_excel(book, name, header=None, nrows=HEAD).empty
        ]
        if len(filled) > 1:
            cause = f"it has several sheets: {listing(filled)}."
            raise AmbiguousTableError(
                cause, path, ("sheet", filled[0], "or the like to choose one")
            )
        return (filled or names)[0]
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.casefold(): name for name in names}
    if str(sheet).casefold() not in known:
        raise unknown(sheet, names, "sheet", f" in {path}")
    return known[str(sheet).casefold()]


def _parquet(path: FilePath, content: bytes) -> Grid:
    parquet = require("pyarrow.parquet", "tables")
    with _damaged(path, "a Parquet file of plain columns"):
        metadata = parquet.read_metadata(io.BytesIO(content))
        _check_shape(path, metadata.num_rows, metadata.num_columns)
        table = parquet.read_table(io.BytesIO(content))
        frame = table.to_pandas(integer_object_nulls=True)
        frame = frame.reset_index(drop=not any(frame.index.names))
        return Grid([_typed(column) for _, column in frame.items()], list(map(str, frame)))


def _coded(column: pd.Series) -> Column:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Column(column.array.codes, column.array.categories.tolist())
    codes, values = pd.factorize(column.to_numpy() if column.dtype == object else column)
    return Column(codes, values.tolist())


def _typed(column: pd.Series) -> Column:
    """A column of a format that has types and missing values of its own."""
    codes, values, _ = _coded(column)
    codes = np.where(codes < 0, np.intp(len(values)), codes)
    return Column(codes, [*map(_cell, values), ""], isinstance(column.dtype, pd.CategoricalDtype))


def _cell(value: Any) -> Cell:
    """A number stays a number. Anything else becomes the text that a CSV file would hold."""
    if type(value) in (int, float):
        return value if value == value else ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def _check_shape(path: FilePath, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise TooLargeError(
            f"{path} has {rows:,} rows of {columns:,} columns; "
            f"the limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells."
        )


@contextmanager
def _damaged(path: FilePath, what: str) -> Iterator[None]:
    """Reword what a library raises for a damaged file, which may be nearly any exception."""
    try:
        yield
    except (PgmextError, MemoryError):
        raise
    except Exception as error:
        raise ParseError(f"expected {what}: {error}", path) from error
