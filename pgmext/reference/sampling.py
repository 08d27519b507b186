"""Whether a count could have come from a probability, with a false-alarm rate that is a theorem.

Set the hypothesis "the chance is p" against "the chance is anything, uniformly". If p is right, the
Bayes factor against it has expectation one, so by Markov's inequality it passes 1/α with
probability at most α (Ville, 1939). That holds for any number of trials, even one that the outcomes
decide, as in a Markov chain.
"""

from math import lgamma

import numpy as np
from numpy.typing import ArrayLike

from pgmext.core import Floats


def log_bayes_factor(hits: Floats, trials: Floats, chance: ArrayLike) -> Floats:
    """The log of the evidence against each `chance`, from `hits` in `trials`.

    Examples
    --------
    >>> print(np.exp(log_bayes_factor(np.array(3), np.array(3), 0.5)).round(9))  # 1/4 over 1/8
    2.0
    """
    log_gamma, misses, p = np.vectorize(lgamma), trials - hits, np.asarray(chance)
    anything = log_gamma(hits + 1) + log_gamma(misses + 1) - log_gamma(trials + 2)
    with np.errstate(divide="ignore"):
        return anything - hits * np.log(np.where(hits, p, 1)) - misses * np.log1p(-p * (misses > 0))
