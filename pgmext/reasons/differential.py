"""Every posterior of a case, and a differential diagnosis, which ranks hypotheses by theirs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.core import (
    Floats,
    ImpossibleEvidenceError,
    Network,
    PgmextError,
    Query,
    TooLargeError,
    encode_evidence,
    spell,
)
from pgmext.core.labels import fold
from pgmext.engine import Engine, Posteriors, marginals_by_parts
from pgmext.reasons.beliefs import Assignment, Distribution, likelihood
from pgmext.reasons.conflicts import narrow_conflict
from pgmext.reasons.pictures import draw_network
from pgmext.reasons.wording import Captions
from pgmext.report import Bar, Block, Heading, Report, Reportable, Sentence, Table
from pgmext.report import format_probability as shown

if TYPE_CHECKING:
    import matplotlib.figure

_NOTHING_WRONG = {"absent", "no", "false", "none", "normal", "negative", "ok", "healthy"}


@dataclass(frozen=True)
class Hypothesis:
    """That a variable is in a state, or in one of a list. `prior` is None if it is too costly."""

    variable: Hashable
    state: Any
    prior: float | None
    posterior: float


@dataclass(frozen=True, eq=False)
class Differential(Reportable):
    """Posteriors by variable and state, and the `ranking` of some hypotheses, likeliest first."""

    model: str
    evidence: dict[Hashable, Any]
    do: Assignment
    log_probability: float  # of the evidence; in a Markov network, ln Z with the evidence applied
    ranking: list[Hypothesis]
    probabilities: dict[Hashable, Distribution]
    _query: Query
    _belief: Callable[[int], Floats]
    _in_full: bool

    def report(self) -> Report:
        captions = Captions(self._query.network)
        most = len(self.evidence) + len(self.do)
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
        return draw_network(self._query, self._belief, self.model)

    def _ranking_blocks(self, captions: Captions) -> Iterator[Block]:
        rows: list[list[str | Bar]] = []
        for h in self.ranking:
            name = spell(captions.findings({h.variable: h.state}))
            prior = "n/a" if h.prior is None else shown(h.prior)
            rows.append([name, prior, shown(h.posterior), Bar(h.posterior)])
        yield Table(["hypothesis", "prior", "posterior", ""], rows)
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
    try:
        posteriors = marginals_by_parts(engine, query.evidence, wanted)
    except ImpossibleEvidenceError:
        raise narrow_conflict(engine, query.evidence, query.settings) from None
    asked = named or [(v, None) for v in wanted if network.annotation(v).role == "target"]
    events = dict.fromkeys(_events(network, asked))
    priors: Posteriors | None = None
    with suppress(TooLargeError):  # only the findings made the network tractable
        priors = marginals_by_parts(engine, {}, sorted({v for v, _ in events})) if events else None

    def hypothesis(v: int, states: tuple[int, ...]) -> Hypothesis:
        labels = [network.states[v][state] for state in states]
        prior = float(priors[v].take(states).sum()) if priors else None
        posterior = float(posteriors[v].take(states).sum())
        return Hypothesis(
            network.variables[v], labels if labels[1:] else labels[0], prior, posterior
        )

    def belief(v: int) -> Floats:
        return posteriors[v] if v in posteriors.distributions else engine.joint([v], query.evidence)

    ranking = sorted((hypothesis(*event) for event in events), key=lambda h: -h.posterior)
    probabilities = {
        network.variables[v]: dict(zip(network.states[v], posteriors[v].tolist(), strict=True))
        for v in wanted
    }
    return Differential(
        model,
        query.findings,
        query.settings,
        posteriors.log_probability,
        ranking,
        probabilities,
        query,
        belief,
        not named,
    )


def _events(
    network: Network, named: Sequence[tuple[int, Any]]
) -> Iterator[tuple[int, tuple[int, ...]]]:
    several = len({v for v, _ in named}) > 1
    for v, states in named:
        if isinstance(states, dict):
            raise PgmextError(f"A likelihood on {network.variables[v]!r} is no hypothesis.")
        if states is not None:
            coded = encode_evidence(network, {network.variables[v]: states})[v]
            yield v, tuple(np.flatnonzero(likelihood(network, v, coded)).tolist())
            continue
        # Every disease's absence would otherwise head the list.
        well = [s for s, name in enumerate(network.states[v]) if fold(name) in _NOTHING_WRONG]
        skipped = well if several and len(well) == 1 < network.cards[v] else []
        yield from ((v, (s,)) for s in range(network.cards[v]) if s not in skipped)
