"""Fitted CPDs."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.bridge import encode_frame
from pgmext.core import (
    MISSING,
    Floats,
    ImpossibleEvidenceError,
    Labels,
    Network,
    PgmextError,
    TooLargeError,
)
from pgmext.crosscheck.call_record import Call
from pgmext.crosscheck.comparisons import (
    TOLERANCE,
    Comparison,
    Comparisons,
    NotCovered,
    any_of,
    equal,
    worst_entry,
)
from pgmext.crosscheck.copies import FactorCopy, States, by_variable
from pgmext.crosscheck.coverage import judges
from pgmext.crosscheck.guard import silenced

INSTEAD = "Fit with pgmext.PriorCountEstimator or pgmext.MissingDataEM."
EM_SLACK = 1e-4  # pgmpy stops when a step moves no entry by more than about a tenth of this
MOST_POSTERIORS = 200_000  # in one step of EM


@judges("models", "DiscreteBayesianNetwork NaiveBayes", "fit", stored="cpds")
@judges(
    "parameter_estimator",
    "DiscreteMLE DiscreteBayesianEstimator DiscreteEM",
    "fit",
    stored="parameters_",
)
@judges("estimators", "MaximumLikelihoodEstimator BayesianEstimator", "get_parameters estimate_cpd")
@judges("estimators", "ExpectationMaximization", "get_parameters", constructor=True)
def fit(call: Call, answer: Any) -> Comparisons:
    """counts, weights and pseudo-counts; for EM, one more step on all rows, which must not move"""
    estimator = (
        call.kind if call.receiver is not call.model else getattr(call["estimator"], "kind", None)
    )
    if estimator and not estimator.__module__.startswith("pgmpy."):
        raise NotCovered("The estimator is not one of pgmpy's.")
    parents = call.model.parents
    if call.model.is_a("models.NaiveBayes"):
        root = call["parent_node"] or next(cpd.variables[-1] for cpd in answer)
        parents = {name: [root] * (name != root) for name in call.data.columns}
    if call.method == "estimate_cpd":
        parents, answer = {call["node"]: parents[call["node"]]}, [answer]
    yield from _families(answer, parents, call.data)
    if estimator and estimator.__name__ in ("DiscreteEM", "ExpectationMaximization"):
        yield from _fixed_point(call, answer)
        return
    weights = call.data["_weight"] if call["weighted"] else call["sample_weight"]
    for cpd in answer:
        yield _normalised(
            cpd, counted(call.data, cpd.states, weights) + _prior(call.__getitem__, cpd)
        )


@judges("models", "DiscreteBayesianNetwork", "fit_update", stored="cpds")
def fit_update(call: Call, answer: Any) -> Comparisons:
    """the same, with each old distribution counting as `n_prev_samples` rows"""
    yield from _families(answer, call.model.parents, call.data)
    old = by_variable(call.model.factors)
    rows = len(call.data) if call["n_prev_samples"] is None else call["n_prev_samples"]
    for cpd in answer:
        yield _normalised(
            cpd, rows * old[cpd.variables[0]].over(cpd.states) + counted(call.data, cpd.states)
        )


@judges("models", "DynamicBayesianNetwork", "fit", stored="cpds")
def dynamic_fit(call: Call, answer: Any) -> Comparisons:
    """counts pooled over all the transitions; for the first slice, over it alone or over all"""
    answer = list(by_variable(answer).values())
    yield from _families(answer, call.model.parents, call.data)
    slices = 1 + max(time for _, time in call.data.columns)
    for cpd in answer:
        family: Any = cpd.variables
        windows = [
            call.data[[(name, time + shift) for name, time in family]].set_axis(family, axis=1)
            for shift in range(slices - family[0][1])
        ]
        pools = [windows] if family[0][1] else [windows[:1], windows[:-1], windows]
        yield any_of(
            _normalised(cpd, sum(counted(data, cpd.states) for data in pool)) for pool in pools
        )


@judges("estimators.base", "BaseEstimator ParameterEstimator", "state_counts")
def state_counts(call: Call, answer: Any) -> Comparisons:
    """counts"""
    name, data = call["variable"], call.data
    parents = [parent for parent in answer.columns.names if parent is not None]
    expected = set(call.model.parents[name] if call["model"] else call["parents"])
    yield equal(f"the parents of {name}", set(parents), expected)
    states = {x: Labels(call["state_names"][x]) for x in (name, *parents)}
    right = counted(data, states, data["_weight"] if call["weighted"] else None)
    actual = np.zeros(right.shape)
    for given, column in answer.items():
        for state, count in column.items():
            actual[*map(Labels.find, states.values(), (state, *(given if parents else ())))] = count
    entry = FactorCopy(object, states, actual).entry
    yield worst_entry(
        lambda index: f"the count of {entry(index)}", actual, right, TOLERANCE * len(data)
    )


def _families(
    cpds: Sequence[FactorCopy], parents: Mapping[Hashable, Any], data: Any
) -> Comparisons:
    """Hold the CPDs' parents to the graph, and their states to the data."""
    yield equal("the variables with a CPD", {cpd.variables[0] for cpd in cpds}, set(parents))
    for cpd in cpds:
        name, *given = cpd.variables
        yield equal(
            f"the parents of {name}", set(given), set(parents[name]), variables=cpd.variables
        )
        states = cpd.states[name]
        used = data[name].dropna().unique() if name in data.columns else ()
        lost = [state for state in used if states.find(state) is None]
        yield equal(f"the states of {name}", [*states], [*states, *lost], variables=[name])


