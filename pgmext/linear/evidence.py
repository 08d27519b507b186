"""From a QR factor to a posterior and its evidence, under either prior.

Both priors give the weights a variance of g times the noise's. Along a direction of the design
with singular value s, the data then leaves the share 1 / (1 + g s²) of that variance, and of the
response's component there. The determinant, the misfit and the posterior all follow from these
shares, so one singular value decomposition serves every g.

The default prior is flat for the intercept and 1/σ² for the noise, with g ~ InverseGamma(1/2, n/2):
Zellner and Siow's (1980) heavy-tailed prior on the scale, here on independent weights. Their
covariance g (XᵀX)⁻¹ would let a polynomial swing without bound in the gaps between the x values.
"""

import math

import numpy as np
from scipy import special
from scipy.linalg.lapack import dgejsv

from pgmext.core import Floats, PgmextError
from pgmext.linear.posterior import WeightPosterior
from pgmext.linear.priors import GaussianPrior
from pgmext.linear.qr import EPSILON, QR, Span

_NEGLIGIBLE = 1e-16
_LEAST_NOISE = 256 * EPSILON  # of the response's half range; with none, evidence could be infinite


def without_rounding(qr: QR, inputs: Span, response: Span) -> QR:
    """Zero the residuals that rounding alone could have left: of x, of y or in the factoring.

    Otherwise noise-free data would earn a higher degree for fitting its own rounding errors.
    """
    # Coarser inputs may well be exact whole numbers. If not, their rounding passes for noise.
    of_inputs = min(inputs.rounding.max(), math.sqrt(EPSILON))
    error = 4 * (of_inputs + response.rounding) + _LEAST_NOISE
    r = qr.r.copy()
    tails = np.cumsum(r[::-1, -1] ** 2)[::-1]
    r[1:, -1] *= tails[1:] > qr.rows * error**2
    return QR(r, qr.rows)


def last_place(y: Floats) -> float:
    """The power of ten to which all values are rounded; zero if they have over twelve decimals.

    >>> last_place(np.array([0.25, 3.0])), last_place(np.array([200.0, 1500.0]))
    (0.01, 100.0)
    """
    first = -math.floor(math.log10(max(np.abs(y).max(), 1)))
    return next((10.0**-k for k in range(max(first, -15), 12) if (y.round(k) == y).all()), 0.0)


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
    floor = n * _LEAST_NOISE**2
    residual, total = max(qr.residual(size), floor), max(qr.residual(1), floor)
    g, log_weights = _grid(n, s, total / residual)

    left = 1 / (1 + np.outer(g, s * s))
    squares = residual + left @ projected**2
    logs = log_weights + (np.log(left).sum(axis=1) - (n - 1) * np.log(squares / total)) / 2
    shares = np.exp(logs - logs.max())
    log_factor = logs.max() + math.log(shares.sum())  # against the intercept alone
    kept = shares > _NEGLIGIBLE
    g, left, squares, shares = g[kept], left[kept], squares[kept], shares[kept] / shares.sum()

    log_variance = np.log(squares / 2) - special.digamma((n - 1) / 2)
    misfit = (n - 1) * (residual + left**2 @ projected**2) / squares + 1 + (1 - left).sum(axis=1)
    constant = -n * (math.log(2 * math.pi) / 2 + math.log(response.half))
    fit = constant - shares @ (n * log_variance + misfit) / 2

    along = g[:, None] * left
    intercept = qr.r[0, -1] / qr.r[0, 0] + response.centre / response.half
    axes = np.zeros((size, len(s) + 1))
    axes[0, 0], axes[1:, 1:] = 1, vt.T
    return WeightPosterior(
        shares=shares,
        means=np.column_stack([np.full_like(g, intercept), (along * (s * projected)) @ vt]),
        axes=axes,
        along=np.column_stack([np.full_like(g, 1 / n), along]),
        across=g,
        noise=squares / (n - 1),
        freedom=n - 1,
        log_evidence=float(intercept_evidence(n, total, response) + log_factor),
        fit=float(fit),
    )


