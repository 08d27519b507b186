"""Which known fault, if any, accounts for a wrong answer.

This never decides whether an answer is wrong. Users may allow a fault by name, so where it can be,
a match is earned: the wrong answer is the right one to the question that the fault would turn this
one into, or the same call comes right once the fault's trigger is taken away.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from math import lgamma, log
from typing import Any, NamedTuple, cast

import numpy as np

from pgmext.core import Floats
from pgmext.crosscheck.audited_calls.causal import Effect
from pgmext.crosscheck.audited_calls.graphs import UNKNOWN
from pgmext.crosscheck.audited_calls.independence_tests import readings
from pgmext.crosscheck.audited_calls.learners import predicted
from pgmext.crosscheck.audited_calls.scores import ScoreFormula
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison
from pgmext.crosscheck.conditions import IMPOSSIBLE, Conditions
from pgmext.crosscheck.copies import FactorCopy, ModelCopy, States
from pgmext.crosscheck.coverage import NotCovered
from pgmext.crosscheck.known_faults import faults
from pgmext.reference.causal import meets_adjustment


class WrongAnswer(NamedTuple):
    call: Call
    answer: Any
    wrong: Comparison

    @property
    def model(self) -> ModelCopy:
        return self.call.model

    def answers(self, other: Call) -> bool:
        """Whether the answer is the right one to another call."""
        return other.verdict(self.answer).agrees

    def mended_by(self, other: Call) -> bool:
        """Whether pgmpy gets this call wrong again, and another right."""
        return not _comes_right(self.call) and _comes_right(other)

    def ignores(self, name: str) -> bool:
        """Whether the answer is right without an argument that was given."""
        return self.call[name] is not None and self.answers(self.call.changed(**{name: None}))

    def with_factors(self, change: Callable[[FactorCopy], Floats]) -> Call:
        """The call with other values in its model's factors."""
        factors = [replace(factor, values=change(factor)) for factor in self.model.factors]
        return self.call.swapped(self.model, replace(self.model, factors=factors))

    @property
    def is_nan(self) -> bool:
        """Or False, which is what a test makes of a p-value that is NaN."""
        return self.wrong.found is False or self.wrong.found != self.wrong.found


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


def _comes_right(call: Call) -> bool:
    again = call.retry()
    return again is not None and again[1].agrees


def _leak(case: WrongAnswer) -> bool:
    call, nodes = case.call, case.model.nodes
    if call.method == "max_marginal":
        fresh = replace(call, receiver=replace(call.receiver, steps=()))
        return bool(call.receiver.steps) and _comes_right(fresh)
    return any(f"__{name}" in case.answer and f"__{name}" not in nodes for name in nodes)


def _underflow(case: WrongAnswer) -> bool:
    conditions = Conditions.of(case.call)
    row = None if case.call["data"] is None else case.call.data.iloc[0].dropna().to_dict()
    return conditions.log_weight(conditions.network.encode(row)) < log(1e-300)


def _equal_factors(case: WrongAnswer) -> bool:
    """Whether it comes right when no two factors share a number."""
    noise = np.random.default_rng(0).random
    jittered = case.with_factors(lambda phi: phi.values * (1 + 1e-13 * noise(phi.values.shape)))
    return case.mended_by(jittered)


def _causal_evidence(case: WrongAnswer) -> bool:
    return bool(case.call["do"]) and case.mended_by(case.call.changed(evidence=None))


def _causal_interventions(case: WrongAnswer) -> bool:
    """Whether one forced variable has a parent that another forces or affects."""
    model, forced = case.model, list(case.call["do"])
    return not model.descendants(forced).isdisjoint(chain(*(model.parents[x] for x in forced)))


def _causal_zero(case: WrongAnswer) -> bool:
    """Whether it comes right when nothing is impossible."""
    positive = case.with_factors(lambda cpd: 0.99 * cpd.values + 0.01 / len(cpd.values))
    return bool(case.call["do"]) and case.is_nan and _comes_right(positive)


def _undirected_ignores_virtual_evidence(case: WrongAnswer) -> bool:
    return not case.model.is_directed and case.ignores("virtual_evidence")


def _under_sorted_parents(cpd: FactorCopy) -> Floats:
    """The CPD's numbers, misread as if its parents were listed in sorted order."""
    child, *parents = cast(list[str], cpd.variables)
    states: States = {name: cpd.states[name] for name in (child, *sorted(parents))}
    values = cpd.values.reshape([*map(len, states.values())])
    return FactorCopy(cpd.kind, dict(states), values).over(cpd.states)


def _em_drops_rows(case: WrongAnswer) -> bool:
    data = case.call.data.dropna(axis=1, how="all")
    complete = case.call.swapped(case.call.data, data.dropna())
    try:
        return len(data.dropna()) < len(data) and case.answers(complete)
    except NotCovered:  # it is on its way to a fixed point of the rows that are left
        return True


