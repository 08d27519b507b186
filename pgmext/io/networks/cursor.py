"""Stepping through the text of a BIF, NET, Netica or UAI file, with errors that point into it."""

import re
from typing import TypeAlias

from pgmext.core import ParseError
from pgmext.io.source import FilePath


def token(pattern: str) -> re.Pattern[str]:
    """A pattern for `TextCursor`: it may follow white space, and letter case does not matter."""
    return re.compile(rf"\s*+(?:{pattern})", re.IGNORECASE)


STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'
OPEN, CLOSE, END, NOTHING = token(r"\{"), token(r"\}"), token(";"), token(r"\Z")
_VALUE = token(rf'(?:[^"{{}};=]++|{STRING})*+')
_EXPRESSION = token(rf'(?:[^"{{}};]++|{STRING})*+')  # one of Hugin's, which may hold "="

Fields: TypeAlias = dict[str, re.Match[str]]
"""The text of each value, which knows where it starts."""


class TextCursor:
    """A position in a file's text.

    Parameters
    ----------
    path, text
    comments : pattern
        Matches each comment as its first group, and anything that may hide a comment's mark, such
        as a string, outside that group. Comments give way to white space.

    Attributes
    ----------
    position : int
        The offset up to which the text has been read.
    """

    def __init__(self, path: FilePath, text: str, comments: re.Pattern[str]) -> None:
        self.path = path
        self.text = comments.sub(_blank, text)
        self.position = 0

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Step over `pattern` if it comes next."""
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Step over `pattern`, which the error would call `what`."""
        if match := self.match(pattern):
            return match
        raise self.unexpected(what)

    def fields(self, opening: re.Pattern[str]) -> Fields:
        """Step over any ``key = value;`` of NET or Netica. `opening` matches ``key =``."""
        fields = {}
        while match := self.match(opening):
            key = match[1]
            fields[key] = self.expect(_EXPRESSION if key == "model_data" else _VALUE, "a value")
            self.expect(END, f"';' after the value of {key}")
        return fields

    def unexpected(self, what: str) -> ParseError:
        """The error for finding something other than `what` next."""
        words = self.text[self.position :].split(maxsplit=1)
        word = repr(words[0][:30]) if words else "the end of the file"
        return ParseError(f"expected {what}, found {word}", self.path, self.line(self.position))

    def line(self, position: int) -> int:
        """The line of the first word from offset `position` on, or else of the file's last word."""
        start = len(self.text) - len(self.text[position:].lstrip())
        return self.text.rstrip().count("\n", 0, start) + 1


def _blank(match: re.Match[str]) -> str:
    return match[0] if match[1] is None else " " + "\n" * match[1].count("\n")
