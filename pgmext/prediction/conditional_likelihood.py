"""CPDs that are fitted to predict the class.

Counted CPDs treat related attributes as separate witnesses, so their posteriors are too sure. Here
the CPD of an attribute x with second parent u starts from P(x | u), which says nothing of the class
c, and is tilted towards the counted estimates only as far as that helps to predict c:

    log CPD(x | u, c) = log P(x | u) + a log(P(x | c) / P(x)) + b log(P(x | u, c) / P(x | u))
                        + slope[c] score(x) + offset[x, c] - log Z(u, c)

The exponents a and b are not negative: (1, 0) with no u is naive Bayes, and (0, 1) is TAN (after
Zaidi, Cerquides, Carman and Webb, 2013, JMLR 14, 1947-1988). A row meets the counted estimates with
itself left out, so they cannot flatter themselves. The slopes and offsets, under a tight Gaussian
prior, add what logistic regression would. Where rows are few, cross-validation may tighten all the
priors.

Z is part of what is optimised, and the class keeps its base rate. So there is nothing to fold back
afterwards: the CPDs are normalised throughout, and a missing value drops out as it will when the
network is queried. The one approximation is in fitting a row that shows x but not u, for which u
is left out of the formula.
"""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import block_diag, csr_array
from scipy.special import logsumexp

from pgmext.core import MISSING, Floats
from pgmext.prediction.second_parents import Attribute

_SLOPE_SD, _OFFSET_SD = 0.4, 0.15  # an exponent's is 1
_PENALTIES, _FOLDS = (1, 4, 16, 64, 256), 3
_PLENTY = 100  # rows for each attribute, past which the prior hardly matters
_MAX_ITER, _TOLERANCE = 100, 1e-6


def fit_cpds(attributes: list[Attribute], parents: list[int | None]) -> list[Floats]:
    """Each attribute's CPD, with axes for the class, any second parent and the attribute."""
    few_rows = attributes[0].weights.sum() < _PLENTY * len(attributes)
    penalty = _best_penalty(attributes, parents) if few_rows else 1
    objective, cpds = ConditionalLikelihood(attributes, parents), []
    logs = objective.log_cpds(objective.minimize(penalty))
    blocks = np.split(np.exp(logs), objective.firsts[1:])
    for attribute, parent, block in zip(attributes, parents, blocks, strict=True):
        cpd = block.T.reshape(block.shape[1], -1, attribute.card)
        cpds.append(cpd[:, 0] if parent is None else cpd[:, :-1])
    return cpds


def _best_penalty(attributes: list[Attribute], parents: list[int | None]) -> float:
    """Raise the penalty for as long as that lowers the cross-validated loss."""
    # Rows are dealt to the folds class by class, one unit of weight at a time, and by their rarity
    # so that the order and the names of the columns do not count.
    classes, weights = attributes[0].classes, attributes[0].weights
    rarity = -np.log([np.append(x.marginal, 1)[x.codes] for x in attributes]).sum(axis=0)
    order, shares = np.lexsort((rarity.round(9), classes)), np.empty((_FOLDS, len(weights)))
    rounds, rest = np.divmod(np.r_[0, weights[order].cumsum()], _FOLDS)
    shares[:, order] = np.diff(rounds + np.clip(rest - np.arange(_FOLDS)[:, None], 0, 1))
    folds = [ConditionalLikelihood(attributes, parents, x) for x in shares]
    best, least = 1, np.inf
    for penalty in _PENALTIES:
        loss = float(np.vdot(shares, [fold.losses(fold.minimize(penalty)) for fold in folds]))
        if loss > least - 1e-6:
            break
        best, least = penalty, loss
    return best


