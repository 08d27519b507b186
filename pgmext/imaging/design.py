"""Sequential design: let the posterior's uncertainty choose what to measure next.

Under a Gaussian prior the best lines would be the same for every image. A sparse prior learns where
this image's edges are, and the posterior stays uncertain there. So each line is chosen for its
expected information gain given those before it (Seeger, Nickisch, Pohmann and Schölkopf, Magnetic
Resonance in Medicine 63, 2010).
"""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pgmext.core import Floats, PgmextError, progress
from pgmext.imaging.column_chain import ColumnChain, FourierProblem, estimated_gains
from pgmext.imaging.images import as_noise, as_shape, psnr
from pgmext.imaging.measurements import FourierLines, Measurements, Scanner, SimulatedScanner
from pgmext.imaging.priors import StudentGradientPrior
from pgmext.imaging.reconstruction import Reconstruction, reconstruct
from pgmext.report import Bar, Blocks, Figure, Heading, Picture, Reportable, Table, format_number

_UPDATES = 2  # of the prior after each line; it goes on from where the last line left it


@dataclass(frozen=True, eq=False)
class Scan(Reportable):
    """What `design_scan` measured and found.

    Attributes
    ----------
    lines : list of int
        In the order measured, from line 0.
    gains : list of float
        The nats expected of each line after the first, as estimated when it was chosen.
    reconstruction : Reconstruction
        What `reconstruct` makes of all the lines.

    Examples
    --------
    >>> from pgmext.imaging import SimulatedScanner, phantom
    >>> scan = design_scan(SimulatedScanner(phantom(16)), budget=3)
    >>> len(scan.lines), len(scan.gains), scan.reconstruction.mean.shape
    (3, 2, (16, 16))
    """

    lines: list[int]
    gains: list[float]
    reconstruction: Reconstruction

    def plot(self, truth: Any = None) -> Picture:
        """Draw the reconstruction and the lines; given the `truth`, the error too."""
        return self.reconstruction.plot(truth)

    def _blocks(self) -> Blocks:
        height, width = self.reconstruction.mean.shape
        rows: list[list[object]] = [[1, 0, "", ""]]
        for step, (line, gain) in enumerate(zip(self.lines[1:], self.gains, strict=True), 2):
            rows.append([step, line, format_number(gain), Bar(gain / max(self.gains))])
        available = f"{len(self.lines)} of {height // 2 + 1} lines"
        yield Heading(f"Designed scan of {height} × {width} pixels: {available}")
        yield Table(["step", "line", "expected gain (nats)", ""], rows)
        yield Figure("The estimates, their uncertainty and the chosen lines", self.plot)


def design_scan(scanner: Scanner, budget: int) -> Scan:
    """Measure, update the posterior, pick the line that promises most information, and repeat.

    Parameters
    ----------
    scanner : Scanner
        Anything with ``shape``, ``noise`` and ``measure(lines)``. It is asked for one line at a
        time, and for none twice.
    budget : int
        How many lines to measure, counting line 0, which always comes first.

    Returns
    -------
    Scan
        With ``lines`` and ``reconstruction``.

    See Also
    --------
    reconstruct : The image from lines that are already chosen.
    SimulatedScanner : A scanner of a known image.

    Examples
    --------
    >>> from pgmext.imaging import SimulatedScanner, phantom
    >>> design_scan(SimulatedScanner(phantom(32)), budget=6).lines
    [0, 1, 2, ...]
    """
    if not isinstance(scanner, Scanner):
        raise PgmextError(
            f"A scanner has shape, noise and measure(lines); {type(scanner).__name__} does not. "
            "For an image, pass SimulatedScanner(image)."
        )
    shape, noise = as_shape(scanner.shape), as_noise(scanner.noise)
    available = shape[0] // 2 + 1
    if not (isinstance(budget, Integral) and 1 <= budget <= available):
        raise PgmextError(
            f"The budget must be a whole number from 1 to {available}, "
            f"the lines of an image of {shape[0]} rows, not {budget}."
        )
    lines, gains = [0], []
    measurements = _measure(scanner, 0)
    with threadpool_limits(1):
        prior = StudentGradientPrior(FourierProblem(measurements))
        for _ in progress(range(1, budget), "Choosing lines"):
            problem = FourierProblem(measurements)
            for _ in range(_UPDATES):
                prior.update(problem.moments(prior.weights))
            candidates = [line for line in range(available) if line not in lines]
            line, gain = _best_line(problem.operator.basis, prior.weights, candidates)
            lines.append(line)
            gains.append(gain)
            values = np.append(measurements.values, _measure(scanner, line).values)
            measurements = Measurements(FourierLines(lines, shape), values, shape, noise)
    # A fresh start: the running weights remember edges that were guessed from too few lines.
    return Scan(lines, gains, reconstruct(measurements))


def _best_line(basis: Floats, weights: Floats, candidates: list[int]) -> tuple[int, float]:
    # From few lines, smooth parts of a photograph look flatter than they are, and the design would
    # skip lines that it wrongly thinks it can predict. So every difference is allowed more
    # variance: much in an evenly busy image, and next to none in one that is mostly flat.
    variances = 1 / weights
    hedge = 3 * np.median(variances) ** 2 / variances.mean()
    chain = ColumnChain(basis, 1 / (variances + hedge))
    gains = estimated_gains(chain, candidates)
    return candidates[gains.argmax()], float(gains.max())


def _measure(scanner: Scanner, line: int) -> Measurements:
    """One line, if the scanner gave what it was asked for."""
    answer = scanner.measure([line])
    if not isinstance(answer, Measurements) or answer.lines is None:
        raise PgmextError(
            "A scanner's measure(lines) must return Fourier lines: "
            "use Measurements.from_lines(lines, spectrum, shape, noise)."
        )
    asked = {"lines": (line,), "shape": tuple(scanner.shape), "noise": scanner.noise}
    for name, expected in asked.items():
        if (actual := getattr(answer, name)) != expected:
            raise PgmextError(f"The scanner measured with {name} {actual}, not {expected}.")
    return answer


@dataclass(frozen=True, eq=False)
class Simulation(Reportable):
    """A scan, the PSNR of each estimate, and the share of 95% intervals that hold the truth."""

    scan: Scan
    psnr: dict[str, float]
    coverage: float
    truth: Floats = field(repr=False)

    def _blocks(self) -> Blocks:
        *steps, _ = self.scan.report().blocks  # its figure lacks the truth
        yield from steps
        yield Heading("Against the truth", level=2)
        scores = ([name, f"{score:.1f}"] for name, score in self.psnr.items())
        yield Table(["estimate", "PSNR (dB)"], scores)
        yield f"The 95% intervals hold the truth at {self.coverage:.1%} of pixels."
        caption = "The truth, the estimates and the chosen lines"
        yield Figure(caption, lambda: self.scan.plot(self.truth))


def simulate_scan(truth: Floats, budget: int, noise: float, seed: int) -> Simulation:
    """Design a scan of `truth`, and score it beside a scan of the lowest frequencies."""
    scanner = SimulatedScanner(truth, noise, seed)
    scan = design_scan(scanner, budget)
    result = scan.reconstruction
    estimates = {
        "zero-filled": result.measurements.zero_filled,
        "MAP": result.map,
        "posterior mean": result.mean,
        "posterior mean, low-pass lines": reconstruct(scanner.measure(range(budget))).mean,
    }
    scores = {name: psnr(estimate, truth) for name, estimate in estimates.items()}
    low, high = result.interval(0.95)
    return Simulation(scan, scores, float(np.mean((low <= truth) & (truth <= high))), truth)
