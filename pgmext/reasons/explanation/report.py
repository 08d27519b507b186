"""An explanation in words and tables. Every sentence here is a claim that a test tries to break.

A `brief` report is for a screen of text.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from pgmext.core import Captions, Dag, conditional, listing
from pgmext.graph import Path
from pgmext.reasons.explanation.findings import FEW, FindingEffect
from pgmext.reasons.explanation.shapley import TOLERANCE
from pgmext.reasons.reporting import spell_given, state_rows
from pgmext.report import Bar, Blocks, Figure, Heading, Table, format_probability

if TYPE_CHECKING:
    from pgmext.reasons.explanation.result import Explanation

# These keep a report to one screen.
_MOST_STATES, _MOST_PAIRS, _MOST_FURTHER_PATHS, _PATH_WIDTH = 9, 2, 3, 80
_NOTABLE = 0.05  # of the largest share: it earns a pair a sentence, or a finding more paths
_IMPROBABLE = 0.05

_SHARE = "A share is a Shapley value: what the finding adds, averaged over all orders."
KEY = {
    "prior": "the probability before any finding is known",
    "posterior": "the probability given all the findings",
    "share": "what the finding adds to the probability, averaged over every order in which the "
    "findings could come (its Shapley value); the shares sum to posterior less prior",
    "path": "how the finding reaches the target, along the model's edges; a percentage is "
    "the part of its effect that is lost when that path is cut, and these need not sum to 100; "
    "raises and lowers mark paths that pull opposite ways, given the other findings; separated "
    "means that every path is blocked",
}
_STEP_KEY = {
    "so far": "the probability given this finding and those above it",
    "change": "what the finding adds to those above it; this depends on the order",
    "without it": "the probability given all the other findings",
}


def title(result: Explanation) -> str:
    """P(target | evidence)."""
    network = result._case.network
    given = spell_given(network, result.evidence, result.do)
    return conditional(Captions(network).variable(result.target), given)


def event(result: Explanation) -> str:
    """P(target=state), for the state that is followed."""
    return conditional(Captions(result._case.network).spell({result.target: result.state}))


def overview(result: Explanation, *, brief: bool) -> Blocks:
    """The posterior, each finding's share in it, and what is worth remarking."""
    yield Heading(title(result))
    yield _state_table(result)
    if not result.findings:
        return
    yield Heading(f"How the evidence moved {event(result)}", 2)
    caption = "From prior to posterior. Findings against are hatched, and run leftwards."
    yield "" if brief else Figure(caption, result.plot_waterfall)
    yield _share_table(result, brief)
    meaning = _SHARE if brief and len(result.findings) > 1 else ""  # a saved report has a key
    yield " ".join(filter(None, [meaning, _sampling(result.share_error), _not_shown(result)]))
    yield from (p.summary for p in result.pairs[:_MOST_PAIRS] if _notable(result, p.change))
    yield _surprise(result)


def step_by_step(result: Explanation) -> Blocks:
    """The findings in the order given, if there are several and only a few."""
    if _has_steps(result):
        rows = []
        for f in result.findings:
            so_far, without = (format_probability(p[result.state]) for p in (f.so_far, f.without))
            rows.append([f.label, so_far, _signed(f.change), without])
        yield Heading("Step by step, in the order given", 2)
        yield Table(["finding", *_STEP_KEY], rows)


def key(result: Explanation) -> dict[str, str]:
    """What the report's columns mean."""
    if _has_steps(result):
        return KEY | _STEP_KEY
    return KEY if result.findings else {}


def _has_steps(result: Explanation) -> bool:
    return 1 < len(result.findings) <= FEW


def _state_table(result: Explanation) -> Table:
    case, rows = result._case, []
    importance = np.maximum(case.prior, case.posterior)
    importance[case.state] = np.inf
    columns = [case.prior, case.posterior] if result.evidence else [case.posterior]
    for label, states in state_rows(case.network, case.target, importance, _MOST_STATES).items():
        numbers = [column[states].sum() for column in columns]
        rows.append([label, *map(format_probability, numbers), Bar(numbers[-1])])
    return Table(["", "prior", "posterior", ""] if result.evidence else [""] * 3, rows)


def _share_table(result: Explanation, brief: bool) -> Table:
    waterfall, paths = result.waterfall, _path_cells(result, brief)
    prior, posterior, bar = waterfall.prior, waterfall.posterior, waterfall.text_bar
    rows = [["prior", format_probability(prior), bar(prior, prior), ""]]
    for start, (label, share, finding) in zip(waterfall.levels, waterfall.steps, strict=False):
        first, *further = paths[finding.variable] if finding else [""]
        rows.append([label, _signed(share), bar(start, start + share), first])
        rows += [["", "", "", path] for path in further]
    rows.append(["posterior", format_probability(posterior), bar(posterior, posterior), ""])
    if brief:
        return Table(["", "share", "", "path"], rows)
    return Table(["", "share", "path"], [[label, share, path] for label, share, _, path in rows])


