"""What each finding did to a target: in the order given, and with all the others known.

Findings interact, so "the effect of a finding" has no one value. It is measured here twice: as the
change when it joins the earlier findings, and as the change when it alone is left out. Each subset
of the findings is a row of one batch.

References
----------
H. J. Suermondt (1992), Explanation in Bayesian belief networks.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pgmext.core import Evidence, Floats
from pgmext.engine import Batch, Engine
from pgmext.graph import Conditioned, Path
from pgmext.reasons.beliefs import Distribution, posterior, requisite, weight
from pgmext.reasons.intercausal import ExplainingAway, weigh_rival

_RIVALS = 10  # the strongest findings are tried as rivals
_DETOURS = 20  # open paths searched for one through a common effect
_SLIGHT = 0.01  # a rival that changes less than this share of the effect's work is not reported


@dataclass(frozen=True)
class FindingEffect:
    """One observation's effect on the target. Scalars are about the state that is followed.

    Attributes
    ----------
    variable, state : hashable
    so_far : dict
        The target's distribution given this finding and the earlier ones.
    without : dict
        The target's distribution given all the other findings.
    change : float
        The change in probability when the finding is added to the earlier ones.
    contribution : float
        The change in probability when it is added to all the others.
    weight : float
        That last change in log odds: the weight of evidence.
    separated : bool
        Whether the other findings d-separate it from the target.
    path : Path or None
        A shortest open path from the target, given the other findings.
    """

    variable: Hashable
    state: Hashable
    so_far: Distribution
    without: Distribution
    change: float
    contribution: float
    weight: float
    separated: bool
    path: Path | None

    def strength(self, prior: float) -> float:
        """The largest of its two changes and the change that its weight would make to `prior`.

        The third still tells findings apart when the others leave no doubt.
        """
        odds = prior * math.exp(max(-700, min(self.weight, 700)))
        alone = odds / (odds + (1 - prior)) - prior
        return max(abs(self.change), abs(self.contribution), abs(alone))


@dataclass(frozen=True)
class BeliefHistory:
    """A target's distributions as the findings come in, and with each left out.

    Attributes
    ----------
    stages : ndarray of shape (findings + 1, states)
        The prior, and then the posterior after each finding.
    without : ndarray of shape (findings, states)
    paths : dict
        An open path for each finding that has one.
    log_probability_apart : float
        What the evidence's would be if the findings were independent.
    """

    engine: Engine
    target: int
    evidence: Evidence
    stages: Floats
    without: Floats
    paths: dict[int, Path]
    log_probability_apart: float

    def findings(self, state: int) -> list[FindingEffect]:
        """Each finding, in the order given, with its effect on `state` of the target."""
        network, final = self.engine.network, self.stages[-1]
        states = network.states[self.target]

        def change(before: Floats, after: Floats) -> float:
            return float(after[state] - before[state]) if weight(before, after, state) else 0.0

        return [
            FindingEffect(
                variable=network.variables[v],
                state=network.states[v][observed],
                so_far=dict(zip(states, self.stages[index + 1].tolist(), strict=True)),
                without=dict(zip(states, self.without[index].tolist(), strict=True)),
                change=change(self.stages[index], self.stages[index + 1]),
                contribution=change(self.without[index], final),
                weight=weight(self.without[index], final, state),
                separated=v not in self.paths,
                path=self.paths.get(v),
            )
            for index, (v, observed) in enumerate(self.evidence.items())
        ]

    def pairs(self, state: int) -> list[ExplainingAway]:
        """The findings that act on the target as rival causes, strongest first.

        Each is judged where it moves the target more: after the earlier findings, or after all.
        """
        items = list(self.evidence.items())
        in_order = np.abs(np.diff(self.stages, axis=0)).sum(axis=1)
        left_out = np.abs(self.without - self.stages[-1]).sum(axis=1)
        pairs: list[ExplainingAway] = []
        for index in np.argsort(-np.maximum(in_order, left_out), kind="stable")[:_RIVALS]:
            rival, earlier, later = dict([items[index]]), items[:index], items[index + 1 :]
            contexts = [earlier + later, earlier] if later else [earlier]
            if in_order[index] > left_out[index]:
                contexts.reverse()
            tried = (self._pair(state, rival, dict(context)) for context in contexts)
            pairs += islice((pair for pair in tried if pair is not None), 1)
        return sorted(pairs, key=lambda pair: -abs(pair.change))

    def _common_effect(self, rival: int, context: Evidence) -> set[int]:
        """The lone collider of an open path to `rival`, if any, with its descendants."""
        network = self.engine.network
        paths = Conditioned(network, context).open_paths([self.target], [rival])
        for path in islice(paths, _DETOURS):
            if len(path.colliders) == 1:
                below = network.descendants([network.variable(path.colliders[0].node)])
                if rival not in below:
                    return below
        return set()

    def _pair(self, state: int, rival: Evidence, context: Evidence) -> ExplainingAway | None:
        engine, network, target = self.engine, self.engine.network, self.target
        below = self._common_effect(next(iter(rival)), context)
        if not below:
            return None
        background = {v: s for v, s in context.items() if v not in below}
        needed = requisite(network, [target, *rival], context)
        effect = {v: s for v, s in needed.items() if v in below}
        prior, given_effect, given_rival, given_both = (
            posterior(engine, target, {**seen, **news})
            for news in ({}, rival)
            for seen in (background, context)
        )
        if weight(prior, given_effect, state) <= 0:  # tell it of the state that the effect raised
            state = int((given_effect - prior).argmax())
        moved, anyway = weight(given_effect, given_both, state), weight(prior, given_rival, state)
        rise, shift = (given_effect - prior)[state], (given_both - given_effect)[state]
        owed_to_effect = moved != 0 and anyway / moved < 0.5
        if owed_to_effect and weight(prior, given_effect, state) and abs(shift) > _SLIGHT * rise:
            return weigh_rival(engine, {target: state}, effect, rival, background)
        return None


def follow(engine: Engine, target: int, evidence: Evidence) -> BeliefHistory:
    """Follow `target` through `evidence`, which is known to be possible."""
    network, count = engine.network, len(evidence)
    paths = Conditioned(network, evidence).paths_to_findings(target)
    matters = np.array([v in paths for v in evidence], bool)
    alone = np.eye(count, dtype=bool)
    batch = Batch(engine)

    in_order = np.tri(count + 1, count, -1, bool)
    posteriors = batch.subsets(evidence, np.vstack([in_order, ~alone[matters]]), target)[1].T
    without = np.tile(posteriors[count], (count, 1))
    without[matters] = posteriors[count + 1 :]
    apart = math.fsum(batch.subsets(evidence, alone, None)[0])
    return BeliefHistory(engine, target, evidence, posteriors[: count + 1], without, paths, apart)
