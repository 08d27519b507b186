"""Two decisions in a row, solved from the last to the first."""

import pandas as pd

import pgmext as px
from course_models.checks import Check
from course_models.displays import Working, cpd_tables, question
from pgmext.report import Table

PUMP = """
    Fault: yes = 0.2; no
    Test: run = 0.5; skip    # a decision, so its numbers play no part
    Result | Test, Fault: positive = 0.9 0.2 0 0; negative = 0.1 0.8 0 0; none
"""
TEST, REPAIR, BREAKDOWN = 5, 30, 100


def work() -> Working:
    pump = px.parse_network(PUMP)
    yield question(
        f"A pump may have a fault. First we may run a test, which costs {TEST}. Then, knowing any "
        f"result, we may repair the pump for {REPAIR}. A fault that is left costs {BREAKDOWN}. All "
        "numbers are synthetic. Which plan has the least expected cost?",
        *cpd_tables(pump, but="Test"),
    )
    yield (
        "What the test is worth depends on what we will do with its result, so begin with the last "
        "decision and work backwards. In each situation that can arise, take the action of least "
        "expected cost."
    )
    network, rows, plans = px.as_network(pump), [], {"run": float(TEST), "skip": 0.0}
    actions = {}
    for test, result in (("run", "positive"), ("run", "negative"), ("skip", "none")):
        chance = px.reference.probability(network, {"Result": result}, {"Test": test})
        known = {"Test": test, "Result": result}
        fault = px.reference.probability(network, {"Fault": "yes"}, known)
        costs = {"repair": float(REPAIR), "leave": BREAKDOWN * float(fault)}
        actions[result] = min(costs, key=costs.__getitem__)
        plans[test] += float(chance) * costs[actions[result]]
        numbers = (f"{x:.4g}" for x in (chance, fault, *costs.values()))
        rows.append([test, result, *numbers, actions[result]])
    yield Table(["test", "result", "P(result)", "P(fault | result)", *costs, "best"], rows)
    yield (
        "Now the first decision is a single one. Average those least costs over the results, and "
        f"add the cost of the test: {plans['run']:.4g} if we run it, and {plans['skip']:.4g} if we "
        "skip it. An influence diagram is a network with such decisions and utilities in it, and "
        "pgmext.InfluenceDiagram solves it in the same way. A cost is a negative utility."
    )
    outcome = pd.DataFrame({"yes": [-REPAIR, -BREAKDOWN], "no": [-REPAIR, 0]}, list(costs))
    utilities = {
        "Fee": pd.Series({"run": -TEST, "skip": 0}).rename_axis("Test"),
        "Outcome": outcome.rename_axis(index="Action", columns="Fault"),
    }
    diagram = px.InfluenceDiagram(pump, {"Test": [], "Action": ["Test", "Result"]}, utilities)
    best = diagram.solve()
    yield best
    yield Check("cost of the best plan", -best.expected_utility, reference=min(plans.values()))
    skipped = diagram.solve({"Test": "skip"}).expected_utility
    yield Check("cost without the test", -skipped, reference=plans["skip"])
    for result, action in best.policies["Action"].actions.items():
        yield Check(f"action if {result}", action, reference=actions[result])
