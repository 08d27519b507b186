"""Two scenarios side by side: a pinned one, and the current one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pgmext.core import Captions, Floats, Query, spell
from pgmext.report import Block, Heading, Sentence, Table, format_probability

_MOST_CHANGES, _MOST_FINDINGS = 10, 30


class Side(NamedTuple):
    """Findings, and the posterior that they give each variable."""

    query: Query
    posteriors: list[list[float]]

    def spell(self, most: int = 3) -> str:
        captioned = Captions(self.query.network).findings
        return spell(captioned(self.query.findings), most, captioned(self.query.settings))


def compare(pinned: Side, now: Side, target: int | None) -> Iterator[Block]:
    """The target's states, then the state that moved most of each variable that neither fixes."""
    network = now.query.network
    pairs = zip(now.posteriors, pinned.posteriors, strict=True)
    changes = [_beyond_rounding(after, before) for after, before in pairs]

    def table(title: str, entries: Iterable[tuple[int, int]]) -> Table:
        rows = [
            [
                spell(Captions(network).findings(network.decode({v: state}))),
                *(format_probability(side.posteriors[v][state]) for side in (pinned, now)),
                format_probability(changes[v][state], signed=True),
            ]
            for v, state in entries
        ]
        return Table([title, "pinned", "now", "change"], rows)

    yield Heading("Compared with the pinned scenario")
    yield Sentence(f"Pinned: {pinned.spell(_MOST_FINDINGS) or 'no findings'}.")
    yield Sentence(f"Now: {now.spell(_MOST_FINDINGS) or 'no findings'}.")
    if target is not None:
        yield table("target", ((target, state) for state in range(network.cards[target])))
    others = set(now.query.unobserved).intersection(pinned.query.unobserved) - {target}
    largest = {v: int(abs(changes[v]).round(12).argmax()) for v in others if changes[v].any()}
    moved = sorted(largest.items(), key=lambda entry: -abs(changes[entry[0]][entry[1]]))
    if not moved:
        yield Sentence("No other unobserved variable differs.")
        return
    yield table("largest changes", moved[:_MOST_CHANGES])
    if len(moved) > _MOST_CHANGES:
        yield Sentence(f"Not shown: {len(moved) - _MOST_CHANGES:,} more, with no larger change.")


def _beyond_rounding(after: list[float], before: list[float]) -> Floats:
    change = np.subtract(after, before)
    return change * (abs(change) > 1e-11 * np.array(before))
