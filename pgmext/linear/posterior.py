"""Posteriors over weights, and what they predict.

Every posterior here is a finite mixture of Student's t distributions, or one Gaussian. So is an
average of several, and so is any linear function of the weights, be it a prediction or a
coefficient in other units. Such functions are given as `features`, a row each.
Averaging over models is as in Hoeting, Madigan, Raftery and Volinsky, Statistical Science 14, 1999.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from pgmext.core import Floats, as_generator, check_level, check_memory, whole_number
from pgmext.linear.design import EPSILON, Span, chunks

_NEGLIGIBLE = 1e-7  # the share of a tail's probability that an interval may overlook
_CLOSE = 1e-5  # from this relative error, one more Newton step leaves about its square
_MOST_STEPS = 100
_NODES = chebyshev.chebpts1(64)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_FEW = 4 * len(_NODES)
_TOLERANCE = 1e-8  # of the narrowest interval


@dataclass(frozen=True, eq=False)
class WeightPosterior:
    """The posterior of one model, as components that share their principal axes.

    Attributes
    ----------
    shares : ndarray of shape (components,)
        Their probabilities.
    means : ndarray of shape (components, weights)
    axes : ndarray of shape (weights, directions)
        Orthonormal. With more weights than rows, they leave out what the data says nothing of.
    variances : ndarray of shape (components, directions)
        Squared scales along the axes, in multiples of `noise_variance`.
    prior_variance : ndarray of shape (components,)
        The same for every direction that the axes leave out.
    noise_variance : ndarray of shape (components,)
        The squared scale of the noise.
    log_evidence : float
    fit : float
        The posterior mean of the log likelihood, where a report needs it.
    freedom : float
        Degrees of freedom; infinite for a Gaussian.
    """

    shares: Floats
    means: Floats
    axes: Floats
    variances: Floats
    prior_variance: Floats
    noise_variance: Floats
    log_evidence: float
    fit: float = np.nan
    freedom: float = np.inf

    @property
    def size(self) -> int:
        return len(self.axes)

    def components(self, features: Floats, noise: bool, kept: Any = ...) -> Floats:
        """The `kept` components' locations and scales, stacked to shape (2, rows, components)."""
        features = features[:, : self.size]
        projected = features @ self.axes
        spread = projected**2 @ self.variances[kept].T + noise
        if self.axes.shape[1] < self.size:
            outside = ((features - projected @ self.axes.T) ** 2).sum(axis=1)
            spread += np.outer(outside, self.prior_variance[kept])
        scales = np.sqrt(spread * self.noise_variance[kept])
        return np.stack([features @ self.means[kept].T, scales])

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Weights of shape (count, weights)."""
        picked = rng.choice(len(self.shares), count, p=self.shares)
        normal = rng.standard_normal((count, self.size))
        projected = normal @ self.axes
        steps = (projected * np.sqrt(self.variances[picked])) @ self.axes.T
        if self.axes.shape[1] < self.size:
            outside = normal - projected @ self.axes.T
            steps += outside * np.sqrt(self.prior_variance[picked, None])
        variance = self.noise_variance[picked]
        if self.freedom < np.inf:
            variance = variance * self.freedom / rng.chisquare(self.freedom, count)
        return self.means[picked] + steps * np.sqrt(variance)[:, None]


@dataclass(frozen=True, eq=False)
class ModelAverage:
    """Nested models, weighed by their probabilities. The last has all the weights.

    The posteriors count the response in multiples of `unit`; the answers here are in its own.
    """

    models: Sequence[WeightPosterior]
    probabilities: Floats
    unit: float

    @property
    def size(self) -> int:
        return self.models[-1].size

    @cached_property
    def weights(self) -> Floats:
        """The posterior mean."""
        total = np.zeros(self.size)
        for model, probability in zip(self.models, self.probabilities, strict=True):
            total[: model.size] += probability * (model.shares @ model.means)
        return self.unit * total

    @property
    def noise(self) -> float:
        """A typical standard deviation of the noise: the geometric mean of its scale."""
        logs = [model.shares @ np.log(model.noise_variance) for model in self.models]
        return self.unit * float(np.exp(self.probabilities @ logs / 2))

    def mean(self, features: Floats) -> Floats:
        return features[:, : self.size] @ self.weights

    def std(self, features: Floats, noise: bool) -> Floats:
        """Infinite with two degrees of freedom or fewer, where the tails are that heavy."""
        freedom = self.models[0].freedom
        if freedom <= 2:
            return np.full(len(features), np.inf)
        variance = np.zeros(len(features))
        for model, probability in zip(self.models, self.probabilities, strict=True):
            for rows in chunks(len(features), len(model.shares)):
                locations, scales = model.components(features[rows], noise)
                locations -= self.mean(features[rows])[:, None] / self.unit
                moments = locations**2 + scales**2 / (1 - 2 / freedom)
                variance[rows] += probability * (moments @ model.shares)
        return self.unit * np.sqrt(variance)

    def interval(self, features: Floats, level: float, noise: bool) -> Floats:
        """The ends of equal-tailed intervals, of shape (2, rows)."""
        check_level(level)
        tail, freedom = (1 - level) / 2, self.models[0].freedom
        each = [p * model.shares for model, p in zip(self.models, self.probabilities, strict=True)]
        shares = np.concatenate(each)
        ascending = np.sort(shares)
        least = ascending[np.searchsorted(ascending.cumsum(), _NEGLIGIBLE * tail)]
        shares = shares[shares >= least]
        kept = [(model, part >= least) for model, part in zip(self.models, each, strict=True)]
        ends = np.empty((2, len(features)))
        for rows in chunks(len(features), len(shares)):
            parts = [model.components(features[rows], noise, k) for model, k in kept if k.any()]
            locations, scales = np.concatenate(parts, axis=2)
            ends[0, rows] = _quantile(tail, shares, locations, scales, freedom)
            ends[1, rows] = -_quantile(tail, shares, -locations, scales, freedom)
        return self.unit * ends

    def describe(self, features: Floats, level: float) -> dict[str, Floats]:
        """The mean, standard deviation and interval of coefficients, however large or small."""
        sizes = np.abs(features).max(axis=1)
        features = features / np.where(sizes > 0, sizes, 1)[:, None]
        low, high = self.interval(features, level, noise=False)
        std = np.where(sizes > 0, self.std(features, noise=False), 0)
        columns = {"mean": self.mean(features), "std": std, "low": low, "high": high}
        return {name: sizes * values for name, values in columns.items()}

    def draw(self, count: int, seed: int | np.random.Generator | None) -> Floats:
        """Weights of shape (count, weights), with zeros for those that a draw's model lacks."""
        whole_number(count, "count")
        check_memory(48.0 * count * self.size, f"Drawing {count:,} samples")
        rng = as_generator(seed)
        picked = rng.choice(len(self.models), count, p=self.probabilities)
        draws = np.zeros((count, self.size))
        for index in np.unique(picked):
            rows = np.flatnonzero(picked == index)
            draws[rows, : self.models[index].size] = self.models[index].draw(len(rows), rng)
        return self.unit * draws


