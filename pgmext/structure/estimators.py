"""The three searches, in the shape of pgmpy's: ``fit(data)``, then attributes that end in ``_``."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from pgmext.bridge import encode_frame
from pgmext.bridge.graphs import to_pdag
from pgmext.core import PgmextError
from pgmext.report import Report
from pgmext.structure.averaging import average_graphs
from pgmext.structure.averaging_result import SETTLED
from pgmext.structure.base_estimator import StructureEstimator, labelled_square
from pgmext.structure.inputs import SearchData, discrete_data
from pgmext.structure.pc import search_by_tests
from pgmext.structure.score_search import search_by_score
from pgmext.structure.scores import named_score, read_score_object

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pgmpy.base import PDAG


@dataclass(eq=False, repr=False)
class ScoreSearch(StructureEstimator):
    """Find the graph with the best score.

    Missing values are handled by structural EM, and no row is dropped.

    Parameters
    ----------
    scoring_method : {"bic", "bdeu", "k2", "aic", "ll"}, or such a score of pgmext's or pgmpy's
        An object gives its kind, settings and declared states. The data scored is that of `fit`.
    method : {"auto", "hill-climb", "order", "exact"}
        ``"auto"`` is exact where that takes about a second, and otherwise searches orderings.
    max_parents : int, optional
    seed : int
    tiers : list of lists of variables, optional
        Earliest first. No edge leads to an earlier tier. A variable in no tier is free.
    required_edges, forbidden_edges : iterable of (parent, child), optional
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, optional
        It holds together with the other three.
    equivalent_sample_size : float, optional
        For ``"bdeu"``, where the default is 1.
    max_memory : float, optional
        The bytes that inference or the exact search may take; 4 GiB by default.

    Attributes
    ----------
    causal_graph_ : pgmpy.base.DAG
    adjacency_matrix_ : DataFrame
        A row is a parent.
    score_ : float
    method_ : str
        The method that was used.

    See Also
    --------
    ConstraintSearch : The CPDAG that tests of independence leave.
    StructureAveraging : The probability of each edge.

    Examples
    --------
    >>> data = pd.DataFrame({"Rain": [0, 0, 1, 1] * 9, "Hose": [0, 1, 0, 1] * 9})
    >>> search = ScoreSearch().fit(data.assign(Wet=data.Rain | data.Hose))
    >>> sorted(search.causal_graph_.edges), round(search.score_, 2)
    ([('Hose', 'Wet'), ('Rain', 'Wet')], -60.66)
    """

    scoring_method: Any = "bic"
    method: str = "auto"
    max_parents: int | None = None
    seed: int | None = 0
    _: KW_ONLY
    equivalent_sample_size: float | None = None
    max_memory: float | None = None

    def fit(self, data: pd.DataFrame, y: None = None, *, sample_weight: Any = None) -> Self:
        """Search the graphs over the columns of `data`. NaN is a missing value.

        `sample_weight` says how many rows each row counts as: numbers, or the name of their column.
        """
        states = None
        if not hasattr(self.scoring_method, "local_score"):
            score = named_score(self.scoring_method, self.equivalent_sample_size)
        elif self.equivalent_sample_size is None:
            score, states = read_score_object(self.scoring_method)
        else:
            raise PgmextError("Give equivalent_sample_size to the score object, or name the score.")
        coded = discrete_data(data, states, sample_weight)
        space = self._space(coded, self.max_parents)
        result = search_by_score(
            coded, space, score, method=self.method, seed=self.seed, max_memory=self._memory
        )
        self.score_, self.method_ = result.score, result.method
        return self._keep(result)


@dataclass(eq=False, repr=False)
class ConstraintSearch(StructureEstimator):
    """Find the graph that tests of conditional independence leave, by the PC algorithm.

    With missing values, each test uses the rows that are complete for its variables.

    Parameters
    ----------
    ci_test : {"chi_square", "g_sq"} or callable
        A callable is asked ``ci_test(x, y, given, significance_level=...)``, as in pgmpy, and
        answers whether the two are independent.
    significance_level : float
    max_cond_vars : int, optional
        The largest conditioning set: by default 5 for a named test, and no limit for a callable.
    tiers : list of lists of variables, optional
        Earliest first. No edge leads to an earlier tier. A variable in no tier is free.
    required_edges, forbidden_edges : iterable of (parent, child), optional
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, optional
        It holds together with the other three.

    Attributes
    ----------
    causal_graph_ : pgmpy.base.PDAG
        The CPDAG: an edge is undirected where equivalent DAGs differ.
    adjacency_matrix_ : DataFrame
        A row is a parent. An undirected edge is entered both ways.
    separating_sets_ : dict
        By the frozenset of each pair that a test parted, the variables that separate it.

    See Also
    --------
    ScoreSearch : The graph with the best score.
    StructureAveraging : The probability of each edge.

    Examples
    --------
    >>> data = pd.DataFrame({"Rain": [0, 0, 1, 1] * 9, "Hose": [0, 1, 0, 1] * 9})
    >>> search = ConstraintSearch().fit(data.assign(Wet=data.Rain | data.Hose))
    >>> sorted(search.causal_graph_.directed_edges)
    [('Hose', 'Wet'), ('Rain', 'Wet')]
    >>> print(search.why("Rain", "Hose"))
    Rain and Hose are not adjacent: the chi-square test finds them independent with nothing given
    (statistic 0.00, 1 degree of freedom, p = 1.000).
    """

    ci_test: str | Callable[..., Any] = "chi_square"
    significance_level: float = 0.05
    _: KW_ONLY
    max_cond_vars: int | None = None

    def fit(self, data: pd.DataFrame, y: None = None, *, sample_weight: Any = None) -> Self:
        """Test the columns of `data` against each other. NaN is a missing value.

        `sample_weight` says how many rows each row counts as: numbers, or the name of their column.
        """
        if not callable(self.ci_test):
            coded = discrete_data(data, sample_weight=sample_weight)
        elif sample_weight is None:
            coded = SearchData.of(encode_frame(data))
        else:
            raise PgmextError("A callable test cannot be given sample_weight: name the test.")
        result = search_by_tests(
            coded,
            self._space(coded),
            ci_test=self.ci_test,
            significance_level=self.significance_level,
            max_cond_vars=self.max_cond_vars,
        )
        self.separating_sets_ = {pair: test.given for pair, test in result.separations.items()}
        return self._keep(result)

    def why(self, x: Hashable, y: Hashable) -> Report:
        """The test and the separating set that removed the edge between `x` and `y`, if any."""
        return self._result.why(x, y)

    @property
    def adjacency_matrix_(self) -> pd.DataFrame:
        result = self._result
        return labelled_square((result.adjacent & ~result.arrows.T).astype(int), result.variables)

    @cached_property
    def causal_graph_(self) -> PDAG:
        result = self._result
        return to_pdag(result.variables, result.directed_edges, result.undirected_edges)


@dataclass(eq=False, repr=False)
class StructureAveraging(StructureEstimator):
    """Average over all graphs, each weighted by its posterior probability.

    Every DAG within `max_parents` is equally likely beforehand, and its CPDs have the BDeu prior.

    Parameters
    ----------
    equivalent_sample_size : float
    max_parents : int or None
    seed : int
    method : {"auto", "exact", "mcmc"}
        ``"auto"`` is exact up to 20 variables, if no value is missing.
    n_samples : int
        How many graphs to draw for `graphs_` and `predict_proba`. Above the default, Markov chains
        and the imputation of missing values run longer in proportion.
    tiers : list of lists of variables, optional
        Earliest first. No edge leads to an earlier tier. A variable in no tier is free.
    required_edges, forbidden_edges : iterable of (parent, child), optional
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, optional
        It holds together with the other three.
    max_memory : float, optional
        The bytes that inference may take; 4 GiB by default.

    Attributes
    ----------
    edge_probabilities_ : DataFrame
        A row is a parent, and a column a child.
    standard_error_ : float
        The largest standard error among those probabilities; 0 where they are exact.
    converged_ : bool
        Whether that is at most 0.05.
    graphs_ : list of (edges, share)
        The graphs drawn from the posterior. Up to four variables, every DAG with its probability.
    causal_graph_ : pgmpy.base.DAG
        The most probable graph, searched for as `ScoreSearch` does.

    See Also
    --------
    ScoreSearch : The graph with the best score.
    ConstraintSearch : The CPDAG that tests of independence leave.

    Examples
    --------
    >>> data = pd.DataFrame({"Rain": [0, 0, 1, 1] * 3, "Hose": [0, 1, 0, 1] * 3})
    >>> average = StructureAveraging().fit(data.assign(Wet=data.Rain | data.Hose))
    >>> len(average.graphs_), average.edge_probabilities_.loc["Rain", "Wet"].round(2).item()
    (25, 0.64)
    """

    equivalent_sample_size: float = 1
    max_parents: int | None = 3
    seed: int | None = 0
    _: KW_ONLY
    method: str = "auto"
    n_samples: int = 1000
    max_memory: float | None = None

    def fit(self, data: pd.DataFrame, y: None = None, *, sample_weight: Any = None) -> Self:
        """Weigh the graphs over the columns of `data`. NaN is a missing value.

        `sample_weight` says how many rows each row counts as: numbers, or the name of their column.
        """
        coded = discrete_data(data, sample_weight=sample_weight)
        result = average_graphs(
            coded,
            self._space(coded, self.max_parents),
            equivalent_sample_size=self.equivalent_sample_size,
            method=self.method,
            n_samples=self.n_samples,
            seed=self.seed,
            max_memory=self._memory,
        )
        self.edge_probabilities_ = labelled_square(result.probabilities, result.data.variables)
        self.method_, self.standard_error_ = result.method, result.standard_error
        self.converged_ = result.standard_error <= SETTLED
        if not self.converged_:
            error = f"An edge has a standard error of {self.standard_error_:.3f}: raise n_samples."
            warnings.warn(error, ConvergenceWarning, stacklevel=2)
        return self._keep(result)

    @property
    def graphs_(self) -> list[tuple[list[tuple[Hashable, Hashable]], float]]:
        return self._result.graphs()

    def predict_proba(self, data: pd.DataFrame, variables: Any = None) -> pd.DataFrame:
        """The distribution of `variables` given each row, averaged over graphs and CPDs.

        Parameters
        ----------
        data : DataFrame
            NaN, or a column left out, is unobserved.
        variables : label or list of labels, optional
            All by default. Each is predicted from the row's other cells, never from its own.

        Returns
        -------
        DataFrame
            With the rows of `data`, and a column for each (variable, state).
        """
        return self._result.predict_proba(data, variables)

    def plot_graph(self) -> Figure:
        """The likelier links, each as wide as it is probable."""
        return self._result.plot_graph()
