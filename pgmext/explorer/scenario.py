"""What the user has entered on the page. Variables and states go by the text of their names."""

import json
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pgmext.core import PgmextError


@dataclass(frozen=True)
class Scenario:
    """The body of every question.

    Attributes
    ----------
    evidence, do : dict
        In the order entered. The page sends pairs, as JavaScript would sort keys like ``"7"``.
    target, state : str, optional
        The variable to explain, and the state of it to follow.
    ends : list of str
        The two variables of a d-separation trace, or none.
    pinned : Scenario, optional
    boxes : dict
        For a layout: the width and height of each variable to be drawn.
    """

    evidence: dict[str, Any] = field(default_factory=dict)
    do: dict[str, str] = field(default_factory=dict)
    target: str | None = None
    state: str | None = None
    ends: list[str] = field(default_factory=list)
    pinned: "Scenario | None" = None
    boxes: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def parse(cls, body: bytes) -> "Scenario":
        try:
            return cls._of(json.loads(body, parse_int=float))
        except (TypeError, ValueError, RecursionError) as error:
            raise PgmextError("This is not a scenario that the page could have sent.") from error

    @classmethod
    def _of(cls, fields: Any) -> "Scenario":
        sent: Any = cls(**fields)
        boxes = {name: (float(width), float(height)) for name, width, height in sent.boxes}
        ends, lengths = [*map(str, sent.ends)], chain(*boxes.values())
        if len(ends) not in (0, 2) or not all(0 < length < 10_000 for length in lengths):
            raise ValueError
        target, state = (None if name is None else str(name) for name in (sent.target, sent.state))
        pinned = None if sent.pinned is None else cls._of(sent.pinned)
        return cls(dict(sent.evidence), dict(sent.do), target, state, ends, pinned, boxes)

    @property
    def followed(self) -> Any:
        """The target as `explain` takes it."""
        return self.target if self.state is None else {self.target: self.state}

    def as_python(self, loading: str, *, directed: bool) -> str:
        """The lines that reproduce what the page shows. Names enter only through `repr`."""
        given = "evidence, do=do" if self.do else "evidence"
        lines = ["import pgmext as px", "", loading, f"evidence = {self.evidence!r}"]
        lines += [f"do = {self.do!r}"] if self.do else []
        lines.append(f"marginals = px.ExactInference(model).marginals({given})")
        if pinned := self.pinned:
            do = f", do={pinned.do!r}" if pinned.do else ""
            lines.append(f"pinned = px.ExactInference(model).marginals({pinned.evidence!r}{do})")
        if self.target is None:
            lines.append("print(marginals)")
        else:
            lines.append(f"print(px.explain(model, {self.followed!r}, {given}))")
        if self.target is not None and directed:
            lines.append(f"print(px.next_measurement(model, {self.target!r}, evidence={given}))")
        if self.ends:
            x, y = self.ends
            lines.append(f"print(px.trace_dseparation(model, {x!r}, {y!r}, {given}))")
        return "\n".join(lines) + "\n"
