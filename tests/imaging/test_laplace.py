import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

from pgmext.imaging import Measurements, SimulatedScanner, phantom
from pgmext.imaging.column_chain import FourierProblem
from pgmext.imaging.perturb_and_map import OperatorProblem
from pgmext.imaging.priors import laplace_map
from tests.imaging import dense


def solved(problem, rate):
    return problem.offset + problem.unit * laplace_map(problem, rate, problem.backprojection)


def test_a_step_shrinks_by_the_rate_over_each_side_s_width():
    step = np.tile([0.0] * 4 + [10.0] * 8, (6, 1))
    everything = Measurements.from_lines(range(4), np.fft.fft2(step, norm="ortho")[:4], (6, 12), 1)
    image = solved(FourierProblem(everything), rate=2)
    assert_allclose(image, np.where(step, 10 - 2 / 8, 2 / 4), atol=0.02)


def test_the_map_reaches_the_bound_that_the_dual_problem_sets():
    rng, rate = np.random.default_rng(0), 0.3
    matrix = rng.normal(size=(80, 56)) / 16
    values = rng.normal(matrix @ phantom((8, 7)).ravel() * 30)
    problem = OperatorProblem(Measurements(matrix, values, (8, 7), 1), rng)
    image, steps = solved(problem, rate * problem.unit).ravel(), dense.differences((8, 7))
    reached = np.sum((matrix @ image - values) ** 2) / 2 + rate * abs(steps @ image).sum()
    whiten = np.linalg.inv(np.linalg.cholesky(matrix.T @ matrix))
    dual = lsq_linear(whiten @ steps.T, whiten @ matrix.T @ values, (-rate, rate))
    assert reached == pytest.approx(values @ values / 2 - dual.cost, rel=0.005)


def test_lines_give_the_same_map_as_their_matrix():
    lines = SimulatedScanner(phantom((15, 12))).measure([0, 1, 2, 4])
    matrix = Measurements(lines.operator @ np.eye(180), lines.values, lines.shape, lines.noise)
    general = solved(OperatorProblem(matrix, np.random.default_rng(0)), rate=0.1)
    assert_allclose(solved(FourierProblem(lines), rate=0.1), general, atol=0.005)
