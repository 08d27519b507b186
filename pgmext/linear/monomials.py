"""The Gaussian prior on plain powers of x.

Powers of a year or of a Unix time are collinear far beyond a float's sixteen digits. So the rows
are still factored in the Legendre basis, and only the small system that remains is moved to powers
and solved, in as many decimal digits as that takes. One Cholesky factor serves every degree.
The model is that of Bishop, *Pattern Recognition and Machine Learning*, sections 3.3 to 3.5.
"""

import math
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Floats, TooLargeError, progress
from pgmext.linear.basis import Basis
from pgmext.linear.evidence import gaussian
from pgmext.linear.posterior import WeightPosterior
from pgmext.linear.priors import GaussianPrior
from pgmext.linear.qr import QR, Span, chunks

MOST_WEIGHTS = 250
_WELL_CONDITIONED = 1e6

_decimals = np.frompyfunc(lambda value: Decimal(float(value)), 1, 1)


def monomial_posteriors(
    x: Floats, y: Floats, qr: QR, basis: Basis, response: Span, prior: GaussianPrior
) -> tuple[list[WeightPosterior], Floats, Floats, list[Floats]]:
    """Each degree's posterior, in coordinates where its weights are independent.

    Also returns the matrices that take those coordinates to weights of `basis` and of powers,
    and each degree's mean weights of powers, which floats would lose to cancellation.
    """
    size = basis.sizes[-1]
    if size > MOST_WEIGHTS:
        raise TooLargeError(
            f"Polynomials under a GaussianPrior take up to {MOST_WEIGHTS} weights, not {size:,}. "
            "Lower max_degree, or use BayesianLinearModel."
        )
    with localcontext(prec=_digits(qr, basis, prior), Emin=MIN_EMIN, Emax=MAX_EMAX):
        g = _decimals(prior.weight_variance) / _decimals(prior.noise_variance)
        to_basis = basis.from_powers(Decimal)
        if np.linalg.cond(qr.r[:size, :size]) < _WELL_CONDITIONED:
            products = _products_of_qr(qr, to_basis, response)
        else:
            products = _products_of_rows(x, y, basis)
        whitening = _inverse_root(products[:-1, :-1] + np.eye(size, dtype=object) / g)
        mean = products[-1, :-1] @ whitening
        squares = products[-1, -1] - np.cumsum(mean * mean)
        weights = np.cumsum(whitening * mean, axis=1)
        # Each of these takes away the prior's part: of a sum of squares, and of a precision.
        misfits = (squares - (weights**2).sum(axis=0) / g).astype(float)
        learned = np.cumsum(1 - ((whitening**2).sum(axis=0) / g).astype(float))
        ratios = [g / entry**2 for entry in whitening.diagonal()]
        mix = (to_basis @ whitening).astype(float)
    with localcontext(prec=20, Emin=MIN_EMIN, Emax=MAX_EMAX):
        log_determinants = np.cumsum([float((+ratio).ln()) for ratio in ratios])
    posteriors = [
        gaussian(
            prior,
            qr.rows,
            mean=mean[:count].astype(float),
            axes=np.eye(count),
            along=np.ones(count),
            log_determinant=log_determinants[count - 1],
            squares=float(squares[count - 1]),
            misfit=misfits[count - 1] + prior.noise_variance * learned[count - 1],
        )
        for count in basis.sizes
    ]
    means = [weights[:count, count - 1].astype(float) for count in basis.sizes]
    return posteriors, mix, whitening.astype(float), means


def _products_of_qr(qr: QR, to_basis: NDArray[Any], response: Span) -> NDArray[Any]:
    """The inner products of the columns of powers and of y."""
    r = _decimals(qr.r)
    y = r[:, -1] * _decimals(response.half) + r[:, 0] * _decimals(response.centre)
    columns = np.column_stack([r[:, :-1] @ to_basis, y])
    return columns.T @ columns


def _products_of_rows(x: Floats, y: Floats, basis: Basis) -> NDArray[Any]:
    """The same, much more slowly, for x so bunched that the factor has lost digits too."""
    terms = [(0, 0), *basis.terms, (1, x.shape[1])]
    products = np.zeros((len(terms),) * 2, dtype=object)
    for rows in progress(list(chunks(len(y), 4 * len(terms))), "Summing powers"):
        values = _decimals(np.column_stack([x[rows], y[rows]]))
        columns = [_decimals(np.ones(len(values)))]
        for (_, source), below in zip(terms[1:], [*basis.below[1:], 0], strict=True):
            columns.append(columns[below] * values[:, source])
        sums: dict[tuple[int, ...], Decimal] = {}
        for (i, (p, a)), (j, (q, b)) in product(enumerate(terms), repeat=2):
            key = (a, p + q) if a == b else (a, p, b, q) if a < b else (b, q, a, p)
            if key not in sums:
                sums[key] = columns[i] @ columns[j]
            products[i, j] += sums[key]
    return products


def _digits(qr: QR, basis: Basis, prior: GaussianPrior) -> int:
    """Enough for the condition number of XᵀX + I/g, which is k most 1 + g ‖X‖²."""
    reach = float(np.max(np.abs(basis.span.centre) + basis.span.half))
    ratio = math.log10(prior.weight_variance) - math.log10(prior.noise_variance)
    powers = 2 * int(basis.degrees[-1]) * math.log10(max(reach, 1))
    return 50 + math.ceil(max(ratio, 0) + powers + math.log10(qr.rows))


def _inverse_root(matrix: NDArray[Any]) -> NDArray[Any]:
    """The inverse of the upper Cholesky factor."""
    root = np.eye(len(matrix), dtype=object)
    for k in range(len(matrix)):
        overlap = matrix[k, :k] @ root[:k, :k]
        root[:k, k] = -root[:k, :k] @ overlap
        root[: k + 1, k] /= (matrix[k, k] - overlap @ overlap).sqrt()
    return root
