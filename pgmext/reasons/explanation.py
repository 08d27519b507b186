"""An answer with its reasons: what each finding did to a target, and along which path."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmext.core import conditional, encode_query, listing
from pgmext.engine import Engine, ModelOrEngine, as_engine
from pgmext.graph import Conditioned, Path
from pgmext.reasons.attribution import FindingEffect, follow
from pgmext.reasons.beliefs import ROUNDING, Assignment, Distribution, likeliest
from pgmext.reasons.intercausal import ExplainingAway
from pgmext.reasons.pictures import draw_beliefs
from pgmext.reasons.wording import spell_findings
from pgmext.report import (
    Bar,
    Block,
    Figure,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_probability,
)

if TYPE_CHECKING:
    import matplotlib.figure

# These keep a report to one screen.
_MOST_STATES, _MOST_FINDINGS, _MOST_PAIRS, _PATH_WIDTH = 8, 10, 3, 80
_NOTABLE = 0.05  # a pair is told of if it moves the target by this share of the largest change


@dataclass(frozen=True, eq=False)
class Explanation(Reportable):
    """A target's posterior, and how the evidence brought it about.

    Attributes
    ----------
    target : hashable
    state : hashable
        The state of the target that the findings' numbers follow.
    evidence : dict
    prior, posterior : dict
        Probabilities by state.
    findings : list of FindingEffect
        In the order given.
    pairs : list of ExplainingAway
        The findings that explain away or reinforce others, strongest first.
    conflict : float
        log(∏ P(finding) / P(evidence)). Positive when the findings are rarer together than they
        would be if they were independent.
    log_probability : float
        log P(evidence).
    """

    target: Hashable
    state: Hashable
    evidence: Assignment
    prior: Distribution
    posterior: Distribution
    findings: list[FindingEffect]
    pairs: list[ExplainingAway]
    conflict: float
    log_probability: float
    _engine: Engine

    @property
    def strongest(self) -> list[FindingEffect]:
        """The findings, strongest first."""
        prior = self.prior[self.state]
        return sorted(
            self.findings,
            key=lambda f: (-round(f.strength(prior), 12), -abs(f.change), f.separated),
        )

    def report(self) -> Report:
        caption = "A shortest path to each finding, and each variable's posterior."
        return Report(
            [
                Heading(self._title),
                self._state_table(),
                *self._finding_blocks(),
                *self._pair_blocks(),
                *self._conflict_blocks(),
                Figure(caption, self.plot),
            ]
        )

    def plot(self) -> matplotlib.figure.Figure:
        """The network with posterior bars and the findings' paths; of a large one, those paths."""
        paths = [path for f in self.strongest[:_MOST_FINDINGS] if (path := self._route(f))]
        return draw_beliefs(self._engine, self.evidence, self.target, paths, "target", self._title)

    @property
    def _title(self) -> str:
        return conditional(self.target, spell_findings(self.evidence))

    def _state_table(self) -> Table:
        states = list(self.prior)
        numbers = np.array([list(self.prior.values()), list(self.posterior.values())])
        importance = numbers.max(axis=0)
        importance[states.index(self.state)] = np.inf
        shown = likeliest(importance, _MOST_STATES + (len(states) == _MOST_STATES + 1))
        lines = [(str(states[state]), numbers[:, state]) for state in shown]
        if len(shown) < len(states):
            rest = np.delete(numbers, shown, axis=1).sum(axis=1)
            lines.append((f"{len(states) - len(shown):,} other states", rest))
        first = 0 if self.evidence else 1  # with no evidence the two columns are the same
        rows: list[list[str | Bar]] = [
            [name, *map(format_probability, ps[first:]), Bar(ps[1])] for name, ps in lines
        ]
        return Table(["", "prior", "posterior", ""] if self.evidence else [""] * 3, rows)

    def _finding_blocks(self) -> Iterator[Block]:
        if not self.findings:
            return
        many = len(self.findings) > _MOST_FINDINGS
        ranked = self.strongest if many else self.findings
        # Of many findings, those that did nothing are only counted.
        shown = [f for f in ranked[:_MOST_FINDINGS] if not many or f.change or f.weight]
        heading = f"How the evidence moved P({self.target}={self.state})"
        yield Heading(f"{heading}, strongest first" if many and shown else heading, 2)
        if shown:
            header = ["finding", "so far", "change", "without it", "path"]
            rows = list(map(self._finding_row, shown))
            if many:
                header.insert(0, "#")
                places = {variable: place for place, variable in enumerate(self.evidence, 1)}
                rows = [[str(places[f.variable]), *row] for f, row in zip(shown, rows, strict=True)]
            yield Table(header, rows)
        if rest := ranked[len(shown) :]:
            yield Sentence(self._count(rest, "other " if shown else ""))

    def _finding_row(self, finding: FindingEffect) -> list[str]:
        return [
            f"{finding.variable}={finding.state}",
            format_probability(finding.so_far[self.state]),
            _signed(finding.change),
            format_probability(finding.without[self.state]),
            self._describe_route(finding),
        ]

    def _route(self, finding: FindingEffect) -> Path | None:
        """The finding's open path, or else the blocked one that says most about it."""
        if finding.path:
            return finding.path
        network = self._engine.network
        target, v = network.variable(self.target), network.variable(finding.variable)
        order = list(network.encode(self.evidence))
        others = Conditioned(network, (u for u in order if u != v))
        if once := Conditioned(network, order[: order.index(v)]).open_path([target], [v]):
            return others.trace(list(map(network.variable, once.nodes)))
        return next(others.paths([target], [v]), None)

    def _describe_route(self, finding: FindingEffect) -> str:
        path = self._route(finding)
        if path is None:
            return "cannot matter, d-separated: no path joins them"
        lead = tail = ""
        if not path.open:
            lead = "now d-separated: " if finding.change else "cannot matter, d-separated: "
            tail = f" is blocked at {path.blockers[0].node}"
        elif openers := list(dict.fromkeys(step.opened_by for step in path.colliders)):
            verb = "is" if len(openers) == 1 else "are"
            tail = f", open because {listing(openers, most=1)} {verb} observed"
        return lead + path.spell(_PATH_WIDTH - len(lead + tail)) + tail

    def _count(self, rest: list[FindingEffect], other: str) -> str:
        separated = sum(finding.separated for finding in rest)
        largest = max(max(abs(f.change), abs(f.contribution)) for f in rest)
        moved = f"moved it by more than {_signed(largest)[1:]}" if largest else "moved it"
        if len(rest) == 1:
            tail = ", and is d-separated from it given the rest" if separated else ""
            return f"The other finding moved it by {_signed(largest).lstrip('+')}{tail}."
        sentence = f"None of the {other}{len(rest):,} findings {moved}."
        if separated:
            verb = "is" if separated == 1 else "are"
            sentence += f" Given the rest, {separated:,} {verb} d-separated and cannot matter."
        return sentence

    def _pair_blocks(self) -> Iterator[Block]:
        stages = [self.prior, *(finding.so_far for finding in self.findings)]
        largest = np.abs(np.diff([list(stage.values()) for stage in stages], axis=0)).max(initial=0)
        for pair in self.pairs[:_MOST_PAIRS]:
            if len(self.findings) == 2 or abs(pair.change) >= _NOTABLE * largest:
                yield Sentence(pair.summary)

    def _conflict_blocks(self) -> Iterator[Block]:
        if len(self.findings) < 2:
            return
        if abs(self.conflict) < 0.005:
            meaning = "the findings are as likely together as if they were independent"
        elif self.conflict < 0:
            meaning = "the findings fit together"
        else:
            meaning = "the findings are rarer together than if they were independent"
        if self.conflict > math.log(10):
            meaning += ", which points to a wrong finding, a rare case or a flaw in the model"
        yield Sentence(f"Conflict {self.conflict:z.2f}: {meaning}.")


