"""The engines behind labels: names and DataFrames in, names and DataFrames out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmext import bridge
from pgmext.core import (
    MAX_MEMORY,
    MISSING,
    Dataset,
    Evidence,
    ImpossibleEvidenceError,
    Query,
    check_memory,
    encode_query,
    listing,
    unknown,
    whole_number,
)
from pgmext.engine.batch import Batch
from pgmext.engine.engine import Engine
from pgmext.engine.results import Completion, Marginals, PlanSummary

if TYPE_CHECKING:
    import pandas as pd
    from pgmpy.factors.discrete import DiscreteFactor

Findings: TypeAlias = Mapping[Any, Any] | None
VirtualEvidence: TypeAlias = "Sequence[DiscreteFactor] | None"
OnImpossible: TypeAlias = Literal["raise", "nan"]


class LabelledInference:
    """Exact inference by label, without importing pgmpy. `ExactInference` builds on it."""

    def __init__(self, model: bridge.Model, max_memory: float | None = None) -> None:
        self.coded_network = bridge.as_network(model)
        self._engine = as_engine(self.coded_network, max_memory)
        self._batch = Batch(self._engine)

    def marginals(
        self,
        evidence: Findings = None,
        virtual_evidence: VirtualEvidence = None,
        *,
        do: Findings = None,
    ) -> Marginals:
        """The posterior of every unobserved variable.

        Parameters
        ----------
        evidence : dict, optional
            By variable: a state, a set of states, `Not` some states, a likelihood for each state,
            or a number where the states are intervals.
        virtual_evidence : list of TabularCPD or DiscreteFactor, optional
            Likelihoods, each over one variable.
        do : dict, optional
            States set by intervention, which cuts those variables off from their parents.

        Returns
        -------
        Marginals
            ``result[variable][state]`` is a probability.

        Examples
        --------
        >>> import pgmext as px
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> round(engine.marginals({"C": "active"})["A"]["active"], 3)
        0.514
        """
        network = self.coded_network
        engine, query = prepare(self, None, evidence, do)
        posteriors = engine.marginals(self._weighted(query, virtual_evidence))
        probabilities = {
            network.variables[v]: dict(
                zip(network.states[v], posteriors.distributions[v], strict=True)
            )
            for v in query.unobserved
        }
        return Marginals(probabilities, query.findings, posteriors.log_probability, query.settings)

    def log_probability(
        self,
        evidence: Findings = None,
        virtual_evidence: VirtualEvidence = None,
        *,
        do: Findings = None,
    ) -> float:
        """The natural logarithm of P(evidence), weighted by any virtual evidence.

        Examples
        --------
        >>> import math, pgmext as px
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> round(math.exp(engine.log_probability({"C": "active"})), 3)
        0.403
        """
        engine, query = prepare(self, None, evidence, do)
        return engine.log_probability(self._weighted(query, virtual_evidence))

    def most_probable(
        self,
        evidence: Findings = None,
        k: int = 1,
        virtual_evidence: VirtualEvidence = None,
        *,
        do: Findings = None,
    ) -> list[Completion]:
        """The `k` most probable configurations of all the unobserved variables, best first.

        Returns
        -------
        list of Completion
            Each has ``assignment``, and its ``probability`` and ``log_probability`` given the
            evidence. The list is shorter than `k` where fewer configurations are possible.

        Examples
        --------
        >>> import pgmext as px
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> for best in engine.most_probable({"C": "active"}, k=2):
        ...     print(best.assignment, round(best.probability, 3))
        {'A': 'inactive', 'B': 'active'} 0.365
        {'A': 'active', 'B': 'inactive'} 0.313
        """
        whole_number(k, "k", least=1)
        engine, query = prepare(self, None, evidence, do)
        ranked = engine.most_probable(self._weighted(query, virtual_evidence), k, query.unobserved)
        return [
            Completion(query.network.decode(states), query.findings, log, query.settings)
            for states, log in ranked
        ]

    def plan(
        self, variables: Any = None, evidence: Findings = None, *, do: Findings = None
    ) -> PlanSummary:
        """What ``query(variables, evidence)`` would take or, with no `variables`, `marginals`.

        Nothing is computed, so this also sizes up a query that is past `max_memory`. A search that
        meets a factor of over 128 TiB gives up with `TooLargeError`.

        Returns
        -------
        PlanSummary
            Printable, with ``operations``, ``largest_factor`` and ``peak_memory``.

        See Also
        --------
        query, marginals

        Examples
        --------
        >>> import pgmext as px
        >>> px.ExactInference(px.example_network("gene")).plan("A", {"C": "active"}).largest_factor
        4
        """
        engine, query = prepare(self, self._names(variables), evidence, do)
        return engine.plan(query.targets or None, query.evidence)

    def predict_proba(
        self,
        data: pd.DataFrame,
        variables: Any = None,
        on_impossible: OnImpossible = "raise",
        *,
        on_unknown: str = "error",
    ) -> pd.DataFrame:
        """For each row, each variable's posterior given the row's other cells.

        A cell is never evidence for its own variable, so labelled data can be passed as it is.

        Parameters
        ----------
        data : DataFrame
            A column for any of the variables. A missing value or column is unobserved.
        variables : hashable or list of hashable, optional
            The variables to report; all by default.
        on_impossible : {"raise", "nan"}
            Where the other cells have probability zero: an error that names the rows, or NaN.
        on_unknown : {"error", "missing"}
            What a cell is that holds no state of its variable.

        Returns
        -------
        DataFrame
            With the index of `data`, and a column for each (variable, state).

        Examples
        --------
        >>> import pandas as pd, pgmext as px
        >>> rows = pd.DataFrame({"B": [None, "active"], "C": ["active", "active"]})
        >>> px.ExactInference(px.example_network("gene")).predict_proba(rows)["A"].round(3)
        state  active  inactive
        0       0.514     0.486
        1       0.355     0.645
        """
        import pandas as pd

        network = self.coded_network
        chosen = range(len(network)) if variables is None else network.select(variables)
        coded = self._encode_rows(data, on_impossible, on_unknown)
        size = 8 * coded.rows * sum(network.shape(chosen))
        check_memory(size, "A result for so many rows and variables", self._engine.max_memory)
        posteriors = self._batch.predictions(coded.codes, chosen)
        _check_rows(np.isnan(posteriors.sum(axis=0)), data, on_impossible)
        return pd.DataFrame(
            posteriors.T, data.index, bridge.state_index(network, chosen), copy=False
        )

    def impute(
        self,
        data: pd.DataFrame,
        on_impossible: OnImpossible = "raise",
        *,
        on_unknown: str = "error",
    ) -> pd.DataFrame:
        """Fill each row's missing values with their most probable joint states.

        Returns
        -------
        DataFrame
            Categoricals: the columns of `data`, then the model's other variables. With
            ``on_impossible="nan"`` a row of probability zero is left as it is.

        Examples
        --------
        >>> import pandas as pd, pgmext as px
        >>> rows = pd.DataFrame({"C": ["active", None]})
        >>> px.ExactInference(px.example_network("gene")).impute(rows)
                  C         A         B
        0    active  inactive    active
        1  inactive  inactive  inactive
        """
        coded = self._encode_rows(data, on_impossible, on_unknown)
        logs, completed = self._batch.most_probable(coded.codes)
        _check_rows(logs == -np.inf, data, on_impossible)
        order = dict.fromkeys(
            [*map(self.coded_network.variable, data.columns), *range(len(completed))]
        )
        frame = bridge.decode_frame(Dataset(coded.variables, coded.states, completed), data.index)
        return frame.iloc[:, list(order)]

    def score_samples(
        self,
        data: pd.DataFrame,
        on_impossible: OnImpossible = "raise",
        *,
        on_unknown: str = "error",
    ) -> pd.Series:
        """The natural logarithm of the probability of each row's observed cells.

        Examples
        --------
        >>> import numpy as np, pandas as pd, pgmext as px
        >>> rows = pd.DataFrame({"A": ["active", None], "C": [None, "active"]})
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> np.exp(engine.score_samples(rows)).round(3).tolist()
        [0.3, 0.403]
        """
        import pandas as pd

        codes = self._encode_rows(data, on_impossible, on_unknown).codes
        logs = self._batch.log_probabilities(codes)
        logs[(codes == MISSING).all(axis=0)] = 0  # whatever rounding made of it
        _check_rows(logs == -np.inf, data, on_impossible)
        return pd.Series(np.where(logs > -np.inf, logs, np.nan), data.index, name="log_probability")

    def _weighted(self, query: Query, virtual: VirtualEvidence) -> Evidence:
        """The query's findings and pgmpy's virtual evidence as one mapping."""
        if virtual is None:
            return query.evidence
        likelihoods = bridge.as_likelihoods(self.coded_network, virtual)
        for v in likelihoods.keys() & query.evidence:
            finding, states = query.evidence[v], np.arange(len(likelihoods[v]))
            likelihoods[v] *= states == finding if isinstance(finding, int) else finding
        return {**query.evidence, **likelihoods}

    @staticmethod
    def _names(variables: Any) -> Any:
        """Of a mapping, pgmpy takes the keys."""
        return list(variables) if isinstance(variables, Mapping) else variables

    def _encode_rows(self, data: pd.DataFrame, on_impossible: str, on_unknown: str) -> Dataset:
        if on_impossible not in ("raise", "nan"):
            raise unknown(on_impossible, ("raise", "nan"), "choice", " for on_impossible")
        network = self.coded_network
        return bridge.encode_frame(
            data, network.variables, network.states_by_label, on_unknown=on_unknown
        )


ModelOrEngine: TypeAlias = "bridge.Model | LabelledInference"


def _check_rows(impossible: NDArray[np.bool_], data: pd.DataFrame, on_impossible: str) -> None:
    if on_impossible == "raise" and len(rows := data.index[impossible]):
        raise ImpossibleEvidenceError(
            f"The model gives probability zero to row{'s' * (len(rows) > 1)} {listing(rows)}. "
            "Set on_impossible to 'nan' to get NaN there."
        )


def prepare(
    model: ModelOrEngine,
    target: Any,
    evidence: Findings,
    do: Findings = None,
    max_memory: float | None = None,
) -> tuple[Engine, Query]:
    """A coded query, and an engine for the network as its intervention leaves it."""
    engine = as_engine(model, max_memory)
    query = encode_query(engine.network, target, evidence, do)
    return Engine(query.network, engine.max_memory) if query.do else engine, query


def as_engine(model: ModelOrEngine, max_memory: float | None = None) -> Engine:
    """A new engine for a model, or the already planned one inside an `ExactInference`.

    With no `max_memory`, the limit is that of the `ExactInference`, or else 4 GiB.
    """
    if not isinstance(model, LabelledInference):
        return Engine(bridge.as_network(model), MAX_MEMORY if max_memory is None else max_memory)
    if max_memory is None or max_memory == model._engine.max_memory:
        return model._engine
    return Engine(model._engine.network, max_memory)
