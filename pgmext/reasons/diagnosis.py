"""Every posterior of a case, and a differential diagnosis, which ranks hypotheses by theirs."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmext.core import Captions, Network, PgmextError, Query, TooLargeError, encode_evidence
from pgmext.engine import Engine, Posteriors, marginals_by_parts
from pgmext.engine.conflicts import narrowing
from pgmext.graph import Conditioned
from pgmext.reasons.log_odds import ROUNDING
from pgmext.reasons.pictures import NetworkPicture
from pgmext.reasons.reporting import Distribution, Findings
from pgmext.report import Bar, Blocks, Heading, Picture, Reportable, Table, format_probability


@dataclass(frozen=True)
class Hypothesis:
    """That a variable is in a state, or in one of a list. `prior` is None if it is too costly."""

    variable: Hashable
    state: Any
    prior: float | None
    posterior: float


@dataclass(frozen=True, eq=False)
class Differential(Reportable):
    """Posteriors by variable and state, and the `ranking` of some hypotheses, likeliest first.

    Among several variables, every disease's absence would head that list. So the state of each
    that was likeliest before the findings is set apart as `usual`, unless faults are marked.
    """

    model: str
    evidence: Findings
    do: Findings
    log_probability: float  # of the evidence; in a Markov network, ln Z with the evidence applied
    ranking: list[Hypothesis]
    usual: list[Hypothesis]
    probabilities: dict[Hashable, Distribution]
    _query: Query
    _engine: Engine
    _posteriors: Posteriors

    def plot(self) -> Picture:
        """The whole network, with its findings and posteriors."""
        query = self._query
        graph = Conditioned.on(query.network, query.evidence, query.do)
        picture = NetworkPicture(graph, query.network.labels(query.targets), "target", None)
        picture.show_beliefs(self._engine, query.evidence, query.do, self._posteriors)
        return picture.draw(self.model)

    def _blocks(self) -> Blocks:
        network, captions = self._query.network, Captions(self._query.network)
        given = captions.spell(self.evidence, sum(network.cards), self.do)
        yield Heading(f"Posteriors in {self.model}")
        yield f"Given {given}." if given else "Nothing is observed."
        for title, listed in ("hypothesis", self.ranking), ("likeliest beforehand", self.usual):
            if listed:
                yield Table([title, "prior", "posterior", ""], map(self._row, listed))
        if self.ranking:
            text = "The prior is the probability before the findings and the posterior after"
            text += ", both under the intervention." if self.do else "."
            if len({hypothesis.variable for hypothesis in self.ranking}) > 1:
                text += " Hypotheses on different variables need not sum to one."
            yield text
        if not self._query.targets:
            rows = [
                ["" if n else captions.variable(v), captions.finding(v, s), *_shown(p)]
                for v, distribution in self.probabilities.items()
                for n, (s, p) in enumerate(distribution.items())
            ]
            yield Table(["variable", "state", "posterior", ""], rows)
        if not network.directed:
            yield f"ln Z{', so given,' if given else ''} is {self.log_probability:.6g}."

    def _row(self, hypothesis: Hypothesis) -> list[object]:
        name = Captions(self._query.network).spell({hypothesis.variable: hypothesis.state})
        prior = "n/a" if hypothesis.prior is None else format_probability(hypothesis.prior)
        return [name, prior, *_shown(hypothesis.posterior)]


def _shown(probability: float) -> tuple[str, Bar]:
    return format_probability(probability), Bar(probability)


def differential(engine: Engine, query: Query, named: Sequence[tuple[int, Any]]) -> Differential:
    """Rank the `named` states or sets of states; None stands for a variable's states one by one.

    With nothing named, give every posterior, and rank the variables that are marked as targets.
    """
    network = query.network
    if not (wanted := query.targets or query.unobserved):
        raise PgmextError("No variable is left to ask about: all of them are observed or set.")
    with narrowing(engine, query):
        posteriors = marginals_by_parts(engine, query.evidence, wanted)
    asked = named or [(v, None) for v in wanted if network.annotation(v).role == "target"]
    variables, priors = sorted({v for v, _ in asked}), None
    with suppress(TooLargeError):  # only the findings made the network tractable
        priors = marginals_by_parts(engine, {}, variables) if asked else None

    several = len(variables) > 1
    events: dict[tuple[int, tuple[int, ...]], bool] = {}  # and whether each is the usual state
    for v, finding in asked:
        if finding is not None:
            events.setdefault((v, _states(network, v, finding)), False)
            continue
        marks = network.annotation(v).faults if several or not named else ()
        faults = np.flatnonzero(marks).tolist()
        for state in faults or range(network.cards[v]):
            events[v, (state,)] = False
        if priors and several and not faults and network.cards[v] > 1:
            leader, *tied = np.flatnonzero(priors[v] > priors[v].max() - ROUNDING).tolist()
            events[v, (leader,)] = not tied

    ranking, usual = list[Hypothesis](), list[Hypothesis]()
    for v, states in sorted(events, key=lambda event: -posteriors[event[0]].take(event[1]).sum()):
        labels = [network.states[v][state] for state in states]
        prior = float(priors[v].take(states).sum()) if priors else None
        posterior = float(posteriors[v].take(states).sum())
        event = network.variables[v], labels if labels[1:] else labels[0]
        (usual if events[v, states] else ranking).append(Hypothesis(*event, prior, posterior))
    return Differential(
        network.name,
        query.findings,
        query.settings,
        posteriors.log_probability,
        ranking,
        usual,
        {network.variables[v]: network.by_state(v, posteriors[v]) for v in wanted},
        query,
        engine,
        posteriors,
    )


def _states(network: Network, v: int, finding: Any) -> tuple[int, ...]:
    """The states of `v` that a hypothesis allows."""
    if isinstance(finding, dict):
        raise PgmextError(f"A likelihood on {network.variables[v]!r} is no hypothesis.")
    coded = encode_evidence(network, {network.variables[v]: finding})[v]
    return tuple(np.flatnonzero(coded).tolist()) if isinstance(coded, np.ndarray) else (coded,)
