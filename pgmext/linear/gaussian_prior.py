"""The posterior and the evidence under a Gaussian prior, with noise of known variance.

The model is that of Bishop, *Pattern Recognition and Machine Learning*, sections 3.3 to 3.5. Here
g is the weights' variance over the noise's, so y has the noise's variance times K = I + g XXᵀ.

Powers of a year or of a Unix time are collinear far beyond a float's sixteen digits. So for
polynomials the rows are still factored in the Legendre basis, and only the small system that
remains is moved to powers and solved, in as many decimal digits as that takes. One Cholesky factor
serves every degree.
"""

import math
from dataclasses import dataclass, replace
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from itertools import product
from numbers import Real

import numpy as np
from numpy.polynomial.legendre import legmulx
from scipy.linalg.lapack import dgejsv

from pgmext.core import Floats, PgmextError, TooLargeError, progress
from pgmext.linear.design import QR, LegendreBasis, Span, chunks
from pgmext.linear.posterior import WeightPosterior

_MOST_WEIGHTS = 250
_WELL_CONDITIONED = 1e6

_decimals = np.frompyfunc(lambda value: Decimal(float(value)), 1, 1)


@dataclass(frozen=True)
class GaussianPrior:
    """Independent zero-mean Gaussian weights, and Gaussian noise of known variance.

    The weights are those of the columns as given: for a polynomial, of 1, x, x² and so on. So
    this prior depends on the units of x and y, and its evidence is an absolute density.

    Parameters
    ----------
    weight_variance, noise_variance : float

    See Also
    --------
    compare_polynomials, BayesianLinearModel, BayesianPolynomialRegressor : Take it as `prior`.

    Examples
    --------
    >>> GaussianPrior(weight_variance=200, noise_variance=0.09)
    GaussianPrior(weight_variance=200, noise_variance=0.09)
    """

    weight_variance: float
    noise_variance: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise PgmextError(f"{name} must be a positive, finite number, not {value!r}.")


def check_prior(prior: object) -> None:
    if not (prior is None or isinstance(prior, GaussianPrior)):
        raise PgmextError(f"prior must be a GaussianPrior or None, not {prior!r}.")


def gaussian_posterior(x: Floats, y: Floats, prior: GaussianPrior) -> WeightPosterior:
    """The posterior of the weights of the columns of `x`, as they are."""
    qr = QR(lambda rows: (x[rows], y[rows]), x.shape)
    size, g = x.shape[1], prior.weight_variance / prior.noise_variance
    u, s, v = _graded_svd(qr.r[:size, :size])
    projected = qr.r[:size, -1] @ u
    shrinkage = 1 / (1 + g * s * s)
    squares = qr.residual(size) + float(shrinkage @ projected**2)
    log_evidence = _log_density(prior, len(y), squares, -np.log(shrinkage).sum())
    return _one_gaussian(prior, v @ (g * shrinkage * s * projected), v, g * shrinkage, log_evidence)


def _graded_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """U, s and V by Jacobi's method, which stays accurate however the columns' units differ."""
    if len(matrix) < matrix.shape[1]:
        v, s, u = _graded_svd(matrix.T)
        return u, s, v
    scaled, u, v, work, _, _ = dgejsv(matrix, joba=2, jobr=0, jobp=1)
    return u, scaled * (work[0] / work[1]), v


def _log_density(prior: GaussianPrior, rows: int, squares: float, log_determinant: float) -> float:
    """The Gaussian log density of y, from yᵀK⁻¹y and the log determinant of K."""
    noise = float(prior.noise_variance)
    if not math.isfinite(log_determinant + squares / noise):
        raise PgmextError("The data is too large for this prior's variances: rescale one or other.")
    return -float(rows * math.log(2 * math.pi * noise) + log_determinant + squares / noise) / 2


def _one_gaussian(
    prior: GaussianPrior, mean: Floats, axes: Floats, variances: Floats, log_evidence: float
) -> WeightPosterior:
    noise = np.array([prior.noise_variance], float)
    g = prior.weight_variance / noise
    return WeightPosterior(np.ones(1), mean[None], axes, variances[None], g, noise, log_evidence)


