"""What one cell may mean: a missing value, a number, or text.

As in a spreadsheet, a leading apostrophe says that the rest is text to be taken as it stands.
`write_data` puts one before whatever would otherwise be run as a formula or read back changed.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from pgmext.core.labels import fold, plain

FORMULA_STARTS = tuple("=+-@＝＋－＠")
# "Na" and "Nan" are not among them: one is sodium and the other a name.
MISSING_MARKS = {"", "?", "NA", "N/A", "NaN", "na", "n/a", "N/a", "nan", "NAN"}
MISSING_MARKS |= {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
DOUBTFUL_MARKS = {"*", "."}  # missing values to Netica, SAS and Stata, and states to others

_UNTIDY = re.compile("[^!-&(-~]")  # a space, an apostrophe, or anything but visible ASCII
_SPACES = re.compile("[ \u00a0\u2007\u202f]+")
_DIGITS = r"(?:\d+|[1-9]\d{{0,2}}(?:[{0} ’']\d{{3}})+)(?:[{1}]\d*)?|[{1}]\d+"
_NUMBER = rf"[+-]?(?:(?:{_DIGITS})(?:[eE][+-]?\d+)?|[Ii]nf)"
_NUMBERS = {mark: re.compile(_NUMBER.format(group, mark)) for mark, group in (".,", ",.")}


class Verbatim(str):
    """Text to be taken as it stands: marked by an apostrophe, or typed as text by Parquet."""


def is_empty(cell: Any) -> bool:
    return type(cell) is str and not cell


def is_missing(cell: Any) -> bool:
    """Whether a tidy cell is empty or one of the usual marks for a missing value."""
    return type(cell) is str and cell in MISSING_MARKS


def readings(cell: Any) -> dict[str, int | float]:
    """The number that a tidy cell holds under each decimal mark that fits it.

    >>> readings("1,5"), readings("1,500"), readings("007")
    ({',': 1.5}, {'.': 1500, ',': 1.5}, {})
    """
    if type(cell) in (int, float, Decimal):
        return dict.fromkeys(".,", cell if type(cell) is int else float(cell))
    if type(cell) is not str or len(cell) > 100 or re.match(r"0\d", cell):  # 007 is a code
        return {}
    text = plain(cell)
    marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)]
    digits = {mark: re.sub(f"[^-\\w{mark}]", "", text).replace(mark, ".") for mark in marks}
    return {mark: int(x) if x.lstrip("-").isdecimal() else float(x) for mark, x in digits.items()}


def tidy(text: str) -> str:
    r"""Text without stray spaces, and with its accents in one form.

    >>> tidy(" very\u00a0 low ")
    'very low'
    """
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text)).strip().strip("\u200b\ufeff ")


def unescape(cells: Sequence[Any]) -> list[Any]:
    """A column's distinct cells, tidy unless an apostrophe marks them."""
    texts = [cell for cell in cells if type(cell) is str]
    if not _UNTIDY.search("".join(texts)):
        return list(cells)
    marked = [text[1:] for text in texts if text[:1] == "'"]
    twins = set().union(*alike(marked))
    meant = {text: tidy(text) for text in texts}
    meant |= {f"'{x}": Verbatim(x) for x in marked if x in twins or _is_fragile(x) or readings(x)}
    return [meant.get(cell, cell) for cell in cells]


def escape(texts: Sequence[str]) -> list[str]:
    """A column's distinct texts, with an apostrophe where they need one.

    >>> escape(["=1+1", "NA", "yes", "Yes", "no"])
    ["'=1+1", "'NA", "'yes", "'Yes", 'no']
    """
    marked = set().union(*alike(texts))
    if all(map(readings, texts)):  # they would be read as numbers, and 1.50 would become 1.5
        marked.update(text for text in texts if not (text.isascii() and text.isdecimal()))
    return [f"'{text}" if text in marked or _is_fragile(text) else text for text in texts]


def _is_fragile(text: str) -> bool:
    is_mark = text in MISSING_MARKS or text in DOUBTFUL_MARKS
    return is_mark or text.startswith((*FORMULA_STARTS, "'")) or text != tidy(text)


def alike(texts: Iterable[str], key: Callable[[str], str] = fold) -> list[list[str]]:
    """The groups of texts that share a `key`: by default, that differ only in letter case."""
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]
