"""The inner loop of a search over wide data. Importing this module imports numba."""

from contextlib import suppress
from typing import Any

import numba
import numpy as np

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise ImportError("The kernel is of no use uncompiled.")


@numba.njit(nogil=True)
def likelihoods(
    codes: Any, cards: Any, indicators: Any, weights: Any, n_log_n: Any, family: Any
) -> Any:
    """The maximised log likelihood of the last of `family`, with each variable as one more parent.

    `indicators` leaves out each variable's last state, whose count is what the others leave over.
    `n_log_n` is a look-up table by count.
    """
    entries = np.zeros(len(weights), np.intp)
    for v in family:
        for row in range(len(weights)):
            entries[row] = entries[row] * cards[v] + codes[v, row]
    size, r, width = cards[family].prod(), cards[family[-1]], indicators.shape[1]
    # After the entries of the CPD come its parent configurations.
    counts = np.zeros((size + size // r, width), np.uint16)
    totals = np.zeros(len(counts), np.uint16)
    for row, entry in enumerate(entries):
        weight, line, shown = weights[row], counts[entry], indicators[row]
        totals[entry] += weight
        for state in range(width):
            line[state] += weight * shown[state]
    fits = np.zeros(len(cards))
    for entry in range(len(counts)):
        line, sign, state = counts[entry], 1 if entry < size else -1, np.uintp(0)
        if not totals[entry]:
            continue
        if entry < size:
            counts[size + entry // r] += line
            totals[size + entry // r] += totals[entry]
        for v in range(len(cards)):
            rest, fit = np.uintp(totals[entry]), 0.0
            for _ in range(cards[v] - 1):
                fit += n_log_n[line[state]]
                rest -= line[state]
                state += np.uintp(1)
            fits[v] += sign * (fit + n_log_n[rest])
    return fits


with suppress(RuntimeError):  # there is nowhere to write the cache
    likelihoods.enable_caching()