def intercept_evidence(n: int, squares: float, response: Span) -> float:
    """The constant that improper priors leave free, set to give the intercept alone no penalty."""
    log_variance = math.log(max(squares, n * _LEAST_NOISE**2) / 2) - special.digamma((n - 1) / 2)
    return float(-n * (math.log(2 * math.pi) + log_variance + 1) / 2 - n * math.log(response.half))


def crowding(columns: int, rows: int) -> float:
    """What divides the weights' prior scale when there are few rows to spare for the noise.

    Each column is expected to explain about as much as the noise does. As the columns come to
    outnumber the rows, no residual can correct that, and the prior alone would declare the noise
    negligible. So together they are expected to explain at most one such share for each spare row.
    """
    return math.sqrt(max(1, columns / max(rows - columns, 1)))


def _grid(n: int, singular: Floats, gain: float) -> tuple[Floats, Floats]:
    """Values of g and the logarithms of their prior weights, for the trapezoid rule in log g.

    The integrand is smooth and vanishes at both ends, so the rule's error falls exponentially
    with the step. `gain` is the total sum of squares over the residual one.
    """
    rank = int((singular > math.sqrt(EPSILON)).sum())
    if not singular.any():
        return np.ones(1), np.zeros(1)
    # Past the g at which the weakest direction is fitted, the integrand falls as g ** -steepness.
    steepness = (rank + 1) / 2
    weakest = min(max(singular[-1], EPSILON), 1)
    first = math.log(n / 2) - math.log(30 + 3 * steepness)
    last = math.log(n * gain / weakest**2) + 2 + 28 / steepness
    step = min(0.3, 0.65 / math.sqrt((len(singular) + 1) / 2))
    log_g = np.arange(first, last, step)
    g = np.exp(log_g)
    return g, math.log(step * math.sqrt(n / (2 * math.pi))) - (log_g + n / g) / 2


def gaussian_posterior(qr: QR, prior: GaussianPrior) -> WeightPosterior:
    """The posterior of all the factor's columns, as they are."""
    size, g = qr.r.shape[1] - 1, prior.weight_variance / prior.noise_variance
    u, s, v = _graded_svd(qr.r[:size, :size])
    projected, residual = qr.r[:size, -1] @ u, qr.residual(size)
    left = 1 / (1 + g * s * s)
    return gaussian(
        prior,
        qr.rows,
        mean=v @ (g * left * s * projected),
        axes=v,
        along=g * left,
        log_determinant=-np.log(left).sum(),
        squares=residual + float(left @ projected**2),
        misfit=residual + left**2 @ projected**2 + prior.noise_variance * (1 - left).sum(),
    )


def gaussian(
    prior: GaussianPrior,
    rows: int,
    *,
    mean: Floats,
    axes: Floats,
    along: Floats,
    log_determinant: float,
    squares: float,
    misfit: float,
) -> WeightPosterior:
    """A posterior of one Gaussian component.

    With K = I + g XXᵀ, `log_determinant` is K's, `squares` is yᵀK⁻¹y, and `misfit` is the
    posterior mean of the residual sum of squares.
    """
    noise = float(prior.noise_variance)
    constant = rows * math.log(2 * math.pi * noise)
    if not math.isfinite(log_determinant + squares / noise):
        raise PgmextError("The data is too large for this prior's variances: rescale one or other.")
    return WeightPosterior(
        shares=np.ones(1),
        means=mean[None],
        axes=axes,
        along=along[None],
        across=np.array([prior.weight_variance / noise]),
        noise=np.array([noise]),
        freedom=math.inf,
        log_evidence=-float(constant + log_determinant + squares / noise) / 2,
        fit=-float(constant + misfit / noise) / 2,
    )


def _graded_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """U, s and V by Jacobi's method, which stays accurate however the columns' units differ."""
    if len(matrix) < matrix.shape[1]:
        v, s, u = _graded_svd(matrix.T)
        return u, s, v
    scaled, u, v, work, _, _ = dgejsv(matrix, joba=2, jobr=0, jobp=1)
    return u, scaled * (work[0] / work[1]), v