def _quantile(
    tail: float, shares: Floats, locations: Floats, scales: Floats, freedom: float
) -> Floats:
    """Solve for each row's mixture by Newton's method, bisecting when that leaves the bracket."""
    quantiles = locations + scales * special.stdtrit(freedom, tail)
    low, high = quantiles.min(axis=1), quantiles.max(axis=1)
    # Beyond the data, unlikely degrees lie orders of magnitude away from the likeliest component.
    # So averages are taken on a scale that is linear near that one and logarithmic far from it.
    centre, width = quantiles[:, shares.argmax(), None], scales[:, shares.argmax(), None]

    def average(values: Floats, weights: Floats, rows: Any) -> Floats:
        logs = np.arcsinh((values - centre[rows]) / width[rows])
        return centre[rows, 0] + width[rows, 0] * np.sinh(logs @ weights / weights.sum())

    guess = average(quantiles, shares, slice(None)).clip(low, high)
    rows = np.flatnonzero(low < high)
    for _ in range(_MOST_STEPS):
        if not len(rows):
            break
        z = (guess[rows, None] - locations[rows]) / scales[rows]
        excess = special.stdtr(freedom, z) @ shares - tail
        low[rows] = np.where(excess < 0, guess[rows], low[rows])
        high[rows] = np.where(excess > 0, guess[rows], high[rows])
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            newton = guess[rows] - excess / ((_density(z, freedom) / scales[rows]) @ shares)
        inside = (low[rows] <= newton) & (newton <= high[rows])
        middle = average(np.column_stack([low[rows], high[rows]]), np.ones(2), rows)
        better = np.where(inside, newton, middle.clip(low[rows], high[rows]))
        done = (inside & (np.abs(excess) <= _CLOSE * tail)) | (better == guess[rows])
        guess[rows], rows = better, rows[~done]
    return guess


def _density(z: Floats, freedom: float) -> Floats:
    if freedom == np.inf:
        return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    height = -special.betaln(freedom / 2, 0.5) - np.log(freedom) / 2
    return np.exp(height - (freedom + 1) / 2 * np.log1p(z * z / freedom))


def interpolated(interval: Callable[[Floats], Floats], x: Floats) -> Floats:
    """``interval(x)``, of shape (2, len(x)), halving the range until a series is close enough.

    Each end of an interval is the root of a sum over hundreds of components, but it is a smooth
    function of x, and a Chebyshev series of modest length holds it to the accuracy of that root.
    """
    if len(x) <= _FEW:
        return interval(x)
    span = Span(x)
    if np.ptp(x) < span.half or span.rounding > _TOLERANCE:  # too few floats here for the nodes
        values, inverse = np.unique(x, return_inverse=True)
        return np.hstack([interval(values[rows]) for rows in chunks(len(values), 64)])[:, inverse]
    at_nodes = interval(span.centre + span.half * _NODES)
    series = _TO_SERIES @ at_nodes.T
    rounding = 16 * (EPSILON * np.abs(at_nodes).max() + span.rounding * np.ptp(at_nodes))
    ends = np.empty((2, len(x)))
    if np.abs(series[-8:]).max() <= _TOLERANCE * (at_nodes[1] - at_nodes[0]).min() + rounding:
        for rows in chunks(len(x), 16):
            ends[:, rows] = chebyshev.chebval(span(x[rows]), series)
    else:
        for side in (x < span.centre, x >= span.centre):
            ends[:, side] = interpolated(interval, x[side])
    return ends
