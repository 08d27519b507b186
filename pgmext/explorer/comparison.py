"""Two scenarios side by side: a pinned one, and the current one."""

from collections.abc import Iterable
from typing import NamedTuple

from pgmext.core import Captions, Floats, Query
from pgmext.report import Blocks, Heading, Table, format_probability

_MOST_CHANGES, _MOST_FINDINGS = 10, 30


class Side(NamedTuple):
    """Findings, and the posterior that they give each variable."""

    query: Query
    posteriors: list[Floats]

    def spell(self, most: int = 3) -> str:
        return Captions(self.query.network).spell(self.query.findings, most, self.query.settings)


def compare(pinned: Side, now: Side, target: int | None) -> Blocks:
    """The target's states, then the state that moved most of each variable that neither fixes."""
    network = now.query.network
    changes = list(map(_change, pinned.posteriors, now.posteriors))

    def table(title: str, entries: Iterable[tuple[int, int]]) -> Table:
        rows = [
            [
                Captions(network).spell(network.decode({v: state})),
                *(format_probability(side.posteriors[v][state]) for side in (pinned, now)),
                format_probability(changes[v][state], signed=True),
            ]
            for v, state in entries
        ]
        return Table([title, "pinned", "now", "change"], rows)

    yield Heading("Compared with the pinned scenario")
    yield f"Pinned: {pinned.spell(_MOST_FINDINGS) or 'no findings'}."
    yield f"Now: {now.spell(_MOST_FINDINGS) or 'no findings'}."
    if target is not None:
        yield table("target", ((target, state) for state in range(network.cards[target])))
    others = set(now.query.unobserved).intersection(pinned.query.unobserved) - {target}
    largest = {v: int(abs(changes[v]).round(12).argmax()) for v in others if changes[v].any()}
    moved = sorted(largest.items(), key=lambda entry: -abs(changes[entry[0]][entry[1]]))
    if not moved:
        yield "No other unobserved variable differs."
        return
    yield table("largest changes", moved[:_MOST_CHANGES])
    if len(moved) > _MOST_CHANGES:
        yield f"Not shown: {len(moved) - _MOST_CHANGES:,} more, with no larger change."


def _change(before: Floats, after: Floats) -> Floats:
    """Zero where it is only rounding."""
    return (after - before) * (abs(after - before) > 1e-11 * before)
