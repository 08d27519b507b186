"""Three priors on the gradient, each fitted to the image: Gaussian, Student-t and Laplace.

The Student-t gives the variational posterior. It is a Gaussian whose precision is itself uncertain.
Each square of four neighbouring pixels has one such precision, its weight, shared by both
directions of the gradient there. Given the weights the posterior is Gaussian, and given the
posterior

    weight = τ / (Var(gradient) + E[gradient]² + ε).

Flat regions come to be tied tightly and edges loosely. τ = 1 would maximise the marginal
likelihood, as sparse Bayesian learning does (Tipping, 2001), and with a weight a pixel that
overfits. Where the gradients stand clear of the noise the intervals come out too narrow, so τ is
set a little lower; where they do not, noise is kept as detail, so τ is set a little higher. It
moves in proportion to the share of the pixels that the data determine, since a fixed τ below 1
would send the weights to zero wherever little is measured.

The Laplace prior, also called total variation, gives the MAP image. Its penalty Σ |gradient|
charges a sharp edge no more than a slow ramp of the same height, so edges survive while small
differences go to exactly zero (Rudin, Osher and Fatemi, 1992). The solver is the alternating
direction method of multipliers, ADMM (Boyd and others, 2011, section 6.4).
"""

import numpy as np

from pgmext.core import Floats, progress
from pgmext.imaging.inverse_problem import ImageMoments, InverseProblem, gradient

_EPSILON = 0.002  # in noise variances: smaller gradients than this all count as flat
# Under equal weights a square on the border has this much more variance, for want of neighbours.
# Taken at face value it would loosen the border and leave the noise there.
_BORDER = 1.12
# The plain update creeps. These reach the same fixed point in far fewer steps.
_STRIDE, _MOMENTUM = 1.5, 0.6
_TOLERANCE, _MAX_STEPS = 0.015, 60

_RELAXATION, _ADMM_TOLERANCE, _ADMM_STEPS = 1.8, 2e-3, 2000


class GaussianGradientPrior:
    """One weight for the whole image, which maximises the marginal likelihood."""

    def __init__(self, problem: InverseProblem) -> None:
        self._exposure = problem.exposure
        sketch = problem.smoother(0.02)(np.zeros((2, *problem.shape)))  # a first look at the scale
        squares = _by_square(gradient(sketch) ** 2)
        self._weights = np.full_like(squares, 0.5 / (squares.mean() + _EPSILON))

    @property
    def weights(self) -> Floats:
        """The precision of each difference: the mean of the squares on its two sides."""
        around = np.pad(self._weights, 1, mode="edge")
        return np.stack([around[1:, 1:] + around[1:, :-1], around[1:, 1:] + around[:-1, 1:]]) / 2

    def update(self, moments: ImageMoments) -> float:
        """Refit to the posterior that `weights` gave; return the relative change asked for."""
        squares = (gradient(moments.mean) ** 2).sum(axis=0)
        ratio = self._determined(moments) / (self._weights.mean() * (squares.mean() + _EPSILON))
        self._weights = self._weights * ratio
        return abs(np.log(ratio))

    def _determined(self, moments: ImageMoments) -> float:
        """The share of the image's degrees of freedom that the data fix, and not the prior."""
        pixels = moments.mean.size
        return max(pixels - 1 - np.vdot(self.weights, moments.gradient_variance), 0.5) / pixels


class StudentGradientPrior(GaussianGradientPrior):
    """A weight for each square of four pixels."""

    _step: Floats | float = 0.0

    def update(self, moments: ImageMoments) -> float:
        variance = _by_square(moments.gradient_variance)
        variance[[0, -1]] /= _BORDER
        variance[:, [0, -1]] /= _BORDER
        squares = _by_square(gradient(moments.mean) ** 2)
        determined, noisiness = self._determined(moments), 2 / (2 + squares.mean())
        # This is 1, but for the borders and for any sampling error in the variances.
        tau = np.mean(self._weights * variance) + determined
        tau += (0.85 * noisiness - 0.3) * determined * self._exposure
        change = np.log(tau / (variance + squares + _EPSILON) / self._weights)
        self._step = _STRIDE * change + _MOMENTUM * self._step
        self._weights = self._weights * np.exp(self._step)
        return np.sqrt(np.mean(change**2))


def fit_prior(problem: InverseProblem, prior: GaussianGradientPrior) -> tuple[Floats, ImageMoments]:
    """Update `prior` and the posterior in turn until they agree; return weights and posterior."""
    for _ in progress(iter(range(_MAX_STEPS)), "Fitting the prior"):
        weights = prior.weights
        moments = problem.moments(weights)
        if prior.update(moments) < _TOLERANCE:
            break
    return weights, problem.final_moments(weights, moments)


def _by_square(squares: Floats) -> Floats:
    """From squared differences, the squared gradient at the centre of each four pixels."""
    down, right = squares[0, :-1], squares[1, :, :-1]
    return (down[:, :-1] + down[:, 1:] + right[:-1] + right[1:]) / 2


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
    enough = _ADMM_TOLERANCE * threshold * np.sqrt(state.size)
    for _ in range(_ADMM_STEPS):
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
