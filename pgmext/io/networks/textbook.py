"""A network as one would type it from a textbook, with a line for each CPD.

    Rain: yes = 1/3; no
    Wet | Rain: yes = 0.9 0.2; no    # a number for each configuration of the parents

One state may go without numbers, and takes what the others leave. The numbers are read as exact
fractions, so a distribution must sum to exactly one.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np

from pgmext.core import conditional, count_of, listing
from pgmext.io.networks.builder import NetworkBuilder, Node
from pgmext.io.source import FilePath

OPENING = re.compile(r"(?:\s|#.*+)*+[^:{}/%\n]++:[^:={}]*+=")
_NUMBER = re.compile(r"\d{1,20}/(?!0+$)\d{1,20}|(?:\d{1,20}|\d{0,20}\.\d{1,20})(?:[eE]-\d\d?|%)?")


def read(path: FilePath, text: str) -> NetworkBuilder:
    builder = NetworkBuilder(path, int)
    cpds = []
    for line, statement in _statements(text):
        head, colon, body = statement.partition(":")
        if wrapped := re.fullmatch(r"[Pp]\((.*)\)", head.strip()):
            head = wrapped[1]
        name, bar, given = (part.strip() for part in head.partition("|"))
        parents = [parent.strip() for parent in given.split(",")] if bar else []
        if not (colon and name and all(parents)) or ":" in body or re.search("[,=]", name):
            form = "'Child | Parents: state = numbers; state'"
            raise builder.error(f"expected {form}, found {statement[:60]!r}", line)
        rows = [_row(builder, part, line) for part in body.split(";") if part.strip()]
        if len(rows) < 2:
            raise builder.error(f"expected two or more states of {name!r}, parted by ';'", line)
        builder.declare(Node(name, [state for state, _ in rows], line))
        cpds.append((name, parents, dict(rows), line))
    for name, parents, by_state, line in cpds:
        node = builder.connect(name, parents, line)
        builder.fill(node, np.fromiter(_entries(builder, node, by_state), np.float64))
    return builder


def _statements(text: str) -> list[tuple[int, str]]:
    """Each CPD with the number of its first line. It runs on after a colon or a semicolon."""
    statements: list[tuple[int, list[str]]] = []
    for line, typed in enumerate(text.split("\n"), start=1):
        if not (content := typed.partition("#")[0].strip()):
            continue
        if statements and statements[-1][1][-1].endswith((":", ";")) and ":" not in content:
            statements[-1][1].append(content)
        else:
            statements.append((line, [content]))
    return [(line, " ".join(parts)) for line, parts in statements]


def _row(builder: NetworkBuilder, text: str, line: int) -> tuple[str, list[Fraction] | None]:
    """A state, and its numbers if it has any."""
    state, *numbers = re.split("(?<![<>])=", text, maxsplit=1)  # a state may be <=50
    state = state.strip()
    if not state or "," in state or (not numbers and re.search(r"\s(\d*[./]\d|\d+%)", state)):
        raise builder.error(f"expected 'state = numbers', found {text.strip()[:60]!r}", line)
    words = [word.removesuffix(",") for word in "".join(numbers).split()]
    for word in words:
        if not _NUMBER.fullmatch(word):
            hint = "a number such as 0.25, 1/4 or 25%, or ';' before the next state"
            raise builder.error(f"expected {hint}, found {word[:30]!r}", line)
    values = [Fraction(word.rstrip("%")) / (100 if "%" in word else 1) for word in words]
    return state, values if numbers else None


def _entries(
    builder: NetworkBuilder, node: Node, by_state: dict[str, list[Fraction] | None]
) -> Iterator[Fraction]:
    """The entries of a CPD, one distribution after another."""
    name, line, count = node.name, node.start, prod(node.shape[:-1])
    typed = {state: row for state, row in by_state.items() if row is not None}
    if len(bare := [state for state in by_state if state not in typed]) > 1:
        problem = f"expected numbers for all states of {name!r} but one, found none for"
        raise builder.error(f"{problem} {listing(bare)}", line)
    for state, row in typed.items():
        if len(row) != count:
            needed = count_of(count, "number") + ", one for each case of its parents," * (count > 1)
            raise builder.error(f"expected {needed} for {name}={state}, found {len(row)}", line)
    for index, states in enumerate(product(*(parent.states for parent in node.parents))):
        total = sum((row[index] for row in typed.values()), Fraction())
        if total > 1 or (total < 1 and not bare):
            given = (f"{u.name}={state}" for u, state in zip(node.parents, states, strict=True))
            problem = f"expected {conditional(name, *given)} to sum to 1, found {float(total):.12g}"
            hint = ". Write a third as 1/3, or leave one state without numbers"
            raise builder.error(problem + hint * (abs(total - 1) < 0.02), line)
        yield from (typed[state][index] if state in typed else 1 - total for state in by_state)