class PowerPosteriors:
    """The posterior of each degree's powers, in coordinates where the weights are independent.

    Attributes
    ----------
    models : list of WeightPosterior
    to_basis, to_powers : ndarray of shape (weights, weights)
        They take those coordinates to the weights of `basis`, and to those of powers.
    coefficients : ndarray of shape (weights, weights)
        Column k has the mean weights of the first k + 1 powers. In floats, `to_powers` would lose
        them to cancellation.
    """

    def __init__(
        self, x: Floats, y: Floats, qr: QR, basis: LegendreBasis, prior: GaussianPrior
    ) -> None:
        size = basis.sizes[-1]
        if size > _MOST_WEIGHTS:
            raise TooLargeError(
                f"Polynomials under a GaussianPrior take up to {_MOST_WEIGHTS} weights, "
                f"not {size:,}. Lower max_degree, or use BayesianLinearModel."
            )
        with localcontext(prec=_digits(len(y), basis, prior), Emin=MIN_EMIN, Emax=MAX_EMAX) as now:
            g = _decimals(prior.weight_variance) / _decimals(prior.noise_variance)
            powers = _powers_in(basis)
            if np.linalg.cond(qr.r[:size, :size]) < _WELL_CONDITIONED:
                products = _products_of_qr(qr, powers, Span(y))
            else:
                products = _products_of_rows(x, y, basis)
            root = _inverse_root(products[:-1, :-1] + np.eye(size, dtype=object) / g)
            self.to_basis, self.to_powers = (powers @ root).astype(float), root.astype(float)

            # From here on, entry k is that of the model of the first k + 1 powers.
            mean = products[-1, :-1] @ root
            coefficients = np.cumsum(root * mean, axis=1)
            self.coefficients = coefficients.astype(float)
            squares = products[-1, -1] - np.cumsum(mean * mean)
            residuals = (squares - (coefficients**2).sum(axis=0) / g).astype(float)
            determined = np.cumsum(1 - ((root**2).sum(axis=0) / g).astype(float))
            now.prec = 20  # logarithms are slow in long decimals
            log_determinants = np.cumsum([float((g / entry**2).ln()) for entry in root.diagonal()])

        self.models = []
        for n in basis.sizes:
            evidence = _log_density(prior, len(y), float(squares[n - 1]), log_determinants[n - 1])
            fit = _log_density(prior, len(y), residuals[n - 1], 0) - determined[n - 1] / 2
            model = _one_gaussian(prior, mean[:n].astype(float), np.eye(n), np.ones(n), evidence)
            self.models.append(replace(model, fit=fit))


def _digits(rows: int, basis: LegendreBasis, prior: GaussianPrior) -> int:
    """Enough for the condition number of XᵀX + I/g, which is at most 1 + g ‖X‖²."""
    reach = float(np.max(np.abs(basis.span.centre) + basis.span.half))
    ratio = math.log10(prior.weight_variance) - math.log10(prior.noise_variance)
    powers = 2 * int(basis.degrees[-1]) * math.log10(max(reach, 1))
    return 50 + math.ceil(max(ratio, 0) + powers + math.log10(rows))


def _powers_in(basis: LegendreBasis) -> np.ndarray:
    """A column for each power of each input, with the weights of `basis` that add up to it."""
    centre, half = _decimals(basis.span.centre), _decimals(basis.span.half)
    matrix = _decimals(np.eye(len(basis.terms)))
    chains = [[0] for _ in centre]  # each input's columns so far
    for column, (_, source) in enumerate(basis.terms[1:], 1):
        chain = chains[source]
        lower = matrix[chain, chain[-1]]
        chain.append(column)
        matrix[chain, column] = centre[source] * np.append(lower, 0) + half[source] * legmulx(lower)
    return matrix


def _products_of_qr(qr: QR, powers: np.ndarray, response: Span) -> np.ndarray:
    """The inner products of the columns of powers and of y."""
    r = _decimals(qr.r)
    y = r[:, -1] * _decimals(response.half) + r[:, 0] * _decimals(response.centre)
    columns = np.column_stack([r[:, :-1] @ powers, y])
    return columns.T @ columns


def _products_of_rows(x: Floats, y: Floats, basis: LegendreBasis) -> np.ndarray:
    """The same, much more slowly, for x so bunched that the factor has lost digits too."""
    terms = [*basis.terms, (1, x.shape[1])]  # y comes last, as the first power of one more input
    products = np.zeros((len(terms), len(terms)), dtype=object)
    for rows in progress(chunks(len(y), 4 * len(terms)), "Summing powers"):
        values = _decimals(np.column_stack([x[rows], y[rows]]))
        columns = [_decimals(np.ones(len(values)))]
        for (_, source), below in zip(terms[1:], [*basis.below[1:], 0], strict=True):
            columns.append(columns[below] * values[:, source])
        sums: dict[object, Decimal] = {}  # x × x³ and x² × x² are summed once
        for (i, (p, first)), (j, (q, second)) in product(enumerate(terms), repeat=2):
            key = (p + q, first) if first == second else frozenset({i, j})
            if key not in sums:
                sums[key] = columns[i] @ columns[j]
            products[i, j] += sums[key]
    return products


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The inverse of the upper Cholesky factor."""
    root = np.eye(len(matrix), dtype=object)
    for k in range(len(matrix)):
        overlap = matrix[k, :k] @ root[:k, :k]
        root[:k, k] = -root[:k, :k] @ overlap
        root[: k + 1, k] /= (matrix[k, k] - overlap @ overlap).sqrt()
    return root
