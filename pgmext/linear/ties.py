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
"""

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Floats
from pgmext.linear.qr import RESOLUTION, Span, chunks

_SAME_X = 2.0**-12  # of half the range: a reading sent twice may come a moment later
_ENOUGH_ROWS = 20_000  # a sample has the same share of tied pairs as the whole


def row_weights(x: Floats, y: Floats) -> Floats | None:
    """How much each row counts, or None if chance explains the ties and all count in full."""
    rng = np.random.default_rng(0)
    sample = (
        np.arange(len(y)) if len(y) <= _ENOUGH_ROWS else rng.choice(len(y), _ENOUGH_ROWS, False)
    )
    if _chance_explains_ties(x, y, sample):
        return None
    groups, values = _groups(x, np.arange(len(y))), np.unique(_levels(y), return_inverse=True)[1]
    different = np.bincount(np.unique(groups * len(y) + values) // len(y))
    return (different / np.bincount(groups))[groups]


def one_per_x(x: Floats, most: int) -> Floats | None:
    """Weights that count the rows at each x as one, or None if there are over `most` distinct x."""
    if _groups(x, np.arange(min(len(x), _ENOUGH_ROWS))).max() >= most:
        return None
    groups = _groups(x, np.arange(len(x)))
    return 1 / np.bincount(groups)[groups] if groups.max() < most else None


def _chance_explains_ties(x: Floats, y: Floats, rows: NDArray[np.int_]) -> bool:
    levels, values = np.unique(_levels(y[rows]), return_inverse=True)
    if len(levels) in (1, len(rows)):
        return True
    groups, gaps = _groups(x, rows), np.diff(levels)
    # Keys of one x are consecutive where their values of y are one step apart.
    steps = np.append(0, np.where(gaps < 1.5 * gaps.min(), 1, 2).cumsum())
    keys, counts = np.unique(groups * 2 * len(rows) + steps[values], return_counts=True)
    tied, one_step = _pairs(counts), (counts[1:] * counts[:-1]) @ (np.diff(keys) == 1)
    tied_anywhere = _pairs(np.bincount(values))
    odds = tied_anywhere / (_pairs(np.array([len(rows)])) - tied_anywhere)
    return bool(tied <= 2 * (one_step + odds * (_pairs(np.bincount(groups)) - tied)))


def _levels(y: Floats) -> Floats:
    return np.rint(Span.of(y)(y) / RESOLUTION)


def _groups(x: Floats, rows: NDArray[np.int_]) -> NDArray[np.int_]:
    """A number from zero for each distinct x, by a hash, so that wide rows are never sorted."""
    span, salt = Span.of(x), np.random.default_rng(0).integers(2**63, size=x.shape[1])
    hashes = [
        np.rint(span(x[rows[chunk]]) / _SAME_X).astype(np.int64) @ salt
        for chunk in chunks(len(rows), x.shape[1])
    ]
    return np.unique(np.concatenate(hashes), return_inverse=True)[1]


def _pairs(counts: NDArray[np.int_]) -> float:
    return float(counts @ (counts - 1)) / 2