def _counts(case: WrongAnswer) -> Floats:
    """The scored family's counts, with a row for each configuration of the parents."""
    call = case.call
    counts = ScoreFormula(call.receiver, call).counts(call["variable"], call["parents"])
    return counts.reshape(-1, counts.shape[-1])


def _k2_bonus(case: WrongAnswer) -> bool:
    counts = _counts(case)
    bonus = (~counts.any(axis=1)).sum() * lgamma(counts.shape[1])
    return case.call.verdict(case.answer - bonus).agrees


def _bdeu_lost_terms(case: WrongAnswer) -> bool:
    counts, size = _counts(case), case.call["equivalent_sample_size"] or 10
    lost = (~counts.any(axis=0)).sum() * counts.any(axis=1).sum() * lgamma(size / counts.size)
    return case.call.verdict(case.answer + lost).agrees


def _missing_counted(case: WrongAnswer) -> bool:
    call = case.call
    data = call.data[[call["X"], call["Y"], *call["Z"]]]
    complete = call.swapped(call.data, data.dropna())
    return data.isna().any(axis=None) and (_comes_right(complete) or _no_freedom(complete))


def _no_freedom(call: Call) -> bool:
    return not next(readings(call)).freedom


def _empty_stratum(case: WrongAnswer) -> bool:
    given = case.call.data[list(case.call["Z"])]
    return case.is_nan and len(given.dropna().drop_duplicates()) < given.nunique().prod()


def _adjusts_for_descendant(case: WrongAnswer) -> bool:
    """With several exposures or outcomes, the set must be valid without its descendants."""
    effect = Effect.of(case.call)
    chosen = case.wrong.variables if case.wrong.found is True else case.wrong.found
    rest = set(chosen) - effect.model.descendants(effect.exposures)
    return len(rest) < len(chosen) and (effect.is_of_pair or effect.meets(meets_adjustment, rest))


def _state_order(case: WrongAnswer) -> bool:
    """Whether the answer is right if each factor had its order of states, numbers unmoved."""

    def relabelled(_: str, value: Any) -> Any:
        if not isinstance(value, FactorCopy):
            return value
        return replace(value, states={name: case.answer.states[name] for name in value.states})

    return case.answers(case.call.mapped(relabelled))


def _interface_evidence(case: WrongAnswer) -> bool:
    interface = {parent[0] for parent, child in case.model.edges if parent[1] < child[1]}
    return any(name in interface for name, _ in case.call["evidence"])


def _misnumbered_states(case: WrongAnswer) -> bool:
    """Whether a state's name is the position of another."""
    lists = case.model.states.values()
    return any(states.codes.get(s, s) != s for states in lists for s in range(len(states)))


def _slices(variables: Any) -> int:
    return len({time for _, time in variables})


def _past_second_slice(case: WrongAnswer) -> bool:
    return case.model.is_dynamic and _slices(Conditions.of(case.call).network.variables) > 2


def _ignores_weights(case: WrongAnswer) -> bool:
    return case.answers(case.call.changed(samples=case.call["samples"].drop(columns="_weight")))


def _marked_labels(case: WrongAnswer) -> bool:
    """Whether a label, and not a number, is wrong, and some label is more than a word."""
    states = case.model.states
    words = (f"x{label}".isidentifier() for label in chain(states, *states.values()))
    return not isinstance(case.wrong.found, float) and not all(words)


def _tree_is_short(case: WrongAnswer) -> bool:
    size = len(case.call.data.columns)
    spanning = 2 * size - 3 if case.call["estimator_type"] == "tan" else size - 1
    return len(case.answer.edges) < spanning


def _lost_after_skeleton(case: WrongAnswer) -> bool:
    again = case.call.changed(return_type="skeleton").retry()
    return again is not None and set(case.wrong.variables) in map(set, again[0][0].edges)


def _renumbered(_: str, value: Any) -> Any:
    return value.reset_index(drop=True) if hasattr(value, "reset_index") else value


def _latent_end(case: WrongAnswer) -> bool:
    return case.call["end"] in case.model.roles["latents"] and not case.answer


def _only_pairwise(case: WrongAnswer) -> bool:
    return case.answer and len([*case.call["event1"], *case.call["event2"]]) > 2


def _loses_lone_nodes(case: WrongAnswer) -> bool:
    on_arrows = {end for a, b, marks in case.model.edges if marks == "->" for end in (a, b)}
    return case.answer == case.wrong.right & on_arrows


def _loses_names_like_hidden_ones(case: WrongAnswer) -> bool:
    return case.answer == {name for name in case.wrong.right if not str(name).startswith("L_")}


