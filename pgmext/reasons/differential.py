"""Every posterior of a case, and a differential diagnosis, which ranks hypotheses by theirs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.core import (
    Captions,
    Floats,
    Network,
    PgmextError,
    Query,
    TooLargeError,
    encode_evidence,
    spell,
)
from pgmext.engine import Engine, Posteriors, marginals_by_parts
from pgmext.engine.conflicts import narrowing
from pgmext.reasons.beliefs import ROUNDING, Assignment, Distribution, likelihood
from pgmext.reasons.pictures import draw_beliefs
from pgmext.report import Bar, Block, Heading, Report, Reportable, Sentence, Table
from pgmext.report import format_probability as shown

if TYPE_CHECKING:
    import matplotlib.figure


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
    evidence: dict[Hashable, Any]
    do: Assignment
    log_probability: float  # of the evidence; in a Markov network, ln Z with the evidence applied
    ranking: list[Hypothesis]
    usual: list[Hypothesis]
    probabilities: dict[Hashable, Distribution]
    _query: Query
    _engine: Engine
    _posteriors: Posteriors
    _in_full: bool

    def report(self) -> Report:
        captions = Captions(self._query.network)
        most = sum(self._query.network.cards)
        given = spell(captions.findings(self.evidence), most, captions.findings(self.do))
        blocks: list[Block] = [
            Heading(f"Posteriors in {self.model}"),
            Sentence(f"Given {given}." if given else "Nothing is observed."),
            *(self._ranking_blocks(captions) if self.ranking else ()),
        ]
        if self._in_full:
            rows: list[list[str | Bar]] = [
                ["" if n else captions.variable(v), str(captions.finding(v, s)), shown(p), Bar(p)]
                for v, distribution in self.probabilities.items()
                for n, (s, p) in enumerate(distribution.items())
            ]
            blocks.append(Table(["variable", "state", "posterior", ""], rows))
        if not self._query.network.directed:
            blocks.append(
                Sentence(f"ln Z{', so given,' * bool(given)} is {self.log_probability:.6g}.")
            )
        return Report(blocks)

    def plot(self) -> matplotlib.figure.Figure:
        """The whole network, with its findings and posteriors."""
        known = self._posteriors.distributions
        return draw_beliefs(self._engine, self._query, None, "target", self.model, known=known)

    def _ranking_blocks(self, captions: Captions) -> Iterator[Block]:
        def row(h: Hypothesis) -> list[str | Bar]:
            prior = "n/a" if h.prior is None else shown(h.prior)
            name = spell(captions.findings({h.variable: h.state}))
            return [name, prior, shown(h.posterior), Bar(h.posterior)]

        for title, listed in ("hypothesis", self.ranking), ("likeliest beforehand", self.usual):
            if listed:
                yield Table([title, "prior", "posterior", ""], list(map(row, listed)))
        under = ", both under the intervention" if self.do else ""
        overlap = " Hypotheses on different variables need not sum to one."
        several = len({h.variable for h in self.ranking}) > 1
        yield Sentence(
            f"The prior is the probability before the findings and the posterior after{under}."
            + overlap * several
        )


def differential(
    model: str, engine: Engine, query: Query, named: Sequence[tuple[int, Any]]
) -> Differential:
    """Rank the `named` states or sets of states; None stands for a variable's states one by one.

    With nothing named, give every posterior, and rank the variables that are marked as targets.
    """
    network, wanted = query.network, query.targets if named else query.unobserved
    if not wanted:
        raise PgmextError("No variable is left to ask about: all of them are observed or set.")
    with narrowing(engine, query):
        posteriors = marginals_by_parts(engine, query.evidence, wanted)
    asked = named or [(v, None) for v in wanted if network.annotation(v).role == "target"]
    variables, priors = sorted({v for v, _ in asked}), None
    if variables[1:] or not named:
        asked = [(v, each) for v, states in asked for each in _marked(network, v, states)]
    with suppress(TooLargeError):  # only the findings made the network tractable
        priors = marginals_by_parts(engine, {}, variables) if asked else None
    usual = {
        (v, (int(priors[v].argmax()),))
        for v, states in asked
        if priors and states is None and variables[1:] and _has_a_leader(priors[v])
    }
    events = dict.fromkeys(_events(network, asked))

    def hypothesis(v: int, states: tuple[int, ...]) -> Hypothesis:
        labels = [network.states[v][state] for state in states]
        prior = float(priors[v].take(states).sum()) if priors else None
        posterior = float(posteriors[v].take(states).sum())
        return Hypothesis(
            network.variables[v], labels if labels[1:] else labels[0], prior, posterior
        )

    def ranked(events: Iterable[tuple[int, tuple[int, ...]]]) -> list[Hypothesis]:
        return sorted(starmap(hypothesis, events), key=lambda h: -h.posterior)

    probabilities = {
        network.variables[v]: dict(zip(network.states[v], posteriors[v].tolist(), strict=True))
        for v in wanted
    }
    return Differential(
        model,
        query.findings,
        query.settings,
        posteriors.log_probability,
        ranked(event for event in events if event not in usual),
        ranked(sorted(usual)),
        probabilities,
        query,
        engine,
        posteriors,
        not named,
    )


def _marked(network: Network, v: int, states: Any) -> list[Any]:
    """For a bare variable, the states that its file marks as faults, if any."""
    faults = list(compress(network.states[v], network.annotation(v).faults))
    return faults if faults and states is None else [states]


def _events(
    network: Network, named: Sequence[tuple[int, Any]]
) -> Iterator[tuple[int, tuple[int, ...]]]:
    for v, states in named:
        if isinstance(states, dict):
            raise PgmextError(f"A likelihood on {network.variables[v]!r} is no hypothesis.")
        if states is None:
            yield from ((v, (state,)) for state in range(network.cards[v]))
        else:
            coded = encode_evidence(network, {network.variables[v]: states})[v]
            yield v, tuple(np.flatnonzero(likelihood(network, v, coded)).tolist())


def _has_a_leader(prior: Floats) -> bool:
    return len(prior) > 1 and np.count_nonzero(prior > prior.max() - ROUNDING) == 1
