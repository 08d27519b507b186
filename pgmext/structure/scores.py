"""Decomposable scores: BIC (Schwarz, 1978), BDeu (Buntine, 1991), K2 (Cooper and Herskovits, 1992).

A graph's score is a sum over its *families*, each a variable with its parents. A family's score is
a sum over the entries of its CPD, less a sum over its parent configurations, less a penalty. An
entry or configuration that no row shows adds exactly nothing, so only the others need counting.

A new score is a subclass of `Score`, named in `SCORES`. `plugins.scores` offers it to pgmpy.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from math import inf, log
from numbers import Real
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy.special import gammaln

from pgmext.core import Floats, PgmextError, unknown

Sizes: TypeAlias = float | Floats


class Score(ABC):
    """A formula for one variable, of ``r`` states, under parents of ``q`` configurations."""

    name: ClassVar[str]

    @abstractmethod
    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        """What each entry of the CPD adds."""

    @abstractmethod
    def configurations(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        """What each configuration of the parents takes away."""

    def penalty(self, rows: float, q: Sizes, r: Sizes) -> Sizes:
        return 0.0

    def family(self, counts: Floats, configurations: Floats, q: float, r: int) -> float:
        """The score of a family from its counts, in any shape and with or without the zeros."""
        fit = self.entries(counts, q, r).sum() - self.configurations(configurations, q, r).sum()
        return float(fit - self.penalty(configurations.sum(), q, r))


class LogLikelihoodScore(Score):
    """The maximised log likelihood. No edge lowers it, so it is of use with `max_parents`."""

    name = "log likelihood"

    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return counts * np.log(counts + (counts == 0))

    configurations = entries


class BicScore(LogLikelihoodScore):
    """The maximised log likelihood, less half the log of the rows for each free parameter."""

    name = "BIC"

    def penalty(self, rows: float, q: Sizes, r: Sizes) -> Sizes:
        return log(rows) / 2 * q * (r - 1)


class AicScore(LogLikelihoodScore):
    """The maximised log likelihood, less one for each free parameter."""

    name = "AIC"

    def penalty(self, rows: float, q: Sizes, r: Sizes) -> Sizes:
        return q * (r - 1)


class BdeuScore(Score):
    """The log marginal likelihood, with Dirichlet pseudo-counts spread evenly over each CPD."""

    name = "BDeu"

    def __init__(self, size: float = 1) -> None:
        if not (isinstance(size, Real) and 0 < size < inf):
            raise PgmextError(f"equivalent_sample_size must be a positive number, not {size!r}.")
        self.equivalent_sample_size: float = size

    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return _log_rising(self.equivalent_sample_size / (q * r), counts)

    def configurations(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return _log_rising(self.equivalent_sample_size / q, counts)


class K2Score(Score):
    """The log marginal likelihood, with one Dirichlet pseudo-count for every entry."""

    name = "K2"

    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return gammaln(counts + 1)

    def configurations(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return _log_rising(r, counts)


def _log_rising(start: Sizes, steps: Floats) -> Floats:
    """The log of start (start + 1) ... (start + steps − 1)."""
    return gammaln(start + steps) - gammaln(start)


SCORES: dict[str, type[Score]] = {
    "bic": BicScore,
    "bdeu": BdeuScore,
    "k2": K2Score,
    "aic": AicScore,
    "ll": LogLikelihoodScore,
}


def named_score(name: object, equivalent_sample_size: float | None = None) -> Score:
    """The score of that name. pgmpy's spellings, such as "bic-d", are accepted too."""
    key = str(name).lower().removesuffix("-d")
    if key not in SCORES:
        raise unknown(name, list(SCORES), "score")
    if equivalent_sample_size is None:
        return SCORES[key]()
    if key != "bdeu":
        raise PgmextError(f"equivalent_sample_size belongs to the score 'bdeu', not to {name!r}.")
    return BdeuScore(equivalent_sample_size)


def read_score_object(scorer: Any) -> tuple[Score, dict[Hashable, list[Hashable]]]:
    """The formula of a score object of pgmpy's or pgmext's, and the states that it declares."""
    kind, formula = type(scorer), None
    # A user's subclass may compute anything, so only the libraries' own classes are known.
    if kind.__module__.startswith("pgmext."):
        formula = scorer.formula
    elif kind.__module__.startswith("pgmpy."):
        name = kind.__name__.lower().replace("loglikelihood", "ll")
        if name in SCORES:
            formula = named_score(name, getattr(scorer, "equivalent_sample_size", None))
    if formula is None:
        raise PgmextError(
            f"ScoreSearch cannot compute the score {kind.__name__}. It takes BIC, BDeu, K2, "
            "AIC and LogLikelihood; pgmpy's HillClimbSearch takes any other."
        )
    shown, states = scorer.data.nunique(), scorer.state_names.items()
    return formula, {name: declared for name, declared in states if len(declared) > shown[name]}
