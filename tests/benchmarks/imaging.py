"""Image reconstruction: speed by default, and with ``quality`` the figures of docs/images.md."""

import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np

from pgmext.imaging import SimulatedScanner, design_scan, phantom, reconstruct
from pgmext.imaging.column_chain import FourierProblem
from pgmext.imaging.inverse_problem import gradient
from pgmext.imaging.priors import laplace_map, laplace_rate
from tests.benchmarks.timing import print_table, race
from tests.imaging.pictures import (
    BUDGET,
    HELD_OUT,
    TUNED_ON,
    blurred,
    compare_designs,
    missing_pixels,
    picture,
    random_lines,
)


def sigpy_solver(measurements, weight, step):
    """What sigpy.mri.app.TotalVariationRecon assembles, less the differences that wrap round."""
    import sigpy

    shape = measurements.shape
    measured = np.zeros((shape[0], 1), np.float32)
    measured[[sign * line for line in measurements.lines for sign in (1, -1)]] = 1
    operator = sigpy.linop.Multiply(shape, measured) * sigpy.linop.FFT(shape, center=False)
    inside = np.ones((2, *shape), np.float32)
    inside[0, 0] = inside[1, :, 0] = 0
    differences = sigpy.linop.Multiply(inside.shape, inside) * sigpy.linop.FiniteDifference(shape)
    start = measurements.zero_filled.astype(np.complex64)
    return sigpy.app.LinearLeastSquares(
        operator,
        operator(start),
        x=start,
        G=differences,
        proxg=sigpy.prox.L1Reg(differences.oshape, weight),
        tau=step,
        sigma=1 / (9 * step),  # 9 bounds the squared norm of both operators stacked
        show_pbar=False,
    ).alg


def map_against_sigpy(name, side):
    """Both start from the zero-filled image. sigpy gets its best step, and stops at our value."""
    lines = random_lines(BUDGET * side // 128, side, seed=0)
    measurements = SimulatedScanner(picture(name, side)).measure(lines)
    rate = laplace_rate(measurements.zero_filled / measurements.noise)
    weight = rate * measurements.noise

    def objective(image):
        misfit = measurements.operator @ image.ravel() - measurements.values
        return misfit @ misfit / 2 + weight * np.abs(gradient(image)).sum()

    def ours():
        problem = FourierProblem(measurements)
        return problem.offset + problem.unit * laplace_map(problem, rate, problem.backprojection)

    goal, best_step, fewest = objective(ours()), None, 3000
    for step in (4, 2, 8, 1, 16):
        solver = sigpy_solver(measurements, weight, step)
        for count in range(1, fewest):
            solver.update()
            if count % 5 == 0 and objective(solver.x.real.astype(float)) <= goal:
                best_step, fewest = step, count
                break

    def theirs():
        solver = sigpy_solver(measurements, weight, best_step)
        for _ in range(fewest):
            solver.update()

    seconds = race({"ours": ours, "sigpy": theirs})
    ratio = seconds["sigpy"] / seconds["ours"]
    return f"{name}, {side}²", seconds["ours"], seconds["sigpy"], best_step, fewest, ratio


def command():
    with TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "pgmext", "reconstruct"]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)


def timings():
    small, usual, large = (picture("coffee", side) for side in (64, 128, 256))
    scanner, head = SimulatedScanner(usual), SimulatedScanner(phantom())
    lines = random_lines(BUDGET, 128, seed=0)
    jobs = {
        "posterior and MAP, photograph, 128²": (lambda: reconstruct(scanner.measure(lines)), 2),
        "posterior and MAP, phantom, 128²": (lambda: reconstruct(head.measure(lines)), 2),
        "design of 17 lines, photograph, 128²": (lambda: design_scan(scanner, BUDGET), 6),
        "design of 17 lines, phantom, 128²": (lambda: design_scan(head, BUDGET), 6),
        "pgmext reconstruct": (command, ""),
        "posterior and MAP, 256²": (
            lambda: reconstruct(SimulatedScanner(large).measure(range(33))),
            "",
        ),
        "70% of pixels missing, 128²": (lambda: reconstruct(missing_pixels(usual)), ""),
        "blur, 64²": (lambda: reconstruct(blurred(small)), ""),
    }
    for name, (run, target) in jobs.items():
        yield name, race({name: run}, rounds=2 if target else 1)[name], target


def scores(names):
    """A row for each picture, and last their means."""
    for name in names:
        yield name, *(f"{number:.2f}" for number in compare_designs(name))
    means = np.mean([compare_designs(name) for name in names], axis=0)
    yield "mean", *(f"{number:.2f}" for number in means)


if __name__ == "__main__":
    if sys.argv[1:] == ["quality"]:
        columns = ["designed, dB", "low-pass", "random", "designed, MAP", "coverage, %"]
        print_table(["phantom", *columns], scores(["shepp_logan_phantom", "phantom"]))
        print_table(["tuned on", *columns], scores(TUNED_ON))
        print_table(["held out", *columns], scores(HELD_OUT))
    else:
        cases = [("shepp_logan_phantom", 128), ("camera", 128), ("coffee", 128), ("rocket", 256)]
        print_table(
            ["MAP", "pgmext, s", "sigpy, s", "its step", "its iterations", "ratio (target 5)"],
            (map_against_sigpy(*case) for case in cases),
        )
        print_table(["job", "seconds", "target"], timings())
