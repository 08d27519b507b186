"""The Gaussian posterior for any linear operator, by perturb-and-MAP.

Add noise to the values and to the prior's zero gradients, find the most probable image, and it
scatters about the mean with exactly the posterior's covariance. Each such draw costs one linear
solve, which conjugate gradients do with no more than the operator and its adjoint
(Papandreou and Yuille, "Gaussian sampling by local perturbations", 2010).

Here an array of images has one flattened image a row.
"""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator, SuperLU, splu

from pgmext.core import Floats, PgmextError, progress
from pgmext.imaging.inverse_problem import ImageMoments, InverseProblem, gradient, gradient_adjoint
from pgmext.imaging.measurements import Measurements

_DRAWS = 16  # solved together; one batch fits the weights
_FINAL_BATCHES = 4  # 64 draws give a standard deviation to within 9%
_MAX_STEPS = 5000
_SIGNS = np.array([-1.0, 1.0])


class OperatorProblem(InverseProblem):
    """Any operator. Means are solved for, and variances are estimated from draws."""

    def __init__(self, measurements: Measurements, rng: np.random.Generator) -> None:
        _check_adjoint(measurements.operator, rng)
        super().__init__(measurements, _gain(measurements.operator, rng))
        self._rng = rng
        self._differences = _gradient_matrix(*self.shape)
        # Fitting perturbs alike at every step, so that it settles and each solve starts close.
        self._noise = self._fresh_noise()
        self._draws = np.zeros((_DRAWS, self.backprojection.size))
        self._mean = np.zeros((1, self.backprojection.size))
        self._diagonal = np.mean(self._noise[0] ** 2, axis=0)  # of adjoint × forward
        exposure = ndimage.uniform_filter(self._diagonal.reshape(self.shape), 6)[1:, 1:]
        self.exposure = exposure / exposure.mean()

    def moments(self, weights: Floats) -> ImageMoments:
        solve = self._solver(weights)
        self._mean = solve(self.backprojection, self._mean, 3e-3)
        self._draws = solve(self._perturbations(self._noise, weights), self._draws, 1.5e-2)
        draws = self._draws.reshape(-1, *self.shape)
        return ImageMoments(
            self._mean.reshape(self.shape), np.mean(draws**2, 0), np.mean(gradient(draws) ** 2, 1)
        )

    def final_moments(self, weights: Floats, latest: ImageMoments) -> ImageMoments:
        # The weights have adapted to the draws that fitted them, so these are new.
        solve, zeros = self._solver(weights), np.zeros_like(self._draws)
        variance = np.zeros(self.backprojection.size)
        for _ in progress(range(_FINAL_BATCHES), "Sampling"):
            draws = solve(self._perturbations(self._fresh_noise(), weights), zeros, 1e-2)
            variance += np.mean(draws**2, axis=0) / _FINAL_BATCHES
        mean = solve(self.backprojection, self._mean, 1e-4)
        return latest._replace(mean=mean.reshape(self.shape), variance=variance.reshape(self.shape))

    def smoother(self, weight: float) -> Callable[[Floats], Floats]:
        solve = self._solver(np.full((2, *self.shape), weight))
        latest = np.zeros_like(self._mean)

        def smooth(slopes: Floats) -> Floats:
            nonlocal latest
            pull = weight * gradient_adjoint(slopes.astype(float))
            latest = solve(self.backprojection + pull, latest, 3e-3)
            return latest.reshape(self.shape)

        return smooth

    def _fresh_noise(self) -> tuple[Floats, Floats]:
        """Unit noise on the values, taken back to the pixels, and on the differences.

        Random signs have the covariance of Gaussian noise, and estimate variances more steadily.
        """
        noise: np.ndarray = self._rng.choice(_SIGNS, (_DRAWS, self.operator.shape[0]))
        if np.iscomplexobj(self.operator):
            noise = noise + 1j * self._rng.choice(_SIGNS, noise.shape)
        on_pixels = np.array([self.adjoint(values).ravel() for values in noise])
        return on_pixels, self._rng.choice(_SIGNS, (_DRAWS, self._differences.shape[0]))

    def _perturbations(self, noise: tuple[Floats, Floats], weights: Floats) -> Floats:
        """Images whose covariance is the posterior precision."""
        on_pixels, on_differences = noise
        return on_pixels + on_differences * np.sqrt(weights.ravel()) @ self._differences

    def _solver(self, weights: Floats) -> Callable[[Floats, Floats, float], Floats]:
        """Multiplication by the posterior covariance, given a first guess and a tolerance."""
        prior = (self._differences.T * weights.ravel() @ self._differences).tocsr()
        # The preconditioner keeps the whole prior and the diagonal of the rest. For missing
        # pixels that is exact.
        factors = splu(
            (prior + sparse.diags_array(self._diagonal)).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )

        def precision(images: Floats) -> Floats:
            return np.array([self.adjoint(self.forward(x)).ravel() + prior @ x for x in images])

        return partial(_conjugate_gradients, precision, factors)


