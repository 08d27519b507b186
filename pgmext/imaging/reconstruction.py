"""From measurements to an image and its uncertainty."""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from pgmext.core import Floats, PgmextError, as_generator, check_level, unknown
from pgmext.imaging.column_chain import ColumnChain, FourierProblem, exact_gain
from pgmext.imaging.figures import draw
from pgmext.imaging.fourier import FourierLines, as_lines
from pgmext.imaging.inverse_problem import InverseProblem
from pgmext.imaging.laplace import laplace_map, laplace_rate
from pgmext.imaging.measurements import Measurements
from pgmext.imaging.perturb_and_map import OperatorProblem
from pgmext.imaging.priors import GaussianGradientPrior, StudentGradientPrior, fit_prior
from pgmext.report import Figure, Heading, Report, Reportable, Sentence, format_number

if TYPE_CHECKING:
    import matplotlib.figure

_PRIORS = {"sparse": StudentGradientPrior, "gaussian": GaussianGradientPrior}


@dataclass(frozen=True, eq=False)
class Reconstruction(Reportable):
    """What `reconstruct` found. Every image has the measurements' shape and units.

    Attributes
    ----------
    map : ndarray
        The most probable image under a Laplace prior on gradients, or under the Gaussian one.
    mean, std : ndarray
        The posterior mean and standard deviation of each pixel.
    prior : {"sparse", "gaussian"}
    measurements : Measurements

    Examples
    --------
    >>> from pgmext.imaging import SimulatedScanner, phantom
    >>> result = reconstruct(SimulatedScanner(phantom(16)).measure(range(4)))
    >>> low, high = result.interval(0.95)
    >>> bool((low < result.mean).all() and (result.mean < high).all())
    True
    """

    map: Floats
    mean: Floats
    std: Floats
    prior: str
    measurements: Measurements = field(repr=False)
    _weights: Floats  # each difference's prior precision, in the problem's standard units

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of each pixel's central credible interval."""
        check_level(level)
        reach = -NormalDist().inv_cdf((1 - level) / 2) * self.std
        return self.mean - reach, self.mean + reach

    def information_gain(self, line: int) -> float:
        """The nats that measuring one more Fourier line is expected to give, exactly."""
        operator = self.measurements.operator
        if not isinstance(operator, FourierLines):
            raise PgmextError("Information gain needs measurements that are Fourier lines.")
        as_lines([line], len(self.mean))
        with threadpool_limits(1):
            return exact_gain(ColumnChain(operator.basis, self._weights), line)

    def plot(self, truth: Any = None) -> matplotlib.figure.Figure:
        """Draw the estimates, the uncertainty and the lines; given the `truth`, the error too."""
        return draw(self.measurements, self.map, self.mean, self.std, truth)

    def report(self) -> Report:
        height, width = self.mean.shape
        count, lines = len(self.measurements.values), self.measurements.lines
        source = "" if lines is None else f" on lines {', '.join(map(str, lines))}"
        prior = "sparse" if self.prior == "sparse" else "Gaussian"
        return Report(
            [
                Heading(f"Reconstruction of {height} × {width} pixels under the {prior} prior"),
                Sentence(f"Measured: {count:,} values{source}."),
                Sentence(
                    f"A pixel's standard deviation is {format_number(np.median(self.std))} at the "
                    f"median and {format_number(self.std.max())} at most, "
                    f"with noise of {self.measurements.noise:g}."
                ),
                Figure("The estimates and their uncertainty", self.plot),
            ]
        )


def reconstruct(
    measurements: Measurements, prior: Literal["sparse", "gaussian"] = "sparse", seed: int = 0
) -> Reconstruction:
    """Recover an image from too few, noisy, linear measurements, and say how sure each pixel is.

    Parameters
    ----------
    measurements : Measurements
        From a scanner, or made with any linear operator.
    prior : {"sparse", "gaussian"}
        What is believed of the differences between neighbouring pixels. ``"sparse"`` expects most
        to be tiny and a few large; ``"gaussian"``, for contrast, expects them all alike. The
        strength of either is fitted to the measurements.
    seed : int
        For the draws that estimate variances. Fourier lines need none: theirs are exact.

    Returns
    -------
    Reconstruction
        With ``map``, ``mean`` and ``std``.

    See Also
    --------
    design_scan : Chooses what to measure.
    psnr : Scores an estimate against the truth.

    Examples
    --------
    A bar, from a third of its Fourier lines:

    >>> from pgmext.imaging import SimulatedScanner
    >>> bar = np.zeros((24, 24))
    >>> bar[8:14, 4:20] = 1
    >>> result = reconstruct(SimulatedScanner(bar).measure([0, 1, 2, 5]))
    >>> bool(abs(result.mean - bar).max() < 0.05)
    True
    """
    if not isinstance(measurements, Measurements):
        raise PgmextError(
            f"Expected Measurements, not {type(measurements).__name__}. "
            "For an image, pass SimulatedScanner(image).measure(lines)."
        )
    if prior not in list(_PRIORS):
        raise unknown(prior, list(_PRIORS), "prior")
    operator, rng = measurements.operator, as_generator(seed)
    with threadpool_limits(1):  # many small products: threads only get in each other's way
        problem: InverseProblem
        if isinstance(operator, FourierLines):
            problem = FourierProblem(measurements, operator)
        else:
            problem = OperatorProblem(measurements, rng)
        weights, posterior = fit_prior(problem, _PRIORS[prior](problem))
        mode = posterior.mean
        if prior == "sparse":
            mode = laplace_map(problem, laplace_rate(posterior.mean), start=posterior.mean)
    return Reconstruction(
        map=problem.offset + problem.unit * mode,
        mean=problem.offset + problem.unit * posterior.mean,
        std=problem.unit * np.sqrt(posterior.variance),
        prior=prior,
        measurements=measurements,
        _weights=weights,
    )
