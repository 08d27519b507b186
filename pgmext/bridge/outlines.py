"""What a model declares before it is fitted."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from pgmext.bridge.factors import states_of
from pgmext.bridge.models import as_dag, require_discrete_model
from pgmext.core import Dag, Labels, Network, PgmextError


@dataclass(frozen=True, eq=False)
class Outline:
    """A graph, the states of those variables that declare any, and the latent variables."""

    dag: Dag
    states: dict[Hashable, Labels]
    latents: frozenset[Hashable] = frozenset()


def as_outline(model: Any) -> Outline:
    """The outline of a model or graph, with whatever order its CPDs give states and parents."""
    if isinstance(model, Network):
        return Outline(model, model.states_by_label)
    if hasattr(model, "get_interface_nodes"):
        raise PgmextError(
            "A DynamicBayesianNetwork cannot be fitted: its CPDs are shared among time slices, "
            "and only a DiscreteBayesianNetwork's are counted."
        )
    require_discrete_model(model)
    dag = as_dag(model)
    parents, states = list(dag.parents), {}
    for cpd in getattr(model, "cpds", ()):
        if hasattr(cpd, "cardinality") and cpd.variable in dag.variables.codes:
            v = dag.variable(cpd.variable)
            states[cpd.variable] = Labels(states_of(cpd, cpd.variable))
            if set(cpd.variables[1:]) == {dag.variables[parent] for parent in parents[v]}:
                parents[v] = tuple(map(dag.variable, cpd.variables[1:]))
    return Outline(Dag(dag.variables, parents), states, frozenset(getattr(model, "latents", ())))


def factor_axes(factor: Any) -> dict[Hashable, Labels]:
    """The variable and the states on each axis of a pgmpy factor's values."""
    return {variable: Labels(states_of(factor, variable)) for variable in factor.variables}
