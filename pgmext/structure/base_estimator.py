"""What the three searches share: the user's knowledge going in, and the result coming out."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from pgmext.bridge import label_index, to_model
from pgmext.bridge.graphs import to_dag
from pgmext.core import MAX_MEMORY, Labels, PgmextError
from pgmext.report import Report, Reportable
from pgmext.structure.bitsets import edge_matrix, mask_of
from pgmext.structure.inputs import SearchData
from pgmext.structure.search_space import Edges, SearchSpace

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pgmpy.base import DAG, PDAG
    from pgmpy.models import DiscreteBayesianNetwork


class _SearchNotFittedError(PgmextError, NotFittedError):
    pass


@dataclass(eq=False, repr=False, kw_only=True)
class StructureEstimator(BaseEstimator, Reportable):
    """Once fitted, a search shows its `result_`. pgmpy is imported only for `causal_graph_`."""

    tiers: Iterable[Any] | None = None
    required_edges: Edges | None = None
    forbidden_edges: Edges | None = None
    expert_knowledge: Any = None

    @cached_property
    def causal_graph_(self) -> DAG | PDAG:
        return to_dag(self._result.dag)

    @property
    def adjacency_matrix_(self) -> pd.DataFrame:
        dag = self._result.dag
        return labelled_square(edge_matrix([*map(mask_of, dag.parents)]) * 1, dag.variables)

    def to_model(self) -> DiscreteBayesianNetwork:
        """The graph as a pgmpy model, fitted to the same rows and weights, by EM if need be.

        Each entry of a CPD has a pseudo-count of 1. An open edge is given a direction, and an
        average gives its most probable graph.
        """
        fit = self._result.data.fit_cpds(self._result.dag, self._memory)
        if not fit.converged:
            warnings.warn("EM stopped before it converged.", ConvergenceWarning, stacklevel=2)
        return to_model(fit.network)

    def report(self) -> Report:
        """What was found, and how."""
        return self._result.report()

    def plot(self) -> Figure:
        """The graph or, for an average, a heat map of its edges."""
        return self._result.plot()

    def to_dict(self) -> dict[str, Any]:
        """The unrounded numbers, ready for strict JSON."""
        return self._result.to_dict()

    def __bool__(self) -> bool:
        return True  # for scikit-learn's `estimator or default`

    def __str__(self) -> str:
        return str(self.result_) if hasattr(self, "result_") else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": str(self), "text/html": self._repr_html_()}

    def _repr_html_(self) -> str:
        return self.result_._repr_html_() if hasattr(self, "result_") else super()._repr_html_()

    @property
    def _result(self) -> Any:
        if not hasattr(self, "result_"):
            raise _SearchNotFittedError(
                f"This {type(self).__name__} has no result yet. Call fit(data) first."
            )
        return self.result_

    @property
    def _memory(self) -> float:
        limit = getattr(self, "max_memory", None)
        return MAX_MEMORY if limit is None else limit

    def _space(self, data: SearchData, max_parents: int | None = None) -> SearchSpace:
        knowledge = self.required_edges, self.forbidden_edges, self.tiers, self.expert_knowledge
        return SearchSpace.of(data.variables, max_parents, *knowledge)

    def _keep(self, result: Any) -> Self:
        self.result_, self.n_features_in_ = result, len(result.data.variables)
        self.__dict__.pop("causal_graph_", None)
        return self


def labelled_square(matrix: np.ndarray, variables: Labels) -> pd.DataFrame:
    """A matrix with the variables on both axes."""
    labels = label_index(variables)
    return pd.DataFrame(matrix, labels, labels, copy=True)
