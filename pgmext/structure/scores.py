"""Decomposable scores: BIC (Schwarz, 1978), BDeu (Buntine, 1991), K2 (Cooper and Herskovits, 1992).

A graph's score is a sum over its *families*, each a variable with its parents. A family's score is
a sum over the entries of its CPD, less a sum over its parent configurations, less a penalty. An
entry or configuration that no row shows adds exactly nothing, so only the others need counting.

A new score is a subclass of `Score`, with a name in `named_score` and a class in `plugins.scores`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf, log
from numbers import Real
from typing import ClassVar, TypeAlias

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


@dataclass(frozen=True)
class BicScore(Score):
    """The maximised log likelihood, less half the log of the rows for each free parameter."""

    name = "BIC"

    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return counts * np.log(counts + (counts == 0))

    configurations = entries

    def penalty(self, rows: float, q: Sizes, r: Sizes) -> Sizes:
        return log(rows) / 2 * q * (r - 1)


@dataclass(frozen=True)
class BdeuScore(Score):
    """The log marginal likelihood, with Dirichlet pseudo-counts spread evenly over each CPD."""

    name = "BDeu"
    equivalent_sample_size: float = 1

    def __post_init__(self) -> None:
        size = self.equivalent_sample_size
        if not (isinstance(size, Real) and 0 < size < inf):
            raise PgmextError(f"equivalent_sample_size must be a positive number, not {size!r}.")

    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return _log_rising(self.equivalent_sample_size / (q * r), counts)

    def configurations(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return _log_rising(self.equivalent_sample_size / q, counts)


@dataclass(frozen=True)
class K2Score(Score):
    """The log marginal likelihood, with one Dirichlet pseudo-count for every entry."""

    name = "K2"

    def entries(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return gammaln(counts + 1)

    def configurations(self, counts: Floats, q: Sizes, r: Sizes) -> Floats:
        return _log_rising(r, counts)


def _log_rising(start: Sizes, steps: Floats) -> Floats:
    return gammaln(start + steps) - gammaln(start)


def named_score(name: object, equivalent_sample_size: float | None = None) -> Score:
    """The score of that name. pgmpy's spelling of the discrete BIC is accepted too."""
    key = str(name).lower().removesuffix("-d")
    if key == "bdeu":
        return BdeuScore(1 if equivalent_sample_size is None else equivalent_sample_size)
    if key not in ("bic", "k2"):
        raise unknown(name, ["bic", "bdeu", "k2"], "score")
    if equivalent_sample_size is not None:
        raise PgmextError(f"equivalent_sample_size belongs to the score 'bdeu', not to {name!r}.")
    return BicScore() if key == "bic" else K2Score()
