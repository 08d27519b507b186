"""Points that lie far from the curve that the others follow.

A wild point hides from the best fit, because a high degree bends to meet it. So the suspect is the
point with the most significant studentised residual at any degree (Cook and Weisberg, *Residuals
and Influence in Regression*, 1982). It is an outlier if the fit without it, averaged over plausible
degrees, all but rules it out, after Bonferroni's correction for having picked it. Suspects are
taken out in turn, so that one does not mask another (Rosner, Technometrics 25, 1983).
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special
from scipy.linalg.blas import dtrsm

from pgmext.core import Floats, PgmextError
from pgmext.linear.design import EPSILON, chunks
from pgmext.linear.polynomials import PolynomialFit, fit_polynomials
from pgmext.linear.ties import last_place

_MOST_OUTLIERS = 3
_FALSE_ALARMS = 1e-3  # the share of clean data sets in which an outlier may be named
_PLAUSIBLE = 0.005
_MANY = 1000  # among so many rows, a point cannot bend the fit enough to hide


def find_outliers(fit: PolynomialFit, x: Floats, y: Floats) -> tuple[list[int], int]:
    """The positions of the outliers among the rows of `fit`, and the best degree without them."""
    kept, suspects = np.arange(len(y)), []
    others = x, y
    verdict: tuple[list[int], int] = [], fit.best_degree
    with suppress(PgmextError):  # the other rows may be too few to fit, or too far away to judge
        for count in range(1, min(_MOST_OUTLIERS, len(y) // 5) + 1):
            p_value, position = _suspect(fit, *others)
            if p_value * len(kept) > (0.2 if len(y) < _MANY else 2 * _FALSE_ALARMS):
                break
            suspects.append(int(kept[position]))
            kept = np.delete(kept, position)
            others = x[kept], y[kept]
            fit = fit_polynomials(*others, fit.prior, fit.asked)
            level = 1 - max(_FALSE_ALARMS / math.comb(len(y), count), 1e-12)
            # Just past the end of the data, an implausible degree would excuse any value.
            odds = fit.average.probabilities * (fit.average.probabilities > _PLAUSIBLE)
            plausible = replace(fit.average, probabilities=odds / odds.sum())
            low, high = plausible.interval(fit.features(x[suspects]), level, noise=True)
            # Rounded values may lie on a curve by luck. A unit or two off it is then no outlier.
            margin = 2.5 * min(last_place(y[:_MANY]), 1)
            if ((y[suspects] < low - margin) | (high + margin < y[suspects])).all():
                verdict = sorted(suspects), fit.best_degree
    return verdict


def _suspect(fit: PolynomialFit, x: Floats, y: Floats) -> tuple[float, int]:
    """The least p-value of any row's studentised residual at any degree, and that row."""
    squares = np.array([fit.qr.residual(size) for size in fit.basis.sizes[: fit.qr.rows - 2]])
    size = int(np.count_nonzero(squares))  # from here on, the degrees are exact
    size = size if len(y) < _MANY else min(size, fit.best_degree + 1)
    if not size:
        return 1.0, 0
    candidates = []
    for rows in chunks(len(y), 8 * size):
        q = dtrsm(1.0, fit.qr.r[:size, :size], fit.basis(x[rows], size), side=1)  # X R⁻¹
        residuals = fit.response(y[rows])
        leverage = np.zeros(len(q))
        for degree, column in enumerate(q.T):
            residuals -= column * fit.qr.r[degree, -1]
            leverage += column**2
            # The share of the sum of squares that would go with a row has a beta distribution.
            losses = residuals**2 / np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)
            remains = max(1 - losses.max() / squares[degree], EPSILON)
            p_value = special.betainc((fit.qr.rows - 2 - degree) / 2, 0.5, remains)
            candidates.append((p_value, rows.start + int(losses.argmax())))
    return min(candidates)