class ConditionalLikelihood:
    """Minus the log posterior of the parameters, and its gradient.

    The parameters are the exponents, then the slopes and offsets in units of their prior. All the
    CPDs are stacked in arrays of shape (entries for one class, classes). The `spared` part of each
    row's weight is not learned from.
    """

    def __init__(
        self, attributes: list[Attribute], parents: list[int | None], spared: Floats | None = None
    ) -> None:
        classes, weights = attributes[0].classes, attributes[0].weights
        self._weights = weights if spared is None else np.maximum(weights - spared, 0)
        if spared is not None:
            attributes = [x.reweighted(self._weights) for x in attributes]
        terms, bases, entries, cards = [], [], [], list[int]()
        for x, parent in zip(attributes, parents, strict=True):
            terms.append(_terms(x, None if parent is None else attributes[parent]))
            distributions = terms[-1].shape[1] // x.card
            basis = csr_array(np.column_stack([_SLOPE_SD * x.scores, _OFFSET_SD * np.eye(x.card)]))
            bases.append(basis[np.tile(np.arange(x.card), distributions)])
            given = 0 if parent is None else attributes[parent].codes % distributions
            entry = sum(cards) + given * x.card + x.codes
            entries.append(np.where(x.codes == MISSING, MISSING, entry))
            cards += [x.card] * distributions
        self._cards, self._starts = np.array(cards), np.cumsum(cards) - cards
        self._sizes = np.array([block.shape[1] for block in terms])
        self.firsts = self._sizes.cumsum() - self._sizes
        stacked = np.concatenate(terms, axis=1)
        self._base, self._tilts, self._held_out = stacked[0], stacked[1:3], stacked[3:]
        self._basis = block_diag(bases, "csr")
        length, n_classes = self._base.shape
        self.size = 2 * len(attributes) + self._basis.shape[1] * n_classes

        shown = np.array(entries, np.int32).T
        observed = shown != MISSING
        steps = np.r_[0, observed.sum(axis=1).cumsum()].astype(np.int32)
        ones = np.ones(steps[-1])
        self._shown = csr_array((ones, shown[observed], steps), (len(shown), length))
        with_class = (shown * n_classes + classes[:, None])[observed]
        self._shown_with_class = csr_array((ones, with_class, steps), (len(shown), self._base.size))
        self._truth = classes, np.arange(len(classes))
        with np.errstate(divide="ignore"):
            self._log_prior = np.log(np.bincount(classes, weights, n_classes))[:, None]

    def log_cpds(self, parameters: Floats) -> Floats:
        linear = parameters[2 * len(self._sizes) :].reshape(self._basis.shape[1], -1)
        logs = self._base + self._weighted(self._tilts, parameters) + self._basis @ linear
        logs -= self._by_distribution(np.maximum, logs)
        return logs - np.log(self._by_distribution(np.add, np.exp(logs)))

    def minimize(self, penalty: float) -> Floats:
        """The most probable parameters, if their prior's precision is multiplied by `penalty`."""
        lowest = np.where(np.arange(self.size) < 2 * len(self._sizes), 0, -np.inf)
        start, options = np.zeros(self.size), {"maxiter": _MAX_ITER, "ftol": _TOLERANCE}
        return minimize(
            self, start, penalty, "L-BFGS-B", True, bounds=Bounds(lowest), options=options
        ).x

    def losses(self, parameters: Floats) -> Floats:
        """Each row's log loss."""
        joint = self._joint(self.log_cpds(parameters))
        return logsumexp(joint, axis=0) - joint[self._truth]

    def __call__(self, parameters: Floats, penalty: float = 1) -> tuple[float, Floats]:
        logs, held_out = self.log_cpds(parameters), self._weighted(self._held_out, parameters)
        joint = self._joint(logs)
        joint[self._truth] += self._shown_with_class @ held_out.ravel()
        joint -= joint.max(axis=0)
        residuals = np.exp(joint)
        totals = residuals.sum(axis=0)
        loss = self._weights @ (np.log(totals) - joint[self._truth])

        residuals *= self._weights / totals
        residuals[self._truth] -= self._weights
        by_entry = self._shown.T @ residuals.T
        by_entry -= np.exp(logs) * self._by_distribution(np.add, by_entry)
        by_held_out = (self._shown_with_class.T @ residuals[self._truth]).reshape(logs.shape)
        by_tilt = (self._tilts * by_entry + self._held_out * by_held_out).sum(axis=2)
        by_exponent = np.add.reduceat(by_tilt, self.firsts, axis=1)
        gradient = np.append(by_exponent, self._basis.T @ by_entry)
        return loss + penalty * parameters @ parameters / 2, gradient + penalty * parameters

    def _joint(self, log_cpds: Floats) -> Floats:
        """log P(class, row) but for a constant, in an array of shape (classes, rows)."""
        return np.ascontiguousarray((self._shown @ log_cpds).T) + self._log_prior

    def _weighted(self, pair: Floats, parameters: Floats) -> Floats:
        exponents = parameters[: 2 * len(self._sizes)].reshape(2, -1, 1)
        return (exponents.repeat(self._sizes, axis=1) * pair).sum(axis=0)

    def _by_distribution(self, operation: np.ufunc, values: Floats) -> Floats:
        return operation.reduceat(values, self._starts).repeat(self._cards, axis=0)


def _terms(x: Attribute, parent: Attribute | None) -> Floats:
    """The logarithms of the base, the two tilts, and what leaving a row out does to each tilt.

    The shape is (5, entries for one class, classes). The last distribution has no second parent.
    """
    naive, blocks = x.naive, []
    for estimate in [naive] if parent is None else [x.given(parent), naive]:
        ratios = np.broadcast_arrays(
            x.marginal * estimate.pooled / naive.pooled,  # smoothing must not blur the marginal
            naive.probabilities / naive.pooled,
            1 if parent is None else estimate.probabilities / estimate.pooled,
            naive.held_out / naive.probabilities,
            1 if parent is None else estimate.held_out / estimate.probabilities,
        )
        blocks.append(np.log(ratios).reshape(5, -1, naive.counts.shape[2]))
    return np.concatenate(blocks, axis=1)
