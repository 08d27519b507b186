"""The question that is explained, in codes, with the numbers that every part starts from."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from pgmext.core import Floats, Query
from pgmext.engine import Engine
from pgmext.engine.conflicts import narrow_conflict
from pgmext.graph import Conditioned
from pgmext.reasons.explanation.subsets import Subsets
from pgmext.reasons.log_odds import ROUNDING, shift


class Case:
    """A target and its findings.

    Attributes
    ----------
    evidence : dict
        Sorted by name, so that not even rounding depends on the order given.
    relevant : set of int
        The variables that some subset of the findings connects to the target, barren ones aside.
    log_joints, log_totals, posteriors : ndarray
        log P(findings, target), log P(findings) and P(target | findings). Each has a row for all
        the findings, and then one without each in turn. A likelihood's largest weight is one.
    state : int
        The state of the target that is followed: the one named, or else the one that rose most.
    """

    def __init__(self, engine: Engine, query: Query) -> None:
        self.engine, self.query, self.target = engine, query, query.target
        self.network = network = engine.network
        order = sorted(query.evidence, key=lambda v: (str(network.variables[v]), v))
        self.evidence = {v: query.evidence[v] for v in order}
        ancestors = network.ancestors([self.target, *order])
        connected = Conditioned(network, query.do, ancestors).reach([self.target])
        self.relevant = (connected & ancestors) - query.do.keys()

        self.subsets = Subsets(engine, self.target, self.evidence)
        self.log_joints = self.subsets.leave_one_out()
        self.log_totals = np.logaddexp.reduce(self.log_joints, axis=1)
        if self.log_totals[0] == -math.inf:
            raise narrow_conflict(engine, self.evidence, query.settings)
        weights = np.exp(self.log_joints - self.log_joints.max(axis=1, keepdims=True))
        self.posteriors = weights / weights.sum(axis=1, keepdims=True)
        self.posterior = self.posteriors[0]
        informed = not self.relevant.isdisjoint(order)
        self.prior = self.subsets.posterior([]) if informed else self.posterior
        rise = self.posterior - self.prior
        rise[rise <= ROUNDING * self.prior] = 0
        rose_most = int((rise >= rise.max() * (1 - ROUNDING)).argmax())
        self.state = query.states.get(self.target, rose_most)

    @property
    def log_probability(self) -> float:
        """log P(evidence), with each likelihood as it was given."""
        scales = [math.log(f.max()) for f in self.evidence.values() if isinstance(f, np.ndarray)]
        total = math.fsum([self.log_totals[0], *scales])
        return total if abs(total) > 1e-14 else 0.0  # certain, whatever the rounding

    @property
    def conflict(self) -> float:
        """log(∏ P(finding) / P(evidence)); zero if it is only rounding."""
        logs = [math.log(max(p, math.ulp(0))) for p in self.subsets.each_alone()]
        return shift(float(self.log_totals[0]), math.fsum(logs))

    @cached_property
    def stages(self) -> Floats:
        """The prior, and then the posterior after each finding in the order given."""
        relevant = [v for v in self.query.evidence if v in self.relevant]
        between = []
        if len(relevant) > 1:
            earlier = np.tri(len(relevant) - 1, len(relevant), dtype=bool)
            between = list(self.subsets.posteriors(relevant, earlier))
        counts = np.cumsum([0, *(v in self.relevant for v in self.query.evidence)])
        return np.array([self.prior, *between, self.posterior])[counts]

    def others(self, finding: int) -> frozenset[int]:
        """The variables of the other findings."""
        return frozenset(self.evidence) - {finding}

    def graph(self, known: Iterable[int]) -> Conditioned:
        """The graph given the findings on some variables."""
        return Conditioned.on(self.network, {v: self.evidence[v] for v in known}, self.query.do)
