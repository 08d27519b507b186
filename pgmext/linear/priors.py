"""The priors that a user can state."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from pgmext.core import Floats, PgmextError, TooLargeError, whole_number

USUAL_DEGREE = 20
HIGHEST_DEGREE = 50

DegreePrior: TypeAlias = Sequence[float] | Mapping[int, float] | Floats


@dataclass(frozen=True)
class GaussianPrior:
    """Independent zero-mean Gaussian weights, and Gaussian noise of known variance.

    The weights are those of the columns as given: for a polynomial, of 1, x, x² and so on. So
    this prior depends on the units of x and y, and its evidence is an absolute density.

    Parameters
    ----------
    weight_variance, noise_variance : float

    See Also
    --------
    compare_polynomials, BayesianLinearModel, BayesianPolynomialRegressor : Take it as `prior`.

    Examples
    --------
    >>> GaussianPrior(weight_variance=200, noise_variance=0.09)
    GaussianPrior(weight_variance=200, noise_variance=0.09)
    """

    weight_variance: float
    noise_variance: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise PgmextError(f"{name} must be a positive, finite number, not {value!r}.")


def check_prior(prior: object) -> None:
    if not (prior is None or isinstance(prior, GaussianPrior)):
        raise PgmextError(f"prior must be a GaussianPrior or None, not {prior!r}.")


def degree_weights(max_degree: int | None, degree_prior: DegreePrior | None) -> Floats:
    """The prior weight of each degree from zero to the highest that was asked for."""
    highest = None if max_degree is None else whole_number(max_degree, "max_degree")
    given = {} if degree_prior is None else _by_degree(degree_prior)
    if highest is None:
        highest = max(given, default=USUAL_DEGREE)
    if highest > HIGHEST_DEGREE:
        raise TooLargeError(f"Degrees go up to {HIGHEST_DEGREE}, not {highest}.")
    if degree_prior is None:
        return np.ones(highest + 1)
    if max(given) != highest:
        raise PgmextError(
            f"degree_prior ends at degree {max(given)}, but max_degree is {highest}. "
            "Leave max_degree out, or make them agree."
        )
    return np.array([given.get(degree, 0.0) for degree in range(highest + 1)])


def _by_degree(degree_prior: DegreePrior) -> dict[int, float]:
    try:
        pairs = degree_prior.items() if hasattr(degree_prior, "items") else enumerate(degree_prior)
        given = {degree: float(weight) for degree, weight in pairs}
    except (TypeError, ValueError):
        given = {}
    if not (all(weight >= 0 for weight in given.values()) and 0 < sum(given.values()) < math.inf):
        raise PgmextError(
            "degree_prior must give the degrees finite weights, none negative and not all zero, "
            f"as a list from degree 0 or as a dictionary; not {degree_prior!r}."
        )
    return {whole_number(degree, "A degree in degree_prior"): w for degree, w in given.items()}
