"""What the three searches share: data and knowledge go in, and a graph with its report comes out.

They keep scikit-learn's conventions without its base class, as importing that would take longer
than most searches. pgmpy is imported only for `causal_graph_` and `to_model`.
"""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from pgmext import parameters
from pgmext.bridge import label_index, to_model
from pgmext.bridge.graphs import to_dag
from pgmext.core import Dag, Dataset, Labels, memory_limit, unknown
from pgmext.report import Reportable
from pgmext.report.jsonable import jsonable
from pgmext.structure.bitsets import edge_matrix, members
from pgmext.structure.search_data import SearchData, discrete_data
from pgmext.structure.search_space import Knowledge

if TYPE_CHECKING:
    from pgmpy.base import DAG, PDAG
    from pgmpy.models import DiscreteBayesianNetwork


@dataclass(eq=False, repr=False, kw_only=True)
class StructureSearch(Knowledge, Reportable, ABC):
    """The fields are its settings, and whatever `fit` learns has a name that ends in ``_``."""

    max_memory: float | None = None

    def fit(self, data: pd.DataFrame, y: None = None, *, sample_weight: Any = None) -> Self:
        """Learn a graph over the columns of `data`. NaN is a missing value.

        `sample_weight` says how many rows each row counts as: numbers, or the name of their column.
        """
        fresh = copy(self)  # so that a fit that fails changes nothing
        fresh.__dict__ = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        fresh.max_memory_ = memory_limit(self.max_memory)
        fresh.data_ = fresh._encode(data, sample_weight)
        fresh.n_features_in_ = len(fresh.data_)
        fresh._search(fresh.data_)
        self.__dict__ = vars(fresh)
        return self

    @cached_property
    def dag_(self) -> Dag:
        return Dag(self.data_.variables, map(members, self.parent_sets_))

    @cached_property
    def causal_graph_(self) -> DAG | PDAG:
        return to_dag(self.dag_)

    @property
    def adjacency_matrix_(self) -> pd.DataFrame:
        return labelled_square(edge_matrix(self.parent_sets_).astype(int), self.data_.variables)

    def to_model(self) -> DiscreteBayesianNetwork:
        """The graph as a pgmpy model, fitted to the same rows and weights, by EM if need be.

        Each entry of a CPD has a pseudo-count of 1. An open edge is given a direction, and an
        average gives its most probable graph.
        """
        fit = self.fit_cpds()
        if not fit.converged:
            warn_unconverged("EM stopped before it converged.", stacklevel=3)
        return to_model(fit.network)

    def fit_cpds(self) -> parameters.Fit:  # `to_model` without pgmpy, for the commands
        data, limit = self.data_, self.max_memory_
        rows = Dataset(data.variables, data.states, data.codes)
        return parameters.fit_em(self.dag_, rows, sample_weight=data.weights, max_memory=limit)

    def to_dict(self) -> dict[str, Any]:
        """The facts of the report, unrounded and ready for strict JSON."""
        counts = {"rows": self.data_.total, "missing_cells": self.data_.missing.sum()}
        sizes = {name: count if count % 1 else int(count) for name, count in counts.items()}
        return jsonable({"variables": self.data_.variables} | sizes | self._facts())

    def _encode(self, data: pd.DataFrame, sample_weight: Any) -> SearchData:
        return discrete_data(data, sample_weight=sample_weight)

    @abstractmethod
    def _search(self, data: SearchData) -> None:
        """Learn the graph, as `parent_sets_`, and whatever else the report needs."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """The constructor's named parameters, which in a user's subclass need not be fields."""
        named = (x for x in signature(cls).parameters.values() if x.kind is not x.VAR_KEYWORD)
        return {x.name: x.default for x in named}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if name not in self.get_params():
                raise unknown(name, list(self.get_params()), "setting")
            setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        """Copy the settings. A score object cannot be built again from its own."""
        return type(self)(**deepcopy(self.get_params()))

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()

    def __getattr__(self, name: str) -> Any:
        """Say so where a result is asked for before `fit`."""
        if name.startswith("_") or not name.endswith("_") or "data_" in vars(self):
            return super().__getattribute__(name)
        from pgmext.structure.not_fitted import NotFittedError

        raise NotFittedError(f"This {type(self).__name__} has no result yet. Call fit(data) first.")

    def __bool__(self) -> bool:
        return True  # for scikit-learn's `estimator or default`

    def __repr__(self) -> str:
        defaults = {f"{name}={value!r}" for name, value in self._defaults().items()}
        settings = (f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({', '.join(x for x in settings if x not in defaults)})"

    def __str__(self) -> str:
        return super().__str__() if "data_" in vars(self) else repr(self)

    def _repr_html_(self) -> Any:
        return super()._repr_html_() if "data_" in vars(self) else None


def labelled_square(matrix: np.ndarray, variables: Labels) -> pd.DataFrame:
    """A matrix with the variables on both axes."""
    labels = label_index(variables)
    return pd.DataFrame(matrix, labels, labels, copy=True)


def warn_unconverged(message: str, stacklevel: int) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel)
