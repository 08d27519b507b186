"""A loss matrix matched to a network, and the probability of each outcome under each action."""

from collections.abc import Hashable, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmext.bridge import label_index
from pgmext.core import Floats, ImpossibleEvidenceError, Labels, Network, PgmextError, Query
from pgmext.engine import Engine
from pgmext.engine.conflicts import narrow_conflict

ROUNDING = 1e-12


class DecisionProblem:
    """A decision, integer-coded.

    Attributes
    ----------
    engine : Engine
        If the action sets a variable, its network has that variable cut off from its parents.
    actions : Labels
    variables : list of int
        Those that the loss depends on.
    losses : ndarray of shape (actions, configurations of `variables`)
    sets : int or None
    affected : set of int
        The variables that the action can change.
    worlds : list of (evidence, slice)
        What is known under the actions, and which of the actions it is known under.
    """

    def __init__(
        self, engine: Engine, loss: pd.DataFrame | pd.Series, query: Query, sets: Hashable
    ) -> None:
        network = engine.network
        self.engine, self._query = engine, query
        self.sets = None if sets is None else network.variable(sets)
        self.affected = network.descendants([] if self.sets is None else [self.sets])
        if self.sets is not None and isinstance(loss, pd.Series):
            settings = label_index(network.states[self.sets])
            loss = pd.DataFrame([loss.to_numpy()] * len(settings), settings, loss.index)
        if not isinstance(loss, pd.DataFrame) or loss.empty:
            raise PgmextError(
                "The loss must be a DataFrame with a row for each action "
                "and a column for each state."
            )
        if None in loss.columns.names:
            raise PgmextError(
                "The loss does not say which variable its columns are the states of. "
                "Name it with loss.rename_axis(columns=VARIABLE)."
            )
        self.actions = Labels(loss.index)
        self.variables, places = match_configurations(network, loss.columns, "loss", "column")
        self.losses = np.empty(loss.shape)
        for row, cells in enumerate(loss.to_numpy()[:, places]):
            subject = f"loss of the action {self.actions[row]!r}"
            self.losses[row] = as_numbers(network, self.variables, cells, subject).ravel()
        self.worlds = [(query.evidence, slice(None))]
        if self.sets is not None:
            if self.sets in query.evidence or self.sets in query.do:
                role = "fixed by do" if self.sets in query.do else "observed"
                raise PgmextError(f"{sets!r} cannot be both set by the action and {role}.")
            states = [network.state(self.sets, action) for action in self.actions]
            self.actions = Labels(network.states[self.sets][state] for state in states)
            known = (query.evidence | {self.sets: state} for state in states)
            self.worlds = [(evidence, slice(row, row + 1)) for row, evidence in enumerate(known)]
            # With no causes left, observing the variable is the same as setting it.
            uniform = np.full(network.cards[self.sets], 1 / network.cards[self.sets])
            self.engine = Engine(network.intervene({self.sets: uniform}), engine.max_memory)
        self.actions.require_distinct("action", " in the loss")

    def chances(self) -> Floats:
        """The probability of each configuration under each action, shaped like `losses`."""
        chances = np.empty_like(self.losses)
        for evidence, actions in self.worlds:
            try:
                chances[actions] = self.engine.joint(self.variables, evidence).ravel()
            except ImpossibleEvidenceError:
                error = narrow_conflict(self.engine, evidence, self._query.settings)
                if self.sets is not None:
                    error.args = (f"Under the action {self.actions[actions.start]!r}: {error}",)
                raise error from None
        return chances


def named_in(loss: Any) -> list[Hashable]:
    """The variables that a loss is named after."""
    names = loss.axes[-1].names if isinstance(loss, pd.Series | pd.DataFrame) else ()
    return [name for name in names if name is not None]


def tied_for_least(risks: Floats, sizes: Floats) -> NDArray[np.bool_]:
    """Down each column, the risks that only rounding separates from the least.

    `sizes` are the expected absolute losses, which bound the rounding errors.
    """
    margins = ROUNDING * sizes
    return risks - margins <= (risks + margins).min(axis=0)


def match_configurations(
    network: Network, index: pd.Index, subject: str, item: str
) -> tuple[list[int], list[int]]:
    """The variables that `index` is named after, and where it holds each of their configurations.

    Messages speak of an `item` of `subject`.
    """
    variables = [network.variable(name) for name in index.names]
    Labels(network.labels(variables)).require_distinct("variable", f" in the {subject}")

    def describe(states: Sequence[int]) -> str:
        return network.describe(dict(zip(variables, states, strict=True)))

    places: dict[tuple[int, ...], int] = {}
    for place, label in enumerate(index):
        labels = label if isinstance(index, pd.MultiIndex) else [label]
        states = tuple(map(network.state, variables, labels))
        if places.setdefault(states, place) != place:
            raise PgmextError(f"The {subject} has two {item}s for {describe(states)}.")
    shape = network.shape(variables)
    if absent := prod(shape) - len(places):
        first = next(states for states in product(*map(range, shape)) if states not in places)
        others = f", nor for {absent - 1:,} more" if absent > 1 else ""
        raise PgmextError(f"The {subject} has no {item} for {describe(first)}{others}.")
    return variables, [places[states] for states in sorted(places)]


def as_numbers(network: Network, scope: list[int], cells: NDArray[Any], subject: str) -> Floats:
    """The `cells` of `subject`, which must be finite numbers, with an axis for each of `scope`."""
    cells = cells.reshape(network.shape(scope))
    parsed = pd.to_numeric(np.where(pd.isna(cells), np.nan, cells).ravel(), errors="coerce")
    numbers = np.asarray(parsed, np.float64).reshape(cells.shape)
    for states in np.argwhere(~np.isfinite(numbers))[:1].tolist():
        outcome, cell = network.describe(dict(zip(scope, states, strict=True))), cells[*states]
        fault = "is missing" if pd.isna(cell) else f"is {cell}; it must be a finite number"
        raise PgmextError(f"The {subject} when {outcome} {fault}.")
    return numbers
