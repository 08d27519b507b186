"""From a raw DataFrame to a fitted network in one call."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgmext import structure
from pgmext.bridge import decode_frame, encode_frame, why_not_discrete
from pgmext.core import Network, PgmextError, count_of, listing
from pgmext.prediction.binning import Binning, Bins, bin_columns
from pgmext.prediction.conditional_likelihood import fit_cpds
from pgmext.prediction.second_parents import Attribute, second_parents
from pgmext.report import (
    Blocks,
    Edge,
    Figure,
    Heading,
    Node,
    Picture,
    Reportable,
    draw_graph,
    format_probability,
    join,
    pictures,
)
from pgmext.structure.search import StructureSearch
from pgmext.structure.search_data import discrete_data, split_weights

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

CLASSIFIER_BINS = 10  # neighbouring bins share their rows, so it can afford more than a search can


def learn_network(
    data: pd.DataFrame,
    *,
    bins: Bins = None,
    search: Any = None,
    sample_weight: Any = None,
    max_memory: float | None = None,
) -> DiscreteBayesianNetwork:
    """Bin (discretize) a DataFrame's measurements, search for a graph, and fit its CPDs.

    Parameters
    ----------
    data : DataFrame
        Numbers and text, with any missing values. A column with over 12 different numbers is
        binned unless it is categorical. Identifiers and empty columns are left out, with a warning.
    bins : int or mapping, optional
        How many bins of about equal counts to make; 4 by default. Or, by column: a number of bins,
        a list of cut points, or None to keep its values as states.
    search : ScoreSearch, ConstraintSearch or StructureAveraging, optional
        With its settings and knowledge; ``ScoreSearch()`` by default. It is not changed.
    sample_weight : array_like or str, optional
        How many rows each row counts as, or the column that says so.
    max_memory : float, optional
        The bytes that inference or the exact search may take: by default the search's, or 4 GiB.

    Returns
    -------
    DiscreteBayesianNetwork
        Its ``report_`` tells of the graph, the bins and what was left out.

    See Also
    --------
    NetworkClassifier : Predicts one column better.
    evaluate

    Examples
    --------
    >>> data = pd.DataFrame({"age": range(20, 80)}).eval("retired = age >= 65")
    >>> model = learn_network(data, bins={"age": [40, 65]})
    >>> model.states["age"], model.number_of_edges()
    (['below 40', '40 to 65', '65 or more'], 1)
    """
    if not isinstance(search, StructureSearch | None):
        raise PgmextError(f"search must be a search such as ScoreSearch(), not {search!r}.")
    binned, binning = bin_columns(data, bins, sample_weight)
    binning.warn()
    search = copy(search or structure.ScoreSearch())
    if max_memory is not None:
        search.max_memory = max_memory
    model = search.fit(binned, sample_weight=sample_weight).to_model()
    model.report_ = join(search, columns=binning)
    return model


@dataclass(frozen=True, eq=False)
class ClassifierFit(Reportable):
    """A network that was fitted to predict `target`."""

    network: Network = field(repr=False)
    target: Hashable
    edges: list[tuple[Hashable, Hashable]]  # between attributes
    unlabelled_rows: int
    columns: Binning
    _data: str

    def _blocks(self) -> Blocks:
        c, size = self.network.variable(self.target), self._data
        if unlabelled := self.unlabelled_rows:
            size += f" Left out for having no {self.target}: {count_of(unlabelled, 'row')}."
        classes = zip(self.network.states[c], self.network.cpds[c], strict=True)
        rates = [f"{format_probability(rate)} for {name}" for name, rate in classes]
        edges = ", ".join(f"{parent} → {child}" for parent, child in self.edges) or "none"
        yield Heading(f"Classifier for {self.target}")
        yield size
        yield f"The base rates are {listing(rates)}."
        yield f"{self.target} is a parent of every attribute. Other edges: {edges}."
        yield (
            f"The CPDs are fitted to predict {self.target}, so attributes that repeat each other "
            "share their weight. They are not the data's frequencies, and the edges are not causes."
        )
        yield Figure("The classifier's graph.", self.plot)
        yield from self.columns.report().blocks

    def plot(self) -> Picture:
        """The graph, with the edges between attributes in colour."""
        target = self.network.variable(self.target)
        edges = [
            Edge(u, v) if u == target else Edge(u, v, pictures.BLUE, 1.6)
            for u, v in self.network.edges
        ]
        return draw_graph([Node(str(name)) for name in self.network.variables], edges)


def learn_classifier(
    data: pd.DataFrame,
    target: Hashable,
    *,
    bins: Bins = None,
    sample_weight: Any = None,
    default: int = CLASSIFIER_BINS,
    needed: Collection[Hashable] = (),
) -> ClassifierFit:
    """What `pgmext.NetworkClassifier` does, without importing scikit-learn or pgmpy.

    Examples
    --------
    >>> data = pd.DataFrame({"a": [0, 0, 1, 1] * 9, "b": [0, 1, 0, 1] * 9}).eval("odd = a != b")
    >>> learn_classifier(data, "odd").edges
    [('a', 'b')]
    """
    data, weights = split_weights(data, sample_weight, target)
    shown = data[target].notna().to_numpy()
    data, weights = data.loc[shown].copy(deep=False), weights[shown]
    if len(weights) and not weights.any():
        raise PgmextError("Every weight is zero, so there is nothing to learn from.")
    if not (isinstance(bins, Mapping) and target in bins):
        data[target] = as_classes(data[target])
    binned, binning = bin_columns(data, bins, weights, default=default, needed=needed)
    if binned.shape[1] < 2:
        problem = f"No column is left to predict {target!r} from."
        raise PgmextError(" ".join([problem, *binning.reasons()]))
    coded = discrete_data(binned, sample_weight=weights)
    names, c = coded.variables, coded.variables.code(target, "column")
    classes, others = coded.codes[c].astype(np.intp), [v for v in range(len(names)) if v != c]
    counts = np.bincount(classes, coded.weights, coded.cards[c])
    attributes = [
        Attribute(coded.codes[v], coded.states[v], classes, coded.weights, len(counts))
        for v in others
    ]
    second = second_parents(attributes)
    cpds = fit_cpds(attributes, second)
    parents: list[tuple[int, ...]] = [(c,) if u is None else (c, others[u]) for u in second]
    parents.insert(c, ())
    cpds.insert(c, counts / counts.sum())
    network = Network(names, coded.states, parents, cpds)
    edges = [(names[u], names[v]) for u, v in network.edges if u != c]
    return ClassifierFit(network, target, edges, int((~shown).sum()), binning, coded.describe())


def as_classes(column: pd.Series) -> pd.Series:
    """A target as a categorical, unless it has no values or too many."""
    values = column.dropna().unique().tolist()
    if not values:
        raise PgmextError(f"The target {column.name!r} is missing in every row.")
    if column.dtype == "category":
        return column
    if why_not_discrete(column.name, values, column.count()):
        raise PgmextError(
            f"The target {column.name!r} has {len(values):,} different values, so it holds no "
            "classes. Cut it into ranges, as pandas.cut and --cuts do."
        )
    return decode_frame(encode_frame(column.to_frame()), column.index).iloc[:, 0]
