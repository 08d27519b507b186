"""The settings that say how to read an ambiguous table, and the error that asks for one."""

import codecs
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from pgmext.core import ParseError, PgmextError, listing
from pgmext.io.source import FilePath


@dataclass(frozen=True)
class Settings:
    """See `read_data` and `read_table`. None leaves the matter to the file."""

    case: str | Mapping[Any, str] | None = None
    sheet: str | int | None = None
    header: int | None = None
    skip: Collection[int] | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Collection[str] | None = None
    dates: str | None = None
    century: int | None = None

    def __post_init__(self) -> None:
        for case in self.case.values() if isinstance(self.case, Mapping) else [self.case]:
            _choose("case", case, "keep", "merge")
        _choose("decimal", self.decimal, ".", ",")
        _choose("dates", self.dates, "dmy", "mdy", "ymd")
        if self.century is not None and self.century not in range(1000, 3000):
            raise PgmextError(f"century must be a year, such as 1900, not {self.century!r}.")
        if isinstance(self.missing, str) or not isinstance(self.missing, Collection | None):
            raise PgmextError(f"missing must be a list, such as ['*'], not {self.missing!r}.")
        if not isinstance(self.skip, Collection | None):
            raise PgmextError(f"skip must be a list of rows, such as [2], not {self.skip!r}.")
        for row in [*(self.skip or ()), *([] if self.header is None else [self.header])]:
            if not (isinstance(row, int) and row >= 1):
                raise PgmextError(f"header and skip count rows from 1; {row!r} is no row.")
        separator = self.separator
        if separator is not None and separator not in {*map(chr, range(1, 128))} - {*'"\r\n'}:
            raise PgmextError(f"separator must be one character, such as ';', not {separator!r}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise PgmextError(f"Unknown encoding {self.encoding!r}; try 'cp1250'.") from None

    def case_of(self, *names: Hashable) -> str | None:
        """The choice for the column known by these names."""
        if not isinstance(self.case, Mapping):
            return self.case
        return next((self.case[name] for name in names if name in self.case), None)


def _choose(name: str, value: object, *choices: str) -> None:
    if value is not None and value not in choices:
        raise PgmextError(f"{name} must be one of {listing(map(repr, choices))}, not {value!r}.")


class AmbiguousTableError(ParseError):
    """A table can be read in more than one way.

    Parameters
    ----------
    cause : str
    file : str or path
    choices : tuple of (setting, value, effect)
        What would settle it.

    Examples
    --------
    >>> print(AmbiguousTableError("row 9 is a total.", "a.csv", ("skip", [9], "to drop it")))
    a.csv: row 9 is a total. Pass skip=[9] to drop it.
    """

    def __init__(self, cause: str, file: FilePath, *choices: tuple[str, Any, str]) -> None:
        self.cause, self.choices = cause, choices
        super().__init__(self.worded(lambda setting, value: f"{setting}={value!r}"), file)
        self.args = (cause, file, *choices)

    def worded(self, spell: Callable[[str, Any], str]) -> str:
        """The problem, with each setting as `spell` writes it."""
        ways = [f"{spell(setting, value)} {effect}" for setting, value, effect in self.choices]
        return f"{self.cause} Pass {', or '.join(ways)}."
