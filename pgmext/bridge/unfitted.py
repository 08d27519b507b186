"""What a model declares before it is fitted."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmext.bridge.dynamic import two_slices
from pgmext.bridge.factors import aligned_values, factor_axes
from pgmext.bridge.models import as_dag, require_bayesian, require_discrete_model
from pgmext.bridge.undirected import is_a
from pgmext.core import Dag, Labels, Network
from pgmext.core.dynamic import repeats


@dataclass(frozen=True, eq=False)
class UnfittedModel:
    """A graph, and what its CPDs and annotations say besides their numbers.

    Attributes
    ----------
    states : dict
        Of those variables that declare any.
    latents, noisy : list
        The latent variables, and those whose CPDs are gates.
    static : list of int
        In a dynamic network, the variables of slice 1 whose CPD only copies the slice before.
    """

    dag: Dag
    states: dict[Hashable, Labels]
    latents: list[Hashable]
    noisy: list[Hashable]
    static: list[int]
    dynamic: bool


def as_unfitted(model: Any) -> UnfittedModel:
    """What a model or graph declares, with whatever order its CPDs give states and parents."""
    require_discrete_model(model)
    if isinstance(model, Network):
        latents = [model.variables[v] for v, x in model.annotations.items() if x.latent]
        noisy = model.labels(v for v in model.gates if model.parents[v])
        return UnfittedModel(
            require_bayesian(model), model.states_by_label, latents, noisy, [], False
        )
    dynamic = is_a(model, "DynamicBayesianNetwork")
    dag = two_slices(model) if dynamic else as_dag(model)
    parents, states, noisy, static = list(dag.parents), {}, [], []
    for cpd in getattr(model, "cpds", ()):
        if hasattr(cpd, "cardinality") and cpd.variable in dag.variables.codes:
            v = dag.variable(cpd.variable)
            name, labels = dag.variables[v], factor_axes(cpd)[cpd.variable]
            states[name] = labels
            if set(cpd.variables[1:]) == set(dag.labels(parents[v])):
                parents[v] = tuple(map(dag.variable, cpd.variables[1:]))
            if getattr(cpd, "gate", None) and parents[v]:
                noisy.append(name)
            elif dynamic and parents[v] == (v - len(dag) // 2,) and _is_identity(cpd, labels):
                static.append(v)
    for v, first in repeats(dag).items() if dynamic else ():
        parents[v] = tuple(u + v - first for u in parents[first])
    latents = list(getattr(model, "latents", ()))
    return UnfittedModel(Dag(dag.variables, parents), states, latents, noisy, static, dynamic)


def _is_identity(cpd: Any, states: Labels) -> bool:
    values = aligned_values(cpd, [states] * len(cpd.variables))
    return np.array_equal(values, np.eye(len(states)))
