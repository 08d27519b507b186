"""Integer-coded data with its labels."""

from dataclasses import dataclass

import numpy as np

from pgmext.core.arrays import MISSING, Integers
from pgmext.core.labels import Labels


@dataclass(frozen=True, eq=False)
class Dataset:
    """Observations of discrete variables.

    Attributes
    ----------
    variables : Labels
    states : tuple of Labels
    codes : ndarray of shape (variables, rows)
        State codes, with `MISSING` for a missing value. The integer type is the smallest that
        holds them, so widen before doing arithmetic.
    undeclared : tuple of int
        The variables whose states are merely the values that their columns showed.
    unknown_cells : int
        How many cells were coded as missing because they held no known state.
    """

    variables: Labels
    states: tuple[Labels, ...]
    codes: Integers
    undeclared: tuple[int, ...] = ()
    unknown_cells: int = 0

    @property
    def cards(self) -> tuple[int, ...]:
        return tuple(map(len, self.states))

    @property
    def rows(self) -> int:
        return self.codes.shape[1]

    @property
    def missing(self) -> Integers:
        """The number of missing values of each variable."""
        return np.array([np.count_nonzero(codes == MISSING) for codes in self.codes], np.int64)
