"""Rows with the same x and the same y: fresh measurements, or one measurement said again?

Gaussian noise never gives the same value twice. So a model that takes ties at face value concludes
that there is no noise, and the curve through every point wins without bound. Ties that come by
chance, in counts or scores, do no such harm, because other replicates differ beside them.

Pairs of rows at one x tell the two apart, before any curve is fitted. Where noise is wider than
the step in which y is recorded, a pair differs by one step about as often as it ties, or more
often. And a value that is common everywhere, such as zero rainfall, ties at any x. If ties are more
than twice as many as these two explain, they are copies or share one rounding error. The rows at
each x then count as many as their different values of y, and share that weight equally, which
keeps their mean. The sum is an effective sample size (Kish, *Survey Sampling*, 1965).

Rounding hides noise in another way too: a few round values can lie on a curve exactly, by luck.
"""

import math

import numpy as np

from pgmext.core import Floats, Integers
from pgmext.linear.design import QR, RESOLUTION, Span, chunks

_SAME_X = 2.0**-12  # of half the range: a reading sent twice may come a moment later
_ENOUGH_ROWS = 20_000  # a sample has the same share of tied pairs as the whole


def tie_weights(x: Floats, y: Floats, span: Span) -> Floats | None:
    """How much each row counts, or None if chance explains the ties and all count in full."""
    if _chance_explains_ties(x, y, span):
        return None
    groups, values = _codes(_hashes(x, span)), _codes(_levels(y))
    different = np.bincount(np.unique(groups * len(y) + values) // len(y))
    return (different / np.bincount(groups))[groups]


def one_per_x(x: Floats, span: Span, most: int) -> Floats | None:
    """Weights that count the rows at each x as one, or None if there are over `most` distinct x."""
    if len(np.unique(_hashes(x[:_ENOUGH_ROWS], span))) > most:
        return None
    groups = _codes(_hashes(x, span))
    return 1 / np.bincount(groups)[groups] if groups.max() < most else None


def hidden_rounding(qr: QR, size: int, y: Floats, unit: float) -> float:
    """The step to which y is rounded, if a few points fit closer than its variance, step² / 12."""
    spare = qr.rows - size
    # Luck keeps rounded values on a line for longer: it takes only a slope near a round number.
    step = last_place(y) if spare < (20 if size == 2 else 8) else 0.0
    return step if qr.residual(size) < spare * (step / unit) ** 2 / 12 else 0.0


def last_place(y: Floats) -> float:
    """The power of ten to which all values are rounded; zero if they have over twelve decimals.

    >>> last_place(np.array([0.25, 3.0])), last_place(np.array([200.0, 1500.0]))
    (0.01, 100.0)
    """
    first = -math.floor(math.log10(max(np.abs(y).max(), 1)))
    return next((10.0**-k for k in range(max(first, -15), 12) if (y.round(k) == y).all()), 0.0)


def _chance_explains_ties(x: Floats, y: Floats, span: Span) -> bool:
    n = min(len(y), _ENOUGH_ROWS)
    if n < len(y):
        rows = np.random.default_rng(0).choice(len(y), n, replace=False)
        x, y = x.take(rows, axis=0), y[rows]
    levels = _levels(y)
    distinct, same_y = np.unique(levels, return_counts=True)
    if len(distinct) in (1, n):
        return True
    hashes = _hashes(x, span)
    _, same_x = np.unique(hashes, return_counts=True)
    if len(same_x) == n:
        return True
    # Keys of one x are consecutive where their values of y are one step apart.
    gaps = np.diff(distinct)
    steps = np.append(0, np.where(gaps < 1.5 * gaps.min(), 1, 2).cumsum())
    keys, same_both = np.unique(hashes[levels.argsort()] + steps.repeat(same_y), return_counts=True)
    tied, one_step = _pairs(same_both), (same_both[1:] * same_both[:-1]) @ (np.diff(keys) == 1)
    odds = _pairs(same_y) / (math.comb(n, 2) - _pairs(same_y))
    return bool(tied <= 2 * (one_step + odds * (_pairs(same_x) - tied)))


def _levels(y: Floats) -> Floats:
    return np.rint(Span(y)(y) / RESOLUTION)


def _hashes(x: Floats, span: Span) -> Integers:
    """A number that rows of the same x share, so that wide rows are never sorted."""
    salt = np.random.default_rng(0).integers(2**63, size=x.shape[1])
    blocks = (np.rint(span(x[rows]) / _SAME_X).astype(np.int64) for rows in chunks(*x.shape))
    return np.concatenate([block @ salt for block in blocks])


def _codes(values: np.ndarray) -> Integers:
    return np.unique(values, return_inverse=True)[1]


def _pairs(counts: Integers) -> float:
    return float(counts @ (counts - 1)) / 2
