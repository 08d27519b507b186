"""From measurements to an image and its uncertainty."""

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from pgmext.core import Floats, PgmextError, as_generator, check_level, unknown
from pgmext.imaging import priors
from pgmext.imaging.column_chain import ColumnChain, FourierProblem, exact_gain
from pgmext.imaging.figures import draw_reconstruction
from pgmext.imaging.measurements import Measurements, as_lines
from pgmext.imaging.perturb_and_map import OperatorProblem
from pgmext.report import Blocks, Figure, Heading, Picture, Reportable, format_number

_PRIORS = {"sparse": priors.StudentGradientPrior, "gaussian": priors.GaussianGradientPrior}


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
        if self.measurements.lines is None:
            raise PgmextError("Information gain needs measurements that are Fourier lines.")
        as_lines([line], len(self.mean))
        with threadpool_limits(1):
            return exact_gain(ColumnChain(self.measurements.operator.basis, self._weights), line)

    def plot(self, truth: Any = None) -> Picture:
        """Draw the estimates, the uncertainty and the lines; given the `truth`, the error too."""
        return draw_reconstruction(self.measurements, self.map, self.mean, self.std, truth)

    def _blocks(self) -> Blocks:
        height, width = self.mean.shape
        count, lines = len(self.measurements.values), self.measurements.lines
        source = "" if lines is None else f" on lines {', '.join(map(str, lines))}"
        prior = "sparse" if self.prior == "sparse" else "Gaussian"
        yield Heading(f"Reconstruction of {height} × {width} pixels under the {prior} prior")
        yield f"Measured: {count:,} values{source}."
        median, most = format_number(np.median(self.std)), format_number(self.std.max())
        yield (
            f"A pixel's standard deviation is {median} at the median and {most} at most, "
            f"with noise of {self.measurements.noise:g}."
        )
        yield Figure("The estimates and their uncertainty", self.plot)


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
    rng = as_generator(seed)
    has_lines = measurements.lines is not None
    with threadpool_limits(1):  # many small products: threads only get in each other's way
        problem = FourierProblem(measurements) if has_lines else OperatorProblem(measurements, rng)
        weights, posterior = priors.fit_prior(problem, _PRIORS[prior](problem))
        mode = posterior.mean
        if prior == "sparse":
            mode = priors.laplace_map(problem, priors.laplace_rate(mode), start=mode)
    mode, mean = (problem.offset + problem.unit * image for image in (mode, posterior.mean))
    std = problem.unit * np.sqrt(posterior.variance)
    return Reconstruction(mode, mean, std, prior, measurements, weights)
