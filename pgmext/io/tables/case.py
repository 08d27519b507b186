"""Whether spellings that differ only in letter case are one state or several."""

import re
from collections.abc import Collection

_SHORT_WORDS = {"no", "on", "ok", "up", "in", "hi", "lo", "go", "ja", "si", "sí", "да"}
_ALLELES = re.compile(r"(?:([a-z])\1+)+")
_WORD = re.compile(r"[^\W\d_]+")


def is_genotype(text: str) -> bool:
    """Whether every letter comes at least twice running, as alleles do.

    >>> [is_genotype(text) for text in ("Aa", "AaBB", "R/r", "No")]
    [True, True, True, False]
    """
    return bool(_ALLELES.fullmatch("".join(_WORD.findall(text.casefold()))))


def same_state(spellings: Collection[str]) -> bool | None:
    """True for a word typed in different ways, False for genotypes, None if it could be either.

    >>> same_state(["Yes", "yes", "YES"]), same_state(["AA", "Aa"]), same_state(["Co", "CO"])
    (True, False, None)
    """
    if is_genotype(next(iter(spellings))):
        return False
    columns = zip(*map(_WORD.findall, spellings), strict=False)
    varied = [set(words) for words in columns if len(set(words)) > 1]
    if all(map(_are_typed, varied)) and any(_is_word(min(words)) for words in varied):
        return True
    return None


def _are_typed(words: set[str]) -> bool:
    """Whether shift and caps lock explain the spellings. A long word may have one of its own."""
    odd = [word for word in words if word[1:] not in (word[1:].lower(), word[1:].upper())]
    return not odd or (len(odd) == 1 and len(odd[0]) >= 5)


def _is_word(word: str) -> bool:
    return word.casefold() in _SHORT_WORDS or (len(word) >= 3 and not is_genotype(word))
