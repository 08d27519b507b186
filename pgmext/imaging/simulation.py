"""A designed scan of a known image, scored against it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Floats
from pgmext.imaging.design import Scan, design_scan
from pgmext.imaging.images import psnr
from pgmext.imaging.measurements import SimulatedScanner
from pgmext.imaging.reconstruction import reconstruct
from pgmext.report import Figure, Heading, Report, Reportable, Sentence, Table

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True, eq=False)
class Simulation(Reportable):
    """A scan, the PSNR of each estimate, and the share of 95% intervals that hold the truth."""

    scan: Scan
    psnr: dict[str, float]
    coverage: float
    truth: Floats = field(repr=False)

    def plot(self) -> matplotlib.figure.Figure:
        """Draw the truth, the estimates, the uncertainty, the error and the lines."""
        return self.scan.plot(self.truth)

    def report(self) -> Report:
        scores = [[name, f"{score:.1f}"] for name, score in self.psnr.items()]
        return Report(
            [
                *(block for block in self.scan.report().blocks if not isinstance(block, Figure)),
                Heading("Against the truth", level=2),
                Table(["estimate", "PSNR (dB)"], scores),
                Sentence(f"The 95% intervals hold the truth at {self.coverage:.1%} of pixels."),
                Figure("The truth, the estimates and the chosen lines", self.plot),
            ]
        )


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
