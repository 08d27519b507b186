"""Which known fault, if any, accounts for a wrong answer.

This never decides whether an answer is wrong. Users may allow a fault by name, so where it can be,
a match is earned: the wrong answer is the right one to the question that the fault would turn this
one into, or the same call comes right once the fault's trigger is taken away.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from math import isnan, lgamma, log
from typing import Any, NamedTuple

import numpy as np

from pgmext.core import Floats
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.catalogue import faults
from pgmext.crosscheck.comparisons import Comparison, NotCovered
from pgmext.crosscheck.conditions import IMPOSSIBLE, Conditions
from pgmext.crosscheck.copies import FactorCopy
from pgmext.crosscheck.judges.causal import effect_of
from pgmext.crosscheck.judges.graphs import UNKNOWN
from pgmext.crosscheck.judges.independence_tests import readings
from pgmext.crosscheck.judges.scores import ScoreFormula


class WrongAnswer(NamedTuple):
    call: Call
    answer: Any
    wrong: Comparison

    def answers(self, other: Call) -> bool:
        """Whether the answer is the right one to another call."""
        return other.verdict(self.answer).agrees

    def mended_by(self, other: Call) -> bool:
        """Whether pgmpy gets another call right."""
        again = other.retry()
        return again is not None and again[1].agrees

    def with_factors(self, change: Callable[[FactorCopy], Floats]) -> Call:
        """The call with other values in its model's factors."""
        model = self.call.model
        factors = [replace(factor, values=change(factor)) for factor in model.factors]
        return self.call.swapped(model, replace(model, factors=factors))

    @property
    def is_nan(self) -> bool:
        return isinstance(self.wrong.found, float) and isnan(self.wrong.found)


def known_fault(call: Call, answer: Any, wrong: Comparison) -> str | None:
    """The fault in the catalogue that explains a failed comparison, or an inner call behind it."""
    engine = call["algo"] or call.kind
    if not getattr(engine, "__module__", engine.__name__).startswith("pgmpy."):
        return None
    for suspect in wrong.suspects:
        if (again := suspect.retry()) and not again[1].agrees:
            return known_fault(suspect, *again)
    for name, explains in CAUSES.items():
        if any(fnmatchcase(call.name, pattern) for pattern in faults()[name].calls.split()):
            with suppress(Exception):  # a case that a test cannot read is not its fault
                if explains(WrongAnswer(call, answer, wrong)):
                    return name
    return None


def _leak(case: WrongAnswer) -> bool:
    call, nodes = case.call, case.call.model.nodes
    if call.method == "max_marginal":
        return bool(call.receiver.steps) and case.mended_by(
            replace(call, receiver=replace(call.receiver, steps=()))
        )
    return any(f"__{name}" in case.answer and f"__{name}" not in nodes for name in nodes)


def _ignored(name: str) -> Callable[[WrongAnswer], bool]:
    """Whether the answer is right without an argument that was given."""
    return lambda case: (
        case.call[name] is not None and case.answers(case.call.changed(**{name: None}))
    )


def _underflow(case: WrongAnswer) -> bool:
    conditions = Conditions.of(case.call)
    row = None if case.call["data"] is None else case.call.data.iloc[0].dropna().to_dict()
    return conditions.log_weight(conditions.network.encode(row)) < log(1e-300)


def _equal_factors(case: WrongAnswer) -> bool:
    """Whether it comes right when no two factors share a number."""
    rng = np.random.default_rng(0)
    jittered = case.with_factors(
        lambda phi: phi.values * (1 + 1e-13 * rng.random(phi.values.shape))
    )
    return not case.mended_by(case.call) and case.mended_by(jittered)


def _causal_interventions(case: WrongAnswer) -> bool:
    """Whether one forced variable has a parent that another forces or affects."""
    dag = case.call.model.dag
    forced = dag.select(list(case.call["do"]))
    return any(parent in dag.descendants(forced) for v in forced for parent in dag.parents[v])


