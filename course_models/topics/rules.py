"""The sum, product, Bayes and chain rules, on the fruit boxes."""

from pgmpy.factors.discrete import DiscreteFactor

import pgmext as px
from course_models.checks import check_probability
from course_models.displays import Working, cpd_tables, fruit_table, p, question
from pgmext.report import Equation, Heading
from pgmext.report.equations import Ratio, times


def work(fruit: DiscreteFactor) -> Working:
    yield question(
        "Someone picks a box, red or blue, and takes a fruit from it. We know "
        "the probability of each pair. How likely is each fruit? If it is an orange, how likely is "
        "it that the box was red?"
    )
    yield fruit_table(fruit, margins=True)
    yield "The sum rule gives the margins: add along a row or a column."

    yield Heading("The product rule, in either order")
    yield (
        "Dividing a column by its sum gives the fruit's distribution in that box. So the joint "
        "distribution is P(Box) times P(Fruit | Box):"
    )
    boxes = px.network_from_joint(fruit, ["Box", "Fruit"])
    yield from cpd_tables(boxes)
    yield "The chain rule holds in any order, so the same joint is P(Fruit) times P(Box | Fruit):"
    fruits = px.network_from_joint(fruit, ["Fruit", "Box"])
    yield from cpd_tables(fruits)
    yield "Bayes' rule leads from the first pair of CPDs to the second."
    yield px.derive(boxes, {"Box": "red"}, {"Fruit": "orange"})

    yield check_probability(boxes, {"Fruit": "apple"})
    yield check_probability(boxes, {"Box": "red"})
    yield check_probability(boxes, {"Fruit": "orange"}, {"Box": "red"})
    yield check_probability(boxes, {"Box": "red"}, {"Fruit": "orange"})
    yield check_probability(boxes, {"Box": "red"}, {"Fruit": "apple"})
    for first, model in (("Box", boxes), ("Fruit", fruits)):
        name = f"P(Box=red, Fruit=orange), {first} first"
        yield check_probability(model, {"Box": "red", "Fruit": "orange"}, name=name)

    yield Heading("With more variables")
    yield "Each rule still holds if every term is given the same further variable."
    top, bottom = times(p("x", "yz"), p("y", "z")), p("x", "z")
    steps = [
        (Ratio(p("xyz"), p("xz")), "product rule"),
        (Ratio(times(top, p("z")), times(bottom, p("z"))), "chain rule"),
        (Ratio(top, bottom), "P(z) cancels"),
    ]
    yield Equation(p("y", "xz"), steps)
    yield (
        "To condition on x lying in a set A, sum or integrate P(y | x) P(x) over A. That gives a "
        "joint probability, so divide it by P(x in A)."
    )
