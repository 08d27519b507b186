"""The best configuration is not the best state of each variable."""

from collections.abc import Mapping
from typing import Any

from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.checks import check_best, check_probability
from course_models.displays import Working, question
from pgmext.report import Bar, Table, format_probability


def work(genes: DiscreteBayesianNetwork) -> Working:
    yield question(
        "Which states of the three genes are most probable together? Which of A and B, "
        "once C is found active? Can we get there by taking each gene's most probable state?"
    )
    engine = px.ExactInference(genes)
    yield "A configuration's probability is the product of one entry from each CPD."
    ranked = engine.most_probable({}, k=8)
    yield _table(genes, ranked, {})
    yield check_best("active in the best", genes, ranked[0].assignment, {}, ["ABC"])
    yield check_probability(genes, ranked[0].assignment, name="P(the best)")

    seen = {"C": "active"}
    total = format_probability(px.derive(genes, seen).value)
    yield f"Given C active, keep the rows that agree, and divide each by their sum, {total}."
    ranked = engine.most_probable(seen, k=4)
    best = ranked[0].assignment
    yield _table(genes, ranked, seen)
    yield check_best("active in the best, given C", genes, best, seen, ["AB"])
    yield check_probability(genes, best, seen, "P(the best | C=active)")

    marginals = engine.marginals(seen)
    picks = {gene: max(marginals[gene], key=marginals[gene].__getitem__) for gene in "AB"}
    together = check_probability(genes, picks, seen, "P(those picks | C=active)")
    alone = " and ".join(f"{g} {s} ({marginals[g][s]:.3f})" for g, s in picks.items())
    yield (
        f"One gene at a time, we would pick {alone}. Together those have probability "
        f"{together.solution:.3f}, against {ranked[0].probability:.3f} for the best. A marginal "
        "adds up all the rows in which a gene has a state, so it can favour a state that the best "
        "row lacks."
    )
    yield check_best("active if picked one by one", genes, picks, seen, ["A", "B"])
    yield together


def _table(genes: DiscreteBayesianNetwork, ranked: list[Any], seen: Mapping[Any, Any]) -> Table:
    cpds, rows = [genes.get_cpds(gene) for gene in "ABC"], []
    for configuration in ranked:
        states = {**configuration.assignment, **seen}
        entries = (cpd.get_value(**{gene: states[gene] for gene in cpd.variables}) for cpd in cpds)
        product = " × ".join(f"{entry:.3g}" for entry in entries)
        chance = format_probability(configuration.probability), Bar(configuration.probability)
        rows.append([*(states[gene] for gene in "ABC"), product, *chance])
    return Table(["A", "B", "C", "entries", "probability", ""], rows)
