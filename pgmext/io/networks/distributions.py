"""Distributions as tools really save them: rounded, unnormalised or left empty.

Authors leave a distribution empty, as zeros or NaN, where its parents' states cannot occur
together. Any numbers would then give the same answers, so it is made uniform, once inference has
shown that the author was right.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Floats, Network
from pgmext.core.network import ROUNDED

NEGLIGIBLE = 1e-6  # what one minus the other entries can leave in single precision


def are_distributions(values: Floats) -> bool:
    """Whether the numbers along the last axis are probabilities that sum to about one."""
    with np.errstate(all="ignore"):
        return bool(values.min() >= 0 and np.abs(values.sum(axis=-1) - 1).max() <= ROUNDED)


def mend(cpd: Floats, normalise: bool) -> tuple[Floats, NDArray[np.bool_]]:
    """The CPD without rounding below zero or empty distributions, and which were empty.

    >>> mend(np.array([[10, 90], [1, -1e-7], [0, 0]]), normalise=True)[0].tolist()
    [[0.1, 0.9], [1.0, 0.0], [0.5, 0.5]]
    """
    empty = np.asarray(np.isnan(cpd).all(axis=-1) | (cpd == 0).all(axis=-1))
    cpd = np.where((cpd < 0) & (cpd >= -NEGLIGIBLE), 0.0, cpd)
    cpd[empty] = 1 / cpd.shape[-1]
    if normalise:
        sums = cpd.sum(axis=-1, keepdims=True)
        np.divide(cpd, sums, out=cpd, where=(sums > 0) & (np.abs(sums - 1) > ROUNDED))
    return cpd, empty


def first_possible(
    network: Network, variables: Sequence[int], among: NDArray[np.bool_] | None
) -> dict[int, int] | None:
    """The first configuration of `variables` that is marked in `among` and can occur."""
    if among is None or not among.any():
        return None
    from pgmext.engine import Engine

    possible = among & (Engine(network).joint(variables, {}) > 0) if variables else among
    cases = np.argwhere(possible)[:1].tolist()
    return dict(zip(variables, cases[0], strict=True)) if cases else None


def format_distributions(cpd: Floats, separator: str = " ") -> list[str]:
    """Each distribution of a CPD as text, in the fewest digits that give the same bits back."""
    return [separator.join(map(repr, row)) for row in cpd.reshape(-1, cpd.shape[-1]).tolist()]
