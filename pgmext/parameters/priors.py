"""Dirichlet priors on CPDs, in the forms in which users give them.

A Dirichlet prior is a pseudo-count for each entry, which acts like that many rows seen before the
data. The BDe prior takes them from one joint distribution: an equivalent sample size times the
probability of the entry's configuration. BDeu does so with the uniform distribution.

D. Heckerman, D. Geiger and D. Chickering (1995), Machine Learning 20, 197-243.
"""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgmext.bridge import as_network
from pgmext.bridge.factors import factor_axes
from pgmext.core import Dag, Floats, Labels, Network, PgmextError, listing
from pgmext.engine import as_engine
from pgmext.engine.blocks import spread


class _GivenCounts(NamedTuple):
    """One CPD's pseudo-counts as given: with a variable and its states on each axis, or bare."""

    axes: dict[Hashable, Labels]
    values: Floats

    def laid_out(self, network: Network, v: int) -> Floats:
        """The counts, ready to broadcast against the CPD of `v`."""
        return self._by_label(network, v) if self.axes else self._by_position(network, v)

    def _by_label(self, network: Network, v: int) -> Floats:
        family, axes = network.family(v), network.by_code(self.axes)
        if v not in axes or not axes.keys() <= set(family):
            raise PgmextError(
                f"The prior counts of {network.variables[v]!r} are over [{listing(self.axes)}], "
                f"but its CPD is over [{listing(network.labels(family))}]."
            )
        codes = [[network.state(u, state) for state in states] for u, states in axes.items()]
        values = np.zeros(network.shape(axes))
        np.add.at(values, np.ix_(*codes), self.values)
        return spread(values, tuple(axes), family)

    def _by_position(self, network: Network, v: int) -> Floats:
        cpd, card, shape = network.cpds[v], network.cards[v], self.values.shape
        if shape in ((), (card,)):
            return self.values
        if shape != (card, cpd.size // card):
            raise PgmextError(
                f"The prior counts of {network.variables[v]!r} have shape {shape}. Its CPD "
                f"needs {(card, cpd.size // card)}: a row for each state, a column for each "
                "configuration of the parents."
            )
        return self.values.T.reshape(cpd.shape)


class Prior:
    """A Dirichlet prior on every distribution of every CPD. It keeps a copy of what it is given.

    Parameters
    ----------
    counts : number, dict, list of TabularCPD, or DataFrame, optional
        A pseudo-count for every entry; pseudo-counts by variable; CPDs that hold them; or complete
        rows to be counted. The default is 1, or 0 beside an `equivalent_sample_size`.
    equivalent_sample_size : float, optional
        The total of further pseudo-counts in each CPD.
    expert : pgmpy model or Network, optional
        The joint distribution by which that total is shared out (BDe); by default uniform (BDeu).

    Attributes
    ----------
    rows : DataFrame or None
        The rows given as `counts`. `pseudo_counts` leaves them to be counted as the data is.

    Examples
    --------
    >>> coin = Network(["Coin"], [["heads", "tails"]], [[]], [[0.9, 0.1]])
    >>> Prior(0.5, equivalent_sample_size=10, expert=coin).pseudo_counts(coin)
    [array([9.5, 1.5])]
    """

    def __init__(
        self, counts: Any = None, equivalent_sample_size: float | None = None, expert: Any = None
    ) -> None:
        if expert is not None and equivalent_sample_size is None:
            raise PgmextError("Give an equivalent_sample_size: how many rows the expert is worth.")
        self._expert = None if expert is None else as_network(expert)
        self._size = _number(equivalent_sample_size or 0, "The equivalent sample size")
        self._each = float(counts is None and equivalent_sample_size is None)
        self.rows: pd.DataFrame | None = None
        self._by_variable: dict[Hashable, _GivenCounts] = {}
        if isinstance(counts, pd.DataFrame):
            self.rows = counts.copy()
        elif isinstance(counts, Real):
            self._each = _number(counts, "A prior count")
        elif counts is not None:
            self._by_variable = {name: _read(name, x) for name, x in _by_variable(counts)}

    def states(self, dag: Dag) -> dict[Hashable, Labels]:
        """The states that the expert and the labelled pseudo-counts declare."""
        states: dict[Hashable, Labels] = {}
        if expert := self._expert:
            states = {name: expert.states[_known_to(expert, name)] for name in dag.variables}
        for name, given in self._by_variable.items():
            dag.variables.code(name, "variable", " in the prior counts")
            for axis, labels in given.axes.items():
                v = dag.variables.code(axis, "variable", f" in the prior counts of {name!r}")
                known = states.get(dag.variables[v], Labels())
                new = [state for state in labels if known.find(state) is None]
                states[dag.variables[v]] = Labels([*known, *new])
        return states

    def pseudo_counts(self, network: Network, max_memory: float | None = None) -> list[Floats]:
        """The pseudo-count of every entry of `network`."""
        counts = [np.full(cpd.shape, self._each) for cpd in network.cpds]
        for name, given in self._by_variable.items():
            v = network.variable(name)
            counts[v] += given.laid_out(network, v)
        if (expert := self._expert) is None:
            return [family + self._size / family.size for family in counts]
        engine, names = as_engine(expert, max_memory), network.variables
        for v in range(len(network)):
            codes = {names[u]: _known_to(expert, names[u]) for u in network.family(v)}
            axes = {name: expert.states[u] for name, u in codes.items()}
            joint = _GivenCounts(axes, engine.joint(list(codes.values()), {}))
            counts[v] += self._size * joint.laid_out(network, v)
        return counts


def _known_to(expert: Network, name: Hashable) -> int:
    return expert.variables.code(name, "variable", " in the expert's network")


def _by_variable(counts: Any) -> list[tuple[Hashable, Any]]:
    if isinstance(counts, Mapping):
        return list(counts.items())
    factors = counts if isinstance(counts, list | tuple) else [counts]
    if not all(hasattr(factor, "state_names") for factor in factors):
        raise PgmextError(
            "prior_counts must be a number, a dict by variable, a list of TabularCPD or a "
            f"DataFrame of rows, not {type(counts).__name__}. "
            "A whole network goes in expert, with an equivalent_sample_size."
        )
    names = Labels(factor.variables[0] for factor in factors)
    names.require_distinct("variable", " in prior_counts")
    return list(zip(names, factors, strict=True))


def _read(name: Hashable, given: Any) -> _GivenCounts:
    what = f"The prior counts of {name!r}"
    if hasattr(given, "state_names"):
        return _GivenCounts(factor_axes(given), _numbers(given.values, what))
    if isinstance(given, Mapping):
        return _GivenCounts({name: Labels(given)}, _numbers(list(given.values()), what))
    if not isinstance(given, pd.Series | pd.DataFrame):
        return _GivenCounts({}, _numbers(given, what))
    frame = pd.DataFrame(given)
    parents = [parent for parent in frame.columns.names if parent is not None]
    if len(parents) < frame.columns.nlevels and frame.shape[1] > 1:
        raise PgmextError(f"{what} need columns that are named by its parents, as in counts_.")
    rows, columns = np.indices(frame.shape).reshape(2, -1)
    levels = [frame.index[rows], *(frame.columns.get_level_values(u)[columns] for u in parents)]
    codes, states = zip(*map(pd.factorize, levels), strict=True)
    values = np.zeros(list(map(len, states)))
    np.add.at(values, codes, _numbers(frame, what).ravel())
    axes = {u: Labels(level.tolist()) for u, level in zip([name, *parents], states, strict=True)}
    return _GivenCounts(axes, values)


def _numbers(given: Any, what: str) -> Floats:
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise PgmextError(f"{what} must be numbers: {error}.") from None
    if (bad := values[~(np.isfinite(values) & (values >= 0))]).size:
        raise PgmextError(f"{what} must be finite and not negative, not {bad[0]:g}.")
    return values


def _number(given: Any, what: str) -> float:
    if not isinstance(given, Real):
        raise PgmextError(f"{what} must be a number, not {given!r}.")
    return float(_numbers(given, what))
