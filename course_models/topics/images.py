"""An image from too few measurements, and which measurements to make."""

from typing import Any

import numpy as np
from scipy import stats

import pgmext as px
from course_models.checks import Check, yes_or_no
from course_models.displays import Working, question
from pgmext.report import Figure, Heading, Table, new_figure, pictures

SIDE, LINES = 96, 14


def work() -> Working:
    yield question(
        "A scanner measures an image one line of its Fourier transform at a time, and "
        f"there is time for only {LINES} of the {SIDE // 2 + 1} lines. Recover the image, say how "
        "sure each pixel is, and choose the lines well. The image is synthetic: the Shepp-Logan "
        "head."
    )
    truth = px.phantom(SIDE)
    scanner = px.SimulatedScanner(truth)
    scan = px.design_scan(scanner, LINES)

    yield Heading("The problem is ill posed")
    exact = px.SimulatedScanner(truth, noise=1e-12).measure(scan.lines)
    blurred = exact.zero_filled
    yield (
        f"There are {len(exact.values):,} measured values for {truth.size:,} pixels, so a great "
        "many images fit them perfectly. Setting the unmeasured lines to zero gives one, and it is "
        "not the true one. The likelihood cannot choose between them: only a prior can."
    )
    same = np.allclose(exact.operator @ blurred.ravel(), exact.operator @ truth.ravel())
    differ = not np.allclose(blurred, truth)
    yield Check("two images give the same values", yes_or_no(same and differ))

    yield Heading("Gradients are sparse")
    steps = np.concatenate([np.diff(truth, axis=axis) for axis in (0, 1)], axis=None)
    kurtosis = stats.kurtosis(steps, fisher=False)
    yield (
        f"Of the differences between neighbouring pixels, {np.mean(abs(steps) < 0.01):.0%} are "
        f"next to zero and a few are large. Their kurtosis is {kurtosis:.0f}, against a Gaussian's "
        "3. A prior with such heavy tails can keep an edge sharp, where a Gaussian one smears it."
    )
    yield Figure("The image and its gradients.", lambda: _draw_gradients(truth, steps))
    yield Check("gradients have heavier tails than a Gaussian", yes_or_no(kurtosis > 3))

    yield Heading("Choosing the lines")
    yield (
        "The MAP estimate is the one most probable image. The posterior mean averages all images "
        "by their probability, and comes with a spread. That spread shows what is still unknown, "
        "so we can measure the line that should teach us most, update the posterior, and repeat."
    )
    yield from (block for block in scan.report().blocks if isinstance(block, Table))
    yield Figure("The estimates from the chosen lines.", lambda: scan.plot(truth))

    yield Heading("How close is each estimate?")
    yield "The peak signal-to-noise ratio is in decibels: 20 more means a tenth of the error."
    lowest = px.reconstruct(scanner.measure(range(LINES)))
    scores = {}
    for name, result in {"lowest": lowest, "chosen": scan.reconstruction}.items():
        gaussian = px.reconstruct(result.measurements, "gaussian").mean
        estimates = result.measurements.zero_filled, gaussian, result.map, result.mean
        scores[name] = [px.psnr(estimate, truth) for estimate in estimates]
    header = ["lines", "zero-filled", "Gaussian prior", "sparse, MAP", "sparse, posterior mean"]
    yield Table(header, [[name, *(f"{x:.1f}" for x in psnrs)] for name, psnrs in scores.items()])
    yield (
        "The two sparse estimates differ in their prior too: the MAP uses a Laplace prior on the "
        "gradients, and the posterior mean a variational approximation under a Student prior."
    )
    _, gaussian_score, *sparse = scores["chosen"]
    yield Check("the sparse prior beats the Gaussian", yes_or_no(min(sparse) > gaussian_score))
    yield Check("chosen lines beat the lowest lines", yes_or_no(sparse[-1] > scores["lowest"][-1]))


def _draw_gradients(truth: Any, steps: Any) -> Any:
    figure = new_figure(6.5, 2.6)
    image, axes = figure.subplots(1, 2, width_ratios=[1, 1.7])
    image.imshow(truth, cmap="gray")
    image.set_axis_off()
    bins = np.linspace(-1.025, 1.025, 42)
    axes.hist(steps, bins, density=True, color=pictures.SKY, label="image")
    x = np.linspace(-1, 1, 200)
    axes.plot(x, stats.norm.pdf(x, scale=steps.std()), color=pictures.RED, label="Gaussian")
    axes.set(
        xlabel="difference between neighbours", ylabel="density", yscale="log", ylim=(1e-3, 50)
    )
    axes.legend(frameon=False)
    return figure
