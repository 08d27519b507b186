"""Linear Gaussian networks, in closed form (Shachter and Kenley, 1989).

Each variable is an intercept, plus weights times its parents, plus its own noise: x = b + Wx + e.
So x = (I − W)⁻¹(b + e), which is normal.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmext.core import Floats


class Normal(NamedTuple):
    """A multivariate normal distribution. `mean` may have a row for each of several cases."""

    mean: Floats
    covariance: Floats

    def given(self, observed: Sequence[int], values: Floats) -> "Normal":
        """The distribution of all the variables, once the `observed` ones have these values."""
        across = self.covariance[list(observed)]
        gain = np.linalg.solve(across[:, list(observed)], across)
        mean = self.mean + (values - self.mean[list(observed)]) @ gain
        return Normal(mean, self.covariance - across.T @ gain)

    def log_density(self, rows: Floats) -> float:
        """Summed over the rows."""
        deviations = (rows - self.mean).T
        distances = deviations * np.linalg.solve(self.covariance, deviations)
        volume = np.linalg.slogdet(2 * np.pi * self.covariance)[1]
        return float(-(distances.sum() + len(rows) * volume) / 2)


def joint_normal(intercepts: Floats, weights: Floats, deviations: Floats) -> Normal:
    """The joint distribution. ``weights[child, parent]`` is zero where there is no edge.

    Examples
    --------
    >>> joint_normal(np.array([1, 0]), np.array([[0, 0], [2, 0]]), np.ones(2)).covariance.round(9)
    array([[1., 2.],
           [2., 5.]])
    """
    effects, longer = np.eye(len(weights)), weights
    for _ in range(len(weights).bit_length()):  # I + W + W² + …, a sum over paths that keeps zeros
        effects, longer = effects + longer @ effects, longer @ longer
    return Normal(effects @ intercepts, (effects * deviations**2) @ effects.T)


def residuals(responses: Floats, predictors: Floats) -> Floats:
    """What is left after least squares on an intercept and the columns of `predictors`."""
    responses, predictors = responses - responses.mean(axis=0), predictors - predictors.mean(axis=0)
    return responses - predictors @ np.linalg.lstsq(predictors, responses)[0]


def partial_correlation(pair: Floats, given: Floats) -> float:
    """The correlation between the residuals of two columns."""
    x, y = residuals(pair, given).T
    return float(x @ y / np.sqrt((x @ x) * (y @ y)))
