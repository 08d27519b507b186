"""Bernoulli, categorical and Gaussian variables; moments; maximum likelihood."""

from math import factorial
from typing import Any

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor
from scipy import integrate, optimize, special, stats

import pgmext as px
from course_models.checks import Check
from course_models.displays import Working, question, untitled
from pgmext.report import Equation, Figure, Heading, Table, format_number, new_figure, pictures
from pgmext.report.equations import Ratio, Root, call, row, subscript, summed, superscript, times

MEAN, STD, INTERVAL = 170, 10, (160, 185)  # synthetic heights, in centimetres
FACES = [0.1] * 5 + [0.5]


def work(fruit: DiscreteFactor) -> Working:
    yield question(
        "A coin shows 1 with probability 0.3, and otherwise 0. A die shows six half of "
        "the time, and its other faces equally often. Heights are Gaussian, with mean "
        f"{MEAN} and standard deviation {STD}. All three are synthetic. Write down each "
        "distribution, its mean and its variance, and say how to estimate its parameters from a "
        f"sample. How likely is a height from {INTERVAL[0]} to {INTERVAL[1]}, and one of exactly "
        f"{MEAN}? Last, a box and a fruit are picked as in the table. What is the covariance of "
        "the indicators of a red box and of an orange?"
    )
    yield from _mass_functions()
    coin, height = stats.bernoulli(0.3), stats.norm(MEAN, STD)
    die = stats.rv_discrete(values=(range(1, 7), FACES))
    named = {
        "Bernoulli: a coin that shows 1 with probability 0.3": coin,
        "categorical: a die that shows six half of the time": die,
        f"Gaussian: μ = {MEAN}, σ = {STD}": height,
    }
    rows = [[name, *map(format_number, (x.mean(), x.var()))] for name, x in named.items()]
    yield Table(["distribution", "mean", "variance"], rows)
    yield Check("mean of the die", die.mean(), reference=np.dot(die.xk, die.pk))
    yield from _gaussian(height)
    yield from _null_sets(height)
    yield from _moments(fruit)
    yield from _likelihood(coin, die, height)


def _mass_functions() -> Working:
    yield "A Bernoulli variable x is 1 with probability p, and otherwise 0."
    chances = superscript(row("p"), row("x")), superscript(row("(1 − p)"), row("1 − x"))
    yield Equation(row("P(x)"), [(times(*chances), "Bernoulli")])
    yield Equation(row("E[x]"), [(row("p"), "")])
    yield Equation(row("Var[x]"), [(row("p (1 − p)"), "")])
    yield (
        "A categorical variable, or a multinomial of one draw, has a probability for each outcome "
        "i, and they sum to one. The counts in n independent draws are multinomial."
    )
    chance, count = (subscript(row(letter), row("i")) for letter in "pn")
    each = subscript(row("Π"), row("i"))
    yield Equation(row("P(x = i)"), [(chance, "categorical")])
    orders = Ratio(row("n!"), row(each, " ", count, "!"))
    formula = times(orders, row(each, " ", superscript(chance, count)))
    yield Equation(row("P(counts)"), [(formula, "multinomial")])
    by_formula = factorial(3) / (factorial(2) * factorial(1)) * 0.5**2 * 0.1
    yield f"So three throws of the die give two sixes and a one with probability {by_formula:g}."
    by_scipy = stats.multinomial.pmf([1, 0, 0, 0, 0, 2], 3, FACES)
    yield Check("P(two sixes and a one)", by_formula, reference=by_scipy)


def _null_sets(height: Any) -> Working:
    yield Heading("Null sets")
    yield (
        f"Narrow an interval around {MEAN}, and its probability goes to zero, while its "
        "probability for each unit of width goes to the density."
    )
    areas = {w: height.cdf(MEAN + w / 2) - height.cdf(MEAN - w / 2) for w in (10, 1, 0.1, 0.001)}
    rows = [[f"{w:g}", format_number(area), f"{area / w:.5f}"] for w, area in areas.items()]
    yield Table(["width", "probability", "probability / width"], rows)
    yield Check("density as a limit", areas[0.001] / 0.001, reference=height.pdf(MEAN))
    yield (
        "A single height is therefore a null set: it has probability zero, and so have all whole "
        "numbers together. Yet whatever we observe is such a value, and we cannot divide by its "
        "probability. We condition with densities instead: hold x at what was seen in the joint "
        "density, and scale what is left to an area of one. Averaged over any set of values of x, "
        "that gives back the ordinary conditional probability. The sets that can have a "
        "probability at all are called measurable, and include every interval."
    )
    yield Equation(row("p(y | x)"), [(Ratio(row("p(x, y)"), row("∫ p(x, y) d y")), "")])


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

    whole_area, _ = integrate.quad(formula, MEAN - 10 * STD, MEAN + 10 * STD)
    yield Check("area under the Gaussian density", whole_area, reference=height.cdf(np.inf))
    yield Check("P(height in the interval)", area, reference=integrate.quad(formula, *INTERVAL)[0])
    for name, power in (("mean", 1), ("variance", 2)):
        moment = height.expect(lambda x, power=power: ((x - MEAN) / STD) ** power)
        yield Check(f"{name} after standardising", moment, reference=stats.norm.moment(power))


def _moments(fruit: DiscreteFactor) -> Working:
    yield Heading("Expectation and covariance")
    yield Equation(row("E[f(x)]"), [(summed([row("x")], times(row("f(x)"), row("P(x)"))), "")])
    yield Equation(row("Cov[x, y]"), [(row("E[x y] − E[x] E[y]"), "")])
    yield (
        "Take the boxes and the fruit. Let red be 1 if the box is red, and orange be 1 "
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


def _likelihood(coin: Any, die: Any, height: Any) -> Working:
    yield Heading("Maximum likelihood")
    yield (
        "Choose the parameters under which the sample is most probable. For a coin, that is the "
        "share of ones, and for a die each face's share of the throws. For a Gaussian, it is the "
        "sample's mean and its standard deviation, dividing by the number of values. Here are the "
        "estimates from 50 draws of each."
    )
    rng = np.random.default_rng(0)
    tosses, heights = coin.rvs(50, random_state=rng), height.rvs(50, random_state=rng)
    grid = np.linspace(0.001, 0.999, 999)
    best = grid[stats.bernoulli.logpmf(tosses[:, None], grid).sum(axis=0).argmax()]
    mean, std = stats.norm.fit(heights)
    estimates = [("p", coin.mean(), best), ("μ", MEAN, mean), ("σ", STD, std)]
    counts = np.bincount(die.rvs(size=50, random_state=rng), minlength=7)[1:]
    estimates += [(f"P(face {i + 1})", FACES[i], counts[i] / 50) for i in range(6)]
    climb = optimize.minimize(lambda x: -counts @ special.log_softmax(x), np.zeros(6))
    likeliest = special.softmax(climb.x)[5]
    yield Check("most likely P(six)", counts[5] / 50, reference=likeliest, tolerance=1e-5)
    rows = [[name, f"{true:g}", f"{fitted:.4g}"] for name, true, fitted in estimates]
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
