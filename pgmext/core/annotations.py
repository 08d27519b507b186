"""What a model says about a variable beside its probabilities."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isfinite
from typing import Any, Literal

from pgmext.core.errors import PgmextError


@dataclass(frozen=True)
class Annotation:
    """A variable as its author presented it. A model keeps it in ``nodes[name]["annotation"]``.

    Attributes
    ----------
    caption, description : str
    state_captions : tuple of str
        One for each state, or none.
    position : tuple of float, optional
        The centre of the node, in pixels to the right and down.
    bounds : tuple of float
        For states that are intervals, whatever their names: state ``i`` holds the numbers between
        ``bounds[i]`` and ``bounds[i + 1]``.
    role : {"", "target", "observation", "auxiliary"}
        Its part in a diagnosis.
    latent : bool
        On a pgmpy model, ``model.latents`` decides.
    faults : tuple of bool
        For each state, whether a diagnosis counts it as a fault; or none.

    See Also
    --------
    read_network, write_network

    Examples
    --------
    >>> import pgmext as px
    >>> model = px.example_network("gene")
    >>> model.nodes["C"]["annotation"] = Annotation(caption="Reporter gene")
    >>> px.as_network(model).encode({"Reporter gene": "active"})
    {2: 0}
    """

    caption: str = ""
    description: str = ""
    state_captions: tuple[str, ...] = ()
    position: tuple[float, float] | None = None
    bounds: tuple[float, ...] = ()
    role: Literal["", "target", "observation", "auxiliary"] = ""
    latent: bool = False
    faults: tuple[bool, ...] = ()

    def __post_init__(self) -> None:
        if self.role not in ("", "target", "observation", "auxiliary"):
            raise PgmextError(f"A role is target, observation or auxiliary, not {self.role!r}.")
        if not all(
            isinstance(x, str) for x in (self.caption, self.description, *self.state_captions)
        ):
            raise PgmextError("Captions and descriptions must be text.")
        if self.position is not None and list(map(isfinite, self.position)) != [True, True]:
            raise PgmextError(f"A position is two finite numbers, not {self.position!r}.")
        if not are_bounds(self.bounds):
            raise PgmextError(f"Bounds must be numbers in order, not {self.bounds!r}.")

    def for_states(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> "Annotation":
        """The same for a variable whose states were `old`. Bounds survive only a reversal.

        >>> Annotation(bounds=(0, 1, 5)).for_states(["low", "high"], ["high", "low"]).bounds
        (5, 1, 0)
        """
        old, new = list(old), list(new)
        counts = {len(self.state_captions), len(self.faults)} - {0, len(old)}
        if counts or len(self.bounds) not in (0, len(old) + 1):
            raise PgmextError(
                f"{len(old)} states take {len(old)} state captions and {len(old) + 1} bounds, "
                "and a fault mark each or none."
            )
        if old == new:
            return self

        def moved(values: Sequence[Any], blank: object) -> tuple[Any, ...]:
            by_state = dict(zip(old, values, strict=False))
            kept = tuple(by_state.get(state, blank) for state in new)
            return kept if any(kept) else ()

        captions, faults = moved(self.state_captions, ""), moved(self.faults, False)
        bounds = self.bounds[::-1] if old == new[::-1] else ()
        return replace(self, state_captions=captions, faults=faults, bounds=bounds)


def find_caption(label: object, captions: Sequence[str]) -> int | None:
    """The position of the only caption that reads `label`."""
    unique = isinstance(label, str) and label and captions.count(label) == 1
    return captions.index(label) if unique else None


def are_bounds(numbers: Sequence[float]) -> bool:
    """Whether they never fall, or never rise."""
    steps = list(pairwise(numbers))
    return all(a <= b for a, b in steps) or all(a >= b for a, b in steps)
