"""The cells of a CSV, Excel or Parquet file, before any meaning is given to them."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, pairwise, zip_longest
from statistics import mode
from typing import Any

import clevercsv
import numpy as np
import pandas as pd

from pgmext.core import Integers, Labels, ParseError, PgmextError, TooLargeError, listing, require
from pgmext.io.source import FilePath, check_size, encoding_of, expanded, read_bytes
from pgmext.io.tables.cells import Verbatim, unescape
from pgmext.io.tables.sheet import HEAD, Column, Sheet

MAX_SIZE = 2**31
MAX_CELLS = 2**30
MAX_COLUMNS = 100_000

_RARER = {",": ";|\t", ";": "|\t", "|": "\t", "\t": ""}  # each separator, and those rarer in text
_QUOTED = re.compile(r"""(?<![^,;|\s])"(?:[^"]++|"")*+"?|["'~\\]""")
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_columns(sheet: Sheet) -> list[Column]:
    """All of a file's cells. Its first bytes tell the format, and a folder is Parquet."""
    content = None if expanded(sheet.path).is_dir() else read_bytes(sheet.path, MAX_SIZE)
    if content is None or content.startswith(b"PAR1\x15"):
        _refuse(sheet, "Parquet", "sheet", "header", "skip", "separator", "encoding")
        return _parquet(sheet, content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        _refuse(sheet, "Excel", "separator", "encoding")
        return _excel(sheet, content)
    _refuse(sheet, "text", "sheet")
    content = _as_utf8(sheet, content).rstrip(b"\r\n")
    return _csv(sheet, content) if content and not content.isspace() else []


def _refuse(sheet: Sheet, format: str, *settings: str) -> None:
    if given := listing(name for name in settings if getattr(sheet.settings, name) is not None):
        raise PgmextError(f"{sheet.path} is a {format} file, to which {given} does not apply.")


def _as_utf8(sheet: Sheet, content: bytes) -> bytes:
    encoding = sheet.settings.encoding or encoding_of(content)
    if not (sheet.settings.encoding or "utf" in encoding):
        sheet.notes.append(f"read the text as {encoding}")
    with _expecting(sheet, f"a CSV, Excel or Parquet file, or an encoding other than {encoding}"):
        if encoding != "utf-8" or not content.isascii():
            content = content.decode(encoding).removeprefix("\ufeff").encode()
        if (null := content.find(b"\0")) >= 0:
            raise ValueError(f"line {len(content[: null + 1].splitlines())} holds a NUL byte")
    return content


def _csv(sheet: Sheet, content: bytes) -> list[Column]:
    sheet.separator = separator = sheet.settings.separator or _separator(sheet, content)
    with _expecting(sheet, f"cells parted by {separator!r}"):
        head = list(zip_longest(*islice(_records(_lines(content), separator), HEAD)))
        ends = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        _check_shape(sheet.path, rows := (int(ends) or content.count(b"\r")) + 1, len(head))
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
            low_memory=rows * len(head) > 2**22,  # joining chunks is slow for a small file
            # This is slow, and is only there so that quotes are seen.
            skipinitialspace=separator == " " or (b'"' in content and b' "' in content),
        )
    sheet.lengths = partial(_lengths, content, separator, len(frame))
    return [_untyped(series) for _, series in frame.items()]


def _separator(sheet: Sheet, content: bytes) -> str:
    """The detector's choice, which a mark inside every cell, such as a decimal comma, can mislead.

    Such a mark parts the data evenly, but not the header. It is ruled out if a rarer mark parts
    both. If a rarer mark only ties with the choice, or a commoner one beats it, the user must say.
    """
    # Quoting is always the standard's, so the detector is shown nothing else that it could try.
    lines = _QUOTED.sub("x", "".join(islice(_lines(content), HEAD))).split("\n")
    even = {mark: _evenly_parted(lines, mark) for mark in _RARER}
    marks = [mark for mark in even if not any(even[mark] < even[rival] for rival in _RARER[mark])]
    sample = "\n".join(line[:300] for line in lines)
    sample = sample[:1500] + sample[1500:][-1500:]  # it is slow, and the start may be all title
    dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    separator = (dialect and dialect.delimiter) or ","  # a single column has none
    for rival, rows in even.items() if even[separator] else ():
        if rows > even[separator] or (rows == even[separator] and rival in _RARER[separator]):
            choices = [("separator", mark, f"if {mark!r} does") for mark in (rival, separator)]
            sheet.ask(f"either {rival!r} or {separator!r} may part the cells.", *choices)
    return separator


def _evenly_parted(lines: list[str], mark: str) -> set[int]:
    """The filled lines that, like the next one, hold the mark its usual number of times."""
    counts = [line.count(mark) for line in lines if line.strip()]
    usual = mode([count for count in counts if count] or [1])
    return {index for index, pair in enumerate(pairwise(counts)) if pair == (usual, usual)}


