"""What a model says about a variable beside its probabilities."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Annotation:
    """A variable as its author presented it.

    Attributes
    ----------
    caption, description : str
    state_captions : tuple of str
        One for each state, or none.
    position : tuple of float, optional
        The centre of the node, in pixels to the right and down.
    bounds : tuple of float
        For states that are intervals, whatever their names: state ``i`` holds the numbers from
        ``bounds[i]`` to ``bounds[i + 1]``.
    role : {"", "target", "observation", "auxiliary"}
        Its part in a diagnosis.
    latent : bool
    """

    caption: str = ""
    description: str = ""
    state_captions: tuple[str, ...] = ()
    position: tuple[float, float] | None = None
    bounds: tuple[float, ...] = ()
    role: Literal["", "target", "observation", "auxiliary"] = ""
    latent: bool = False
