"""The exact Gaussian posterior given Fourier lines.

Lines measure each column by itself, and the prior ties a column only to its two neighbours. So
the columns form a Markov chain, and their precision matrix is block tridiagonal. One pass forward
eliminates the columns in turn, and one pass back gives each its covariance, as in Kalman smoothing
(Rauch, Tung and Striebel, 1965).

The information that a line is expected to give is ½ log det(I + the covariance of its values) nats,
with unit noise, whatever the values turn out to be.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.linalg import lapack

from pgmext.core import Floats
from pgmext.imaging.inverse_problem import ImageMoments, InverseProblem, gradient, gradient_adjoint
from pgmext.imaging.measurements import waves


class FourierProblem(InverseProblem):
    """Fourier lines, for which every Gaussian posterior is exact."""

    def moments(self, weights: Floats) -> ImageMoments:
        chain = ColumnChain(self.operator.basis, weights)
        # As a correction to an image that fits the values, the mean stays accurate in low noise.
        zero_filled = self.backprojection
        mean = zero_filled - chain.solve(gradient_adjoint(weights * gradient(zero_filled)))
        return ImageMoments(mean, *chain.variances())

    def smoother(self, weight: float) -> Callable[[Floats], Floats]:
        # With one weight everywhere, rows and columns each have eigenvectors of their own.
        basis = self.operator.basis
        down, right = (np.diff(np.eye(side), axis=0) for side in self.shape)
        row_values, rows = np.linalg.eigh(basis.T @ basis + weight * down.T @ down)
        column_values, columns = np.linalg.eigh(right.T @ right)
        gains = weight / np.add.outer(row_values, weight * column_values)
        # Single precision is twice as fast, and enough for a correction to the zero-filled image.
        rows, columns, gains, zero_filled = (
            array.astype(np.float32) for array in (rows, columns, gains, self.backprojection)
        )
        zero_filled_slopes = gradient(zero_filled)

        def smooth(slopes: Floats) -> Floats:
            pull = gradient_adjoint(slopes - zero_filled_slopes)
            return zero_filled + rows @ (rows.T @ pull @ columns * gains) @ columns.T

        return smooth


class ColumnChain:
    """The covariance for the energy ½ |basis @ image - values|² + ½ Σ weights × gradient².

    Parameters
    ----------
    basis : ndarray of shape (waves, height)
        What is measured of each column, with unit noise.
    weights : ndarray of shape (2, height, width)
        The prior precision of each difference.
    """

    def __init__(self, basis: Floats, weights: Floats) -> None:
        _, height, width = weights.shape
        self.basis, self.weights = basis, weights
        down, right = weights.mT.copy()  # from here on, a row for each column of the image
        down[:, -1] = right[-1] = 0
        diagonals = down + np.roll(down, 1, axis=1) + right + np.roll(right, 1, axis=0)
        self.links = right  # what ties each column to the next; nothing ties the last

        measured = basis.T @ basis
        precision = measured.copy()
        self.given_next = np.empty((width, height, height))  # Cov(column | the next column)
        self.log_determinant = 0.0
        for j, link in enumerate(self.links):
            entries = precision.reshape(-1)
            entries[:: height + 1] += diagonals[j]
            entries[1 :: height + 1] -= down[j, :-1]
            entries[height :: height + 1] -= down[j, :-1]
            self.log_determinant += _invert(precision, out=self.given_next[j])
            precision = self.given_next[j] * -link
            precision *= link[:, None]
            precision += measured

    def solve(self, image: Floats) -> Floats:
        """The covariance times `image`."""
        columns = image.T.copy()
        for j, covariance in enumerate(self.given_next):
            columns[j] = covariance @ (columns[j] + self.links[j - 1] * columns[j - 1])
        for j in reversed(range(len(columns) - 1)):
            columns[j] += self.given_next[j] @ (self.links[j] * columns[j + 1])
        return columns.T

    def covariances(self) -> Iterator[tuple[Floats, Floats]]:
        """Each column's covariance, and its covariance with the next, from right to left."""
        within = np.zeros_like(self.given_next[0])
        for given_next, link in zip(self.given_next[::-1], self.links[::-1], strict=True):
            regression = given_next * link
            across = regression @ within
            within = across @ regression.T
            within += given_next
            yield within, across

    def variances(self) -> tuple[Floats, Floats]:
        """The variance of each pixel, and of each difference."""
        pixel, below, beside = np.zeros((3, *self.weights.shape[1:]))
        for j, (within, across) in enumerate(self.covariances(), 1):
            pixel[:, -j], below[:-1, -j] = within.diagonal(), within.diagonal(1)
            beside[:, -j] = across.diagonal()
        slope = np.zeros(self.weights.shape)
        slope[0, :-1] = pixel[:-1] + pixel[1:] - 2 * below[:-1]
        slope[1, :, :-1] = pixel[:, :-1] + pixel[:, 1:] - 2 * beside[:, :-1]
        return pixel, slope


def _invert(matrix: Floats, out: Floats) -> float:
    """Invert a positive definite `matrix`, destroying it, and return its log determinant."""
    root, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The posterior precision is not positive definite.")
    log_determinant = 2 * np.log(root.diagonal()).sum()
    triangle, _ = lapack.dpotri(root, overwrite_c=True)
    np.add(triangle, triangle.T, out=out)
    np.fill_diagonal(out, triangle.diagonal())
    return log_determinant


def exact_gain(chain: ColumnChain, line: int) -> float:
    """The entropy that the posterior loses when `line` is measured."""
    basis = np.vstack([chain.basis, *waves([line], chain.basis.shape[1])])
    return (ColumnChain(basis, chain.weights).log_determinant - chain.log_determinant) / 2


def estimated_gains(chain: ColumnChain, lines: Sequence[int]) -> Floats:
    """An upper bound on the gain of each of `lines`, all for about the price of one exact gain.

    A line gives two values a column. The bound lets each pair be predicted from the pair beside
    it alone, so it needs only the covariances of neighbouring columns.
    """
    pairs = waves(lines, chain.basis.shape[1])
    rows = pairs.reshape(-1, pairs.shape[2])

    def project(covariance: Floats) -> Floats:
        return (rows @ covariance).reshape(pairs.shape) @ pairs.mT

    projected = np.array([list(map(project, both)) for both in chain.covariances()])
    single, cross = projected[:, 0] + np.eye(2), projected[1:, 1]
    double = np.block([[single[1:], cross], [cross.mT, single[:-1]]])
    return (np.linalg.slogdet(double)[1].sum(0) - np.linalg.slogdet(single[1:-1])[1].sum(0)) / 2
