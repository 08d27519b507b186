"""The cells of a CSV, Excel or Parquet file, before any meaning is given to them."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, zip_longest
from typing import Any

import clevercsv
import numpy as np
import pandas as pd

from pgmext.core import Integers, Labels, ParseError, PgmextError, TooLargeError, listing, require
from pgmext.io.settings import AmbiguousTableError, Settings
from pgmext.io.source import FilePath, check_size, encoding_of, expanded, read_bytes
from pgmext.io.tables.cells import HEAD, Cells, Verbatim, unescape
from pgmext.io.tables.sheet import Sheet

MAX_SIZE = 2**31
MAX_CELLS = 2**30
MAX_COLUMNS = 100_000

_QUOTED = re.compile(r"""(?<![^,;|\s])"(?:[^"]++|"")*+"?|["'~\\]""")
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_cells(path: FilePath, settings: Settings) -> Sheet:
    """All of a file's cells. Its first bytes tell the format, and a folder is Parquet."""
    content = None if expanded(path).is_dir() else read_bytes(path, MAX_SIZE)
    if content is None or content.startswith(b"PAR1\x15"):
        _refuse(path, settings, "Parquet", "sheet", "header", "skip", "separator", "encoding")
        return _parquet(path, content, settings)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        _refuse(path, settings, "Excel", "separator", "encoding")
        return _excel(path, content, settings)
    _refuse(path, settings, "text", "sheet")
    return _csv(path, content, settings)


def _refuse(path: FilePath, settings: Settings, format: str, *names: str) -> None:
    if given := [name for name in names if getattr(settings, name) is not None]:
        raise PgmextError(f"{path} is a {format} file, to which {listing(given)} does not apply.")


def _csv(path: FilePath, content: bytes, settings: Settings) -> Sheet:
    encoding = settings.encoding or encoding_of(content)
    with _expecting(path, f"a CSV, Excel or Parquet file, or an encoding other than {encoding}"):
        if encoding != "utf-8" or not content.isascii():
            content = content.decode(encoding).removeprefix("\ufeff").encode()
        content = content.rstrip(b"\r\n")
        if b"\0" in content:
            line = content.count(b"\n", 0, content.index(b"\0")) + 1
            raise ValueError(f"line {line} holds a NUL byte")
    if not content or content.isspace():
        return Sheet(path, settings, [])
    notes = [] if settings.encoding or "utf" in encoding else [f"read the text as {encoding}"]
    separator = settings.separator or _separator(content)
    with _expecting(path, f"cells parted by {separator!r}"):
        columns = _parse(path, content, separator)
    lengths = partial(_lengths, content, separator, len(columns[0].codes))
    return Sheet(path, settings, columns, notes=notes, separator=separator, lengths=lengths)


def _separator(content: bytes) -> str:
    # Quoting is always the standard's, so the detector is shown nothing else that it could try.
    lines = _QUOTED.sub("x", "".join(islice(_lines(content), HEAD))).split("\n")
    sample = "\n".join(line[:300] for line in lines)
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","


def _parse(path: FilePath, content: bytes, separator: str) -> list[Cells]:
    head = list(zip_longest(*islice(_records(_lines(content), separator), HEAD)))
    rows = (content.count(b"\n") or content.count(b"\r")) + 1
    _check_shape(path, rows, len(head))
    # pandas cuts a long row short if it opens a chunk, so a spare column is there to show it.
    head.append(())
    # Categories are much the quickest way to read a long column that repeats, and no other.
    types = ["category" if rows > 10_000 and len({*x}) < HEAD // 2 else object for x in head]
    frame = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        names=range(len(head)),
        dtype=dict(enumerate(types)),
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator == " " or b' "' in content,  # only so that quotes are seen
    )
    return [_coded(column) for _, column in frame.items()]


def _lengths(content: bytes, separator: str, total: int, rows: Integers) -> Integers:
    """How many cells `rows` had before pandas padded them."""
    if len(lines := content.splitlines()) != total:  # a cell holds a line end
        return np.fromiter(map(len, _records(_lines(content), separator)), int)[rows]
    texts = (lines[row].decode() for row in rows.tolist())
    if separator != " " and b'"' not in content:
        return np.array([text.count(separator) + bool(text) for text in texts])
    return np.fromiter(map(len, _records(texts, separator)), int)


