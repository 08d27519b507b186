"""Evidence as it is typed after ``--given`` and ``--do``.

``HR=LOW`` is a state or a number, ``HR=LOW,NORMAL`` one of several, ``HR!=HIGH`` none of some, and
``HR=LOW:0.1,NORMAL:0.3,HIGH:0.9`` a likelihood. Names and states may themselves hold these marks,
so a declared one is never split.
"""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pgmext.cli.options import open_network, split_commas
from pgmext.core import PgmextError

if TYPE_CHECKING:
    from pgmext.core import Network


def open_named(source: str) -> "Network":
    """The network, named as the user knows it: by its file."""
    network = open_network(source)
    network.name = Path(source).name
    return network


def parse_assignment(network: "Network", words: list[str] | None) -> dict[Hashable, Any]:
    """Read findings with spaces or commas between them, and files that hold evidence."""
    from pgmext.core import Not

    findings: dict[Hashable, Any] = {}
    for word in _rejoined(words or []):
        for variable, finding in _findings(network, word):
            first = findings.get(variable)
            if isinstance(first, Not) and isinstance(finding, Not):
                findings[variable] = Not(*first.states, *finding.states)
            elif findings.setdefault(variable, finding) != finding:
                raise PgmextError(f"{variable!r} is given as both {first!r} and {finding!r}.")
    return findings


def parse_mentions(network: "Network", words: list[str] | None) -> list[tuple[int, Any]]:
    """Read variables, each with its finding or, where it is only named, with None."""
    mentions: list[tuple[int, Any]] = []
    for word in words or ():
        if (v := network.find_variable(word)) is not None:
            mentions.append((v, None))
        elif "=" in word or _is_file(word):
            mentions += network.by_code(parse_assignment(network, [word])).items()
        else:
            mentions += [(network.variable(name), None) for name in split_commas(word)]
    return mentions


def _rejoined(words: list[str]) -> list[str]:
    """Undo the shell's splitting of ``HR=LOW, NORMAL``."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].endswith(",") and "=" not in word and not _is_file(word):
            word = joined.pop() + word
        joined.append(word)
    return joined


def _findings(network: "Network", word: str) -> Iterator[tuple[Hashable, Any]]:
    from pgmext.core import Not

    if "=" not in word:
        yield from _from_file(network, word).items()
        return
    v, sign, text = _opening(network, word) or (network.variable(re.split("!?=", word)[0]), "", "")
    parts, rest = _parts(network, v, text)
    if sign == "!=":
        yield network.variables[v], Not(*parts)
    elif any(":" in part and network.find_state(v, part) is None for part in parts):
        weights = dict(part.rpartition(":")[::2] for part in parts)
        if len(weights) < len(parts) or "" in weights:
            raise PgmextError(f"Expected STATE:WEIGHT once for each state, not {text!r}.")
        yield network.variables[v], weights
    else:
        yield network.variables[v], parts if parts[1:] else parts[0]
    if rest:
        yield from _findings(network, rest)


def _opening(network: "Network", text: str) -> tuple[int, str, str] | None:
    """The variable that `text` starts with, its sign, and what follows."""
    for sign in re.finditer("(?=(!=|=))", text):
        if (v := network.find_variable(text[: sign.start()].strip())) is not None:
            return v, sign[1], text[sign.end(1) :]
    return None


def _parts(network: "Network", v: int, text: str) -> tuple[list[str], str]:
    """The states of `v` at the start of `text`, and any further findings after them."""
    from pgmext.core.intervals import as_number

    pieces, parts = text.split(","), list[str]()
    while pieces and not (parts and "=" in (rest := ",".join(pieces)) and _opening(network, rest)):
        ends = range(min(len(pieces), 20), 1, -1)
        end = next((n for n in ends if _declared(network, v, ",".join(pieces[:n]))), 1)
        part, pieces = ",".join(pieces[:end]), pieces[end:]
        if part.strip() or not parts:
            parts.append(part if _declared(network, v, part) else part.strip())
    for part in parts[1:]:
        if (name := re.match(r"(\w+)!?=", part)) and not _declared(network, v, part):
            network.variable(name[1])  # to report a misspelt variable as one
        number = as_number(part) is not None
        if number and (network.states[v].find(part) is None or parts.count(part) > 1):
            raise PgmextError(
                f"{','.join(parts)!r} is no state, nor a list of states. "
                "Write a number as 1234.5, and a likelihood as STATE:WEIGHT,STATE:WEIGHT."
            )
    return parts, ",".join(pieces)


def _declared(network: "Network", v: int, text: str) -> bool:
    return any(network.find_state(v, name) is not None for name in (text, text.rpartition(":")[0]))


def _is_file(word: str) -> bool:
    return word.lower().removesuffix(".gz").endswith((".evid", ".dne", ".dnet"))


def _from_file(network: "Network", word: str) -> dict[Hashable, Any]:
    from pgmext.io import read_evidence

    if not _is_file(word):
        raise PgmextError(f"Expected VARIABLE=STATE, not {word!r}.")
    return dict(read_evidence(word, network))
