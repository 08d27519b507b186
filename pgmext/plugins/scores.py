"""Structure scores that pgmpy's own searches accept."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar

import pandas as pd
from pgmpy.structure_score import BaseStructureScore

from pgmext.bridge import encode_frame
from pgmext.bridge.models import as_dag, require_discrete_model
from pgmext.core import PgmextError, listing
from pgmext.structure import scores
from pgmext.structure.counting import RowCounter
from pgmext.structure.family_scores import family_score


class _ScorePlugin(BaseStructureScore):
    """Scores families by `formula`. A state that no row shows counts if it is declared."""

    _tags: ClassVar = {"supported_datatype": "discrete"}
    formula: scores.Score

    def __init__(
        self, data: pd.DataFrame, state_names: Mapping[Any, Iterable[Any]] | None = None
    ) -> None:
        # pgmpy's constructor is skipped: it copies the data, and drops unused categories.
        coded = encode_frame(data, states=state_names)
        for name in state_names or ():
            coded.variables.code(name, "variable", " in state_names")
        if not coded.codes.size:
            raise PgmextError("The data is empty.")
        if incomplete := [coded.variables[v] for v in coded.missing.nonzero()[0]]:
            raise PgmextError(
                f"Values are missing in {listing(incomplete)}, and scores on different rows "
                "cannot be compared. ScoreSearch handles missing values."
            )
        self.data, self.variables = data, list(coded.variables)
        self.state_names = dict(zip(coded.variables, map(list, coded.states), strict=True))
        self._labels, self._counter = coded.variables, RowCounter(coded.codes, coded.cards)
        self._known: dict[tuple[Hashable, tuple[Hashable, ...]], float] = {}

    def score(self, model: Any) -> float:
        """The score of a discrete, directed model's graph."""
        require_discrete_model(model)
        as_dag(model)
        return float(super().score(model))

    def local_score(self, variable: Hashable, parents: Iterable[Hashable] = ()) -> float:
        """The score of `variable` under `parents`."""
        key = variable, (parents,) if isinstance(parents, str) else tuple(parents)
        if key not in self._known:
            v, *given = (self._labels.code(name, "variable") for name in (variable, *key[1]))
            if len({v, *given}) <= len(given):
                raise PgmextError(f"The family of {variable!r} names a variable twice.")
            self._known[key] = family_score(self._counter, self.formula, v, sorted(given))
        return self._known[key]


class BIC(_ScorePlugin):
    """The log likelihood, less half the log of the number of rows for each free parameter.

    Parameters
    ----------
    data : DataFrame
        Without missing values.
    state_names : dict, optional
        States by variable. The default is a column's categories, or else its values.

    See Also
    --------
    BDeu, K2, ScoreSearch

    Examples
    --------
    >>> round(BIC(pd.DataFrame({"A": [0, 0, 1, 1]})).local_score("A", ()), 3)  # -5 log 2
    -3.466
    """

    formula = scores.BicScore()


class BDeu(_ScorePlugin):
    """The log marginal likelihood, with Dirichlet pseudo-counts spread evenly over each CPD.

    Parameters
    ----------
    data : DataFrame
        Without missing values.
    equivalent_sample_size : float
        The sum of the pseudo-counts of each CPD.
    state_names : dict, optional
        States by variable. The default is a column's categories, or else its values.

    See Also
    --------
    BIC, K2, ScoreSearch

    Examples
    --------
    >>> round(BDeu(pd.DataFrame({"A": [0, 1]})).local_score("A", ()), 3)  # log (1/2 × 1/4)
    -2.079
    """

    def __init__(
        self,
        data: pd.DataFrame,
        equivalent_sample_size: float = 1,
        state_names: Mapping[Any, Iterable[Any]] | None = None,
    ) -> None:
        self.equivalent_sample_size = equivalent_sample_size
        self.formula = scores.BdeuScore(equivalent_sample_size)
        super().__init__(data, state_names)


class K2(_ScorePlugin):
    """The log marginal likelihood, with one Dirichlet pseudo-count for every entry.

    Parameters
    ----------
    data : DataFrame
        Without missing values.
    state_names : dict, optional
        States by variable. The default is a column's categories, or else its values.

    See Also
    --------
    BIC, BDeu, ScoreSearch

    Examples
    --------
    >>> data = pd.DataFrame([(0, 0, 0), (0, 0, 1), (1, 1, 2)], columns=["A", "B", "C"])
    >>> round(K2(data).local_score("C", ("A", "B")), 3)  # log (1/3 × 1/4 × 1/3)
    -3.584
    """

    formula = scores.K2Score()
