"""Bernoulli, categorical and Gaussian variables; moments; maximum likelihood."""

from typing import Any

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor
from scipy import integrate, stats

import pgmext as px
from course_models.checks import Check
from course_models.displays import Working, untitled
from pgmext.report import Equation, Figure, Heading, Table, format_number, new_figure, pictures
from pgmext.report.equations import Ratio, Root, call, row, summed, superscript, times

MEAN, STD, INTERVAL = 170, 10, (160, 185)  # synthetic heights, in centimetres


def work(fruit: DiscreteFactor) -> Working:
    yield (
        "Question. Describe a coin, a die and a person's height by a distribution each. Summarise "
        "them by their moments, and estimate their parameters from samples. The coin, the die and "
        "the heights are synthetic."
    )
    coin, height = stats.bernoulli(0.3), stats.norm(MEAN, STD)
    die = stats.rv_discrete(values=(range(1, 7), [0.1] * 5 + [0.5]))
    named = {
        "Bernoulli: a coin that shows 1 with probability 0.3": coin,
        "categorical: a die that shows six half of the time": die,
        f"Gaussian: μ = {MEAN}, σ = {STD}": height,
    }
    rows = [[name, *map(format_number, (x.mean(), x.var()))] for name, x in named.items()]
    yield Table(["distribution", "mean", "variance"], rows)
    yield Check("mean of the die", die.mean(), reference=np.dot(die.xk, die.pk))
    yield from _gaussian(height)
    yield from _moments(fruit)
    yield from _likelihood(coin, height)


def _gaussian(height: Any) -> Working:
    yield Heading("Densities and standardising")
    yield "A continuous variable has a density, and a probability is an area beneath it."
    z = Ratio(row("x − μ"), row("σ"))
    exponent = row("−", superscript(row("z"), row("2")), "/2")
    density = Ratio(call("exp", [exponent]), row("σ", Root(row("2π"))))
    yield Equation(row("z"), [(z, "standardising")])
    yield Equation(row("p(x)"), [(density, "the Gaussian density")])
    yield "The normaliser is σ√(2π), with σ outside the root: that makes the area one."
    low, high = ((x - MEAN) / STD for x in INTERVAL)
    area = stats.norm.cdf(high) - stats.norm.cdf(low)
    yield (
        f"Heights from {INTERVAL[0]} to {INTERVAL[1]} have z from {low:g} to {high:g}, so one "
        f"table of the standard normal gives their probability: {area:.3f}."
    )
    yield Figure("The probability of an interval is an area.", lambda: _draw_area(height))

    def formula(x: float) -> float:
        return np.exp(-(((x - MEAN) / STD) ** 2) / 2) / (STD * np.sqrt(2 * np.pi))

    everywhere = MEAN - 10 * STD, MEAN + 10 * STD
    yield Check("area under the Gaussian density", integrate.quad(formula, *everywhere)[0])
    yield Check("P(height in the interval)", area, reference=integrate.quad(formula, *INTERVAL)[0])
    yield Check("mean after standardising", height.expect(lambda x: (x - MEAN) / STD))
    yield Check("variance after standardising", height.expect(lambda x: ((x - MEAN) / STD) ** 2))


def _moments(fruit: DiscreteFactor) -> Working:
    yield Heading("Expectation and covariance")
    yield Equation(row("E[f(x)]"), [(summed([row("x")], times(row("f(x)"), row("P(x)"))), "")])
    yield Equation(row("Cov[x, y]"), [(row("E[x y] − E[x] E[y]"), "")])
    yield (
        "Take the fruit boxes of the next topic. Let red be 1 if the box is red, and orange be 1 "
        "if the fruit is an orange; otherwise they are 0."
    )
    indicators = {"red": lambda Box: Box == "red", "orange": lambda Fruit: Fruit == "orange"}
    boxes = px.network_from_joint(fruit)
    moments = px.moments(boxes, indicators)
    yield untitled(moments)
    events = {"Box": "red", "Fruit": "orange"}, {"Box": "red"}, {"Fruit": "orange"}
    both, red, orange = (px.reference.probability(px.as_network(boxes), e) for e in events)
    covariance = moments.covariance.loc["red", "orange"]
    yield Check("Cov[red, orange]", covariance, reference=float(both - red * orange))


def _likelihood(coin: Any, height: Any) -> Working:
    yield Heading("Maximum likelihood")
    yield (
        "Choose the parameters under which the sample is most probable. For a coin, that is the "
        "share of ones. For a Gaussian, it is the sample's mean and its standard deviation, "
        "dividing by the number of values. Here are the estimates from 50 draws of each."
    )
    rng = np.random.default_rng(0)
    tosses, heights = coin.rvs(50, random_state=rng), height.rvs(50, random_state=rng)
    grid = np.linspace(0.001, 0.999, 999)
    best = grid[stats.bernoulli.logpmf(tosses[:, None], grid).sum(axis=0).argmax()]
    mean, std = stats.norm.fit(heights)
    estimates = [("p", coin.mean(), best), ("μ", MEAN, mean), ("σ", STD, std)]
    rows = [[name, f"{true:g}", format_number(fitted, 4)] for name, true, fitted in estimates]
    yield Table(["parameter", "true", "estimate"], rows)
    yield Check("most likely p", best, reference=tosses.mean())
    yield Check("most likely σ", std, reference=np.sqrt(np.mean((heights - heights.mean()) ** 2)))


def _draw_area(height: Any) -> Any:
    figure = new_figure(5.5, 2.4)
    axes = figure.subplots()
    x, inside = np.linspace(MEAN - 4 * STD, MEAN + 4 * STD, 200), np.linspace(*INTERVAL)
    axes.plot(x, height.pdf(x), color=pictures.INK)
    axes.fill_between(inside, height.pdf(inside), color=pictures.SKY)
    axes.set(xlabel="height x", ylabel="p(x)", ylim=(0, None))
    standard = (lambda x: (x - MEAN) / STD, lambda z: MEAN + STD * z)
    axes.secondary_xaxis("top", functions=standard).set_xlabel("z")
    return figure
