"""Sets of variables as integers with one bit for each. A graph is a list of parent sets."""

from collections.abc import Iterable


def members(mask: int) -> list[int]:
    """The variables in a set.

    >>> members(0b1010)
    [1, 3]
    """
    variables = []
    while mask:
        lowest = mask & -mask
        variables.append(lowest.bit_length() - 1)
        mask ^= lowest
    return variables


def mask_of(variables: Iterable[int]) -> int:
    """The set of some distinct variables."""
    return sum(1 << v for v in variables)
