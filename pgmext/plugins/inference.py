"""The engine as a pgmpy `Inference`."""

import math
import warnings
from collections.abc import Hashable, Sized
from typing import Any

from pgmpy.factors.discrete import DiscreteFactor

from pgmext.bridge import Model, to_factor
from pgmext.core import Evidence, PgmextError
from pgmext.engine.coded import Findings, VirtualEvidence
from pgmext.engine.labelled import LabelledInference
from pgmext.engine.leaves import marginals_by_parts

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # pgmpy imports its own deprecated modules
    from pgmpy.inference import Inference


class ExactInference(LabelledInference, Inference):
    """Exact inference on a discrete graphical model, by variable elimination on a junction tree.

    It stands in for pgmpy's `VariableElimination`, also as ``model.predict(data, algo=...)``, and
    is safe to share between threads.

    Parameters
    ----------
    model : DiscreteBayesianNetwork, DiscreteMarkovNetwork, FactorGraph or DynamicBayesianNetwork
        Its numbers are copied now; after changing the model, make a new engine. A dynamic
        network's variables are (name, slice), and a query runs to the last slice that it names.
    max_memory : int, default 4 GiB
        A query that needs more bytes is answered in slices. If that would take over about ten
        minutes, or the result does not fit, it raises `TooLargeError` before it allocates them.

    See Also
    --------
    explain : Why a posterior came out as it did.

    Examples
    --------
    >>> import pgmext as px
    >>> engine = px.ExactInference(px.example_network("gene"))
    >>> engine.query(["A"], {"C": "active", "B": "active"}).values.round(3)
    array([0.355, 0.645])
    """

    def __init__(self, model: Model, max_memory: float | None = None) -> None:
        LabelledInference.__init__(self, model, max_memory)
        self.model, self.variables = model, self.coded_network.variables

    def query(
        self,
        variables: Any,
        evidence: Findings = None,
        virtual_evidence: VirtualEvidence = None,
        joint: bool = True,
        show_progress: bool = False,
        *,
        do: Findings = None,
        elimination_order: Any = None,
    ) -> DiscreteFactor | dict[Hashable, DiscreteFactor]:
        """The posterior of some variables.

        Parameters
        ----------
        variables : hashable or list of hashable
        evidence : dict, optional
            Findings of any kind, as for `marginals`.
        virtual_evidence : list of TabularCPD or DiscreteFactor, optional
            Likelihoods, each over one variable.
        joint : bool, default True
            One factor over all `variables`, or else a dict with a factor for each.
        show_progress : bool
            pgmpy passes it. One query has no progress to show.
        do : dict, optional
            States set by intervention, which cuts those variables off from their parents.
        elimination_order : optional
            Taken for the sake of pgmpy's callers, and not used: no order changes the answer.

        See Also
        --------
        marginals, map_query, plan

        Examples
        --------
        >>> import pgmext as px
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> engine.query(["A", "B"], {"C": "active"}).values.round(3)
        array([[0.201, 0.313],
               [0.365, 0.122]])
        """
        if joint not in (True, False):
            raise PgmextError(
                f"joint must be True or False, not {joint!r}. Pass elimination_order by its name."
            )
        engine, network = self._engine, self.coded_network
        weighted: Evidence | None = self._plain(evidence, do, virtual_evidence)
        chosen = network.select(variables) if weighted and type(variables) is list else []
        if not (chosen and weighted and weighted.keys().isdisjoint(chosen)):
            names = () if variables is None else self._names(variables)
            engine, query, weighted = self._prepare(names, evidence, do, virtual_evidence)
            network, chosen = query.network, query.targets
        if joint:
            return to_factor(network, chosen, engine.joint(chosen, weighted))
        posteriors = marginals_by_parts(engine, weighted, chosen)
        return {network.variables[v]: to_factor(network, [v], posteriors[v]) for v in chosen}

    def map_query(
        self,
        variables: Any = None,
        evidence: Findings = None,
        virtual_evidence: VirtualEvidence = None,
        elimination_order: Any = None,
        show_progress: bool = False,
        *,
        do: Findings = None,
    ) -> dict[Hashable, Hashable]:
        """The most probable joint states of `variables`, with any others summed out (marginal MAP).

        By default, of all the unobserved variables (MPE). The parameters are those of `query`.

        See Also
        --------
        most_probable : The best few, with their probabilities.

        Examples
        --------
        >>> import pgmext as px
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> engine.map_query(evidence={"C": "active"})
        {'A': 'inactive', 'B': 'active'}
        >>> engine.map_query(["A"], {"C": "active"})
        {'A': 'active'}
        """
        names = self._names_or_none(variables)
        engine, query, weighted = self._prepare(names, evidence, do, virtual_evidence)
        _, states = next(engine.best_first(weighted, query.targets or query.unobserved))
        return query.network.decode(states)

    def max_marginal(
        self,
        variables: Any = None,
        evidence: Findings = None,
        elimination_order: Any = None,
        show_progress: bool = False,
        *,
        do: Findings = None,
    ) -> float:
        """The largest entry of the normalised max-marginal of `variables`, as pgmpy defines it.

        Ancestors of `variables` and of the evidence are maximised out, and the rest summed out.
        With no `variables`, it is P(MPE, evidence). The parameters are those of `query`.

        See Also
        --------
        most_probable : The probability of the best configuration given the evidence.

        Examples
        --------
        >>> import pgmext as px
        >>> engine = px.ExactInference(px.example_network("gene"))
        >>> round(engine.max_marginal(["A"], {"C": "active"}), 3)
        0.538
        """
        engine, query, observed = self._prepare(self._names_or_none(variables), evidence, do)
        if not (chosen := query.targets):
            return math.exp(next(engine.best_first(observed))[0] - self._log_z)
        ancestors = query.network.ancestors([*chosen, *observed])
        return float(engine.max_marginal(chosen, observed, ancestors).max())

    def _names_or_none(self, variables: Any) -> Any:
        """To pgmpy, an empty list means all variables."""
        empty = isinstance(variables, Sized) and not len(variables)
        return None if empty else self._names(variables)
