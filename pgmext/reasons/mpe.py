"""The most probable configurations (MPE and MAP), against what each marginal alone would pick.

The best state of each variable need not make the best configuration, or even a possible one. The
MPE configures every unobserved variable; marginal MAP configures some, and sums out the rest.

References
----------
A. Darwiche (2009), Modeling and reasoning with Bayesian networks, chapter 10.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgmext.core import Captions, ImpossibleEvidenceError, PgmextError, Query, whole_number
from pgmext.engine import Completion, ModelOrEngine, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.reasons.log_odds import ROUNDING
from pgmext.reasons.reporting import Distribution, Findings, Summarised, about, spell_given
from pgmext.report import Blocks, Heading, Table, format_log_probability, format_probability

_KEY = {
    "marginal": "the probability of that state alone, whatever the other variables are",
    "best alone": "the variable's most probable state, where that is another",
}


@dataclass(frozen=True)
class MostProbable(Summarised):
    """The best configurations of some variables.

    Attributes
    ----------
    evidence : dict
    configurations : list of Completion
        Best first.
    marginals : dict
        Each variable's own posterior, by state.
    one_by_one : Completion
        Each variable at the state that its marginal prefers.
    do : dict
    """

    evidence: Findings
    configurations: list[Completion]
    marginals: dict[Hashable, Distribution]
    one_by_one: Completion
    do: Findings
    _query: Query = field(compare=False)

    def _blocks(self) -> Blocks:
        return [*self._summary(), *about(self._query.network, self._query, _KEY)]

    def _summary(self) -> Blocks:
        best, *others = self.configurations
        captions, picks = Captions(self._query.network), _departures(self.one_by_one, best)
        given = spell_given(captions.network, self.evidence, self.do)
        yield Heading("The most probable configuration" + (f" given {given}" if given else ""))
        header, rows = ["variable", "state", "marginal"], []
        for v, state in best.assignment.items():
            chance = format_probability(self.marginals[v][state])
            rows.append([captions.variable(v), captions.finding(v, state), chance])
            if picks:
                rows[-1].append(captions.finding(v, picks[v]) if v in picks else "")
        yield Table([*header, "best alone"] if picks else header, rows)
        alone = "picks the same state"
        if picks:
            possible = self.one_by_one.log_probability > -math.inf
            worth = f"has probability {_chance(self.one_by_one)}" if possible else "is impossible"
            alone = f"would pick {captions.spell(picks)} instead, and that configuration {worth}"
        yield f"Its probability is {_chance(best)}. Each marginal alone {alone}."
        if others:
            yield Heading("The next best", 2)
            rows = [
                [rank, _chance(other), captions.spell(_departures(other, best), 6)]
                for rank, other in enumerate(others, 2)
            ]
            yield Table(["#", "probability", "differs in"], rows)


def _chance(completion: Completion) -> str:
    return format_log_probability(completion.log_probability)


def _departures(other: Completion, best: Completion) -> Findings:
    return {v: state for v, state in other.assignment.items() if state != best.assignment[v]}


def most_probable(
    model: ModelOrEngine,
    evidence: Mapping[Any, Any] | None = None,
    k: int = 1,
    variables: Any = None,
    *,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> MostProbable:
    """The `k` best configurations of `variables`, by default of all that are unobserved.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
    evidence : mapping, optional
        A variable whose finding leaves it several states counts as unobserved.
    k : int
    variables : hashable or list, optional
        The other unobserved variables are summed out.
    do : mapping, optional
        States set by intervention.
    max_memory : float, optional
        In bytes.

    Returns
    -------
    MostProbable

    See Also
    --------
    ExactInference.most_probable : The configurations alone.

    Examples
    --------
    >>> import pgmext as px
    >>> result = most_probable(px.example_network("gene"), {"C": "active"})
    >>> result.configurations[0].assignment, result.one_by_one.assignment
    ({'A': 'inactive', 'B': 'active'}, {'A': 'active', 'B': 'active'})
    """
    engine, query = prepare(model, variables, evidence, do, max_memory, markov=True)
    network, observed = query.network, query.evidence
    whole_number(k, "k", least=1)
    if not (wanted := query.targets or query.unobserved):
        raise PgmextError("No variable is left to configure: all of them are observed or set.")
    with narrowing(engine, query):
        ranked = engine.most_probable(observed, k=k, variables=wanted)
    posteriors = engine.marginals(observed, wanted)
    marginals = {v: posteriors[v] for v in wanted}
    picks = dict(ranked[0][0])
    for v, marginal in marginals.items():
        if marginal.max() > marginal[picks[v]] + ROUNDING:
            picks[v] = int(marginal.argmax())
    # A state that takes the place of a likelihood keeps its weight.
    weights = (np.take(observed[v], state) for v, state in picks.items() if v in observed)
    worth = sum(map(math.log, weights)) - engine.log_probability(observed)
    try:
        worth += engine.log_probability(observed | picks)
    except ImpossibleEvidenceError:
        worth = -math.inf
    return MostProbable(
        evidence=query.findings,
        configurations=[Completion.of(query, *best) for best in ranked],
        marginals={network.variables[v]: network.by_state(v, p) for v, p in marginals.items()},
        one_by_one=Completion.of(query, picks, min(worth, 0.0)),
        do=query.settings,
        _query=query,
    )
