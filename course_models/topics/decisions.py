"""Loss, risk, the best action, its price, and what to measure first."""

import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.checks import Check
from course_models.displays import Working, question
from course_models.networks import ACTIVITY
from pgmext.report import Equation
from pgmext.report.equations import row, summed

MARGIN = 1


def work(genes: DiscreteBayesianNetwork, loss: pd.DataFrame) -> Working:
    yield question(
        "What we should do depends on gene A, which we cannot see. The table gives the loss of "
        "each action; it is synthetic. Which action is best? What price would a seller ask for "
        f"it, with a margin of {MARGIN}? Is it worth measuring B or C before acting?"
    )
    yield (
        "An action's risk is its expected loss over the outcomes o, and the best has the least. "
        "An action may change the outcome's probability or, as here, the loss itself."
    )
    yield Equation(row("R(a)"), [(summed([row("o")], row("L(a, o) · P(o | a)")), "")])
    decision = px.decide(genes, loss)
    yield decision
    yield (
        "An action is worth minus its risk to whoever bears it, and a seller adds the margin: "
        f"{decision.price(MARGIN):.3f}. Where a price is negative, the seller pays."
    )
    yield (
        "A measurement's value of information is what it takes off the risk, on average over its "
        "results, when we may choose the action after seeing it. If no result would change the "
        "action, it is worth nothing."
    )
    ranking = px.next_measurement(genes, loss=loss)
    yield ranking
    yield px.decide(genes, loss, {"C": "active"})

    network = px.as_network(genes)

    def weighted(action: object, seen: dict[str, str]) -> float:
        """The action's risk given `seen`, times the probability of seeing that."""
        chances = {a: px.reference.probability(network, {"A": a} | seen) for a in ACTIVITY}
        return float(sum(loss.loc[action, a] * chance for a, chance in chances.items()))

    for action, value in decision.risks.items():
        yield Check(f"risk of {action}", value, reference=weighted(action, {}))
    now = min(weighted(action, {}) for action in loss.index)
    yield Check("price", decision.price(MARGIN), reference=MARGIN - now)
    for gene in "BC":
        later = sum(min(weighted(a, {gene: state}) for a in loss.index) for state in ACTIVITY)
        yield Check(f"worth of measuring {gene}", ranking.values[gene], reference=now - later)