def _causal_zero(case: WrongAnswer) -> bool:
    """Whether it comes right when nothing is impossible."""
    positive = case.with_factors(lambda cpd: 0.99 * cpd.values + 0.01 / len(cpd.values))
    return bool(case.call["do"]) and case.is_nan and case.mended_by(positive)


def _update_parent_order(case: WrongAnswer) -> bool:
    """Whether the answer is right for the old numbers, laid out again under sorted parents."""

    def misread(cpd: FactorCopy) -> Floats:
        states = {x: cpd.states[x] for x in [cpd.variables[0], *sorted(cpd.variables[1:])]}  # type: ignore[type-var]
        return FactorCopy(cpd.kind, states, cpd.values.reshape([*map(len, states.values())])).over(
            cpd.states
        )

    return case.answers(case.with_factors(misread))


def _em_drops_rows(case: WrongAnswer) -> bool:
    data = case.call.data.dropna(axis=1, how="all")
    try:
        return data.isna().any(axis=None) and case.answers(
            case.call.swapped(case.call.data, data.dropna())
        )
    except NotCovered:  # it is on its way to a fixed point of the rows that are left
        return True


def _counts(case: WrongAnswer) -> Floats:
    """The scored family's counts, with a row for each configuration of the parents."""
    counts = ScoreFormula(case.call.receiver, case.call).counts(
        case.call["variable"], case.call["parents"]
    )
    return counts.reshape(-1, counts.shape[-1])


def _k2_bonus(case: WrongAnswer) -> bool:
    counts = _counts(case)
    return case.call.verdict(
        case.answer - (~counts.any(axis=1)).sum() * lgamma(counts.shape[1])
    ).agrees


def _bdeu_lost_terms(case: WrongAnswer) -> bool:
    counts, size = _counts(case), case.call["equivalent_sample_size"] or 10
    lost = (~counts.any(axis=0)).sum() * counts.any(axis=1).sum() * lgamma(size / counts.size)
    return case.call.verdict(case.answer + lost).agrees


def _missing_counted(case: WrongAnswer) -> bool:
    call = case.call
    data = call.data[[call["X"], call["Y"], *call["Z"]]]
    complete = call.swapped(call.data, data.dropna())
    return data.isna().any(axis=None) and (
        case.mended_by(complete) or not next(readings(complete)).freedom
    )


def _is_nan_or_dependent(case: WrongAnswer) -> bool:
    return case.is_nan or case.wrong.found is False


def _empty_stratum(case: WrongAnswer) -> bool:
    given = case.call.data[list(case.call["Z"])]
    return (
        _is_nan_or_dependent(case)
        and len(given.dropna().drop_duplicates()) < given.nunique().prod()
    )


def _adjusts_for_descendant(case: WrongAnswer) -> bool:
    dag, exposures, _ = effect_of(case.call)
    chosen = case.wrong.variables if case.wrong.found is True else case.wrong.found
    return not dag.descendants(exposures).isdisjoint(dag.select(chosen))


def _in_order_of(answer: FactorCopy) -> Callable[[str, Any], Any]:
    """Give each factor the answer's order of states, and leave its numbers where they are."""
    return lambda _, x: (
        replace(x, states={name: answer.states[name] for name in x.states})
        if isinstance(x, FactorCopy)
        else x
    )


def _slices(variables: Any) -> set[int]:
    return {time for _, time in variables}


def _is_uai(case: WrongAnswer) -> bool:
    return (
        "uai"
        in f"{case.call.name} {str(case.call['filename'])[-4:]} {case.call['filetype']}".lower()
    )


