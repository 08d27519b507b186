"""Stepping through the text of a BIF, NET or UAI file, with errors that point into it."""

import re

from pgmext.core import ParseError
from pgmext.io.source import FilePath

_NEXT = re.compile(r"\s*(\S{0,30})")


def token(pattern: str) -> re.Pattern[str]:
    """A pattern for `Scanner`: it may follow white space, and letter case does not matter."""
    return re.compile(rf"\s*+(?:{pattern})", re.IGNORECASE)


class Scanner:
    """A position in a file's text.

    Parameters
    ----------
    path, text
    comments : pattern
        Matches each comment as its first group, and anything that may hide a comment's mark, such
        as a string, outside that group. Comments give way to white space.

    Attributes
    ----------
    at : int
        The offset up to which the text has been read.
    """

    def __init__(self, path: FilePath, text: str, comments: re.Pattern[str]) -> None:
        self.path = path
        self.text = comments.sub(_blank, text)
        self.at = 0

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Step over `pattern` if it comes next."""
        found = pattern.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Step over `pattern`, which the error would call `what`."""
        found = self.match(pattern)
        if not found:
            raise self.unexpected(what)
        return found

    def unexpected(self, what: str) -> ParseError:
        """The error for finding something other than `what` next."""
        found = _NEXT.match(self.text, self.at)
        word = found[1] if found else ""
        return ParseError(
            f"expected {what}, found {repr(word) if word else 'the end of the file'}",
            self.path,
            self.line(self.at),
        )

    def line(self, at: int) -> int:
        """The line of the first word from offset `at` on, or else of the file's last word."""
        start = len(self.text) - len(self.text[at:].lstrip())
        return self.text.rstrip().count("\n", 0, start) + 1


def _blank(found: re.Match[str]) -> str:
    return found[0] if found[1] is None else " " + "\n" * found[1].count("\n")