def counted(data: Any, states: States, weights: Any = None) -> Floats:
    """Counts with an axis for each of `states`, from the rows that show all those variables."""
    coded = encode_frame(data[[name for name in states if name in data.columns]], states, states)
    return reference.counts(coded, range(len(states)), 1 if weights is None else np.ravel(weights))


def _normalised(cpd: FactorCopy, counts: Any, tolerance: float = TOLERANCE) -> Comparison:
    """Hold a CPD against counts. A distribution with no counts is undefined, so any will do."""
    comparison = worst_entry(cpd.entry, cpd.values, counts / counts.sum(axis=0), tolerance)
    return comparison._replace(variables=cpd.variables)


def _prior(setting: Any, cpd: FactorCopy) -> Any:
    """The Dirichlet pseudo-counts that an estimator asks for; `setting` looks one up by name."""

    def for_variable(name: str) -> Any:
        value = setting(name)
        return value.get(cpd.variables[0]) if isinstance(value, Mapping) else value

    asked, kind = for_variable("pseudo_counts"), (setting("prior_type") or "").lower()
    if asked is not None and np.size(asked):
        return np.reshape(asked, cpd.values.shape) if np.ndim(asked) else asked
    if kind == "bdeu":
        return (for_variable("equivalent_sample_size") or 0) / cpd.values.size
    return int(kind == "k2")


def _fixed_point(call: Call, cpds: Sequence[FactorCopy]) -> Comparisons:
    """EM's result should not move when it takes one more step, on all the rows."""
    settings = getattr(call["m_step_estimator"], "settings", {})
    if call["apply_smoothing"]:
        settings = {"prior_type": "BDeu", "equivalent_sample_size": 5, **call.arguments}
    prior, data = partial(_prior, settings.get), call.data
    complete = set(data.columns[data.notna().all()])
    hidden = [cpd for cpd in cpds if not complete.issuperset(cpd.states)]
    for cpd in cpds:
        if cpd not in hidden:
            yield _normalised(cpd, counted(data, cpd.states) + prior(cpd))
    if not hidden:
        return
    try:
        network = replace(call.model, factors=list(cpds)).network
        expected = _expected_counts(network, data, hidden, call.max_memory)
    except TooLargeError:
        raise
    except PgmextError as error:
        yield Comparison("the CPDs", str(error), "CPDs under which every row is possible")
        return
    # A distribution that hardly any row reaches may hold anything, so it gets a trace of itself.
    step = {cpd: expected[cpd] + prior(cpd) + 1e-3 * EM_SLACK * cpd.values for cpd in hidden}
    comparisons = [_normalised(cpd, step[cpd], EM_SLACK + 10 * call["atol"]) for cpd in hidden]
    if not all(comparison.agrees for comparison in comparisons):
        with silenced():
            after = by_variable(call.changed(init_cpds=by_variable(cpds), max_iter=1).run())
        moved = (replace(cpd, values=after[cpd.variables[0]].over(cpd.states)) for cpd in hidden)
        if all(
            _normalised(new, counts, EM_SLACK).agrees
            for new, counts in zip(moved, step.values(), strict=True)
        ):
            raise NotCovered("EM reached max_iter before a fixed point; its next step is right.")
    for comparison in comparisons:
        yield comparison._replace(subject=f"{comparison.subject}, against one more step of EM")


def _expected_counts(
    network: Network, data: Any, cpds: Sequence[FactorCopy], max_memory: float
) -> dict[FactorCopy, Floats]:
    shown = data[[name for name in network.variables if name in data.columns]]
    rows = Counter(
        map(tuple, encode_frame(shown, network.variables, network.states_by_label).codes.T.tolist())
    )
    if len(rows) * len(cpds) > MOST_POSTERIORS:
        raise TooLargeError("There are too many distinct rows to take a step of EM.")
    counts = {cpd: counted(data, cpd.states) for cpd in cpds}
    for row, times in rows.items():
        evidence = {v: state for v, state in enumerate(row) if state != MISSING}
        for cpd in cpds:
            if not evidence.keys() >= set(family := network.select(cpd.variables)):
                try:
                    counts[cpd] += times * reference.posterior(
                        network, family, evidence, max_memory=max_memory
                    )
                except ImpossibleEvidenceError:
                    raise PgmextError(
                        f"no chance of the row {network.describe(evidence)}"
                    ) from None
    return counts