# By fault, its test. The catalogue says which calls can have it, and the first match wins.
CAUSES: dict[str, Callable[[WrongAnswer], Any]] = {
    "virtual-evidence-leak": _leak,
    "map-ignores-evidence": lambda case: not case.call["variables"] and _ignored("evidence")(case),
    "impossible-evidence": lambda case: case.wrong.right is IMPOSSIBLE,
    "underflow": _underflow,
    "causal-virtual-evidence": _ignored("virtual_evidence"),
    "causal-evidence": lambda case: (
        case.call["do"]
        and case.call["evidence"]
        and case.mended_by(case.call.changed(evidence=None))
    ),
    "causal-interventions": _causal_interventions,
    "causal-zero": _causal_zero,
    "equal-factors": _equal_factors,
    "update-parent-order": _update_parent_order,
    "em-drops-rows": _em_drops_rows,
    "pseudo-counts-ignored": _ignored("pseudo_counts"),
    "k2-unseen-parents": _k2_bonus,
    "bdeu-unseen-state": _bdeu_lost_terms,
    "bds-unseen": lambda case: not all(_counts(case).any(axis).all() for axis in (0, 1)),
    "test-counts-gaps": _missing_counted,
    "test-no-freedom": lambda case: (
        _is_nan_or_dependent(case) and not next(readings(case.call)).freedom
    ),
    "g-test-empty-stratum": _empty_stratum,
    "dconnected-unknown-node": lambda case: case.wrong.right is UNKNOWN,
    "dconnected-latent": lambda case: (
        case.call["end"] in case.call.model.latents and not case.answer
    ),
    "dconnected-zero": lambda case: not case.call["observed"] and _ignored("observed")(case),
    "iequivalent-edge-order": lambda case: not case.answer,
    "markov-virtual-evidence": lambda case: (
        not case.call.model.is_directed and _ignored("virtual_evidence")(case)
    ),
    "dbn-several-slices": lambda case: len(_slices(case.call["variables"])) > 1,
    "dbn-interface-evidence": lambda case: any(
        (name, 0) == a and b[1]
        for name, _ in case.call["evidence"]
        for a, b in case.call.model.edges
    ),
    "dbn-fit": lambda case: len(_slices(case.call.data.columns)) > 2,
    "dbn-sample": lambda case: case.call["n_time_slices"] > 2,
    "dbn-copied-cpd": lambda case: any(len(cpd.states) > 2 for cpd in case.call.model.factors),
    "virtual-intervention": lambda case: case.call["virtual_intervention"],
    "approximate-weights": lambda case: case.answers(
        case.call.changed(samples=case.call["samples"].drop(columns="_weight"))
    ),
    "gibbs-numbered-states": lambda case: any(
        state in range(len(states)) and state != code
        for states in case.call.model.states.values()
        for code, state in enumerate(states)
    ),
    "gaussian-rounding": lambda case: (
        min(cpd.settings["std"] for cpd in case.call.model.factors) < 0.1
    ),
    "em-smoothing": lambda case: (
        case.call["apply_smoothing"] and "one more step" not in case.wrong.subject
    ),
    "pearson-no-intercept": lambda case: len(case.call["Z"]),
    "power-empty-cell": _is_nan_or_dependent,
    "adjustment-descendant": _adjusts_for_descendant,
    "adjustment-pairs": lambda case: case.answer and sum(map(len, effect_of(case.call)[1:])) > 2,
    "naive-bayes-letters": lambda case: max(map(len, case.call.model.nodes)) > 1,
    "factor-state-order": lambda case: case.answers(case.call.mapped(_in_order_of(case.answer))),
    "reorder-loses-states": lambda case: (
        case.call["inplace"] and case.wrong.subject == "the states"
    ),
    "independence-pairwise": lambda case: (
        case.answer and len(case.call["event1"]) + len(case.call["event2"]) > 2
    ),
    "tree-drops-variables": lambda case: (
        case.wrong.found < case.wrong.right and case.wrong.subject == "the nodes"
    ),
    "meek-rule-3": lambda case: case.wrong.found < case.wrong.right,
    "pc-drops-edges": lambda case: case.mended_by(case.call.changed(return_type="skeleton")),
    "hill-climb-tabu": lambda case: case.mended_by(case.call.changed(tabu_length=0)),
    "uai-layout": _is_uai,
    "net-small-probability": lambda case: case.wrong.found == 0 and case.wrong.right < 1e-8,
}
