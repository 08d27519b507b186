"""The settings that say how to read an ambiguous table, and the error that asks for one."""

import codecs
from collections.abc import Callable, Collection, Hashable, Mapping, Set
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np

from pgmext.core import Labels, ParseError, PgmextError
from pgmext.io.source import FilePath

_SEPARATORS = [chr(code) for code in range(1, 128) if chr(code) not in '"\r\n']

Choice: TypeAlias = tuple[str, Any, str]
"""A setting, a value for it, and what that would mean."""


@dataclass
class Settings:
    """See `read_data` and `read_table`. None leaves the matter to the file."""

    sheet: str | int | None = None
    header: int | None = None
    skip: Collection[int] | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Collection[str] | None = None
    dates: str | None = None
    century: int | None = None
    case: str | Mapping[Any, str] | None = None

    def __post_init__(self) -> None:
        cases = self.case.values() if isinstance(self.case, Mapping) else [self.case]
        for name, is_right, expected in (
            ("case", all(case in ("keep", "merge") for case in cases), "one of 'keep', 'merge'"),
            ("decimal", self.decimal in (".", ","), "one of '.', ','"),
            ("dates", self.dates in ("dmy", "mdy", "ymd"), "one of 'dmy', 'mdy', 'ymd'"),
            ("century", self.century in range(1000, 3000), "a year, such as 1900"),
            ("separator", self.separator in _SEPARATORS, "one character, such as ';'"),
            ("skip", isinstance(self.skip, Collection), "a list of rows, such as [2]"),
            ("missing", isinstance(self.missing, list | tuple | Set), "a list, such as ['*']"),
        ):
            if not (is_right or getattr(self, name) is None):
                raise PgmextError(f"{name} must be {expected}, not {getattr(self, name)!r}.")
        self.skip = None if self.skip is None else list(self.skip)
        for row in [*(self.skip or ()), *([] if self.header is None else [self.header])]:
            if not (isinstance(row, int | np.integer) and row >= 1):
                raise PgmextError(f"header and skip count rows from 1; {row!r} is no row.")
        self.missing = self.missing and cast("Collection[str]", Labels(self.missing))
        try:
            codecs.lookup(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise PgmextError(f"Unknown encoding {self.encoding!r}; try 'cp1250'.") from None

    def case_of(self, *names: Hashable) -> str | None:
        """The choice for the column known by these names."""
        cases = self.case if isinstance(self.case, Mapping) else dict.fromkeys(names, self.case)
        return next((cases[name] for name in names if name in cases), None)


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

    def __init__(self, cause: str, file: FilePath, *choices: Choice) -> None:
        self.cause, self.choices = cause, choices
        super().__init__(self.worded(lambda setting, value: f"{setting}={value!r}"), file)
        self.args = (cause, file, *choices)

    def worded(self, spell: Callable[[str, Any], str]) -> str:
        """The problem, with each setting as `spell` writes it."""
        ways = [f"{spell(setting, value)} {effect}" for setting, value, effect in self.choices]
        return f"{self.cause} Pass {', or '.join(ways)}."
