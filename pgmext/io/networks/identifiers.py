"""Keeping labels that a file format cannot hold.

Such a label is written as an identifier that any tool accepts, and a property of its variable maps
the identifier back::

    type discrete [ 2 ] { lt_5, very_high };
    property pgmext_states = "'lt_5': '<5', 'very_high': 'very high'";

The value is the inside of a Python dictionary, with awkward characters percent-encoded. Going by
identifier means that a state added, renamed or moved in another tool cannot take a wrong label.
Files in this form must open in every later release.
"""

import ast
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from pgmext.core import Labels, Network, PgmextError

NAME, STATES = "pgmext_name", "pgmext_states"
UNNAMED = "unknown"  # what other tools write for a network without a name

IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_SIGNS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "≤": "le", "≥": "ge", "+": "plus"}


def spell_title(network: Network, names: re.Pattern[str]) -> tuple[str, dict[str, str]]:
    """The network's own name, and the properties that keep it."""
    title = [network.name or UNNAMED]
    words = spell(title, names, "name")
    return words[0], keep(NAME, words, title)


def restore(words: Sequence[str], value: str | None) -> Sequence[Hashable]:
    """The labels that a property's `value` gives `words`."""
    if value is None:
        return words
    with suppress(ValueError):
        restored = tuple(map(decode(value).get, words, words))
        if all(_literal(label) == label for label in restored):
            return restored
    raise PgmextError(f"expected labels in the pgmext property, found {value[:60]!r}")


def encode(items: Mapping[str, Any]) -> str:
    """A dictionary as the value of a property."""
    return quote(repr(items)[1:-1], safe=" !#$&'()*+,-.:<>?@[]^|~")


def decode(value: str) -> dict[Any, Any]:
    """The reverse of `encode`. Raises ValueError if the value is damaged."""
    try:
        with warnings.catch_warnings(action="error"):
            return {**ast.literal_eval("{" + unquote(value) + "}")}
    except (SyntaxError, TypeError, MemoryError, RecursionError) as error:
        raise ValueError(value) from error


def parse_properties(texts: Sequence[str]) -> dict[str, str]:
    """Those of the free-text properties of BIF and XMLBIF that give a key a value.

    >>> parse_properties(['"position = (1, 2)"', ''' pgmext_name = "'x1': 1" '''])
    {'position': '(1, 2)', 'pgmext_name': "'x1': 1"}
    """
    pairs = (text.replace('"', "").partition("=") for text in texts if "=" in text)
    return {key.strip(): value.strip() for key, _, value in pairs}


def spell(labels: Sequence[Hashable], holds: re.Pattern[str], kind: str) -> list[str]:
    """A distinct word for each label: its own text wherever the format holds that."""
    Labels(map(_literal, labels)).require_distinct(kind, " when written as text")
    texts = list(map(str, labels))
    owners = {x: index for index, x in enumerate(texts) if holds.fullmatch(x) and x.isprintable()}
    taken, uses = set(owners), Counter[str]()
    for index, text in enumerate(texts):
        if owners.get(text) != index:
            word = stem = _identifier(text, holds)
            while word in taken:
                uses[stem] += 1
                word = f"{stem}_{uses[stem] + 1}"
            taken.add(word)
            texts[index] = word
    return texts


def _identifier(text: str, holds: re.Pattern[str]) -> str:
    """A readable stand-in for `text`.

    >>> [_identifier(text, IDENTIFIER) for text in ("<5", "très bas", "-1", "(0.5, 1.0]")]
    ['lt_5', 'tres_bas', 'minus_1', 'x0_5_1_0']
    """
    text = re.sub("[<>]=?|[≤≥+]", lambda sign: f" {_SIGNS[sign[0]]} ", re.sub("^-", "minus ", text))
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    word = "_".join(re.findall("[A-Za-z0-9]+", plain))
    return word if IDENTIFIER.fullmatch(word) and holds.fullmatch(word) else f"x{word}"


def keep(key: str, words: Sequence[str], labels: Sequence[Hashable]) -> dict[str, str]:
    """The property that maps `words` back to their `labels`, if any differ."""
    pairs = zip(words, map(_literal, labels), strict=True)
    changed = {word: label for word, label in pairs if word != label}
    return {key: encode(changed)} if changed else {}


def _literal(label: object) -> Hashable:
    """The label as a value that Python can read back, which for other objects is their text."""
    if label is None or type(label) is str:
        return label
    if isinstance(label, tuple):
        return tuple(map(_literal, label))
    if isinstance(label, np.integer | np.floating | np.bool_):
        label = label.item()
    is_number = type(label) in (bool, int) or (type(label) is float and math.isfinite(label))
    return label if is_number else str(label)
