"""An integer-coded table of observations with its labels."""

from dataclasses import dataclass

from pgmext.core.labels import Labels
from pgmext.core.network import Integers

MISSING = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Observations of discrete variables.

    Attributes
    ----------
    variables : Labels
    states : tuple of Labels
    codes : ndarray of shape (variables, rows)
        State codes, with `MISSING` for a missing cell. The integer type is the smallest that holds
        them, so widen before doing arithmetic.
    """

    variables: Labels
    states: tuple[Labels, ...]
    codes: Integers

    @property
    def cards(self) -> tuple[int, ...]:
        return tuple(map(len, self.states))

    @property
    def rows(self) -> int:
        return self.codes.shape[1]
