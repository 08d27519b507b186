"""The posterior and the evidence under the default prior, which needs no settings.

The prior is flat for the intercept and 1/σ² for the noise. The other weights have a variance of
g σ², with g ~ InverseGamma(1/2, n/2): Zellner and Siow's (1980) heavy-tailed prior on the scale,
here on independent weights. Their covariance g (XᵀX)⁻¹ would let a polynomial swing without bound
in the gaps between the x values.

Along a direction of the design with singular value s, the data leaves the share 1 / (1 + g s²) of
the prior variance, and of the response's component there. The determinant, the misfit and the
posterior all follow from this shrinkage, so one singular value decomposition serves every g.
"""

import math

import numpy as np
from scipy import special

from pgmext.core import Floats, PgmextError
from pgmext.linear.design import EPSILON, QR, Span
from pgmext.linear.posterior import WeightPosterior

_NEGLIGIBLE = 1e-16
_LEAST_NOISE = 256 * EPSILON  # of the response's half range; with none, evidence could be infinite


def default_posterior(qr: QR, scales: Floats, response: Span) -> WeightPosterior:
    """The posterior of an intercept and of the next columns, centred and times `scales`.

    The factor's first column is the constant, and its last is the mapped response. The weights
    are in multiples of the response's half range.
    """
    n, size = qr.rows, len(scales) + 1
    if n < 2:
        raise PgmextError("The noise cannot be learned from one sample: give at least two points.")
    # Below its first row, the factor is that of the centred columns.
    u, s, vt = np.linalg.svd(qr.r[1:size, 1:size] * scales, full_matrices=False)
    projected = qr.r[1:size, -1] @ u
    residual, total = (max(qr.residual(k), n * _LEAST_NOISE**2) for k in (size, 1))
    g, log_prior = _grid(n, s, total / residual)

    shrinkage = 1 / (1 + np.outer(g, s * s))
    squares = residual + shrinkage @ projected**2
    logs = log_prior + (np.log(shrinkage).sum(axis=1) - (n - 1) * np.log(squares / total)) / 2
    odds = np.exp(logs - logs.max())
    log_bayes_factor = logs.max() + math.log(odds.sum())  # against the intercept alone
    kept = odds > _NEGLIGIBLE
    g, shrinkage, squares, shares = g[kept], shrinkage[kept], squares[kept], odds[kept] / odds.sum()

    # Given g, the posterior mean of the residual sum of squares over σ².
    misfit = (n - 1) * (residual + shrinkage**2 @ projected**2) / squares
    misfit += 1 + (1 - shrinkage).sum(axis=1)

    variances = g[:, None] * shrinkage
    intercept = qr.means[-1] + response.centre / response.half
    axes = np.zeros((size, len(s) + 1))
    axes[0, 0], axes[1:, 1:] = 1, vt.T
    return WeightPosterior(
        shares=shares,
        means=np.column_stack([np.full_like(g, intercept), (variances * (s * projected)) @ vt]),
        axes=axes,
        variances=np.column_stack([np.full_like(g, 1 / n), variances]),
        prior_variance=g,
        noise_variance=squares / (n - 1),
        freedom=n - 1,
        log_evidence=intercept_evidence(n, total, response) + float(log_bayes_factor),
        fit=float(shares @ (_log_normaliser(n, squares, response) - misfit / 2)),
    )


def intercept_evidence(n: int, squares: float, response: Span) -> float:
    """The constant that improper priors leave free, set to give the intercept alone no penalty."""
    return float(_log_normaliser(n, max(squares, n * _LEAST_NOISE**2), response) - n / 2)


def _log_normaliser(n: int, squares: Floats | float, response: Span) -> Floats:
    """The posterior mean of -n/2 log(2πσ²), in the response's own units."""
    log_variance = np.log(squares / 2) - special.digamma((n - 1) / 2)
    return -n * ((math.log(2 * math.pi) + log_variance) / 2 + math.log(response.half))


def _grid(n: int, singular: Floats, gain: float) -> tuple[Floats, Floats]:
    """Values of g and the logarithms of their prior weights, for the trapezoid rule in log g.

    The integrand is smooth and vanishes at both ends, so the rule's error falls exponentially
    with the step. `gain` is the total sum of squares over the residual one.
    """
    if not singular.any():
        return np.ones(1), np.zeros(1)
    # Past the g at which the weakest direction is fitted, the integrand falls as g ** -steepness.
    steepness = (np.count_nonzero(singular > math.sqrt(EPSILON)) + 1) / 2
    weakest = min(max(singular[-1], EPSILON), 1)
    first = math.log(n / 2) - math.log(30 + 3 * steepness)
    last = math.log(n * gain / weakest**2) + 2 + 28 / steepness
    step = min(0.3, 0.65 / math.sqrt((len(singular) + 1) / 2))
    log_g = np.arange(first, last, step)
    g = np.exp(log_g)
    return g, math.log(step * math.sqrt(n / (2 * math.pi))) - (log_g + n / g) / 2


def crowding(columns: int, rows: int) -> float:
    """What divides the weights' prior scale when there are few rows to spare for the noise.

    Each column is expected to explain about as much as the noise does. As the columns come to
    outnumber the rows, no residual can correct that, and the prior alone would declare the noise
    negligible. So together they are expected to explain at most one such share for each spare row.
    """
    return math.sqrt(max(1, columns / max(rows - columns, 1)))


def zero_rounding_errors(qr: QR, inputs: Span, response: Span) -> None:
    """Zero the residuals that rounding alone could have left: of x, of y or in the factoring.

    Otherwise noise-free data would earn a higher degree for fitting its own rounding errors.
    """
    # Coarser inputs may well be exact whole numbers. If not, their rounding passes for noise.
    of_inputs = min(inputs.rounding.max(), math.sqrt(EPSILON))
    error = 4 * (of_inputs + response.rounding) + _LEAST_NOISE
    residuals = np.cumsum(qr.r[::-1, -1] ** 2)[::-1]
    qr.r[1:, -1] *= residuals[1:] > qr.rows * error**2
