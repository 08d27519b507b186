"""An explanation in words and tables. Every sentence here is a claim that a test tries to break."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Captions, conditional, count_of, listing, spell
from pgmext.graph import Path
from pgmext.reasons.attribution import FEW, FindingEffect
from pgmext.reasons.beliefs import likeliest
from pgmext.reasons.effects import Effects
from pgmext.reasons.pictures import draw_beliefs, draw_waterfall
from pgmext.reasons.shapley import TOLERANCE
from pgmext.reasons.wording import about, spell_given
from pgmext.report import Bar, Block, Figure, Heading, Sentence, Table, format_probability

if TYPE_CHECKING:
    import matplotlib.figure

# These keep a report to one screen.
_MOST_STATES, _MOST_PAIRS, _MOST_FURTHER_PATHS, _PATH_WIDTH, _BAR_WIDTH = 8, 2, 3, 80, 20
_NOTABLE = (
    0.05  # the part of the largest share that earns a pair a sentence, or a finding more paths
)
_IMPROBABLE = 0.05

_KEY = {
    "prior": "the probability before any finding is known",
    "posterior": "the probability given all the findings",
    "share": "what the finding adds to the probability, averaged over every order in which the "
    "findings could come (its Shapley value); the shares sum to posterior less prior",
    "path": "how the finding reaches the target, along the model's edges; a percentage is "
    "the part of its effect that is lost when that path is cut, and these need not sum to 100; "
    "for and against mark paths that pull opposite ways, given the other findings; separated "
    "means that every path is blocked",
}
_STEP_KEY = {
    "so far": "the probability given this finding and those above it",
    "change": "what the finding adds to those above it; this depends on the order",
    "without it": "the probability given all the other findings",
}


class Narration:
    """The blocks of an explanation. A `brief` one is for a screen of text."""

    def __init__(self, result: Effects, *, brief: bool) -> None:
        self.result, self.brief = result, brief
        self.captions = captions = Captions(result._attribution.engine.network)
        given = spell_given(captions.network, result.evidence, result.do)
        self.title = conditional(captions.variable(result.target), given)
        self.event = conditional(spell(captions.findings({result.target: result.state})))
        self.stepwise = 1 < len(result.findings) <= FEW

    def blocks(self) -> Iterator[Block]:
        yield Heading(self.title)
        yield self._state_table()
        if self.result.findings:
            yield Heading(f"How the evidence moved {self.event}", 2)
            if not self.brief:
                caption = (
                    "From prior to posterior. Findings against are hatched, and run leftwards."
                )
                yield Figure(caption, self.plot_waterfall)
            yield self._waterfall()
            shares = " ".join(filter(None, [self._sampling(), self._rest()]))
            yield from map(Sentence, filter(None, [shares, *self._pairs(), self._surprise()]))
        if self.stepwise:
            yield Heading("Step by step, in the order given", 2)
            yield Table(["finding", *_STEP_KEY], list(map(self._step, self.result.findings)))
        if not self.brief:
            caption = "Each variable's posterior. An edge is as wide as the shares that it carries."
            yield Figure(caption, self.plot)
            key = _KEY | _STEP_KEY if self.stepwise else _KEY
            query = self.result._attribution.query
            yield from about(
                query.network, query, key if self.result.evidence else None, self.result.model
            )

    def plot(self) -> matplotlib.figure.Figure:
        leading, attribution = self.result.leading, self.result._attribution
        paths = [carrier.path for finding in leading for carrier in finding.paths]
        paths += [f.route for f in leading if f.route and not f.paths]
        shares = {finding.variable: finding.share for finding in leading}
        engine, query = attribution.engine, attribution.query
        return draw_beliefs(engine, query, paths, "target", self.title, self.result.edges, shares)

    def plot_waterfall(self) -> matplotlib.figure.Figure:
        result, steps = self.result, [(label, share) for label, share, _ in self.steps]
        ends = result.prior[result.state], result.posterior[result.state]
        return draw_waterfall(*ends, steps, self.event)

    @property
    def steps(self) -> list[tuple[str, float, FindingEffect | None]]:
        """The waterfall: findings for, those not shown, and findings against, strongest first."""
        shown, rest = self.result.leading, self._unshown
        steps = [(self._name(f), f.share, f) for f in shown]
        total = math.fsum(finding.share for finding in rest)
        others = count_of(len(rest), "other finding" if shown else "finding")
        return [
            *(step for step in steps if step[1] > 0),
            *([(others, total, None)] if rest else []),
            *(step for step in steps if step[1] < 0),
            *(step for step in steps if not step[1]),
        ]

    @property
    def _unshown(self) -> list[FindingEffect]:
        shown = {finding.variable for finding in self.result.leading}
        return [finding for finding in self.result.strongest if finding.variable not in shown]

    def _name(self, finding: FindingEffect) -> str:
        return spell(self.captions.findings({finding.variable: finding.state}))

    def _state_table(self) -> Table:
        result, states = self.result, list(self.result.prior)
        numbers = np.array([list(result.prior.values()), list(result.posterior.values())])
        importance = numbers.max(axis=0)
        importance[states.index(result.state)] = np.inf
        shown = likeliest(importance, _MOST_STATES + (len(states) == _MOST_STATES + 1))
        lines = [(self.captions.finding(result.target, states[s]), numbers[:, s]) for s in shown]
        if len(shown) < len(states):
            rest = np.delete(numbers, shown, axis=1).sum(axis=1)
            lines.append((f"{len(states) - len(shown):,} other states", rest))
        first = 0 if result.evidence else 1  # with no evidence the two columns are the same
        rows: list[list[str | Bar]] = [
            [str(name), *map(format_probability, ps[first:]), Bar(ps[1])] for name, ps in lines
        ]
        return Table(["", "prior", "posterior", ""] if result.evidence else [""] * 3, rows)

    def _waterfall(self) -> Table:
        result, steps = self.result, self.steps
        prior, posterior = result.prior[result.state], result.posterior[result.state]
        ends = list(accumulate([prior, *(share for _, share, _ in steps)]))

        def bar(start: float, end: float) -> str:
            a, b = (round(_BAR_WIDTH * max(x, 0) / (max(ends) or 1)) for x in (start, end))
            return "█" * min(a, b) + "+" * (b - a) + "-" * (a - b)

        rows = [["prior", format_probability(prior), bar(prior, prior), ""]]
        routes = self._shown_routes()
        for (label, share, finding), start in zip(steps, ends, strict=False):
            route, *more = routes[finding.variable] if finding else [""]
            rows.append([label, _signed(share), bar(start, start + share), route])
            rows += [["", "", "", further] for further in more]
        rows.append(["posterior", format_probability(posterior), bar(posterior, posterior), ""])
        if self.brief:
            return Table(["", "share", "", "path"], rows)
        return Table(["", "share", "path"], [[*row[:2], row[3]] for row in rows])

    def _shown_routes(self) -> dict[Hashable, list[str]]:
        """By finding. On a screen, only the strongest get more than one."""
        routes, room = {}, _MOST_FURTHER_PATHS
        for finding in self.result.leading:
            most = 1 + room * self._notable(finding.share) if self.brief else len(finding.paths)
            routes[finding.variable] = self._routes(finding, most)
            room -= len(routes[finding.variable]) - 1
        return routes

    def _notable(self, change: float) -> bool:
        least = _NOTABLE * abs(self.result.strongest[0].share)
        return len(self.result.evidence) <= 2 or abs(change) >= least

    def _routes(self, finding: FindingEffect, most: int) -> list[str]:
        route, carriers = finding.route, finding.paths
        separated = "d-separated" if self.captions.network.directed else "separated"
        if route is None:
            return [f"cannot matter, {separated}: no path joins them"]
        if not route.forward:
            return ["on the target itself"]
        if finding.separated:
            lead = f"now {separated}: " if finding.share else f"{separated}: "
            if not finding.can_matter:
                lead = f"cannot matter, {lead}"
            return [self._path(route, lead)]
        if not finding.weight:
            return [self._path(route, "adds nothing to the rest: ")]
        if not carriers:
            return [self._path(route, "the shortest of several: ")]
        if len(carriers) > most:
            return [self._path(route, f"one of {len(carriers)} paths: ")]
        if len(carriers) == 1:
            whole = abs(carriers[0].lost - 1) < 0.1
            return [self._path(route, "" if whole else "the strongest of several: ")]
        leads = [f"{carrier.lost:.0%} by " for carrier in carriers]
        if min(carrier.lost for carrier in carriers) < 0:  # parts of a near tie run to any size
            leads = ["for, by " if share > 0 else "against, by " for share in finding.path_shares]
        return list(map(self._path, [carrier.path for carrier in carriers], leads))

    def _path(self, path: Path, lead: str) -> str:
        path, tail = path.renamed(self.captions.variable), ""
        if not path.open:
            tail = f" is blocked at {path.blockers[0].node}"
        elif openers := {step.opened_by: step._status for step in path.colliders}:
            verb = "are" if len(openers) > 1 else "is"
            status = "observed" if {*openers.values()} == {"observed"} else "partly observed"
            tail = f", open because {listing(openers, most=1)} {verb} {status}"
        return lead + path.spell(_PATH_WIDTH - len(lead)) + tail

    def _sampling(self) -> str:
        if not (error := self.result.share_error):
            return ""
        unit = 10.0 ** (math.floor(math.log10(error := max(error, 1e-4))) - 1)
        advice = " Give a tolerance to sample for longer." * (error > TOLERANCE)
        within = math.ceil(error / unit) * unit
        return f"The shares are sampled, to within {within:.2g} (3.5 standard errors).{advice}"

    def _rest(self) -> str:
        if len(rest := self._unshown) < 2:
            return ""
        findings = f"the {'other ' * bool(self.result.leading)}{len(rest):,} findings"
        if not rest[0].share:
            return f"None of {findings} has a share."
        largest = f"{_signed(rest[0].share)} ({self._name(rest[0])})"
        return f"The largest share among {findings} is {largest}."

    def _pairs(self) -> Iterator[str]:
        pairs = self.result.pairs[:_MOST_PAIRS]
        return (pair.summary for pair in pairs if self._notable(pair.change))

    def _surprise(self) -> str:
        finding, conflict = self.result.least_expected, self.result.conflict
        assert finding is not None
        name, chance = self._name(finding), format_probability(finding.probability)
        if isinstance(finding.state, dict):  # only the ratios of a likelihood are known
            chance = f"at most {chance}"
        sentence = (
            f"The least expected finding is {name}: its probability given the rest is {chance}."
        )
        if len(self.result.evidence) == 1:
            sentence = f"Beforehand, the probability of {name} was {chance}."
        if conflict > math.log(10):
            sentence += (
                " Together the findings are over ten times rarer than if they were independent"
                f" (conflict {conflict:.2f})."
            )
        if conflict > math.log(10) or finding.probability < _IMPROBABLE:
            sentence += " That may be a wrong reading, a rare case or a flaw in the model."
        return sentence

    def _step(self, finding: FindingEffect) -> list[str]:
        so_far, without = (p[self.result.state] for p in (finding.so_far, finding.without))
        numbers = format_probability(so_far), _signed(finding.change), format_probability(without)
        return [self._name(finding), *numbers]


def _signed(change: float) -> str:
    return format_probability(change, signed=True) if change else "0"
