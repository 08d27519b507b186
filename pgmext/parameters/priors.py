"""Prior counts: what is believed before the data, as rows imagined to have been seen."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import as_network
from pgmext.bridge.outlines import Outline, factor_axes
from pgmext.core import Dag, Floats, Labels, Network, PgmextError, listing
from pgmext.engine import Engine
from pgmext.parameters.sources import Chunk
from pgmext.parameters.tally import Tally, tally_chunk


@dataclass(frozen=True, eq=False)
class _Labelled:
    """Counts with a variable and its states on each axis."""

    axes: dict[Hashable, Labels]
    values: Floats

    def laid_out(self, network: Network, v: int) -> Floats:
        """The counts in the shape of the table of `v`, repeated along any parent they lack."""
        family, own = network.family(v), list(map(network.variable, self.axes))
        if v not in own or not set(own) <= set(family):
            raise PgmextError(
                f"The prior counts of {network.variables[v]!r} are over [{listing(self.axes)}], "
                f"but its table is over [{listing(network.variables[u] for u in family)}]."
            )
        codes = [
            [network.state(u, state) for state in states]
            for u, states in zip(own, self.axes.values(), strict=True)
        ]
        values = np.zeros(network.shape(own))
        np.add.at(values, np.ix_(*codes), self.values)
        values = values.transpose([own.index(u) for u in family if u in own])
        return np.expand_dims(values, [axis for axis, u in enumerate(family) if u not in own])


class Prior:
    """A Dirichlet prior on every column of every table. It keeps a copy of what it is given.

    Parameters
    ----------
    counts : number, dict, list of TabularCPD, or DataFrame, optional
        A count for every cell; counts by variable; labelled tables; or imaginary rows. The default
        is 1, or 0 beside an `equivalent_sample_size`.
    equivalent_sample_size : float, optional
        A number of imaginary rows, added to `counts`.
    expert : pgmpy model or Network, optional
        The distribution that those rows follow. By default they are spread evenly.

    Examples
    --------
    >>> coin = Network(["Coin"], [["heads", "tails"]], [[]], [[0.9, 0.1]])
    >>> Prior(0.5, equivalent_sample_size=10, expert=coin).tables(coin)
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
        self._rows: pd.DataFrame | None = None
        self._by_variable: dict[Hashable, _Labelled | Floats] = {}
        if isinstance(counts, pd.DataFrame):
            self._rows = counts.copy()
        elif isinstance(counts, Real):
            self._each = _number(counts, "A prior count")
        elif counts is not None:
            self._by_variable = {name: _read(name, own) for name, own in _by_variable(counts)}

    def states(self, dag: Dag) -> dict[Hashable, Labels]:
        """The states that the expert and the labelled tables declare."""
        states: dict[Hashable, Labels] = {}
        if expert := self._expert:
            for name in dag.variables:
                states[name] = expert.states[_known_to(expert, name)]
        for name, table in self._by_variable.items():
            dag.variables.code(name, "variable", " in the prior counts")
            for axis, own in table.axes.items() if isinstance(table, _Labelled) else ():
                v = dag.variables.code(axis, "variable", f" in the prior counts of {name!r}")
                known = states.get(dag.variables[v], Labels())
                new = [state for state in own if known.find(state) is None]
                states[dag.variables[v]] = Labels([*known, *new])
        return states

    def imaginary_rows(self, outline: Outline) -> Tally | None:
        """The counts of the imaginary rows, if there are any."""
        if self._rows is None:
            return None
        try:
            return tally_chunk(outline, Chunk(self._rows, None), "They must be complete.")
        except PgmextError as error:
            raise type(error)(f"In the imaginary rows of prior_counts: {error}") from None

    def tables(self, network: Network) -> list[Floats]:
        """The prior count of every cell of `network`."""
        tables = [np.full(table.shape, self._each) for table in network.cpds]
        for name, given in self._by_variable.items():
            v = network.variable(name)
            tables[v] += _lay_out(given, network, v)
        states = network.states_by_label
        if rows := self.imaginary_rows(Outline(network, states)):
            tables = list(map(np.add, tables, rows.counts))
        if self._expert is None:
            return [table + self._size / table.size for table in tables]
        engine = Engine(self._expert)
        return [
            table + self._size * _expected_shares(engine, network, v)
            for v, table in enumerate(tables)
        ]


def _known_to(expert: Network, name: Hashable) -> int:
    return expert.variables.code(name, "variable", " in the expert's network")


def _expected_shares(engine: Engine, network: Network, v: int) -> Floats:
    """The expert's joint distribution of the family of `v`, whatever the expert's own graph."""
    expert = engine.network
    family = {
        network.variables[u]: _known_to(expert, network.variables[u]) for u in network.family(v)
    }
    axes = {name: expert.states[u] for name, u in family.items()}
    return _Labelled(axes, engine.joint(list(family.values()), {})).laid_out(network, v)


def _lay_out(given: _Labelled | Floats, network: Network, v: int) -> Floats:
    if isinstance(given, _Labelled):
        return given.laid_out(network, v)
    table, card = network.cpds[v], network.cards[v]
    if given.shape in ((), (card,)):
        return given
    if given.shape != (card, table.size // card):
        raise PgmextError(
            f"The prior counts of {network.variables[v]!r} have shape {given.shape}. Its table "
            f"needs {(card, table.size // card)}: a row for each state, a column for each "
            "configuration of the parents."
        )
    return given.T.reshape(table.shape)


def _by_variable(counts: Any) -> list[tuple[Hashable, Any]]:
    if isinstance(counts, Mapping):
        return list(counts.items())
    factors = counts if isinstance(counts, list | tuple) else [counts]
    if not all(hasattr(factor, "state_names") for factor in factors):
        raise PgmextError(
            "prior_counts must be a number, a dict by variable, a list of TabularCPD or a "
            f"DataFrame of imaginary rows, not {type(counts).__name__}. "
            "A whole network goes in expert, with an equivalent_sample_size."
        )
    names = Labels(factor.variables[0] for factor in factors)
    names.require_distinct("variable", " in prior_counts")
    return list(zip(names, factors, strict=True))


def _read(name: Hashable, given: Any) -> _Labelled | Floats:
    what = f"The prior counts of {name!r}"
    if hasattr(given, "state_names"):
        return _Labelled(factor_axes(given), _numbers(given.values, what))
    if isinstance(given, Mapping):
        return _Labelled({name: Labels(given)}, _numbers(list(given.values()), what))
    if not isinstance(given, pd.Series | pd.DataFrame):
        return _numbers(given, what)
    table = pd.DataFrame(given)
    parents, columns = table.columns.names, table.shape[1]
    if None in parents and columns > 1:
        raise PgmextError(f"{what} need columns that are named by its parents, as in counts_.")
    levels = {name: table.index.repeat(columns)}
    for at, parent in enumerate(parents):
        if parent is not None:
            levels[parent] = table.columns.get_level_values(at)[np.tile(range(columns), len(table))]
    codes, states = zip(*map(pd.factorize, levels.values()), strict=True)
    values = np.zeros(list(map(len, states)))
    np.add.at(values, codes, _numbers(table, what).ravel())
    return _Labelled(
        {u: Labels(own.tolist()) for u, own in zip(levels, states, strict=True)}, values
    )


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
