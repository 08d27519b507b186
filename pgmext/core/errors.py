"""The errors that users can meet."""

from os import PathLike
from typing import Any


class PgmextError(ValueError):
    """Bad input. The message says what was wrong, where, and what would work.

    Examples
    --------
    >>> issubclass(PgmextError, ValueError)
    True
    """


class ImpossibleEvidenceError(PgmextError):
    """The evidence has probability zero, so nothing can be conditioned on it.

    Attributes
    ----------
    conflict : dict or None
        Findings that cannot hold together, though any fewer of them can. `explain` looks for them;
        a bare query does not, and leaves None.
    smallest : bool
        Whether it was proved that no smaller set among all the findings is impossible.

    Examples
    --------
    >>> import pgmext as px
    >>> px.ExactInference(px.example_network("asia")).marginals({"lung": "yes", "either": "no"})
    Traceback (most recent call last):
    pgmext.core.errors.ImpossibleEvidenceError: The evidence has probability zero...
    """

    conflict: dict[Any, Any] | None = None
    smallest: bool = False


class TooLargeError(PgmextError):
    """The work would pass a stated limit of memory, size or nesting, and was not started.

    Examples
    --------
    >>> import pgmext as px
    >>> px.ExactInference(px.example_network("water"), max_memory=1000).marginals()
    Traceback (most recent call last):
    pgmext.core.errors.TooLargeError: ...
    """


class ParseError(PgmextError):
    """A file is malformed.

    Parameters
    ----------
    problem : str
        What was expected, and what was found.
    file : str or path
    line : int, optional
        Counted from one.

    Examples
    --------
    >>> print(ParseError("expected ';'", "garden.bif", 12))
    garden.bif, line 12: expected ';'
    """

    def __init__(self, problem: str, file: str | PathLike[str], line: int | None = None) -> None:
        super().__init__(problem, file, line)
        self.problem, self.file, self.line = problem, str(file), line

    def __str__(self) -> str:
        where = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{where}: {self.problem}"


class MissingExtraError(PgmextError, ImportError):
    """A feature needs an optional dependency that is not installed."""
