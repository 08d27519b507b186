"""The posterior distribution of one answer of a learned network.

Given complete data, each distribution of each CPD has its own Dirichlet posterior. The answer is
nearly linear in them, so their variances add, each scaled by the answer's derivative (the delta
method). A Beta distribution with that mean and variance keeps to [0, 1] (Van Allen and others).

With missing values, the posterior is the average of those Betas over the possible imputations. Data
augmentation visits them in proportion: draw CPDs given the imputed data, impute given the CPDs, and
repeat (Tanner and Wong).

T. Van Allen, A. Singh, R. Greiner and P. Hooper (2008), Artificial Intelligence 172, 483-513.
M. Tanner and W. Wong (1987), Journal of the American Statistical Association 82, 528-540.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, betaincinv

from pgmext.core import Floats, ImpossibleEvidenceError, Network, Query, memory_limit, progress
from pgmext.parameters.incomplete_data import IncompleteData
from pgmext.parameters.subnetwork import Subnetwork

_BATCH = 25  # imputations between looks at the sampling error
_FEWEST, _MOST = 50, 5000
_ERROR = 0.07  # of the mean, in posterior standard deviations
_MEMORIES = 15  # so many times its memory must a chain run before its error can be trusted


class QueryFunction:
    """P(target | evidence), as a function of the CPDs of the `fitted` network.

    An intervention only drops the CPDs of the variables that it sets. The others keep the posterior
    that the data gave them.
    """

    def __init__(self, fitted: Network, query: Query, max_memory: float | None) -> None:
        chosen = query.network.ancestors([*query.event, *query.evidence]).difference(query.do)
        self._subnetwork = Subnetwork(fitted, chosen, memory_limit(max_memory))
        self.entries = self._subnetwork.entries
        self._given = query.evidence | query.do
        self._both = self._given | query.event
        for v in query.event.keys() & query.evidence:  # the state keeps its likelihood
            self._both[v] = query.evidence[v] * (np.arange(fitted.cards[v]) == query.event[v])

    def linearise(self, cpds: Floats) -> tuple[float, Floats]:
        """The answer, and its derivative as probability moves to each entry from the others."""
        try:
            both, with_target = self._subnetwork.families(cpds, self._both)
        except ImpossibleEvidenceError:
            return 0.0, np.zeros_like(cpds)
        given, without = self._subnetwork.families(cpds, self._given)
        answer = min(1.0, float(np.exp(both - given)))
        # An entry's expected count in a row is the entry times the derivative of log P(row).
        scaled = answer * (with_target - without)
        slopes = np.divide(scaled, cpds, out=np.zeros_like(cpds), where=cpds > 0)
        return answer, slopes - self.entries.spread(self.entries.totals(scaled))


@dataclass(frozen=True, eq=False)
class BetaMixture:
    """An even mixture of Beta distributions, and the variance due to each CPD's distributions."""

    means: Floats
    variances: Floats
    by_distribution: Floats
    settled: bool = True

    @property
    def mean(self) -> float:
        return float(self.means.mean())

    @property
    def std(self) -> float:
        return float(np.sqrt(self.variances.mean() + self.means.var()))

    def quantile(self, probability: float) -> float:
        if self.std <= 1e-12 * self.mean:
            return self.mean
        means = self.means.clip(1e-300, 1 - 1e-16)
        # The derivative can overshoot the largest variance that a probability can have.
        size = (means * (1 - means) / np.maximum(self.variances, 1e-300) - 1).clip(0.01, 1e300)
        a, b = means * size, (1 - means) * size

        def excess(x: float) -> float:
            return float(betainc(a, b, x).mean()) - probability

        ends = betaincinv(a, b, probability)
        low, high = float(ends.min()), float(ends.max())
        if excess(low) >= 0 or excess(high) <= 0:
            return low if excess(low) >= 0 else high
        return float(brentq(excess, low, high, xtol=1e-300, rtol=1e-8, maxiter=2000))


def by_delta_method(query: QueryFunction, counts: Floats) -> BetaMixture:
    """The posterior given complete data. `counts` include the pseudo-counts."""
    entries, cpds = query.entries, query.entries.normalise(counts)
    answer, slopes = query.linearise(cpds)
    by_distribution = entries.totals(cpds * slopes**2) / (entries.totals(counts) + 1)
    return BetaMixture(np.array([answer]), by_distribution.sum(keepdims=True), by_distribution)


def by_augmentation(
    query: QueryFunction,
    data: IncompleteData,
    counts: Floats,
    prior: Floats,
    rng: np.random.Generator,
) -> BetaMixture:
    """The posterior given missing values. The chain starts from EM's `counts` and the prior."""
    entries, fitted = query.entries, query.entries.normalise(counts)
    _, slopes = query.linearise(fitted)
    means, variances, by_distribution = [], [], np.zeros_like(entries.totals(counts))
    for draws in progress(count(1), "Imputations"):
        counts = data.draw(entries.draw(counts, rng), rng) + prior
        given = by_delta_method(query, counts)
        means.append(given.mean)
        variances.append(given.variances[0])
        shift = entries.totals(slopes * (entries.normalise(counts) - fitted))
        by_distribution += given.by_distribution + shift**2
        if draws >= _FEWEST and draws % _BATCH == 0:
            settled = _settled(np.array(means), float(np.mean(variances)))
            if settled or draws >= _MOST:
                break
    return BetaMixture(np.array(means), np.array(variances), by_distribution / draws, settled)


def _settled(means: Floats, within: float) -> bool:
    """Whether more imputations would change little."""
    between = float(means.var())
    if between <= 1e-20 * within or not between:
        return True
    memory = _autocorrelation_time(means)
    precise = memory * between / len(means) <= _ERROR**2 * (within + between)
    return precise and len(means) >= _MEMORIES * memory


def _autocorrelation_time(chain: Floats) -> float:
    """How many draws of `chain` are worth one independent draw."""
    centred = chain - chain.mean()
    covariances = np.correlate(centred, centred, "full")[len(chain) - 1 :]  # by lag
    until = (covariances <= 0).argmax()
    return float(2 * covariances[:until].sum() / covariances[0] - 1)