def _gradient_matrix(height: int, width: int) -> sparse.csr_array:
    """`gradient` as a matrix that acts on flattened images."""
    down, right = (gradient(np.eye(side))[0] for side in (height, width))
    blocks = sparse.kron(down, np.eye(width), "csr"), sparse.kron(np.eye(height), right, "csr")
    return sparse.csr_array(sparse.vstack(blocks))


def _conjugate_gradients(
    precision: Callable[[Floats], Floats],
    preconditioner: SuperLU,
    right_sides: Floats,
    start: Floats,
    tolerance: float,
) -> Floats:
    """Solve ``precision(images) = right_sides`` to about `tolerance` posterior standard deviations.

    scipy's solver stops on the residual, which hardly sees an error in the uncertain directions
    that variances are made of. The energy that the last few steps removed does.
    """
    images, residuals = start.copy(), right_sides.reshape(start.shape) - precision(start)
    directions, previous = np.zeros_like(start), 1.0
    enough = tolerance**2 * start.size
    removed = deque([np.inf], maxlen=4)
    for _ in range(_MAX_STEPS):
        preconditioned = preconditioner.solve(residuals.T).T
        norms = np.vecdot(residuals, preconditioned)[:, None]
        if norms.sum() < 1e-9 * enough:
            return images
        directions = preconditioned + norms / previous * directions
        products = precision(directions)
        steps = norms / np.vecdot(directions, products)[:, None]
        images += steps * directions
        residuals -= steps * products
        removed.append(np.sum(steps * norms))
        if sum(removed) < enough:
            return images
        previous = norms
    raise PgmextError(
        f"The linear solver did not converge in {_MAX_STEPS} steps: "
        "the operator is too ill-conditioned for so low a noise level."
    )


def _check_adjoint(operator: LinearOperator, rng: np.random.Generator) -> None:
    """A wrong ``rmatvec`` would give a wrong image and no other sign."""
    rows, columns = map(int, operator.shape)
    values: np.ndarray = rng.standard_normal(rows)
    image = rng.standard_normal(columns)
    if np.iscomplexobj(operator):
        values = values + 1j * rng.standard_normal(rows)
    forward = _probe(operator.matvec, image)
    if not (np.isfinite(forward).all() and forward.any()):
        raise PgmextError("The operator gives NaN, infinity or nothing but zeros.")
    if np.iscomplexobj(forward) and not np.iscomplexobj(operator):
        raise PgmextError("The operator gives complex values, so its dtype must be complex.")
    back = _probe(operator.rmatvec, values)
    if not abs(np.vdot(values, forward) - np.vdot(back, image)) < 1e-4 * np.linalg.norm(forward):
        raise PgmextError(
            "The operator's rmatvec is not the adjoint of its matvec. "
            "Check how each treats scaling, conjugation and the image's borders."
        )


def _probe(product: Callable[[np.ndarray], np.ndarray], vector: np.ndarray) -> np.ndarray:
    try:
        return product(vector)
    except NotImplementedError as error:
        raise PgmextError("The operator needs an rmatvec, the adjoint of its matvec.") from error
    except ValueError as error:
        raise PgmextError(
            f"The operator's {product.__name__} failed on a flat array of {len(vector)}: {error}"
        ) from error


def _gain(operator: LinearOperator, rng: np.random.Generator) -> float:
    """Roughly the operator's largest singular value, by power iteration."""
    image = 1 + rng.standard_normal(operator.shape[1])
    for _ in range(10):
        values = operator.matvec(image / np.linalg.norm(image))
        gain = float(np.linalg.norm(values))
        image = operator.rmatvec(values / gain).real.astype(float)
    return gain