def _signed(change: float) -> str:
    return format_probability(change, signed=True) if change else "0"


def explain(
    model: ModelOrEngine,
    target: Any,
    evidence: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> Explanation:
    """Give the posterior of `target`, and say how each finding brought it about.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
    target : hashable or mapping
        A variable. The findings' effects are given for the state whose probability rose most;
        pass ``{variable: state}`` to follow another.
    evidence : mapping, optional
        States by variable, in the order in which to take them.
    max_memory : float
        The most bytes that a query may need.

    Returns
    -------
    Explanation

    See Also
    --------
    explaining_away : One rival cause, in detail.
    trace_dseparation : Every path between a finding and the target.
    derive : The same posterior, worked by hand.

    Examples
    --------
    >>> import pgmext as px
    >>> result = explain(px.example_network("gene"), "A", {"C": "active", "B": "active"})
    >>> [(finding.variable, round(finding.change, 3)) for finding in result.findings]
    [('C', 0.214), ('B', -0.158)]
    >>> result.pairs[0].verdict
    'explains away'
    """
    engine = as_engine(model, max_memory)
    network = engine.network
    query = encode_query(network, target, evidence)
    v, observed = query.target, query.evidence
    log_probability = engine.log_probability(observed)
    history = follow(engine, v, observed)
    prior, posterior = history.stages[0], history.stages[-1]
    rise = posterior - prior
    state = query.states.get(v, int(np.where(rise > ROUNDING * prior, rise, 0).argmax()))
    return Explanation(
        target=network.variables[v],
        state=network.states[v][state],
        evidence=network.decode(observed),
        prior=dict(zip(network.states[v], prior.tolist(), strict=True)),
        posterior=dict(zip(network.states[v], posterior.tolist(), strict=True)),
        findings=history.findings(state),
        pairs=history.pairs(state),
        conflict=history.log_probability_apart - log_probability,
        log_probability=log_probability,
        _engine=engine,
    )
