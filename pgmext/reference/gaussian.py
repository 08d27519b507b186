"""Linear Gaussian networks, in closed form (Shachter and Kenley, 1989).

Each variable is an intercept, plus weights times its parents, plus its own noise: x = b + Wx + e.
So x = (I − W)⁻¹(b + e), which is normal.
"""

from collections.abc import Callable, Sequence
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


def least_squares(
    predictors: Floats, response: Floats, weights: Floats | None = None
) -> Callable[[Floats], Floats]:
    """The plane that has the least weighted sum of squared errors, as a function of rows.

    Examples
    --------
    >>> least_squares(np.array([[0], [1]]), np.array([1, 3]))(np.array([[2]])).round(9)
    array([5.])
    """
    centre, level = np.average(predictors, 0, weights), np.average(response, 0, weights)
    roots = np.sqrt(np.ones(len(response)) if weights is None else weights)
    slopes = np.linalg.lstsq((predictors - centre) * roots[:, None], (response - level) * roots)[0]
    return lambda rows: level + (rows - centre) @ slopes


def canonical_correlations(x: Floats, y: Floats) -> Floats:
    """The cosines of the angles between the spaces that two sets of centred columns span."""
    first, second = (np.linalg.qr(side - side.mean(axis=0))[0] for side in (x, y))
    return np.linalg.svd(first.T @ second, compute_uv=False)


def f_ratio(test: str, squares: Floats, rows: int, p: int, q: int) -> tuple[float, ...]:
    """A statistic of the squared canonical correlations of `p` columns with `q` columns.

    After it come the two degrees of freedom and the value of its F approximation (Muller and
    Peterson, 1984). That of Roy's root is an upper bound, and is not symmetric.
    """
    s, top = min(p, q), p * q
    bottom: float
    if test == "PillaiTrace":
        value, bottom = squares.sum(), s * (rows - 1 + s - p - q)
        odds = value / (s - value)
    elif test == "HotellingLawley":
        value, bottom = (squares / (1 - squares)).sum(), s * (rows - p - q - 2) + 2
        odds = value / s
    elif test == "WilksLambda":
        power = np.sqrt((top**2 - 4) / (p**2 + q**2 - 5)) if s > 1 else 1
        value, bottom = (1 - squares).prod(), power * (rows - (p + q + 3) / 2) - top / 2 + 1
        odds = value ** (-1 / power) - 1
    else:
        value, top, bottom = squares.max(), p, rows - p - 1
        odds = value / (1 - value)
    return value, top, bottom, odds * bottom / top
