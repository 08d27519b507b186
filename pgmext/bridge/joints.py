"""pgmpy's joint distributions to arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pgmext.bridge.factors import factor_axes
from pgmext.core import Floats, Labels, PgmextError
from pgmext.core.network import ROUNDED

if TYPE_CHECKING:
    from pgmpy.factors.discrete import DiscreteFactor


def as_joint(joint: DiscreteFactor) -> tuple[Labels, list[Labels], Floats]:
    """The variables, their states, and the checked, normalised array with an axis for each."""
    if not (hasattr(joint, "cardinality") and hasattr(joint, "values")):
        raise PgmextError(f"Expected a pgmpy DiscreteFactor, not {type(joint).__name__}.")
    values = np.asarray(joint.values, float)
    if not values.min() >= 0:
        raise PgmextError("The joint distribution holds a negative number or NaN.")
    if not abs(values.sum() - 1) <= ROUNDED:
        raise PgmextError(
            f"The joint distribution sums to {values.sum():g}; it must be within 0.01 of one. "
            "If it holds counts or weights, call its normalize() first."
        )
    axes = factor_axes(joint)
    return Labels(axes), list(axes.values()), values / values.sum()
