"""The MAP image under a Laplace prior on each difference, also called total variation.

The penalty Σ |gradient| charges a sharp edge no more than a slow ramp of the same height, so edges
survive while small differences go to exactly zero (Rudin, Osher and Fatemi, 1992). The solver is
the alternating direction method of multipliers, ADMM (Boyd and others, 2011, section 6.4).
"""

import numpy as np

from pgmext.core import Floats
from pgmext.imaging.gradients import gradient
from pgmext.imaging.inverse_problem import InverseProblem

_RELAXATION, _TOLERANCE, _MAX_STEPS = 1.8, 2e-3, 2000


def laplace_rate(image: Floats) -> float:
    """The prior's rate, from the size of the gradients in an estimate of the image."""
    return 0.5 / _typical_gradient(image)


def laplace_map(problem: InverseProblem, rate: float, start: Floats) -> Floats:
    """Minimise ½ |forward(image) - values|² + rate × Σ |gradient| by ADMM.

    The gradient gets a copy of its own. Each step fits the image to the values and the copy,
    shrinks the copy towards zero, and remembers by how much the two still disagree.
    """
    threshold = _typical_gradient(start)
    smooth = problem.smoother(rate / threshold)
    state = gradient(start).astype(np.float32)  # the copy plus the scaled dual variable
    enough = _TOLERANCE * threshold * np.sqrt(state.size)
    for _ in range(_MAX_STEPS):
        dual = state.clip(-threshold, threshold)
        copy = state - dual
        image = smooth(copy - dual)
        disagreement = gradient(image) - copy
        if np.linalg.norm(disagreement) < enough:
            break
        state += _RELAXATION * disagreement
    return image.astype(float)


def _typical_gradient(image: Floats) -> float:
    # An estimate has lost the gradients that the noise hides, so half the noise is added back.
    return float(np.abs(gradient(image)).sum(axis=0).mean()) + 0.5
