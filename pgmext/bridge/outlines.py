"""What a model declares before it is fitted."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from pgmext.bridge.dynamic import two_slices
from pgmext.bridge.factors import states_of
from pgmext.bridge.models import as_dag, require_discrete_model
from pgmext.bridge.undirected import is_a
from pgmext.core import Dag, DynamicNetwork, Labels, Network
from pgmext.core.dynamic import repeats


@dataclass(frozen=True, eq=False)
class Outline:
    """A graph, the states of those variables that declare any, and the latent variables."""

    dag: Dag
    states: dict[Hashable, Labels]
    latents: frozenset[Hashable] = frozenset()
    dynamic: bool = False


def as_outline(model: Any) -> Outline:
    """The outline of a model or graph, with whatever order its CPDs give states and parents."""
    require_discrete_model(model)
    if isinstance(model, Network):
        hidden = frozenset(model.variables[v] for v, x in model.annotations.items() if x.latent)
        return Outline(
            as_dag(model), model.states_by_label, hidden, isinstance(model, DynamicNetwork)
        )
    dynamic = is_a(model, "DynamicBayesianNetwork")
    dag = two_slices(model) if dynamic else as_dag(model)
    parents, states = list(dag.parents), {}
    for cpd in getattr(model, "cpds", ()):
        if hasattr(cpd, "cardinality") and cpd.variable in dag.variables.codes:
            v = dag.variable(cpd.variable)
            states[dag.variables[v]] = Labels(states_of(cpd, cpd.variable))
            if set(cpd.variables[1:]) == {dag.variables[parent] for parent in parents[v]}:
                parents[v] = tuple(map(dag.variable, cpd.variables[1:]))
    for v, first in repeats(dag).items() if dynamic else ():
        parents[v] = tuple(u + v - first for u in parents[first])
    latents = frozenset(getattr(model, "latents", ()))
    return Outline(Dag(dag.variables, parents), states, latents, dynamic)


def factor_axes(factor: Any) -> dict[Hashable, Labels]:
    """The variable and the states on each axis of a pgmpy factor's values."""
    return {variable: Labels(states_of(factor, variable)) for variable in factor.variables}
