"""Judges of fitted tables."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.bridge import aligned_values, encode_frame
from pgmext.core import (
    MISSING,
    Dataset,
    Floats,
    ImpossibleEvidenceError,
    Labels,
    Network,
    PgmextError,
    TooLargeError,
)
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.guard import load, silenced
from pgmext.crosscheck.judges.comparisons import (
    TOLERANCE,
    Comparison,
    Comparisons,
    equal,
    worst_cell,
)

EM_SLACK = 1e-4  # pgmpy stops when a step moves no cell by more than about a tenth of this
MOST_POSTERIORS = 200_000  # in one step of EM


class Fitted:
    """pgmpy's tables, and the data in their codes. The tables may hold anything, NaN included."""

    def __init__(self, call: Call, cpds: Sequence[Any]) -> None:
        assert call.graph is not None
        self.call, self.graph, self.names = call, call.graph, call.graph.variables
        self.cpds = {cpd.variable: cpd for cpd in cpds}
        self.frame = call.data[[name for name in self.names if name in call.data.columns]]

    def read(self) -> Comparisons:
        """Read the tables, holding their parents to the graph and their states to the data."""
        names, seen = self.names, encode_frame(self.frame, self.names)
        yield equal("the variables with a table", [x for x in names if x in self.cpds], list(names))
        self.states = [Labels(self.cpds[name].state_names[name]) for name in names]
        self.families, self.tables = [], []
        for v, name in enumerate(names):
            cpd = self.cpds[name]
            parents = [names.code(parent, "variable") for parent in cpd.variables[1:]]
            found, right = ([names[u] for u in sorted(x)] for x in (parents, self.graph.parents[v]))
            yield equal(f"the parents of {name}", found, right, [name, *right])
            used = [seen.states[v][s] for s in np.unique(seen.codes[v]) if s != MISSING]
            if lost := [state for state in used if self.states[v].find(state) is None]:
                own = list(self.states[v])
                yield Comparison(f"the states of {name}", own, own + lost, variables=[name])
            self.families.append((*parents, v))
            values = aligned_values(cpd, [self.states[u] for u in (v, *parents)])
            self.tables.append(np.moveaxis(values, 0, -1))
        self.data = encode_frame(self.frame, names, dict(zip(names, self.states, strict=True)))

    def compare(self, v: int, counts: Floats, tolerance: float = TOLERANCE) -> Comparison:
        """Hold a table against normalised counts. A column with no counts is uniform."""
        counts = np.where(counts.any(axis=-1, keepdims=True), counts, 1)
        family = self.families[v]

        def name(cell: Sequence[int]) -> str:
            pairs = zip(family, cell, strict=True)
            *given, child = (f"{self.names[u]}={self.states[u][s]}" for u, s in pairs)
            return f"P({child} | {', '.join(given)})" if given else f"P({child})"

        right = counts / counts.sum(axis=-1, keepdims=True)
        comparison = worst_cell(name, self.tables[v], right, tolerance)
        return comparison._replace(variables=[self.names[u] for u in family])


def fit(call: Call, answer: Any, max_memory: float) -> Comparisons:
    """Each table is counted from the rows that show its whole family."""
    fitted = Fitted(call, answer)
    if issubclass(call.owner, load("parameter_estimator.DiscreteEM")):
        yield from fitted.read()
        yield from _fixed_point(fitted, max_memory)
        return
    _require_known(call.owner)
    yield from fitted.read()
    weights = call.arguments.get("sample_weight")
    for v, family in enumerate(fitted.families):
        counts = reference.counts(fitted.data, family, 1 if weights is None else np.ravel(weights))
        yield fitted.compare(v, counts + _prior(call.settings, fitted.names[v], counts.shape))


def fit_update(call: Call, answer: Any, max_memory: float) -> Comparisons:
    """Each old column counts as `n_prev_samples` rows."""
    old, fitted = call.network, Fitted(call, answer)
    yield from fitted.read()
    rows = call.arguments.get("n_prev_samples")
    rows = len(call.data) if rows is None else rows
    for v, family in enumerate(fitted.families):
        prior = old.given_cpds[v].transpose([old.family(v).index(u) for u in family])
        prior = prior[np.ix_(*([old.state(u, s) for s in fitted.states[u]] for u in family))]
        yield fitted.compare(v, rows * prior + reference.counts(fitted.data, family))


