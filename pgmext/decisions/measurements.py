"""Which variable to observe next: candidates ranked by their value of information."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import label_index
from pgmext.core import Floats, Network, PgmextError, Query, encode_query, listing
from pgmext.decisions.advice import Advice
from pgmext.decisions.decision_problem import DecisionProblem, named_in
from pgmext.decisions.value_of_information import OutcomeValues, fall_in_risk, mutual_information
from pgmext.engine import ModelOrEngine, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.graph import Conditioned
from pgmext.report import Bar, Blocks, Table, format_number

_SHOWN = 10
_UNMARKED = "since the model marks only others as observations"
_LEGEND = {
    "bits": "Bits are the uncertainty that a measurement alone would remove, on average.",
    "fall in risk": "The fall in risk is the loss that a measurement alone would save, on average.",
    "value": "Its value is that less its cost.",
}


@dataclass(frozen=True, eq=False)
class Ranking(Advice):
    """Candidate measurements, best first.

    Attributes
    ----------
    targets : tuple of hashable
        The targets, or the variables that the loss depends on.
    evidence, do : dict
    criterion : {"information", "risk"}
    best : hashable or None
        The first candidate; None if no value is above zero.
    values : Series
        By candidate: bits of mutual information, or the expected fall in risk less the cost.
    gains : Series
        The same before costs. It is never negative.
    outcomes : DataFrame
        A row for each possible ``state`` of each ``candidate``, with its ``probability``. With a
        loss, the ``action`` that it would lead to and that action's ``risk``; otherwise the
        target's ``most_probable`` state and that state's ``posterior``.
    current : hashable
        The best action, or the most probable state, with nothing more observed. For several
        targets, a state is a tuple of theirs.
    ceiling : float
        The gain from observing the targets themselves: with a loss, the expected value of perfect
        information (EVPI). NaN if the action sets a variable.
    """

    targets: tuple[Hashable, ...]
    criterion: str
    best: Hashable | None
    values: pd.Series
    gains: pd.Series
    current: Hashable
    ceiling: float
    _sets: Hashable | None
    _left_out: dict[str, list[Hashable]]  # variables that a reader may miss, by the reason
    _candidates: list[int]
    _worth: OutcomeValues
    _choices: Sequence[Hashable]  # the actions, or the targets' states

    def __bool__(self) -> bool:
        raise TypeError("A ranking is neither true nor false. Compare its .best with None.")

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        last = ("action", "risk") if self.criterion == "risk" else ("most_probable", "posterior")
        columns = ["candidate", "state", "probability", *last]
        frame = pd.DataFrame(self._outcome_rows, columns=columns, dtype=object)
        return frame.astype({"probability": float, columns[-1]: float})

    @cached_property
    def _outcome_rows(self) -> list[tuple[Hashable, Hashable, float, Hashable, float]]:
        network, worth = self._query.network, self._worth
        results = ((network.variables[v], s) for v in self._candidates for s in network.states[v])
        rows = zip(results, worth.probabilities, worth.choices, worth.scores, strict=True)
        return [(*seen, p, self._choices[best], score / p) for seen, p, best, score in rows if p]

    def _facts(self) -> dict[str, object]:
        return super()._facts() | {"outcomes": self.outcomes}

    def _blocks(self) -> Blocks:
        about, gains = self._names(self.targets), self.gains.to_numpy()
        yield from self._opening(f"What to measure next about {about}")
        useful = np.flatnonzero(gains).tolist()
        table = self._table(useful[:_SHOWN])
        yield table if useful else ""
        yield self._verdict()
        if useful:
            yield " ".join(_LEGEND[name] for name in table.header if name in _LEGEND)
        if len(useful) > _SHOWN:
            yield f"Not shown: {len(useful) - _SHOWN:,} more, of no greater value."
        if useless := list(self.gains.index[gains == 0]):
            acting = self.criterion == "risk"
            effect = "change the action" if acting else f"say anything about {about}"
            each = f"{'any one of ' * (len(useless) > 1)}{self._names(useless, most=6)}"
            yield f"No result of measuring {each} alone could {effect}."
        for reason, variables in self._left_out.items():
            yield f"Not considered, {reason}: {self._names(variables, most=6)}."
        if self._left_out:
            yield "To rank other variables, name them as candidates (--candidates)."

    def _table(self, shown: list[int]) -> Table:
        names, gains, values = self.values.index, self.gains.to_numpy(), self.values.to_numpy()
        if self.criterion == "information":
            rows: list[list[object]] = [
                [self._name(names[i]), format_number(gains[i]), Bar(gains[i] / self.ceiling)]
                for i in shown
            ]
            return Table(["measurement", "bits", ""], rows)
        costly = bool((gains != values).any())
        rows = []
        for i in shown:
            numbers = [gains[i], gains[i] - values[i], values[i]] if costly else [gains[i]]
            rows.append([self._name(names[i]), *map(format_number, numbers), self._then(names[i])])
        return Table(["measurement", "fall in risk", *["cost", "value"] * costly, "then"], rows)

    def _then(self, candidate: Hashable) -> str:
        """What to do after each result of measuring `candidate`."""
        states: dict[str, list[str]] = {}
        for name, state, _, action, _ in self._outcome_rows:
            if name == candidate:
                seen = states.setdefault(self._state(self._sets, action), [])
                seen.append(self._state(name, state))
        return "; ".join(f"{action} if {listing(seen, most=3)}" for action, seen in states.items())

    def _verdict(self) -> str:
        about, ceiling = self._names(self.targets), format_number(self.ceiling)
        advice = "No single measurement is worth making."
        if self.values.empty:
            advice = "No candidate is left to measure."
        elif self.best is not None:
            advice = f"Measure {self._name(self.best)} next."
        if self.criterion == "information":
            return f"{advice} The uncertainty left in {about} is {ceiling} bits."
        current = self._state(self._sets, self.current)
        advice += f" Without a measurement the best action is {current}."
        if np.isnan(self.ceiling):
            return advice
        return f"{advice} Knowing {about} for certain would be worth {ceiling}."


def next_measurement(
    model: ModelOrEngine,
    target: Any = None,
    loss: pd.DataFrame | pd.Series | None = None,
    evidence: Mapping[Any, Any] | None = None,
    candidates: Any = None,
    costs: Mapping[Any, float] | float | None = None,
    sets: Hashable | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> Ranking:
    """Rank the variables that could be observed next by their value of information, each alone.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        An `ExactInference` saves planning the computation again on each call.
    target : hashable or list of hashable, optional
        Rank by mutual information with this variable, or with these together, in bits.
    loss : DataFrame, optional
        Rank by the expected fall in risk instead. See `decide`.
    evidence : mapping, optional
        Findings of any kind, as in `decide`.
    candidates : iterable of hashable, optional
        By default, every variable whose state is still open, but for the targets or those of the
        loss, and any that the model marks as latent. If the model marks some as observations, as
        GeNIe's diagnostic files do, only those.
    costs : mapping or float, optional
        The cost of observing each variable, or of any, in the loss's units. The rest are free.
        A cost makes no variable a candidate.
    sets : hashable, optional
        As in `decide`. What the action can change cannot be observed before it.
    do : mapping, optional
        States set by intervention.
    max_memory : float
        In bytes.

    Returns
    -------
    Ranking

    See Also
    --------
    decide : The best action with nothing more observed.
    explain : What the findings so far have done.

    Examples
    --------
    >>> import pgmext as px
    >>> px.next_measurement(px.example_network("gene"), "A").values.round(3).to_dict()
    {'C': 0.106, 'B': 0.0}
    """
    about = [target, named_in(loss), candidates, sets]
    engine, query = prepare(model, None, evidence, do, max_memory, about=about)
    network, known = engine.network, query.evidence
    if loss is None:
        if target is None:
            raise PgmextError("Give a target to learn about, or a loss.")
        if costs is not None or sets is not None:
            raise PgmextError("costs and sets need a loss: bits cannot be weighed against a cost.")
        # An observed target is no mistake here: it is where a sequence of measurements may end.
        targets = encode_query(network, target, None).targets
        chosen, left_out = choose_candidates(query, candidates, targets, set())
        with narrowing(engine, query):
            worth = mutual_information(engine, targets, known, chosen)
        states = [network.states[v] for v in targets]
        choices: Sequence[Hashable] = list(product(*states)) if states[1:] else states[0]
    elif isinstance(loss, Mapping):
        raise PgmextError("The third argument is the loss. Give findings as evidence={...}.")
    else:
        problem = DecisionProblem(engine, loss, query, sets)
        targets, choices = problem.variables, problem.actions
        if target is not None and set(targets) != set(network.select(target)):
            raise PgmextError(f"The loss is not about {target!r} alone. Give a target or a loss.")
        chosen, left_out = choose_candidates(query, candidates, targets, problem.affected)
        with narrowing(problem.engine, query):
            worth = fall_in_risk(problem, chosen)
        engine, known = problem.engine, problem.worlds[0][0]
        if costs is not None and hasattr(costs, "keys"):  # they may serve a whole sequence
            passed_over = set(query.unobserved).difference(chosen, problem.affected)
            if unused := [v for v in network.select(costs.keys()) if v in passed_over]:
                left_out["though given a cost"] = network.labels(unused)

    connected = Conditioned.on(engine.network, known, query.do).reach(targets)
    cards = np.array(network.shape(chosen), int)
    gains = np.add.reduceat(worth.gains, cards.cumsum() - cards).clip(min=0)
    gains[[v not in connected for v in chosen]] = 0
    values = gains - _costs(network, {} if costs is None else costs)[chosen]
    order = np.argsort(-values, kind="stable")
    ranked = network.labels(chosen[i] for i in order)
    names = label_index(ranked, "candidate")
    return Ranking(
        query,
        tuple(network.labels(targets)),
        "information" if loss is None else "risk",
        ranked[0] if (values > 0).any() else None,
        pd.Series(values[order], names, name="value"),
        pd.Series(gains[order], names, name="gain"),
        choices[worth.choice],
        worth.ceiling,
        sets,
        left_out,
        chosen,
        worth,
        choices,
    )


def choose_candidates(
    query: Query, labels: Any, targets: list[int], later: set[int]
) -> tuple[list[int], dict[str, list[Hashable]]]:
    """The candidates, and by reason the labels of those that the model's marks leave out.

    Those in `later` take their states only after the action.
    """
    network, still_open = query.network, set(query.unobserved)
    chosen = [] if labels is None else network.select(labels)
    left_out: dict[str, list[Hashable]] = {}
    if labels is None:
        marked = any(note.role == "observation" for note in network.annotations.values())
        for v in sorted(still_open.difference(targets, later)):
            note = network.annotation(v)
            if note.latent or (marked and note.role != "observation"):
                reason = "being latent" if note.latent else _UNMARKED
                left_out.setdefault(reason, []).append(network.variables[v])
            else:
                chosen.append(v)
    if seen := network.labels(v for v in chosen if v not in still_open):
        raise PgmextError(f"These candidates are already observed: {listing(seen)}.")
    if early := listing(network.labels(v for v in (*query.evidence, *chosen) if v in later)):
        raise PgmextError(f"The action can change {early}, which cannot be observed first.")
    return chosen, left_out


def _costs(network: Network, costs: Mapping[Any, float] | float) -> Floats:
    named = costs.items() if hasattr(costs, "items") else [(v, costs) for v in network.variables]
    prices = np.zeros(len(network))
    for name, cost in named:
        if not (isinstance(cost, Real) and 0 <= float(cost) < np.inf):
            raise PgmextError(f"The cost of {name!r} must be a number from zero up, not {cost!r}.")
        prices[network.variable(name)] = float(cost)
    return prices
