"""The few findings that make impossible evidence impossible.

Halving finds a *minimal* conflict, from which no finding can be spared (Junker's QuickXplain). A
*smallest* one takes more. Every conflict shares a finding with every correction, which is a set
whose removal leaves the rest possible. So the smallest set that meets all the corrections known is
either a smallest conflict, or leads to a new correction.

References
----------
U. Junker (2004), QuickXplain: preferred explanations and relaxations for over-constrained problems.
A. Ignatiev et al. (2015), Smallest MUS extraction with minimal hitting set dualization.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from pgmext.core import (
    Captions,
    Evidence,
    ImpossibleEvidenceError,
    Query,
    TooLargeError,
    decode_evidence,
)
from pgmext.engine.engine import Engine

_MOST_CORRECTIONS = 30


@contextmanager
def narrowing(engine: Engine, query: Query) -> Iterator[None]:
    """If the query's evidence turns out to be impossible, name the findings that clash."""
    try:
        yield
    except ImpossibleEvidenceError:
        raise narrow_conflict(engine, query.evidence, query.settings) from None


def narrow_conflict(
    engine: Engine, evidence: Evidence, do: Mapping[Any, Any] | None = None
) -> ImpossibleEvidenceError:
    """The error to raise for impossible `evidence`, with the findings that clash as its `conflict`.

    `do` is the labelled intervention that the engine's network has had, for the message.

    Examples
    --------
    >>> import pgmext as px
    >>> px.explain(px.example_network("asia"), "tub", {"xray": "no", "lung": "yes", "either": "no"})
    Traceback (most recent call last):
    pgmext.core.errors.ImpossibleEvidenceError: ...: lung=yes, either=no cannot hold together...
    """

    def impossible(variables: Collection[int]) -> bool:
        try:
            engine.log_probability({v: evidence[v] for v in variables})
        except ImpossibleEvidenceError:
            return True
        except TooLargeError:
            unanswered.append(variables)
        return False

    unanswered: list[Collection[int]] = []
    findings = sorted(evidence)
    conflict, smallest = _minimal(findings, impossible), True
    corrections: list[list[int]] = []
    while len(conflict) > 1 and len(meeting := _meeting(corrections)) < len(conflict):
        if impossible(meeting):
            conflict = meeting
        elif len(corrections) == _MOST_CORRECTIONS:
            smallest = False
            break
        else:
            others = sorted(evidence.keys() - meeting)
            corrections.append(
                _minimal(others, lambda gone: not impossible(evidence.keys() - gone))
            )

    clash = decode_evidence(engine.network, {v: evidence[v] for v in conflict})
    spell = Captions(engine.network).spell
    message = f"{spell(clash, 30)} cannot hold{' together' * (len(clash) > 1)}"
    message += f" under {spell({}, 12, do)}." if do else "."
    if 1 < len(clash) < len(evidence) and not unanswered:
        message += (
            f" No smaller set of the {len(evidence):,} findings is impossible."
            if smallest
            else " Any fewer of these can, though a smaller conflict may lie among the others."
        )
    error = ImpossibleEvidenceError(f"The evidence has probability zero: {message}")
    error.conflict, error.smallest = clash, smallest and not unanswered
    return error


def _minimal(items: list[int], suffices: Callable[[list[int]], bool]) -> list[int]:
    """Items that suffice, with none to spare, if some are needed and more never do harm."""

    def needed(held: list[int], candidates: list[int], held_grew: bool) -> list[int]:
        if held_grew and suffices(held):
            return []
        if len(candidates) <= 1:
            return candidates
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        second = needed(held + first, second, True)
        return needed(held + second, first, bool(second)) + second

    return needed([], items, False)


def _meeting(sets: list[list[int]]) -> list[int]:
    """A smallest set that shares an item with each of `sets`."""
    items = sorted(set().union(*sets))
    if len(items) == sum(map(len, sets)):  # no two overlap
        return sorted(members[0] for members in sets)
    from scipy.optimize import LinearConstraint, milp

    meets = LinearConstraint(np.array([np.isin(items, members) for members in sets], float), lb=1)
    chosen = milp(np.ones(len(items)), constraints=meets, integrality=np.ones(len(items))).x
    return [item for item, amount in zip(items, chosen, strict=True) if amount > 0.5]
