"""pgmpy's `DynamicBayesianNetwork` to `DynamicNetwork`."""

from collections.abc import Hashable
from typing import Any

from pgmext.bridge.factors import aligned_cpd, parents_of, states_of
from pgmext.core import DynamicGraph, DynamicNetwork, Labels, PgmextError, Timed, listing
from pgmext.core.dynamic import names_of, repeats


def two_slices(model: Any) -> DynamicGraph:
    """The graph with every variable in both slices, as pgmpy's may not have."""
    variables = Labels(Timed(name, t) for t in (0, 1) for name in names_of(model))
    parents = ([variables.codes[u] for u in model.pred.get(v, ())] for v in variables)
    return DynamicGraph(variables, parents)


def encode_dynamic(model: Any) -> DynamicNetwork:
    """A variable with no parent in the slice before needs its CPD in only one of the slices."""
    dag, names = two_slices(model), names_of(model)
    cpds: dict[int, Any] = {}
    states: dict[Hashable, Labels] = {}
    for cpd in model.cpds:
        if (first := cpds.setdefault(dag.variable(cpd.variable), cpd)) is not cpd and first != cpd:
            raise PgmextError(
                f"The model has two different CPDs for {tuple(cpd.variable)}, as its add_cpds "
                "replaces none. Remove one, or assign the right ones to model.cpds."
            )
        states.setdefault(cpd.variable[0], Labels(states_of(cpd, cpd.variable)))
    twins = repeats(dag) | {first: v for v, first in repeats(dag).items()}
    sources = [v if v in cpds else twins.get(v, v) for v in range(len(dag))]
    if missing := [dag.variables[v] for v, source in enumerate(sources) if source not in cpds]:
        raise PgmextError(f"The model has no CPD for {listing(missing)}. Add or fit its CPDs.")
    parents, values = [], []
    for v, source in enumerate(sources):
        cpd = cpds[source]
        parents.append([dag.variable(u) + v - source for u in parents_of(cpd, model)])
        values.append(aligned_cpd(cpd, [states[u[0]] for u in cpd.variables]))
    in_order = [states[name] for name in names] * 2
    return DynamicNetwork(dag.variables, in_order, parents, values, str(model.name))
