"""Backward induction on an influence diagram.

The last decision is the easy one. Whatever the earlier policies are, it should take the action with
the best expected utility given what is known by then. That best value is a new utility, which
stands in for the decision and all that follows it. The decision before it is now the last.

Nothing is forgotten, but little need be remembered. Only the utilities downstream of a decision
count, and only the observations that are d-connected to those are *requisite*. One walk of Bayes
ball finds them and the CPDs that are needed, so a step's cost need not grow with the history.

References
----------
N. Zhang (1998), Probabilistic inference in influence diagrams.
R. Shachter (1998), Bayes-Ball: the rational pastime.
"""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from pgmext.core import Dag, Diagram, Floats, PgmextError, Query, check_memory, observed_states
from pgmext.core.wording import count_of, listing
from pgmext.decisions.decision_problem import ROUNDING, tied_for_least
from pgmext.decisions.expectation import Expectations
from pgmext.engine import CodedFactor, Engine
from pgmext.engine.conflicts import narrowing
from pgmext.graph import BayesBall

_SIGNS = np.array([1.0, -1.0])
_ENTRY_BYTES = 112  # for one action in one situation, from the query to the rules


class Stage(NamedTuple):
    """A solved decision. `regrets` has an axis for each requisite observation, then its own."""

    decision: int
    requisite: list[int]
    regrets: Floats  # the expected utility lost by each action; NaN in an impossible situation


def time_order(diagram: Diagram, order: Sequence[int]) -> Dag:
    """The graph with an arc along each step of `order`. A path must then join all decisions."""
    parents = list(diagram.parents)
    for earlier, later in pairwise(order):
        parents[later] = tuple({*parents[later], earlier})
    try:
        dag = Dag(diagram.variables, parents) if order else diagram
    except PgmextError as error:
        raise PgmextError(f"The decisions cannot be made in that order. {error}") from None
    decisions = [v for v in dag.order if diagram.kinds[v] == "decision"]
    latest = _latest_upstream(dag, decisions)
    for turn, decision in enumerate(decisions[1:]):
        if all(latest[u] != turn for u in dag.parents[decision]):
            names = diagram.labels(decisions)
            raise PgmextError(
                f"The diagram does not say which of {names[turn]!r} and {names[turn + 1]!r} is "
                f"decided first. Give the order of {listing(names)} as order=[...], or --order."
            )
    return dag


def backward_induction(
    diagram: Diagram, dag: Dag, query: Query, max_memory: float
) -> tuple[float, float, list[Stage]]:
    """The best expected utility, a bound on its rounding, and each open decision's stage in turn.

    `dag` is the diagram's graph with any further arcs into decisions. It fixes their order.
    """
    network, evidence = query.network, query.evidence | query.do
    states = observed_states(evidence)
    news = _news(diagram, dag, states.keys())
    decisions, known = list(news), set(states).union(*news.values())
    latest = _latest_upstream(network, decisions)
    for v in evidence:
        if latest[v] >= 0:
            finding, decision = network.labels([v, decisions[latest[v]]])
            raise PgmextError(
                f"The finding on {finding!r} cannot be known before {decision!r} is decided. "
                f"Give the one action taken at {decision!r} as evidence too."
            )
    if evidence:
        engine = Engine(network, max_memory)
        with narrowing(engine, query):
            engine.log_probability(evidence)  # refuses what is impossible

    expect = Expectations(network, evidence, max_memory)
    downstream: dict[int, list[CodedFactor]] = defaultdict(list)

    def deposit(utility: CodedFactor) -> None:
        downstream[max([latest[v] for v in utility.scope], default=-1)].append(utility)

    for v, values in diagram.utilities.items():
        deposit(expect.given(diagram.parents[v], np.maximum(values[..., None] * _SIGNS, 0)))

    stages, memory, opened = [], 0, known.union(evidence)
    for turn in reversed(range(len(decisions))):
        decision, utilities = decisions[turn], downstream.pop(turn, [])
        ball = BayesBall(network, known, opened)
        reached, needed = _requisite(ball, utilities, latest, turn)
        scope = [*sorted((reached & known) - {decision} - states.keys()), decision]
        memory += _ENTRY_BYTES * prod(network.shape(scope))
        name, seen = network.variables[decision], count_of(len(scope) - 1, "observation")
        check_memory(memory, f"The policy of {name!r}, on {seen},", max_memory)
        regrets, value = _choose(expect(utilities, scope, needed))
        stages.append(Stage(decision, scope[:-1], regrets))
        deposit(CodedFactor(tuple(scope[:-1]), value))
        known -= news[decision]
        opened -= news[decision].difference(evidence)

    _, needed = _requisite(BayesBall(network, known, opened), downstream[-1], latest, -1)
    gain, loss = expect(downstream[-1], [], needed).tolist()
    rounding = ROUNDING * (gain + loss)
    return gain - loss if abs(gain - loss) > rounding else 0.0, rounding, stages[::-1]


def _news(diagram: Diagram, dag: Dag, fixed: Set[int]) -> dict[int, set[int]]:
    """Each open decision in turn, with what becomes known at it: its action and observations."""
    news, known, observed = {}, set(fixed), set[int]()
    for v in dag.order:
        if diagram.kinds[v] == "decision":
            observed.update(dag.parents[v])  # what a fixed decision saw is news at the next one
            if v not in fixed:
                news[v] = {v, *observed} - known
                known |= news[v]
                observed.clear()
    return news


def _choose(parts: Floats) -> tuple[Floats, Floats]:
    """From the gain and loss by situation and action: each regret, and the best action's parts."""
    gains, losses = parts.T  # with the actions first, as in `decide`
    risks = losses - gains
    regrets = (risks - risks.min(axis=0)) * ~tied_for_least(risks, losses + gains)
    best = np.take_along_axis(parts, risks.argmin(axis=0).T[..., None, None], -2)[..., 0, :]
    return regrets.T, np.fmax(best, 0)  # an impossible situation counts for nothing


def _latest_upstream(dag: Dag, decisions: Sequence[int]) -> list[int]:
    """For each node, the last turn among the `decisions` at it or upstream of it; -1 for none."""
    latest = [-1] * len(dag)
    for turn, decision in enumerate(decisions):
        latest[decision] = turn
    for v in dag.order:
        for parent in dag.parents[v]:
            latest[v] = max(latest[v], latest[parent])
    return latest


def _requisite(
    ball: BayesBall, utilities: list[CodedFactor], latest: list[int], turn: int
) -> tuple[set[int], set[int]]:
    """The variables that the ball reaches from `utilities`, and those whose CPDs they need."""
    reached, needed = set(), set()
    sources = {v for utility in utilities for v in utility.scope}
    for position, _ in ball.spread(sources, lambda v: latest[v] > turn):
        v, from_parent = divmod(position, 2)
        reached.add(v)
        if v in ball.opened if from_parent else v not in ball.observed:
            needed.add(v)
    return reached, needed
