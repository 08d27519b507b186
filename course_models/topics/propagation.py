"""Every posterior on a chain, from one pass of messages in each direction."""

from dataclasses import replace

import numpy as np

import pgmext as px
from course_models.checks import check_probability
from course_models.displays import Working, cpd_tables, p, question
from pgmext.report import Equation, Table
from pgmext.report.equations import Ratio, row, summed, times

CHAIN = """
    a: on = 0.2; off
    b | a: on = 0.9 0.3; off
    c | b: on = 0.8 0.1; off
    d | c: on = 0.7 0.2; off
"""


def work() -> Working:
    chain, seen = px.parse_network(CHAIN), {"d": "on"}
    yield question(
        "A signal runs down the chain a → b → c → d, by these synthetic CPDs. We find d on. Find "
        "the posteriors of a, b and c, without working any sum twice.",
        *cpd_tables(chain),
    )
    yield (
        "Eliminating afresh for each target would repeat most of the sums. Propagation keeps them "
        "as messages. A variable x splits the chain in two: π(x) = P(x) comes down from its parent "
        "u, and λ(x) = P(d=on | x) comes up from its child y."
    )
    x = row("x")
    yield Equation(row("π(x)"), [(summed([row("u")], times(p("x", "u"), row("π(u)"))), "down")])
    yield Equation(row("λ(x)"), [(summed([row("y")], times(p("y", "x"), row("λ(y)"))), "up")])
    both = times(row("π(x)"), row("λ(x)"))
    yield Equation(row("P(x | d=on)"), [(Ratio(both, summed([x], both)), "Bayes' rule")])
    yield "Start π at the CPD of a, and λ at d, with 1 for on and 0 for off. Each pair is on, off."
    prior, *links = (cpd.get_values() for cpd in chain.cpds)
    down, up = [prior.ravel()], [np.array([1.0, 0.0])]
    for forwards, backwards in zip(links, links[::-1], strict=True):
        down.append(forwards @ down[-1])
        up.insert(0, up[0] @ backwards)
    rows = []
    for name, pi, lam in zip("abcd", down, up, strict=True):
        posterior = pi[0] * lam[0] / (pi @ lam)
        pairs = (f"{on:.5g}, {off:.5g}" for on, off in (pi, lam, pi * lam))
        rows.append([name, *pairs, f"{posterior:.3f}"])
        if name not in seen:
            yield replace(check_probability(chain, {name: "on"}, seen), solution=posterior)
    yield Table(["x", "π(x)", "λ(x)", "π(x) λ(x)", "P(x=on | d=on)"], rows)
    total = down[0] @ up[0]
    yield replace(check_probability(chain, seen), solution=total)
    yield (
        f"In every row the products sum to P(d=on) = {total:.4g}. Two messages an edge give all "
        "the posteriors, so the work grows in step with the chain's length. The same holds on any "
        "tree. Where a graph has loops, pgmext.ExactInference passes its messages between groups "
        "of variables that form one, a junction tree."
    )
    engine = px.ExactInference(chain).marginals(seen)["b"]["on"]
    check = check_probability(chain, {"b": "on"}, seen, "P(b=on | d=on), by the engine")
    yield replace(check, solution=engine)
