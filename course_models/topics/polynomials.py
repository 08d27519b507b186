"""Overfitting, the linear model's posterior, Occam's razor, and averaging over the degree."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval, polyvander
from scipy import special, stats

import pgmext as px
from course_models.checks import Check, yes_or_no
from course_models.data import noisy_cubic
from course_models.displays import Working, question, untitled
from pgmext.report import Equation, Figure, Heading, Table, format_number, new_figure, pictures
from pgmext.report.equations import Ratio, label, row, summed, superscript

PRIOR = px.GaussianPrior(weight_variance=4, noise_variance=0.04)
TOP, SHOWN, WHERE = 12, 3, 0.5  # the highest degree, the one looked at closely, and a new x


def work() -> Working:
    points = noisy_cubic()
    pairs = ", ".join(f"({x:.3f}, {y:.3f})" for x, y in zip(points["x"], points["y"], strict=True))
    yield question(
        f"These {len(points)} synthetic points lie on a polynomial, with noise. Rounded, their "
        f"(x, y) are {pairs}. "
        f"Fit polynomials of degree 0 to {TOP}, by least squares and then with Gaussian weights of "
        f"mean 0 and variance {PRIOR.weight_variance:g} and noise of variance "
        f"{PRIOR.noise_variance:g}. Which degree do the points favour? How would you predict a "
        "new value?"
    )
    yield "The points were drawn from a cubic, which the methods below are not told."
    fits = px.compare_polynomials(points["x"], points["y"], max_degree=TOP, prior=PRIOR)
    yield from _overfitting(points, fits)
    yield from _posterior(points, fits)
    yield from _averaging(points, fits)


def _overfitting(points: pd.DataFrame, fits: Any) -> Working:
    yield Heading("Maximum likelihood overfits")
    yield (
        "With Gaussian noise, maximum likelihood is least squares. Each added degree fits the "
        "given points better. Fresh points from the same curve show when it starts to fit the "
        "noise."
    )
    fresh = noisy_cubic(1000, seed=1)

    def error(degree: int, sample: pd.DataFrame) -> float:
        residuals = polyval(sample["x"], fits.least_squares(degree)) - sample["y"]
        return np.sqrt(np.mean(residuals**2))

    errors = [(error(k, points), error(k, fresh)) for k in range(TOP + 1)]
    rows = [[k, *map(format_number, errors[k])] for k in (0, 1, 2, 3, 6, 9, TOP)]
    yield Table(["degree", "rms error, given points", "rms error, fresh points"], rows)
    curves = {f"degree {k}": [fits.least_squares(k)] for k in (1, SHOWN, TOP)}
    yield Figure("Least-squares fits.", lambda: _draw(points, curves))
    falling = (np.diff([given for given, _ in errors]) < 0).all()
    yield Check("a higher degree always fits better", yes_or_no(falling))


def _posterior(points: pd.DataFrame, fits: Any) -> Working:
    yield Heading("The posterior of the weights")
    yield (
        "Write y = Xw + ε, where the row of X for a point holds the powers of its x. Give each "
        f"weight a Gaussian prior of mean 0 and variance v = {PRIOR.weight_variance:g}, and the "
        f"noise a variance s = {PRIOR.noise_variance:g}. Then the posterior is Gaussian too."
    )
    transposed = superscript(row("X"), row("T"))
    precision = row("(", transposed, " X + ", "(s/v) I)")
    yield Equation(row("P(w | y)"), [(Ratio(row("P(y | w) · P(w)"), row("P(y)")), "")])
    mean = row(superscript(precision, row("−1")), " ", transposed, " y")
    yield Equation(row("E[w | y]"), [(mean, "")])
    draws = {"posterior draws": fits.sample_weights(20, SHOWN)}
    yield Figure(f"Curves of degree {SHOWN} from the posterior.", lambda: _draw(points, draws))
    new = fits.predict([WHERE], degree=SHOWN).iloc[0]
    yield (
        f"The prediction is the curve with the mean weights. At x = {WHERE} it is "
        f"{new['mean']:.3f}, and a new point lies from {new['low']:.3f} to {new['high']:.3f} with "
        "probability 0.95."
    )
    yield Check(f"prediction at degree {SHOWN}", new["mean"], reference=_textbook(points, SHOWN)[1])


def _averaging(points: pd.DataFrame, fits: Any) -> Working:
    yield Heading("Occam's razor")
    yield (
        "The marginal likelihood, or evidence, of a degree k averages the likelihood over the "
        "prior. A high degree spreads its prior over many curves that fit badly, and pays for them."
    )
    integral = row("∫ P(y | w, k) · P(w | k)", label("\N{NO-BREAK SPACE}dw"))
    yield Equation(row("P(y | k)"), [(integral, "")])
    yield untitled(fits)

    yield Heading("Averaging over the degree")
    yield "There is no need to choose. Weigh each degree's prediction of a new value z by P(k | y)."
    yield Equation(row("E[z | y]"), [(summed([row("k")], row("P(k | y) · E[z | y, k]")), "")])
    new = fits.predict([WHERE]).iloc[0]
    yield f"At x = {WHERE} it is {new['mean']:.3f}, from {new['low']:.3f} to {new['high']:.3f}."
    yield f"The sum needs a prior over k. We give the degrees from 0 to {TOP} equal weight."
    evidence, predictions = np.transpose([_textbook(points, k) for k in range(TOP + 1)])
    ours = fits.table.loc[SHOWN, "log_evidence"]
    yield Check(f"log evidence of degree {SHOWN}", ours, reference=evidence[SHOWN])
    yield Check("most probable degree", fits.best_degree, reference=evidence.argmax())
    yield Check("the evidence stops short of the top degree", yes_or_no(fits.best_degree < TOP))
    averaged = special.softmax(evidence) @ predictions
    yield Check("averaged prediction", new["mean"], reference=averaged)


def _textbook(points: pd.DataFrame, degree: int) -> tuple[float, float]:
    """The log evidence and the prediction, straight from the formulas."""
    design, y = polyvander(points["x"], degree), points["y"].to_numpy()
    v, s = PRIOR.weight_variance, PRIOR.noise_variance
    covariance = v * design @ design.T + s * np.eye(len(y))
    weights = np.linalg.solve(design.T @ design + s / v * np.eye(degree + 1), design.T @ y)
    return stats.multivariate_normal(cov=covariance).logpdf(y), float(polyval(WHERE, weights))


def _draw(points: pd.DataFrame, curves: dict[str, Any]) -> Any:
    figure = new_figure(5.5, 3)
    axes, x = figure.subplots(), np.linspace(-1, 1, 300)
    for (name, weights), colour in zip(curves.items(), pictures.PALETTE, strict=False):
        alpha = 0.3 if len(weights) > 1 else 1
        lines = axes.plot(x, polyval(x, np.transpose(weights)).T, color=colour, alpha=alpha)
        lines[0].set_label(name)
    axes.plot(points["x"], points["y"], "o", color=pictures.INK, markersize=4)
    axes.set(xlabel="x", ylabel="y", ylim=(points["y"].min() - 1, points["y"].max() + 1))
    axes.legend(frameon=False, loc="upper center", ncols=3)
    return figure
