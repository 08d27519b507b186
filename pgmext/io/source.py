"""A user's file: its bytes, within a limit on size, and its text."""

import codecs
import gzip
import os
import zlib
from pathlib import Path
from typing import TypeAlias

from pgmext.core import ParseError, PgmextError, TooLargeError, format_bytes, write_atomically

FilePath: TypeAlias = str | os.PathLike[str]

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"]
_ENCODINGS += [f"cp{page}" for page in (932, 949, *range(1250, 1258))]


def read_bytes(path: FilePath, limit: int) -> bytes:
    """The file's contents, decompressed if it is gzipped."""
    chunks = []
    with expanded(path).open("rb") as file:
        check_size(path, stored := os.fstat(file.fileno()).st_size, limit)
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            while chunk := stream.read(max(stored, 2**20)):
                chunks.append(chunk)
                check_size(path, sum(map(len, chunks)), limit)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ParseError(f"expected a whole gzip file: {error}", path) from None
    return b"".join(chunks)


def write_bytes(path: FilePath, content: bytes) -> None:
    """Replace the file, whole or not at all, and gzip it if its name ends in ``.gz``."""
    if expanded(path).suffix.lower() == ".gz":
        content = gzip.compress(content, compresslevel=6, mtime=0)
    write_atomically(expanded(path), content)


def check_size(path: FilePath, size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"{path}: uncompressed, it passes the limit of {format_bytes(limit)}.")


def suffix(path: FilePath) -> str:
    """The suffix that names a file's format.

    >>> suffix("Alarm.BIF.gz")
    '.bif'
    """
    return Path(expanded(path).name.lower().removesuffix(".gz")).suffix


def encoding_of(content: bytes) -> str:
    """Unicode, the Windows code page that fits best, or what an XML file declares.

    >>> encoding_of("Łódź".encode("cp1250"))
    'cp1250'
    """
    if content.isascii() and b"\0" not in content:  # spares most commands a slow import
        return "utf-8"
    import chardet

    allowed = None if content.startswith(b"<?xml") else _ENCODINGS
    guesses = chardet.detect_all(
        content, ignore_threshold=True, max_bytes=len(content), include_encodings=allowed
    )
    # An accent or two seldom tell code pages apart ("año" or "ańo"), so the commonest is favoured.
    accents = set(content.translate(None, bytes(range(128))))
    odds: dict[str | None, float] = {"Windows-1252": 3 if len(accents) < 3 else 1.4}
    best = max(guesses, key=lambda guess: guess["confidence"] * odds.get(guess["encoding"], 1))
    return codecs.lookup(best["encoding"] or "utf-8").name


def decode(content: bytes) -> str:
    """The text of a file, without its byte-order mark."""
    return content.decode(encoding_of(content), "replace").removeprefix("\ufeff")


def expanded(path: object) -> Path:
    """The path, with ``~`` as the home folder."""
    if not isinstance(path, str | os.PathLike):
        raise PgmextError(f"Expected the path of a file, not {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on "~$book.xlsx")
