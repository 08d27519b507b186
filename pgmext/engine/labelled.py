"""The engines behind labels: names and DataFrames in, names and DataFrames out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmext import bridge
from pgmext.core import (
    MISSING,
    Dataset,
    Evidence,
    ImpossibleEvidenceError,
    TooLargeError,
    as_generator,
    check_memory,
    listing,
    observed_states,
    unknown,
    whole_number,
)
from pgmext.engine.batch import Batch
from pgmext.engine.coded import CodedModel, Findings, VirtualEvidence
from pgmext.engine.leaves import marginals_by_parts, parts
from pgmext.engine.results import Completion, Marginals, PlanSummary
from pgmext.engine.sampling import posterior_draws

if TYPE_CHECKING:
    import pandas as pd

OnImpossible: TypeAlias = Literal["raise", "nan"]


class LabelledInference(CodedModel):
    """Exact inference by label, without importing pgmpy. `ExactInference` builds on it."""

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
        weighted: Evidence
        if (states := self._plain(evidence, do, virtual_evidence)) is not None:
            engine, network, weighted, fixed = self._engine, self.coded_network, states, states
            findings, settings = network.decode(states), {}
        else:
            engine, query, weighted = self._prepare(None, evidence, do, virtual_evidence)
            network, fixed = query.network, observed_states(query.evidence) | query.do
            findings, settings = query.findings, query.settings
        posteriors = marginals_by_parts(engine, weighted, None)
        distributions, labels = posteriors.distributions, network.states
        probabilities = {
            name: dict(zip(labels[v], distributions[v]))  # noqa: B905  # `strict` doubles the time
            for v, name in enumerate(network.variables)
            if v not in fixed
        }
        try:
            log_probability = posteriors.log_probability - self._log_z if weighted else 0.0
        except TooLargeError:  # only the evidence made this Markov network tractable
            log_probability = math.nan
        annotated = network if network.annotations else None
        return Marginals(probabilities, findings, log_probability, settings, annotated)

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
        if (states := self._plain(evidence, do, virtual_evidence)) is not None:
            return self._engine.log_probability(states) - self._log_z
        engine, _, weighted = self._prepare(None, evidence, do, virtual_evidence)
        return engine.log_probability(weighted) - self._log_z

    def log_partition(self, evidence: Findings = None) -> float:
        """ln Z: of the product of the factors, summed over the states that the evidence allows.

        A Bayesian network's factors are its CPDs, so there it is `log_probability`.

        Examples
        --------
        >>> import math, pgmext as px
        >>> from pgmpy.factors.discrete import DiscreteFactor
        >>> from pgmpy.models import DiscreteMarkovNetwork
        >>> model = DiscreteMarkovNetwork([("A", "B")])
        >>> model.add_factors(DiscreteFactor(["A", "B"], [2, 2], [1, 2, 3, 4]))
        >>> engine = px.ExactInference(model)
        >>> [round(math.exp(engine.log_partition(given))) for given in ({}, {"A": 1})]
        [10, 7]
        """
        engine, _, weighted = self._prepare(None, evidence)
        return engine.log_probability(weighted)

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
        engine, query, weighted = self._prepare(None, evidence, do, virtual_evidence)
        ranked = engine.most_probable(weighted, k, query.unobserved if query.do else None)
        return [Completion.of(query, states, log) for states, log in ranked]

    def sample(
        self, n: int, evidence: Findings = None, seed: Any = 0, *, do: Findings = None
    ) -> pd.DataFrame:
        """Draw `n` independent rows from the exact posterior.

        Parameters
        ----------
        n : int
        evidence, do : dict, optional
            As for `marginals`. Unlikely evidence takes no longer than likely evidence.
        seed : int, default 0
            The same seed gives the same rows. None gives new ones each time.

        Returns
        -------
        DataFrame
            A categorical column for every variable, the observed ones included.

        Examples
        --------
        >>> import pgmext as px
        >>> rows = px.ExactInference(px.example_network("gene")).sample(10_000, {"C": "active"})
        >>> round(float((rows["A"] == "active").mean()), 1)
        0.5
        """
        engine, query, weighted = self._prepare(None, evidence, do)
        codes = posterior_draws(engine, weighted, whole_number(n, "n"), as_generator(seed))
        return bridge.decode_frame(Dataset(query.network.variables, query.network.states, codes))

    def plan(
        self,
        variables: Any = None,
        evidence: Findings = None,
        virtual_evidence: VirtualEvidence = None,
        *,
        do: Findings = None,
    ) -> PlanSummary:
        """What ``query(variables, evidence)`` would take or, with no `variables`, `marginals`.

        Nothing is computed, so this also sizes up a query that is past `max_memory`. A search that
        meets a factor of over 128 TiB gives up with `TooLargeError`. Where a network has many
        noisy CPDs, the unobserved leaves among them take further passes, which are not counted.

        Returns
        -------
        PlanSummary
            Printable, with ``operations``, ``width``, ``largest_factor`` and ``peak_memory``.

        See Also
        --------
        query, marginals

        Examples
        --------
        >>> import pgmext as px
        >>> px.ExactInference(px.example_network("gene")).plan("A", {"C": "active"}).largest_factor
        4
        """
        names = self._names(variables)
        engine, query, weighted = self._prepare(names, evidence, do, virtual_evidence)
        if query.targets:
            return engine.plan(query.targets, weighted)
        return engine.plan(parts(engine, weighted, None)[0], weighted, joint=False)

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

        batch, coded = self._encode_rows(data, on_impossible, on_unknown, variables)
        network = batch.engine.network
        chosen = range(len(network)) if variables is None else network.select(variables)
        size = 8 * coded.rows * sum(network.shape(chosen))
        check_memory(size, "A result for so many rows and variables", self._engine.max_memory)
        posteriors = batch.predictions(coded.codes, chosen)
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
        batch, coded = self._encode_rows(data, on_impossible, on_unknown)
        logs, completed = batch.most_probable(coded.codes)
        _check_rows(logs == -np.inf, data, on_impossible)
        given = map(batch.engine.network.variable, data.columns)
        order = list(dict.fromkeys([*given, *range(len(completed))]))
        frame = bridge.decode_frame(Dataset(coded.variables, coded.states, completed), data.index)
        return frame.iloc[:, order]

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

        batch, coded = self._encode_rows(data, on_impossible, on_unknown)
        logs = batch.log_probabilities(coded.codes) - self._log_z
        logs[(coded.codes == MISSING).all(axis=0)] = 0  # whatever rounding made of it
        _check_rows(logs == -np.inf, data, on_impossible)
        return pd.Series(np.where(logs > -np.inf, logs, np.nan), data.index, name="log_probability")

    @staticmethod
    def _names(variables: Any) -> Any:
        """Of a mapping, pgmpy takes the keys."""
        return list(variables) if isinstance(variables, Mapping) else variables

    def _encode_rows(
        self, data: pd.DataFrame, on_impossible: str, on_unknown: str, variables: Any = None
    ) -> tuple[Batch, Dataset]:
        if on_impossible not in ("raise", "nan"):
            raise unknown(on_impossible, ("raise", "nan"), "choice", " for on_impossible")
        reaching = self._reaching(getattr(data, "columns", None), variables)
        network = reaching.coded_network
        coded = bridge.encode_frame(data, network.variables, network, on_unknown=on_unknown)
        return Batch(reaching._engine), coded


def _check_rows(impossible: NDArray[np.bool_], data: pd.DataFrame, on_impossible: str) -> None:
    if on_impossible == "raise" and len(rows := data.index[impossible]):
        raise ImpossibleEvidenceError(
            f"The model gives probability zero to row{'s' * (len(rows) > 1)} {listing(rows)}. "
            "Set on_impossible to 'nan' to get NaN there."
        )
