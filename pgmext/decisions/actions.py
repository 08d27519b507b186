"""The action of least risk.

An action's *risk* is its loss averaged over the posterior, and the Bayes action has the least. An
action that sets a variable is an intervention, so each such action has a posterior of its states.

References
----------
J. Berger (1985), Statistical decision theory and Bayesian analysis, chapter 4.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pgmext.bridge import configuration_index, label_index
from pgmext.core import Labels, PgmextError, listing
from pgmext.decisions.advice import Advice
from pgmext.decisions.decision_problem import DecisionProblem, named_in, tied_for_least
from pgmext.engine import ModelOrEngine, prepare
from pgmext.report import Blocks, Table, format_number, format_probability

_SPELLED = 3  # the most outcomes for which a risk's sum is written out


@dataclass(frozen=True, eq=False)
class Decision(Advice):
    """Each action's risk, and the best action.

    Attributes
    ----------
    action : hashable
        The action of least risk; the first in the loss matrix if several are tied.
    tied : tuple of hashable
        All the actions of least risk, to within rounding.
    risks : Series
        The expected loss of each action, in the order of the loss matrix.
    losses, chances : DataFrame
        The loss and the probability of each outcome (column) under each action (row).
    evidence, do : dict
    sets : hashable or None
        The variable that the action sets.
    """

    action: Hashable
    tied: tuple[Hashable, ...]
    risks: pd.Series
    losses: pd.DataFrame
    chances: pd.DataFrame
    sets: Hashable | None
    _after: list[Hashable]  # the findings that the action can change
    _margin: float | None = None  # if set, the report gives the price

    def price(self, margin: float = 0.0, action: Hashable | None = None) -> float:
        """Minus the risk of `action`, which by default is the best one, plus `margin`."""
        if not (isinstance(margin, Real) and np.isfinite(margin)):
            raise PgmextError(f"The margin must be a finite number, not {margin!r}.")
        row = Labels(self.risks.index).code(self.action if action is None else action, "action")
        return float(margin - self.risks.iloc[row])

    def priced(self, margin: float | None) -> "Decision":
        """The same decision, whose report also gives its `price` at this margin."""
        return replace(self, _margin=margin)

    def _facts(self) -> dict[str, object]:
        return super()._facts() | {"price": self.price(self._margin or 0)}

    def _blocks(self) -> Blocks:
        title = "Decision" if self.sets is None else f"Setting {self._name(self.sets)}"
        yield from self._opening(title)
        yield self._table()
        best = listing(self._state(self.sets, action) for action in self.tied)
        if len(self.tied) > 1:
            yield f"These actions are tied for the least risk: {best}."
        elif len(self.risks) == 1:
            yield f"The only action is {best}."
        else:
            least, second, *_ = sorted(self.risks)
            lead = format_number(second - least)
            yield f"The best action is {best}: its risk is {lead} below the next."
        about = self._names(self.losses.columns.names)
        yield f"An action's risk is its loss, averaged over the posterior of {about}."
        if self.sets is not None:
            name = self._name(self.sets)
            yield f"Setting {name} acts on its effects, and in itself says nothing of its causes."
        if after := self._names(self._after):
            yield f"The action can change {after}, so the findings there count as seen after it."
        if self._margin is not None:
            price = format_number(self.price(self._margin), 4)
            yield f"Its price, minus the risk plus {self._margin:g}, is {price}."

    def _table(self) -> Table:
        risks, losses, chances = (x.to_numpy() for x in (self.risks, self.losses, self.chances))
        header, rows, spelled = ["action", "risk"], [], losses.shape[1] <= _SPELLED
        for row in np.argsort(risks, kind="stable"):
            action = self._state(self.sets, self.risks.index[row])
            rows.append([action, format_number(risks[row], 4)])
            if spelled:
                terms = zip(losses[row], chances[row], strict=True)
                rows[-1].append(" + ".join(f"{x:g} × {format_probability(p)}" for x, p in terms))
        if spelled:
            header.append(f"loss × probability, over {self._outcomes()}")
        return Table(header, rows)

    def _outcomes(self) -> str:
        columns = self.losses.columns
        names = self._names(columns.names)
        if columns.nlevels == 1:
            return f"{names} = {listing(self._state(columns.name, state) for state in columns)}"
        outcomes = (listing(map(self._state, columns.names, states)) for states in columns)
        return f"({names}) = {listing(f'({outcome})' for outcome in outcomes)}"


def decide(
    model: ModelOrEngine,
    loss: pd.DataFrame | pd.Series,
    evidence: Mapping[Any, Any] | None = None,
    sets: Hashable | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> Decision:
    """Find each action's risk, which is its expected loss given the evidence, and the best action.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        An `ExactInference` saves planning the computation again on each call.
    loss : DataFrame
        A row for each action and a column for each state of the variable ``loss.columns.name``.
        For several variables, the columns are a MultiIndex with a level named after each. A gain
        is a negative loss. With `sets`, a Series by state gives every action the same losses.
    evidence : mapping, optional
        By variable: a state, a set of states, a `Not`, or a likelihood for every state.
    sets : hashable, optional
        A variable whose states are the actions. Setting it is an intervention: it cuts the
        variable off from its parents.
    do : mapping, optional
        States set by intervention, whatever the action.
    max_memory : float
        In bytes.

    Returns
    -------
    Decision

    See Also
    --------
    next_measurement : What to observe before acting.
    moments : The mean and spread of any function of the variables.

    Examples
    --------
    >>> import pgmext as px
    >>> loss = pd.DataFrame({"active": [2, 10], "inactive": [4, 0]}, ["treat", "wait"])
    >>> gene = px.example_network("gene")
    >>> decision = px.decide(gene, loss.rename_axis(columns="A"), {"C": "active"})
    >>> decision.action, decision.risks.round(2).to_dict()
    ('treat', {'treat': 2.97, 'wait': 5.14})
    """
    engine, query = prepare(model, None, evidence, do, max_memory, about=[named_in(loss), sets])
    network = engine.network
    problem = DecisionProblem(engine, loss, query, sets)
    chances = problem.chances()
    terms = problem.losses * chances
    risks = terms.sum(axis=1)
    (best,) = np.nonzero(tied_for_least(risks, np.abs(terms).sum(axis=1)))

    actions = label_index(problem.actions, "action")
    outcomes = configuration_index(network, problem.variables)
    return Decision(
        query,
        problem.actions[best[0]],
        tuple(problem.actions[row] for row in best),
        pd.Series(risks, actions, name="risk"),
        pd.DataFrame(problem.losses, actions, outcomes),
        pd.DataFrame(chances, actions, outcomes),
        None if problem.sets is None else network.variables[problem.sets],
        network.labels(v for v in query.evidence if v in problem.affected),
    )
