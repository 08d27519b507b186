"""Two causes that compete to explain one effect."""

from functools import partial

from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.checks import Check, check_probability
from course_models.displays import Working, question


def work(genes: DiscreteBayesianNetwork) -> Working:
    yield question(
        "After finding C active, we find that B is active too. Work out the probability that A is "
        "active, and compare it with what it was before each finding. Account for what you see."
    )
    a, b, c = ({gene: "active"} for gene in "ABC")
    yield px.derive(genes, a, c | b)
    denominator = check_probability(genes, c, b)
    yield f"The denominator alone, {denominator.name}, is {denominator.solution:.3g}."
    result = px.explaining_away(genes, cause=a, effect=c, rival=b)
    yield result
    without = check_probability(genes, a, c | {"B": "inactive"})
    yield f"Had B been found inactive, the probability of A would be {without.solution:.3f}."

    yield from (check_probability(genes, a, given) for given in ({}, c, c | b))
    yield without
    yield denominator
    on, off = "active", "inactive"
    entry = partial(genes.get_cpds("C").get_value, C=on)
    synergy = entry(A=on, B=on) * entry(A=off, B=off) - entry(A=on, B=off) * entry(A=off, B=on)
    if result.synergy is not None:
        yield Check("product synergy", result.synergy, reference=synergy)
    probability = partial(px.reference.probability, px.as_network(genes), a, exact=True)
    prior, given_c, given_both = map(probability, ({}, c, c | b))
    verdict = "no effect" if given_both == given_c else "reinforces"
    if (given_both - given_c) * (given_c - prior) < 0:
        verdict = "explains away"
    yield Check("B's effect on A", result.verdict, reference=verdict)
