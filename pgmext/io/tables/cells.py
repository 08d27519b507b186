"""What the text of one cell means: a gap, a number, or text.

As in a spreadsheet, a leading apostrophe says that the rest is text to be taken as it stands.
`write_data` puts one before whatever would otherwise be run as a formula or read back changed.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from pgmext.io.tables.grids import Cell

GAPS = frozenset(["", "?", "NA", "N/A", "NaN"])
# "Na" and "Nan" are left out: one is sodium and the other a name.
_LOOSE_GAPS = GAPS | {"na", "n/a", "N/a", "nan", "NAN"}
_SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_NARROW = {ord("−"): ord("-")} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_UNTIDY = re.compile("[^!-&(-~]")  # a space, an apostrophe, or anything but visible ASCII
_SPACES = re.compile("[ \u00a0\u2007\u202f]+")
_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ’']\d{{3}})+)(?:{point}\d*)?|{point}\d+)"
_NUMBERS = {
    point: re.compile(
        _NUMBER.format(group=group, point=re.escape(point)) + r"(?:[eE][+-]?\d+)?|[+-]?[Ii]nf"
    )
    for point, group in (".,", ",.")
}
_CODE = re.compile(r"0\d")  # 007 is a code, and would lose its zeros as a number


class Verbatim(str):
    """Text that was marked to be taken as it stands."""


def tidy(text: str) -> str:
    r"""Text without stray spaces, and with its accents in one form.

    >>> tidy(" very\u00a0 low ")
    'very low'
    """
    if text.isascii() and "  " not in text:
        return text.strip()
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text)).strip().strip("\u200b\ufeff ")


def plain(text: str) -> str:
    """Text without a closing full stop, and with full-width letters as ordinary ones."""
    return (text if text.isascii() else text.translate(_NARROW)).removesuffix(".") or text


def fold(label: object) -> str:
    """What is left of a label when letter case and the like do not count."""
    return plain(tidy(str(label))).casefold()


def is_gap(cell: Cell, exact: bool = False) -> bool:
    """Whether a tidy cell stands for a missing value; if `exact`, in the usual letter case."""
    if isinstance(cell, Verbatim):
        return False
    return cell in (GAPS if exact else _LOOSE_GAPS) or cell in _SPREADSHEET_ERRORS


def readings(cell: Cell) -> dict[str, int | float]:
    """The number that a tidy cell holds under each decimal mark that fits it.

    >>> readings("1,5"), readings("1,500"), readings("007")
    ({',': 1.5}, {'.': 1500, ',': 1.5}, {})
    """
    if not isinstance(cell, str):
        return {".": cell, ",": cell}
    if isinstance(cell, Verbatim) or len(cell) > 100 or _CODE.match(cell):
        return {}
    text = cell if cell.isascii() else cell.translate(_NARROW)
    found = {}
    for point, pattern in _NUMBERS.items():
        if pattern.fullmatch(text):
            digits = re.sub(f"[^-\\w{point}]", "", text).replace(point, ".")
            found[point] = int(digits) if digits.lstrip("-").isdecimal() else float(digits)
    return found


def read_cells(cells: Sequence[Cell]) -> list[Cell]:
    """A column's distinct cells, tidy unless they are marked."""
    if {*map(type, cells)} == {str} and not _UNTIDY.search("".join(map(str, cells))):
        return list(cells)
    marked = [cell[1:] for cell in cells if isinstance(cell, str) and cell[:1] == "'"]
    twins = _twins(marked)
    verbatim = {f"'{text}" for text in marked if text in twins or _fragile(text) or readings(text)}
    return [
        (Verbatim(cell[1:]) if cell in verbatim else tidy(cell)) if isinstance(cell, str) else cell
        for cell in cells
    ]


def write_cells(texts: Sequence[str]) -> list[str]:
    """A column's distinct texts, marked where they need it.

    >>> write_cells(["=1+1", "NA", "yes", "Yes", "no"])
    ["'=1+1", "'NA", "'yes", "'Yes", 'no']
    """
    marked = _twins(texts)
    if all(map(readings, texts)):  # they would be read as numbers, and 1.50 would become 1.5
        marked.update(text for text in texts if not (text.isascii() and text.isdecimal()))
    return [f"'{text}" if text in marked or _fragile(text) else text for text in texts]


def _fragile(text: str) -> bool:
    return text.startswith((*_FORMULA_STARTS, "'")) or text != tidy(text) or is_gap(text)


def _twins(texts: Sequence[str]) -> set[str]:
    """The texts that differ from another only in letter case."""
    uses = Counter(map(fold, texts))
    return {text for text in texts if uses[fold(text)] > 1}
