"""The posterior distribution of one answer of a learned network.

Given complete data, each column of each table has its own Dirichlet posterior. The answer is nearly
linear in the columns, so their variances add, each scaled by the answer's derivative; a Beta
distribution with that mean and variance keeps to [0, 1] (Van Allen and others, 2008).

With gaps, the posterior is the average of those Betas over the ways the gaps could be filled. Data
augmentation visits the ways in proportion: draw tables given the filled data, fill the gaps given
the tables, and repeat (Tanner and Wong, 1987).

T. Van Allen, A. Singh, R. Greiner and P. Hooper (2008), Artificial Intelligence 172, 483-513.
M. Tanner and W. Wong (1987), Journal of the American Statistical Association 82, 528-540.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, betaincinv

from pgmext.core import MISSING, Evidence, Floats, Network, progress
from pgmext.parameters.gaps import IncompleteData
from pgmext.parameters.part import Part

_BATCH = 25  # imputations between looks at the sampling error
_FEWEST, _MOST = 50, 5000
_ERROR = 0.07  # of the mean, in posterior standard deviations
_MEMORIES = 15  # so many times its memory must a chain run before its error can be trusted


class Question:
    """P(target | evidence), as a function of the tables."""

    def __init__(self, network: Network, target: Evidence, evidence: Evidence) -> None:
        self._part = Part(network, network.ancestors([*target, *evidence]))
        self.cells = self._part.cells
        self._rows = [
            np.array([[findings.get(v, MISSING)] for v in self._part.variables])
            for findings in ({**target, **evidence}, evidence)
        ]

    def linearise(self, tables: Floats) -> tuple[float, Floats]:
        """The answer, and its derivative as probability moves to each cell from its column."""
        (both, with_target), (given, without) = (
            self._part.expected_counts(tables, row) for row in self._rows
        )
        answer = min(1.0, float(np.exp(both[0] - given[0])))
        # A cell's expected count in a row is the cell times the derivative of log P(row).
        scaled = answer * (with_target - without)
        slopes = np.divide(scaled, tables, out=np.zeros_like(tables), where=tables > 0)
        return answer, slopes - self.cells.spread(self.cells.totals(scaled))

    def variances(self, slopes: Floats, counts: Floats) -> Floats:
        """What each column adds to the answer's variance, if it is Dirichlet with `counts`."""
        cells = self.cells
        return cells.totals(cells.normalise(counts) * slopes**2) / (cells.totals(counts) + 1)


@dataclass(frozen=True, eq=False)
class Posterior:
    """An even mixture of Beta distributions, and each table column's part in its variance."""

    means: Floats
    variances: Floats
    by_column: Floats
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


def from_counts(question: Question, counts: Floats) -> Posterior:
    """The posterior given complete data. `counts` include the prior's."""
    answer, slopes = question.linearise(question.cells.normalise(counts))
    by_column = question.variances(slopes, counts)
    return Posterior(np.array([answer]), by_column.sum(keepdims=True), by_column)


def by_augmentation(
    question: Question,
    data: IncompleteData,
    counts: Floats,
    prior: Floats,
    rng: np.random.Generator,
) -> Posterior:
    """The posterior given data with gaps. The chain starts from EM's `counts` and the prior."""
    cells, fitted = question.cells, question.cells.normalise(counts)
    _, slopes = question.linearise(fitted)
    means, variances, by_column = [], [], np.zeros_like(cells.totals(counts))
    for draws in progress(count(1), "Imputations"):
        counts = data.draw(cells.draw(counts, rng), rng) + prior
        given = from_counts(question, counts)
        means.append(given.mean)
        variances.append(given.variances[0])
        by_column += (
            given.by_column + cells.totals(slopes * (cells.normalise(counts) - fitted)) ** 2
        )
        if draws >= _FEWEST and draws % _BATCH == 0:
            settled = _settled(np.array(means), float(np.mean(variances)))
            if settled or draws >= _MOST:
                break
    return Posterior(np.array(means), np.array(variances), by_column / draws, settled)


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
    power = np.abs(np.fft.rfft(chain - chain.mean(), 2 * len(chain))) ** 2
    covariances = np.fft.irfft(power)[: len(chain)]
    until = (covariances <= 0).argmax()
    return float(2 * covariances[:until].sum() / covariances[0] - 1)