def _not_partialled_out(case: WrongAnswer) -> bool:
    mistaken = predicted(case.call, partial_out=False)
    return np.allclose(case.answer, mistaken, 1e-4, case.wrong.tolerance)


def _lacks_variable(case: WrongAnswer) -> bool:
    return case.wrong.found == "absent" and len(case.wrong.variables) <= 1


def _is_uai(case: WrongAnswer) -> bool:
    call = case.call
    return "UAI" in call.name or call["filetype"] == "uai" or call["filename"].endswith(".uai")


# By fault, its test. The catalogue says which calls can have it, and the first match wins.
CAUSES: dict[str, Callable[[WrongAnswer], Any]] = {
    "virtual-evidence-leak": _leak,
    "map-ignores-evidence": lambda case: not case.call["variables"] and case.ignores("evidence"),
    "impossible-evidence": lambda case: case.wrong.right is IMPOSSIBLE,
    "underflow": _underflow,
    "causal-virtual-evidence": lambda case: case.ignores("virtual_evidence"),
    "causal-evidence": _causal_evidence,
    "causal-interventions": _causal_interventions,
    "causal-zero": _causal_zero,
    "equal-factors": _equal_factors,
    "markov-virtual-evidence": _undirected_ignores_virtual_evidence,
    "dbn-several-slices": lambda case: _slices(case.call["variables"]) > 1,
    "dbn-interface-evidence": _interface_evidence,
    "dbn-fit": lambda case: _slices(case.call.data.columns) > 2,
    "dbn-copied-cpd": lambda case: any(len(cpd.states) > 2 for cpd in case.model.factors),
    "dbn-sample": _past_second_slice,
    "virtual-intervention": lambda case: case.call["virtual_intervention"],
    "approximate-weights": _ignores_weights,
    "gibbs-numbered-states": _misnumbered_states,
    "gaussian-rounding": lambda case: any(x.settings["std"] < 0.1 for x in case.model.factors),
    "update-parent-order": lambda case: case.answers(case.with_factors(_under_sorted_parents)),
    "em-drops-rows": _em_drops_rows,
    "em-smoothing": lambda case: case.call["apply_smoothing"] and "of EM" not in case.wrong.subject,
    "pseudo-counts-ignored": lambda case: case.ignores("pseudo_counts"),
    "k2-unseen-parents": _k2_bonus,
    "bdeu-unseen-state": _bdeu_lost_terms,
    "bds-unseen": lambda case: not all(_counts(case).any(axis).all() for axis in (0, 1)),
    "test-counts-gaps": _missing_counted,
    "test-no-freedom": lambda case: case.is_nan and _no_freedom(case.call),
    "g-test-empty-stratum": _empty_stratum,
    "power-empty-cell": lambda case: case.is_nan,
    "pearson-no-intercept": lambda case: len(case.call["Z"]),
    "dconnected-unknown-node": lambda case: case.wrong.right is UNKNOWN,
    "dconnected-latent": _latent_end,
    "dconnected-zero": lambda case: not case.call["observed"] and case.ignores("observed"),
    "iequivalent-edge-order": lambda case: not case.answer,
    "meek-rule-3": lambda case: case.wrong.found < case.wrong.right,
    "closure-contraction": lambda case: len(case.call.receiver.args) > 1,
    "naive-bayes-letters": lambda case: max(map(len, case.model.nodes)) > 1,
    "adjustment-descendant": _adjusts_for_descendant,
    "adjustment-pairs": lambda case: case.answer and not Effect.of(case.call).is_of_pair,
    "factor-state-order": _state_order,
    "reorder-loses-states": lambda case: case.wrong.subject == "the states",
    "independence-pairwise": _only_pairwise,
    "ancestral-letters": lambda case: isinstance(case.call["node"], str) and case.call["node"][1:],
    "admg-lone-node": _loses_lone_nodes,
    "admg-hidden-names": _loses_names_like_hidden_ones,
    "double-ml-prediction": _not_partialled_out,
    "iv-row-labels": lambda case: case.mended_by(case.call.mapped(_renumbered)),
    "tree-drops-variables": _tree_is_short,
    "dag-with-cycle": lambda case: case.wrong.right == "a DAG",
    "pc-drops-edges": _lost_after_skeleton,
    "hill-climb-tabu": lambda case: case.mended_by(case.call.changed(tabu_length=0)),
    "net-small-probability": lambda case: case.wrong.found == 0 and case.wrong.right < 1e-8,
    "uai-layout": _is_uai,
    "written-labels": _marked_labels,
    "bif-last-table": lambda case: len(case.answer.factors) == len(case.answer.nodes) - 1,
    "xdsl-deterministic": _lacks_variable,
}