def _path_cells(result: Explanation, brief: bool) -> dict[Hashable, list[str]]:
    """By finding. On a screen, only the strongest get more than one."""
    cells, room = {}, _MOST_FURTHER_PATHS
    for finding in result.leading:
        further = room if _notable(result, finding.share) else 0
        most = 1 + further if brief else len(finding.paths)
        cells[finding.variable] = _describe_paths(result._case.network, finding, most)
        room -= len(cells[finding.variable]) - 1
    return cells


def _describe_paths(graph: Dag, finding: FindingEffect, most: int) -> list[str]:
    """How a finding reaches the target, by at `most` so many paths, or why it does not."""
    path, carriers = finding.shown_path, finding.paths
    separated = "d-separated" if graph.directed else "separated"
    if path is None:
        return [f"cannot matter, {separated}: no path joins them"]
    if len(path.nodes) == 1:
        return ["on the target itself"]
    if not finding.can_matter:
        leads = [f"cannot matter, {separated}: "]
    elif finding.separated:
        leads = [f"now {separated}: " if finding.share else f"{separated}: "]
    elif not finding.weight:
        leads = ["adds nothing to the rest: "]
    elif not carriers:
        leads = ["the shortest of several: "]
    elif len(carriers) > most:
        leads = [f"one of {len(carriers)} paths: "]
    elif len(carriers) == 1:
        leads = ["" if abs(carriers[0].lost - 1) < 0.1 else "the strongest of several: "]
    elif carriers[-1].lost < 0:  # parts of a near tie run to any size
        leads = [f"{'raises' if share > 0 else 'lowers'} it via " for share in finding.path_shares]
    else:
        leads = [f"{carrier.lost:.0%} by " for carrier in carriers]
    paths = [path.captioned(graph), *(c.path.captioned(graph) for c in carriers[1 : len(leads)])]
    return [_spell(path, lead, paths) for lead, path in zip(leads, paths, strict=True)]


def _spell(path: Path, lead: str, beside: list[Path]) -> str:
    """A path after its `lead`, and what blocks or opens it."""
    text = lead + path.spell(_PATH_WIDTH - len(lead), beside)
    if not path.open:
        return f"{text} is blocked at {path.blockers[0].node}"
    if openers := {step.opened_by: step.status for step in path.colliders}:
        verb = "are" if len(openers) > 1 else "is"
        status = "observed" if {*openers.values()} == {"observed"} else "partly observed"
        return f"{text}, open because {listing(openers, most=1)} {verb} {status}"
    return text


def _notable(result: Explanation, change: float) -> bool:
    return len(result.findings) <= 2 or abs(change) >= _NOTABLE * abs(result.strongest[0].share)


def _sampling(error: float) -> str:
    if not error:
        return ""
    advice = " Give a tolerance to sample for longer." if error > TOLERANCE else ""
    error = max(error, 1e-4)
    unit = 10.0 ** (math.floor(math.log10(error)) - 1)
    within = math.ceil(error / unit) * unit  # two digits, rounded up
    return f"The shares are sampled, to within {within:.2g} (3.5 standard errors).{advice}"


def _not_shown(result: Explanation) -> str:
    if len(rest := result.trailing) < 2:
        return ""
    findings = f"the {'other ' if result.leading else ''}{len(rest):,} findings"
    if not rest[0].share:
        return f"None of {findings} has a share."
    return f"The largest share among {findings} is {_signed(rest[0].share)} ({rest[0].label})."


def _surprise(result: Explanation) -> str:
    finding = result.least_expected
    assert finding is not None
    name, chance = finding.label, format_probability(finding.probability)
    if isinstance(finding.state, dict):  # only the ratios of a likelihood are known
        chance = f"at most {chance}"
    text = f"The least expected finding is {name}: its probability given the rest is {chance}."
    if len(result.findings) == 1:
        text = f"Beforehand, the probability of {name} was {chance}."
    if conflicting := result.conflict > math.log(10):
        text += " Together the findings are over ten times rarer than if they were independent"
        text += f" (conflict {result.conflict:.2f})."
    if conflicting or finding.probability < _IMPROBABLE:
        text += " That may be a wrong reading, a rare case or a flaw in the model."
    return text


def _signed(change: float) -> str:
    return format_probability(change, signed=True) if change else "0"
