"""The findings that act on the target as rival causes, and so explain other findings away.

A finding is a rival if an open path leads to it through one collider, the common effect, and if it
moves the target mostly because that effect is seen. `pgmext.reasons.intercausal` gives the verdict.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice

from pgmext.core import Floats
from pgmext.graph import requisite
from pgmext.reasons.explanation.case import Case
from pgmext.reasons.explanation.findings import FEW, FindingEffect
from pgmext.reasons.intercausal import CauseOdds, ExplainingAway, Rivalry
from pgmext.reasons.log_odds import log_odds, weight

_DETOURS = 20  # open paths searched for one through a common effect
_SLIGHT = 0.01  # a rival that changes less than this share of the effect's work is not reported


def rival_pairs(case: Case, candidates: Sequence[FindingEffect]) -> list[ExplainingAway]:
    """A verdict for each of the `candidates` that is a rival, the largest change first."""
    posterior, pairs = cache(case.subsets.posterior), []
    for finding in candidates:
        rival = case.network.variable(finding.variable)
        if rival != case.target and (finding.share or finding.weight):
            for context in _contexts(case, rival, finding):
                if (pair := _judged(case, rival, context, posterior)) is not None:
                    pairs.append(pair)
                    break
    return sorted(pairs, key=lambda pair: -abs(pair.change))


def _contexts(case: Case, rival: int, finding: FindingEffect) -> list[list[int]]:
    """The findings after which to try a rival: all the others and, among a few, the earlier ones.

    Those after which it moves the target more come first.
    """
    if len(case.evidence) > FEW:
        return [[v for v in case.evidence if v != rival]]
    given = list(case.query.evidence)
    earlier, others = given[: given.index(rival)], [v for v in given if v != rival]
    if earlier in ([], others):
        return [others]
    moves_more_early = abs(finding.change) > abs(finding.contribution)
    return [earlier, others] if moves_more_early else [others, earlier]


def _common_effect(case: Case, rival: int, context: list[int]) -> set[int]:
    """The lone collider of an open path to `rival`, with its descendants if `rival` is not one."""
    network, parents = case.network, case.network.parents
    opened = network.ancestors(context) - network.ancestors([rival]) - {case.target}
    effects = {v for v in opened & case.relevant if len(parents[v]) > 1}
    if effects and network.directed:
        routes = case.graph(context).ball.simple_paths([case.target], [rival])
        for route in islice(routes, _DETOURS):
            inner = zip(route, route[1:], route[2:], strict=False)
            colliders = [v for a, v, b in inner if a in parents[v] and b in parents[v]]
            if len(colliders) == 1 and colliders[0] in effects:
                return network.descendants(colliders) - {case.target}
    return set()


def _judged(
    case: Case, rival: int, context: list[int], posterior: Callable[[frozenset[int]], Floats]
) -> ExplainingAway | None:
    """The verdict on `rival` after the findings in `context`, or None if it is no rival there."""
    if not (below := _common_effect(case, rival, context)):
        return None
    seen, state = frozenset(context), case.state
    subsets = seen - below, seen, seen - below | {rival}, seen | {rival}
    prior, given_effect, given_rival, given_both = beliefs = list(map(posterior, subsets))
    if weight(prior, given_effect, state) <= 0:  # tell it of the state that the effect raised
        state = int((given_effect - prior).argmax())
    odds = CauseOdds(*(log_odds(belief, state) for belief in beliefs))
    owed_to_effect = odds.move and weight(prior, given_rival, state) / odds.move < 0.5
    rise, change = (given_effect - prior)[state], (given_both - given_effect)[state]
    if not (owed_to_effect and odds.push and abs(change) > _SLIGHT * rise):
        return None
    evidence = {v: case.evidence[v] for v in context}
    needed = requisite(case.network, [case.target, rival], evidence)
    return Rivalry(
        case.engine,
        cause={case.target: state},
        effect={v: finding for v, finding in needed.items() if v in below},
        rival={rival: case.evidence[rival]},
        evidence={v: finding for v, finding in evidence.items() if v not in below},
        do=case.query.do,
    ).judged(odds)
