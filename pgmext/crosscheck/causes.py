"""Which known fault, if any, accounts for a wrong answer.

This never decides whether an answer is wrong. Users may allow a fault by name, so where it can be,
a match is earned: the wrong answer is the right one to the question that the fault would turn this
one into, or the same call comes right once the fault's trigger is taken away.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import isnan, lgamma, log
from typing import Any, NamedTuple

import numpy as np

from pgmext.core import MAX_MEMORY, Floats, Network
from pgmext.crosscheck.calls import Call, EngineCall
from pgmext.crosscheck.judges.comparisons import Comparison
from pgmext.crosscheck.judges.queries import IMPOSSIBLE, Question
from pgmext.crosscheck.judges.structure import UNKNOWN, counts_of, families_of, statistic_of
from pgmext.crosscheck.verdicts import retry, verdict


class Case(NamedTuple):
    call: Call
    answer: Any
    wrong: Comparison

    def argument(self, name: str) -> Any:
        return self.call.arguments.get(name)

    def answers(self, other: Call) -> bool:
        """Whether the answer is the right one to another call."""
        return verdict(other, self.answer, MAX_MEMORY).agrees

    @property
    def is_nan(self) -> bool:
        return isinstance(self.wrong.found, float) and isnan(self.wrong.found)


def known_fault(call: Call, answer: Any, wrong: Comparison) -> str | None:
    """The name of the fault in the catalogue that explains the comparison that failed."""
    engine = call.owner or call.arguments.get("algo")
    if engine and not engine.__module__.startswith("pgmpy."):
        return None
    for name, (calls, explains) in CAUSES.items():
        if call.name in calls or call.method in calls:
            with suppress(Exception):  # a case that a test cannot read is not its fault
                if explains(Case(call, answer, wrong)):
                    return name
    return None


def _comes_right(call: Call) -> bool:
    again = retry(call)
    return again is not None and again.comparison.agrees


def _leak(case: Case) -> bool:
    call = case.call
    if isinstance(call, EngineCall) and call.method == "max_marginal":
        return bool(call.earlier) and _comes_right(replace(call, earlier=()))
    added = {f"__{name}" for name in call.network.variables} - set(call.network.variables)
    return not added.isdisjoint(case.answer)


def _map_ignores_evidence(case: Case) -> bool:
    asked, evidence = case.argument("variables"), case.argument("evidence")
    return not asked and bool(evidence) and case.answers(case.call.changed(evidence=None))


def _underflow(case: Case) -> bool:
    question = Question.of(case.call, MAX_MEMORY)
    row = None if case.call.data is None else case.call.data.iloc[0].dropna().to_dict()
    return question.log_probability(question.network.encode(row)) < log(1e-300)


def _equal_factors(case: Case) -> bool:
    """Whether it comes right when no two tables share a number."""
    network, rng = case.call.network, np.random.default_rng(0)
    tables = [table * (1 + 1e-13 * rng.random(table.shape)) for table in network.cpds]
    again = retry(case.call)
    if again is None or again.comparison.agrees:
        return False
    return _comes_right(replace(case.call, graph=network.with_cpds(tables)))


def _causal_virtual_evidence(case: Case) -> bool:
    without = case.call.changed(virtual_evidence=None)
    return bool(case.argument("virtual_evidence")) and case.answers(without)


def _causal_evidence(case: Case) -> bool:
    both = bool(case.argument("do") and case.argument("evidence"))
    return both and _comes_right(case.call.changed(evidence=None))


def _causal_interventions(case: Case) -> bool:
    """Whether one forced variable has a parent that another forces or affects."""
    network = case.call.network
    forced = network.encode(case.argument("do"))
    below = network.descendants(forced)
    return any(parent in below for v in forced for parent in network.parents[v])


def _causal_zero(case: Case) -> bool:
    """Whether it comes right when nothing is impossible."""
    network = case.call.network
    if not (case.argument("do") and case.is_nan):
        return False
    tables = [0.99 * table + 0.01 / table.shape[-1] for table in network.cpds]
    return _comes_right(replace(case.call, graph=network.with_cpds(tables)))


def _update_parent_order(case: Case) -> bool:
    """Whether the answer is right for the old numbers, laid out again under sorted parents."""
    old = case.call.network
    parents = [sorted(own, key=old.variables.__getitem__) for own in old.parents]  # type: ignore[arg-type]
    shapes = [old.shape([*own, v]) for v, own in enumerate(parents)]
    tables = map(np.reshape, old.given_cpds, shapes)
    return case.answers(
        replace(case.call, graph=Network(old.variables, old.states, parents, tables))
    )


def _em_drops_rows(case: Case) -> bool:
    data = case.call.data.dropna(axis=1, how="all")
    if not data.isna().any(axis=None):
        return False
    try:
        return case.answers(replace(case.call, data=data.dropna()))
    except ValueError:  # it is on its way to a fixed point of the rows that are left
        return True


def _pseudo_counts_ignored(case: Case) -> bool:
    return case.answers(replace(case.call, settings={**case.call.settings, "pseudo_counts": None}))


def _empty_column(case: Case) -> bool:
    return case.is_nan and 0 < case.wrong.right <= 1


def _columns(case: Case) -> list[Floats]:
    """The counts of each scored family, a row for each configuration of the parents."""
    tables = [counts_of(case.call, family) for family in families_of(case.call)]
    return [table.reshape(-1, table.shape[-1]) for table in tables]


def _k2_bonus(case: Case) -> bool:
    bonus = sum((~table.any(axis=1)).sum() * lgamma(table.shape[1]) for table in _columns(case))
    return verdict(case.call, case.answer - bonus, MAX_MEMORY).agrees


def _bdeu_lost_terms(case: Case) -> bool:
    size = case.call.settings["equivalent_sample_size"]
    lost = sum(
        (~table.any(axis=0)).sum() * table.any(axis=1).sum() * lgamma(size / table.size)
        for table, family in zip(_columns(case), families_of(case.call), strict=True)
        if family[1:]  # a variable with no parents loses none
    )
    return verdict(case.call, case.answer + lost, MAX_MEMORY).agrees


def _something_unseen(case: Case) -> bool:
    return not all(table.any(axis).all() for table in _columns(case) for axis in (0, 1))


def _gaps_counted(case: Case) -> bool:
    data = case.call.data[[case.argument("X"), case.argument("Y"), *(case.argument("Z") or ())]]
    if not data.isna().any(axis=None):
        return False
    complete = replace(case.call, data=data.dropna())
    return _comes_right(complete) or not statistic_of(complete, yates=True)[1]


def _no_freedom(case: Case) -> bool:
    return (case.is_nan or not case.wrong.found) and not statistic_of(case.call, yates=True)[1]


def _empty_stratum(case: Case) -> bool:
    if not (case.is_nan or case.wrong.found is False) or case.call.owner.__name__ == "ChiSquare":
        return False
    given = list(case.argument("Z") or ())
    return bool(given) and not counts_of(case.call, given).all()


def _tiny_probability(case: Case) -> bool:
    return case.wrong.found == 0 and case.wrong.right < 1e-8


_INFERENCE = {"query", "map_query", "max_marginal", "predict", "predict_probability"}
_CAUSAL = {"CausalInference.query"}
_TESTS = {"run_test", "is_independent"}

# By fault: the calls or methods that can have it, and its test. The first match wins.
CAUSES: dict[str, tuple[set[str], Callable[[Case], bool]]] = {
    "virtual-evidence-leak": ({"map_query", "max_marginal"}, _leak),
    "map-ignores-evidence": ({"map_query", "max_marginal"}, _map_ignores_evidence),
    "impossible-evidence": (_INFERENCE, lambda case: case.wrong.right is IMPOSSIBLE),
    "underflow": (_INFERENCE, _underflow),
    "causal-virtual-evidence": (_CAUSAL, _causal_virtual_evidence),
    "causal-evidence": (_CAUSAL, _causal_evidence),
    "causal-interventions": (_CAUSAL, _causal_interventions),
    "causal-zero": (_CAUSAL, _causal_zero),
    "equal-factors": (_INFERENCE, _equal_factors),
    "update-parent-order": ({"fit_update"}, _update_parent_order),
    "em-drops-rows": ({"DiscreteEM.fit"}, _em_drops_rows),
    "pseudo-counts-ignored": ({"DiscreteBayesianEstimator.fit"}, _pseudo_counts_ignored),
    "empty-column": ({"DiscreteBayesianEstimator.fit", "fit_update"}, _empty_column),
    "k2-unseen-parents": ({"K2.local_score", "K2.score"}, _k2_bonus),
    "bdeu-unseen-state": ({"BDeu.local_score", "BDeu.score"}, _bdeu_lost_terms),
    "bds-unseen": ({"BDs.local_score", "BDs.score"}, _something_unseen),
    "test-counts-gaps": (_TESTS, _gaps_counted),
    "test-no-freedom": (_TESTS, _no_freedom),
    "g-test-empty-stratum": (_TESTS, _empty_stratum),
    "dconnected-unknown-node": ({"is_dconnected"}, lambda case: case.wrong.right is UNKNOWN),
    "dconnected-latent": (
        {"is_dconnected"},
        lambda case: case.argument("end") in case.call.latents and not case.answer,
    ),
    "net-small-probability": ({"save and load net"}, _tiny_probability),
}
