"""The two kinds of array: probabilities, and the codes of states."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]

MISSING = -1


def code_type(states: int) -> np.dtype[Any]:
    """The smallest integer type for the codes of so many states, their number, and `MISSING`.

    >>> code_type(127), code_type(128)
    (dtype('int8'), dtype('int16'))
    """
    return np.min_scalar_type(-states - 1)
