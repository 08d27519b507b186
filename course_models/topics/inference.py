"""From an effect back to one of its causes."""

from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.checks import check_probability
from course_models.displays import Working, question
from pgmext.report import format_probability


def work(genes: DiscreteBayesianNetwork) -> Working:
    yield question(
        "Two independent genes, A and B, regulate a third, C, by the CPDs given. "
        "We find C active. How likely is it now that A is active?"
    )
    a, c = {"A": "active"}, {"C": "active"}
    solution = px.derive(genes, a, c)
    yield solution
    prior = px.derive(genes, a).value
    yield (
        f"Before C was seen it was {format_probability(prior)}, so the finding changes it by "
        f"{format_probability(solution.value - prior, signed=True)}."
    )
    yield check_probability(genes, c)
    yield check_probability(genes, c, a)
    yield check_probability(genes, a, c)
