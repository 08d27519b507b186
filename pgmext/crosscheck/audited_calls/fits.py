"""Fitted CPDs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from pgmext import core, reference
from pgmext.bridge import encode_frame
from pgmext.core import Floats, Labels, Network, PgmextError, TooLargeError
from pgmext.crosscheck import comparisons
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, any_of, equal, worst_entry
from pgmext.crosscheck.copies import FactorCopy, States, by_variable
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.crosscheck.patching import silenced

INSTEAD = "Fit with pgmext.PriorCountEstimator or pgmext.MissingDataEM."
EM_SLACK = 1e-4  # pgmpy stops when a step moves no entry by more than about a tenth of this
MOST_POSTERIORS = 200_000  # in one step of EM
ESTIMATORS = "DiscreteMLE DiscreteBayesianEstimator DiscreteEM"
Row = tuple[int, ...]


@judges("models", "DiscreteBayesianNetwork NaiveBayes", "fit", stored="cpds")
@judges("parameter_estimator", ESTIMATORS, "fit", stored="parameters_")
@judges("estimators", "MaximumLikelihoodEstimator BayesianEstimator", "get_parameters estimate_cpd")
@judges("estimators", "ExpectationMaximization", "get_parameters", constructor=True)
def fit(call: Call, answer: Any) -> Comparisons:
    """counts, weights and pseudo-counts; for EM, one more step on all rows, which must not move"""
    is_model = call.receiver is call.model
    estimator = getattr(call["estimator"], "kind", None) if is_model else call.kind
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
        prior = _prior(call.__getitem__, cpd)
        yield _normalised(cpd, counted(call.data, cpd.states, weights) + prior)


@judges("models", "DiscreteBayesianNetwork", "fit_update", stored="cpds")
def fit_update(call: Call, answer: Any) -> Comparisons:
    """the same, with each old distribution counting as `n_prev_samples` rows"""
    yield from _families(answer, call.model.parents, call.data)
    old = by_variable(call.model.factors)
    rows = len(call.data) if call["n_prev_samples"] is None else call["n_prev_samples"]
    for cpd in answer:
        prior = rows * old[cpd.variables[0]].over(cpd.states)
        yield _normalised(cpd, counted(call.data, cpd.states) + prior)


@judges("models", "DynamicBayesianNetwork", "fit", stored="cpds")
def dynamic_fit(call: Call, answer: Any) -> Comparisons:
    """counts pooled over all the transitions; for the first slice, over it alone or over all"""
    answer = list(by_variable(answer).values())
    yield from _families(answer, call.model.parents, call.data)
    slices = 1 + max(time for _, time in call.data.columns)
    for cpd in answer:
        family: Any = cpd.variables
        shifts = range(slices - family[0][1])
        columns = ([(name, time + shift) for name, time in family] for shift in shifts)
        windows = [call.data[names].set_axis(family, axis=1) for names in columns]
        pools = [windows] if family[0][1] else [windows[:1], windows[:-1], windows]
        totals = (sum(counted(data, cpd.states) for data in pool) for pool in pools)
        yield any_of(_normalised(cpd, counts) for counts in totals)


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
    slack = comparisons.TOLERANCE * len(data)
    yield worst_entry(lambda index: f"the count of {entry(index)}", actual, right, slack)


def _families(cpds: Sequence[FactorCopy], parents: Mapping[Any, Any], data: Any) -> Comparisons:
    """Hold the CPDs' parents to the graph, and their states to the data."""
    yield equal("the variables with a CPD", {cpd.variables[0] for cpd in cpds}, set(parents))
    for cpd in cpds:
        name, *given = family = cpd.variables
        yield equal(f"the parents of {name}", set(given), set(parents[name]), variables=family)
        states = cpd.states[name]
        used = data[name].dropna().unique() if name in data.columns else ()
        lost = [state for state in used if states.find(state) is None]
        yield equal(f"the states of {name}", [*states], [*states, *lost], variables=[name])


def counted(data: Any, states: States, weights: Any = None) -> Floats:
    """Counts with an axis for each of `states`, from the rows that show all those variables."""
    coded = encode_frame(data[[name for name in states if name in data.columns]], states, states)
    return reference.counts(coded, range(len(states)), 1 if weights is None else np.ravel(weights))


def coded_rows(network: Network, data: Any) -> list[Row]:
    """Each row's state codes, with `MISSING` for a variable that it does not show."""
    codes = encode_frame(data, network.variables, network.states_by_label).codes
    return list(map(tuple, codes.T.tolist()))


def findings_in(row: Row) -> dict[int, int]:
    return {v: state for v, state in enumerate(row) if state != core.MISSING}


def _normalised(cpd: FactorCopy, counts: Any, slack: float = comparisons.TOLERANCE) -> Comparison:
    """Hold a CPD against counts. A distribution with no counts is undefined, so any will do."""
    comparison = worst_entry(cpd.entry, cpd.values, counts / counts.sum(axis=0), slack)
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
        expected = _expected_counts(call, replace(call.model, factors=list(cpds)).network, hidden)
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
        moved = {cpd: replace(cpd, values=after[cpd.variables[0]].over(cpd.states)) for cpd in step}
        if all(_normalised(moved[cpd], step[cpd], EM_SLACK).agrees for cpd in step):
            raise NotCovered("EM reached max_iter before a fixed point; its next step is right.")
    for comparison in comparisons:
        yield comparison._replace(subject=f"{comparison.subject}, against one more step of EM")


def _expected_counts(call: Call, network: Network, cpds: Sequence[FactorCopy]) -> dict[Any, Floats]:
    """For each of `cpds`, its counts with the missing values filled in by their posterior."""
    shown = call.data[[name for name in network.variables if name in call.data.columns]]
    rows = Counter(coded_rows(network, shown))
    if len(rows) * len(cpds) > MOST_POSTERIORS:
        raise TooLargeError("There are too many distinct rows to take a step of EM.")
    counts = {cpd: counted(shown, cpd.states) for cpd in cpds}
    for (row, times), cpd in product(rows.items(), cpds):
        evidence, family = findings_in(row), network.select(cpd.variables)
        if evidence.keys() >= set(family):
            continue
        try:
            posterior = reference.posterior(network, family, evidence, max_memory=call.max_memory)
        except core.ImpossibleEvidenceError:
            raise PgmextError(f"no chance of the row {network.describe(evidence)}") from None
        counts[cpd] += times * posterior
    return counts