def _records(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _coded(column: pd.Series) -> Cells:
    codes, values = _distinct(column)
    return Cells(codes, unescape(values), values)


def _distinct(column: pd.Series) -> tuple[Integers, list[Any]]:
    is_coded = column.dtype == "category"
    codes, values = (column.cat.codes, column.cat.categories) if is_coded else column.factorize()
    if values.dtype.kind == "f" and column.dtype != float:  # float32's 0.1 is not 0.10000000149
        values = values.to_numpy().astype(str).astype(float)
    return np.asarray(codes), values.tolist()


def _excel(path: FilePath, content: bytes, settings: Settings) -> Sheet:
    calamine = require("python_calamine", "tables")
    with _expecting(path, "an Excel workbook"):
        if content.startswith(b"PK"):
            _check_archive(path, zipfile.ZipFile(io.BytesIO(content)))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _worksheet(path, book, settings.sheet)
        cells = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object).map(_as_text)
        grid = cells.to_numpy(object, copy=True)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            is_title = right > left and np.count_nonzero(grid[top : top + 1] != "") < 2
            if not is_title and top < len(grid) and left < grid.shape[1]:
                grid[top : bottom + 1, left : right + 1] = grid[top, left]
    return Sheet(path, settings, [_coded(pd.Series(column, dtype=object)) for column in grid.T])


def _as_text(value: Any) -> Any:
    """A number stays a number. Anything else becomes the text that a CSV file would hold."""
    if type(value) in (int, float):
        return int(value) if value % 1 == 0 and abs(value) < 2**53 else value
    return str(value).removesuffix(" 00:00:00" if isinstance(value, datetime.datetime) else "")


def _check_archive(path: FilePath, archive: zipfile.ZipFile) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away can make it huge."""
    check_size(path, sum(part.file_size for part in archive.infolist()), MAX_SIZE)
    for part in archive.infolist():
        with archive.open(part) as file:
            if extent := _EXTENT.search(file.read(4096)):
                columns = sum((x - 64) * 26**power for power, x in enumerate(extent[1][::-1]))
                _check_shape(path, int(extent[2]), columns)


def _worksheet(path: FilePath, book: Any, choice: str | int | None) -> Any:
    names, load = Labels(book.sheet_names), partial(book.get_sheet_by_name, load_merged_cells=True)
    if choice is None:
        sheets = [sheet for sheet in map(load, names) if sheet.height] or [load(names[0])]
        if len(sheets) > 1:
            cause = f"it has several sheets: {listing(sheet.name for sheet in sheets)}."
            raise AmbiguousTableError(cause, path, ("sheet", sheets[0].name, "or the like"))
        return sheets[0]
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    (name,) = names.respell([choice])
    name = name if name in names else numbered.get(str(choice), choice)
    return load(names[names.code(name, "sheet", f" in {path}")])


def _parquet(path: FilePath, content: bytes | None, settings: Settings) -> Sheet:
    arrow = require("pyarrow.dataset", "tables")
    with _expecting(path, "a Parquet file, or a folder of them, with plain columns"):
        if content is None:
            folder = arrow.dataset(expanded(path), partitioning="hive")
            # The shorter name comes first, so that part.2 precedes part.10.
            parts = sorted(folder.get_fragments(), key=lambda part: (len(part.path), part.path))
            data = arrow.FileSystemDataset(parts, folder.schema, folder.format, folder.filesystem)
        else:
            data = arrow.ParquetFileFormat().make_fragment(io.BytesIO(content))
        _check_shape(path, data.count_rows(), data.head(0).num_columns)
        table = data.to_table()
        frame = table.to_pandas(integer_object_nulls=True)
        frame = frame.reset_index(drop=set(frame.index.names) <= {None, "__null_dask_index__"})
        # Parquet stores categories only if they are text. Of others, pandas notes that they were.
        entries = (table.schema.pandas_metadata or {}).get("columns", ())
        meant = {entry["name"] for entry in entries if entry["pandas_type"] == "categorical"}
        lost = [name for name in frame.select_dtypes(exclude="category") if name in meant]
        frame = frame.astype(dict.fromkeys(lost, "category"))
        columns = [_typed(column) for _, column in frame.items()]
    notes = [f"sorted the states of {name!r}, whose list the file does not hold" for name in lost]
    return Sheet(path, settings, columns, list(map(str, frame)), notes=notes)


def _typed(column: pd.Series) -> Cells:
    """A column of a format that has types and missing values of its own."""
    codes, distinct = _distinct(column)
    values = [Verbatim(x) if isinstance(x, str) and x else x for x in distinct] + [""]
    codes = np.where(codes < 0, np.intp(len(distinct)), codes)
    return Cells(codes, values, values, getattr(column.dtype, "ordered", None))


def _check_shape(path: FilePath, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        limits = f"the limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        raise TooLargeError(f"{path} has {rows:,} rows of {columns:,} columns; {limits}.")


@contextmanager
def _expecting(path: FilePath, what: str) -> Iterator[None]:
    """Reword what a library raises for a damaged file, which may be nearly any exception."""
    try:
        yield
    except (PgmextError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        cause = re.sub(r"Expected \d+ fields in line (\d+).*", r"row \1 has too many cells", cause)
        raise ParseError(f"expected {what}: {cause}", path) from error
