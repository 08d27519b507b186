"""The inner loop of a search over wide data. Importing this module imports numba."""

from contextlib import suppress
from typing import Any

import numba
import numpy as np

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise ImportError("The kernel is of no use uncompiled.")


@numba.njit(nogil=True)
def likelihoods(
    codes: Any, cards: Any, weights: Any, n_log_n: Any, family: Any, indicators: Any, others: Any
) -> Any:
    """The maximised log likelihood of the last of `family`, with each other as one more parent.

    `others` has their numbers of states. Their `indicators` leave out each one's last state, whose
    count is what the rest leave over. `n_log_n` is a look-up table by count.
    """
    # Plain loops throughout, as numba takes seconds to compile array expressions.
    entries: Any = np.zeros(len(weights), np.intp)
    size, r, width = 1, cards[family[-1]], indicators.shape[1]
    for v in family:
        size *= cards[v]
        for row in range(len(weights)):
            entries[row] = entries[row] * cards[v] + codes[v, row]
    # After the entries of the CPD come its parent configurations.
    counts = np.zeros((size + size // r, width), np.uint16)
    totals = np.zeros(len(counts), np.uint16)
    for row, entry in enumerate(entries):
        weight, line, shown = weights[row], counts[entry], indicators[row]
        totals[entry] += weight
        for state in range(width):
            line[state] += weight * shown[state]
    fits = np.zeros(len(others))
    for entry in range(len(counts)):
        if not totals[entry]:
            continue
        line, sign, column = counts[entry], 1 if entry < size else -1, np.uintp(0)
        if entry < size:
            configuration = size + entry // r
            totals[configuration] += totals[entry]
            for state in range(width):
                counts[configuration, state] += line[state]
        for v in range(len(others)):
            rest, fit = np.uintp(totals[entry]), 0.0
            for _ in range(others[v] - 1):
                fit += n_log_n[line[column]]
                rest -= line[column]
                column += np.uintp(1)
            fits[v] += sign * (fit + n_log_n[rest])
    return fits


with suppress(RuntimeError):  # there is nowhere to write the cache
    likelihoods.enable_caching()