def _lengths(content: bytes, separator: str, total: int, rows: Integers) -> Integers:
    """How many cells `rows` had before pandas padded them."""
    is_plain = separator != " " and b'"' not in content
    lines = io.BytesIO(content).readlines() if is_plain else content.splitlines()
    if len(lines) != total:  # a cell holds a line end
        return np.fromiter(map(len, _records(_lines(content), separator)), int)[rows]
    if is_plain:
        return np.array([lines[row].count(ord(separator)) + 1 for row in rows.tolist()])
    return np.fromiter(map(len, _records((lines[row].decode() for row in rows), separator)), int)


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _untyped(series: pd.Series) -> Column:
    codes, values = _distinct(series)
    return Column(codes, unescape(values), values)


def _distinct(series: pd.Series) -> tuple[Integers, list[Any]]:
    array = series.array
    is_coded = isinstance(array, pd.Categorical)
    codes, values = (array.codes, array.categories) if is_coded else series.factorize()
    if values.dtype.kind == "f" and series.dtype != float:  # float32's 0.1 is not 0.10000000149
        values = values.to_numpy().astype(str).astype(float)
    return codes, values.tolist()


def _excel(sheet: Sheet, content: bytes) -> list[Column]:
    calamine = require("python_calamine", "tables")
    with _expecting(sheet, "an Excel workbook"):
        if content.startswith(b"PK"):
            _check_archive(sheet.path, zipfile.ZipFile(io.BytesIO(content)))
        page = _worksheet(sheet, calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)))
        cells = pd.DataFrame(page.to_python(skip_empty_area=False), dtype=object).map(_as_text)
        grid = cells.to_numpy(object, copy=True)
        for (top, left), (bottom, right) in page.merged_cell_ranges or ():
            is_title = right > left and np.count_nonzero(grid[top : top + 1] != "") < 2
            if not is_title and top < len(grid) and left < grid.shape[1]:
                grid[top : bottom + 1, left : right + 1] = grid[top, left]
    return [_untyped(pd.Series(column, dtype=object)) for column in grid.T]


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


def _worksheet(sheet: Sheet, book: Any) -> Any:
    names, load = Labels(book.sheet_names), partial(book.get_sheet_by_name, load_merged_cells=True)
    if (choice := sheet.settings.sheet) is None:
        filled = [page for page in map(load, names) if page.height] or [load(names[0])]
        if len(filled) > 1:
            cause = f"it has several sheets: {listing(page.name for page in filled)}."
            sheet.ask(cause, ("sheet", filled[0].name, "or the like"))
        return filled[0]
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    (name,) = names.respell([choice])
    name = name if name in names else numbered.get(str(choice), choice)
    return load(names[names.code(name, "sheet", f" in {sheet.path}")])


def _parquet(sheet: Sheet, content: bytes | None) -> list[Column]:
    arrow = require("pyarrow.dataset", "tables")
    with _expecting(sheet, "a Parquet file, or a folder of them, with plain columns"):
        if content is None:
            folder = arrow.dataset(expanded(sheet.path), partitioning="hive")
            # The shorter name comes first, so that part.2 precedes part.10.
            parts = sorted(folder.get_fragments(), key=lambda part: (len(part.path), part.path))
            data = arrow.FileSystemDataset(parts, folder.schema, folder.format, folder.filesystem)
        else:
            data = arrow.ParquetFileFormat().make_fragment(io.BytesIO(content))
        _check_shape(sheet.path, data.count_rows(), data.head(0).num_columns)
        table = data.to_table()
        frame = table.to_pandas(integer_object_nulls=True)
        frame = frame.reset_index(drop=set(frame.index.names) <= {None, "__null_dask_index__"})
        # Parquet stores categories only if they are text. Of others, pandas notes that they were.
        entries = (table.schema.pandas_metadata or {}).get("columns", ())
        meant = {entry["name"] for entry in entries if entry["pandas_type"] == "categorical"}
        for name in filter(meant.__contains__, frame.select_dtypes(exclude="category")):
            frame[name] = frame[name].astype("category")
            sheet.notes.append(f"sorted the states of {name!r}, whose list the file does not hold")
        sheet.is_typed = True
        return [_typed(series) for _, series in frame.items()]


def _typed(series: pd.Series) -> Column:
    """A column of a format that has names, types and missing values of its own."""
    codes, distinct = _distinct(series)
    values = [Verbatim(x) if isinstance(x, str) and x else x for x in distinct] + [""]
    codes = np.where(codes < 0, np.intp(len(distinct)), codes)
    return Column(codes, values, values, str(series.name), getattr(series.dtype, "ordered", None))


def _check_shape(path: FilePath, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        limits = f"the limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        raise TooLargeError(f"{path} has {rows:,} rows of {columns:,} columns; {limits}.")


@contextmanager
def _expecting(sheet: Sheet, what: str) -> Iterator[None]:
    """Reword what a library raises for a damaged file, which may be nearly any exception."""
    try:
        yield
    except (PgmextError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        cause = re.sub(r"Expected \d+ fields in line (\d+).*", r"row \1 has too many cells", cause)
        raise ParseError(f"expected {what}: {cause}", sheet.path) from error
