"""A solved influence diagram: its policies, its report, and what more knowledge would be worth."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import pandas as pd

from pgmext.bridge import label_index
from pgmext.core import Captions, Dag, Diagram, PgmextError, spell
from pgmext.decisions.advice import Advice
from pgmext.decisions.decision_problem import ROUNDING
from pgmext.decisions.induction import Stage, backward_induction
from pgmext.decisions.measurements import choose_candidates
from pgmext.decisions.policies import Policy, Rule, policies_of
from pgmext.report import Blocks, Figure, Picture, Table, format_number, format_probability
from pgmext.report.graphs import Edge, Node, draw_graph
from pgmext.report.pictures import BLUE, GREEN, GREY

_SHOWN = 12  # rules of one decision
_DIGITS = 5
_LEGEND = {BLUE: "observed and used", GREY: "known by then"}
_LOOKS = {
    "chance": Node(""),
    "decision": Node("", outline=BLUE, width=1.5, shape="rectangle"),
    "utility": Node("", outline=GREEN, width=1.5, shape="hexagon"),
}


@dataclass(frozen=True, eq=False)
class DiagramSolution(Advice):
    """The best policies for an influence diagram.

    Attributes
    ----------
    expected_utility : float
        Of following them, given the evidence.
    policies : dict of Policy
        For each decision that the evidence leaves open, in the order in which they are made.
    evidence, do : dict
    """

    expected_utility: float
    _diagram: Diagram
    _dag: Dag
    _stages: list[Stage]
    _max_memory: float

    @cached_property
    def policies(self) -> dict[Hashable, Policy]:
        return policies_of(self._query, self._dag, self._stages, self._max_memory)

    def value_of_information(self, variables: Any, before: Hashable | None = None) -> float:
        """The expected utility gained by learning one variable, or several, before a decision.

        By default, that is the first open decision. Later ones remember what was learnt.
        """
        dag, decision, network = self._dag, self._open_decision(before), self._diagram.network
        learnt = network.select(variables)
        self._diagram.require(learnt, "chance")
        if late := sorted(dag.descendants([decision]).intersection(learnt)):
            raise PgmextError(
                f"{network.variables[late[0]]!r} comes after {network.variables[decision]!r}, "
                "so it cannot be known before it."
            )
        parents = list(dag.parents)
        parents[decision] = tuple({*parents[decision], *learnt})
        query, informed = self._query, Dag(dag.variables, parents)
        utility, rounding, _ = backward_induction(self._diagram, informed, query, self._max_memory)
        value = utility - self.expected_utility
        return value if value > rounding else 0.0

    def rank_information(
        self, before: Hashable | None = None, candidates: Any = None
    ) -> InformationValues:
        """The `value_of_information` of each candidate alone.

        By default the candidates are the observable variables that could be learnt before the
        decision, and are not known by then.
        """
        dag, decision, query = self._dag, self._open_decision(before), self._query
        earlier = dag.ancestors([decision]).intersection(self._diagram.decisions)
        barred = dag.descendants([decision]).union(earlier, *(dag.parents[d] for d in earlier))
        chosen, _ = choose_candidates(query, candidates, [*barred, *self._diagram.utilities], set())
        names, before = dag.labels(chosen), dag.variables[decision]
        values = [self.value_of_information([name], before) for name in names]
        ranked = pd.Series(values, label_index(names, "candidate"), float, "value")
        ranked = ranked.sort_values(ascending=False, kind="stable")
        return InformationValues(query, before, ranked)

    def _open_decision(self, label: Hashable | None) -> int:
        decisions = [stage.decision for stage in self._stages]
        if label is not None:
            decisions = [v for v in self._diagram.network.select([label]) if v in decisions]
        if not decisions:
            which = "There is no" if label is None else f"{label!r} is no"
            raise PgmextError(f"{which} decision that is still to be made.")
        return decisions[0]

    def _facts(self) -> dict[str, object]:
        keys = "observations", "actions", "regrets", "indifferent", "rules"
        policies = {d: {key: getattr(p, key) for key in keys} for d, p in self.policies.items()}
        return super()._facts() | {"policies": policies}

    def _blocks(self) -> Blocks:
        yield from self._opening("Decisions")
        utility = format_number(self.expected_utility, _DIGITS)
        if self.policies:
            yield f"The best policies have an expected utility of {utility}."
            yield from self._rules()
            yield from self._first_actions()
        else:
            yield f"No decision is open. The expected utility is {utility}."
        caption = "The diagram. Rectangles are decisions, and hexagons are utilities."
        yield Figure(caption, self.plot)

    def _rules(self) -> Blocks:
        rules = {d: list(islice(p.each_rule(), _SHOWN + 1)) for d, p in self.policies.items()}
        rows = [self._row(d, i, rule) for d in rules for i, rule in enumerate(rules[d][:_SHOWN])]
        yield Table(["decision", "choose", "when", "probability"], rows)
        yield (
            "At each decision, follow the first rule that applies; its probability is the chance "
            "of that. The rules hold if the earlier decisions followed theirs."
        )
        if long := self._names(d for d in rules if rules[d][_SHOWN:]):
            yield f"Only the first {_SHOWN} rules are shown for {long}. The JSON report has all."
        if idle := self._names(d for d, policy in self.policies.items() if policy.indifferent):
            yield f"No action is better than another at {idle}."

    def _row(self, decision: Hashable, index: int, rule: Rule) -> list[str]:
        conditions = ", and ".join(
            f"{self._name(name)} is {' or '.join(self._state(name, state) for state in states)}"
            for name, states in rule.conditions.items()
        )
        name, when = ("", "otherwise") if index else (self._name(decision), "always")
        action = self._state(decision, rule.action)
        return [name, action, conditions or when, format_probability(rule.probability)]

    def _first_actions(self) -> Blocks:
        """What each first action is worth, if the decision is made in only one situation."""
        first, policy = next(iter(self.policies.items()))
        if len(policy.regrets) == 1 and not policy.indifferent:
            regrets = policy.regrets.iloc[0].sort_values(kind="stable")
            totals = self.expected_utility - regrets
            totals[totals.abs() <= ROUNDING * regrets] = 0
            rows = [[self._state(first, a), format_number(x, _DIGITS)] for a, x in totals.items()]
            yield Table([self._name(first), "expected utility, at best"], rows)

    def plot(self) -> Picture:
        """Draw the diagram, with the evidence and the observations that the policies use."""
        diagram, findings, nodes = self._diagram, self.evidence | self.do, []
        for v, label in enumerate(diagram.variables):
            kind, position = diagram.kinds[v], diagram.network.annotation(v).position
            name, policy = self._name(label), self.policies.get(label)
            note = ""
            if label in findings:
                note = spell({"": Captions(diagram.network).finding(label, findings[label])})
            if policy and not policy.observations:
                action = self._state(label, policy.actions.iloc[0])
                note = "any action" if policy.indifferent else f"choose {action}"
            nodes.append(replace(_LOOKS[kind], label=name, note=note, position=position))
        used = {
            (diagram.variable(observation), diagram.variable(decision))
            for decision, policy in self.policies.items()
            for observation in policy.observations
        }
        edges = [
            Edge(u, v, BLUE if (u, v) in used else GREY, dashed=diagram.kinds[v] == "decision")
            for u, v in sorted(used.union(self._dag.edges))
        ]
        title = f"Expected utility {format_number(self.expected_utility, _DIGITS)}"
        colours = sorted({edge.colour for edge in edges if edge.dashed})
        legend = [Edge(0, 0, colour, dashed=True, label=_LEGEND[colour]) for colour in colours]
        return draw_graph(nodes, edges, title, legend)


@dataclass(frozen=True, eq=False)
class InformationValues(Advice):
    """What knowing each candidate `before` a decision would be worth: `values`, best first."""

    before: Hashable
    values: pd.Series

    def _blocks(self) -> Blocks:
        yield from self._opening(f"What is worth knowing before {self._name(self.before)}")
        if rows := [[self._name(v), format_number(x, _DIGITS)] for v, x in self.values.items()]:
            yield Table(["variable", "value"], rows)
            yield "The value is the expected utility gained by learning that variable alone."
        else:
            yield "No candidate is left to observe before it."