def _require_known(estimator: type) -> None:
    known = ("DiscreteMLE", "DiscreteBayesianEstimator")
    if not issubclass(estimator, tuple(load(f"parameter_estimator.{name}") for name in known)):
        raise PgmextError("The estimator is not one of pgmpy's.")


def _prior(settings: Mapping[str, Any], name: Hashable, shape: tuple[int, ...]) -> Any:
    """The prior counts that an estimator's settings ask for."""

    def own(setting: str, default: Any) -> Any:
        value = settings.get(setting, default)
        return value.get(name, default) if isinstance(value, Mapping) else value

    asked = own("pseudo_counts", None)
    if asked is not None and np.size(asked):
        return np.transpose(asked).reshape(shape) if np.ndim(asked) else asked
    kind = settings.get("prior_type", "").lower()
    return (
        own("equivalent_sample_size", 0) / np.prod(shape) if kind == "bdeu" else int(kind == "k2")
    )


def _fixed_point(fitted: Fitted, max_memory: float) -> Comparisons:
    """EM's result should not move when it takes one more step, on all the rows."""
    call, data = fitted.call, fitted.data
    inner = call.settings.get("m_step_estimator")
    if inner is not None:
        _require_known(type(inner))
    settings = {} if inner is None else inner.get_params(deep=False)
    priors = [
        _prior(settings, x, t.shape) for x, t in zip(fitted.names, fitted.tables, strict=True)
    ]
    hidden = [
        v for v, family in enumerate(fitted.families) if (data.codes[[*family]] == MISSING).any()
    ]
    for v, family in enumerate(fitted.families):
        if v not in hidden:
            yield fitted.compare(v, reference.counts(data, family) + priors[v])
    if not hidden:
        return

    try:
        parents = [family[:-1] for family in fitted.families]
        network = Network(fitted.names, fitted.states, parents, fitted.tables)
        expected = _expected_counts(network, data, hidden, max_memory)
    except TooLargeError:
        raise
    except PgmextError as error:
        yield Comparison("the tables", str(error), "tables under which every row is possible")
        return
    # A column that no row reaches may hold anything, so it is given a trace of itself.
    step = {v: expected[v] + priors[v] + 1e-3 * EM_SLACK * fitted.tables[v] for v in hidden}
    slack = EM_SLACK + 10 * call.settings.get("atol", 0)
    comparisons = [fitted.compare(v, counts, slack) for v, counts in step.items()]
    if not all(comparison.agrees for comparison in comparisons) and _takes(fitted, step):
        raise PgmextError("EM reached max_iter before a fixed point; its next step is right.")
    for comparison in comparisons:
        yield comparison._replace(subject=f"{comparison.subject}, against one more step of EM")


def _expected_counts(
    network: Network, data: Dataset, variables: Sequence[int], max_memory: float
) -> dict[int, Floats]:
    rows = Counter(map(tuple, data.codes.T.tolist()))
    if len(rows) * len(variables) > MOST_POSTERIORS:
        raise TooLargeError("There are too many distinct rows to take a step of EM.")
    counts = {v: reference.counts(data, network.family(v)) for v in variables}
    for row, times in rows.items():
        evidence = {v: state for v, state in enumerate(row) if state != MISSING}
        for v in variables:
            if not evidence.keys() >= set(family := network.family(v)):
                try:
                    share = reference.posterior(network, family, evidence, max_memory=max_memory)
                except ImpossibleEvidenceError:
                    raise PgmextError(
                        f"no chance of the row {network.describe(evidence)}"
                    ) from None
                counts[v] += times * share
    return counts


def _takes(fitted: Fitted, step: Mapping[int, Floats]) -> bool:
    """Whether the estimator, started from its own result, takes this very step."""
    once = {"init_cpds": fitted.cpds, "max_iter": 1, "show_progress": False}
    call = replace(fitted.call, settings={**fitted.call.settings, **once})
    with silenced():
        after = Fitted(call, call.run())
    return all(comparison.agrees for comparison in after.read()) and all(
        after.compare(v, _reordered(counts, fitted.families[v], after.families[v]), EM_SLACK).agrees
        for v, counts in step.items()
    )


def _reordered(table: Floats, axes: Sequence[int], wanted: Sequence[int]) -> Floats:
    return table.transpose([axes.index(v) for v in wanted])
