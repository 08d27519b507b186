"""What a terminal shows: progress bars, and users' text made harmless."""

import re
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would obey.

    >>> print(printable("\x1b[31mred"))
    \x1b[31mred
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on a terminal once `items` has taken a second, and nothing anywhere else."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=1)
