import json
import re
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.bridge import to_model
from pgmext.core import Diagram, TooLargeError, encode_evidence
from pgmext.reference.diagrams import expected_utility
from pgmext.report import Sentence, Table
from tests.decisions.cases import Case, weigh_findings
from tests.decisions.diagrams import awkward_diagram, filled, oil, process, solve


class Problem:
    """A random diagram with some decisions made, and findings of every kind."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.diagram = diagram = awkward_diagram(rng)
        self.network = network = diagram.network
        self.axes = axes = list(range(len(diagram)))
        made = [d for d in diagram.decisions if rng.random() < 0.15]
        self.open = [d for d in diagram.decisions if d not in made]
        self.findings = network.decode({d: rng.integers(network.cards[d]) for d in made})
        joint = np.einsum(*(x for v in axes for x in (network.cpds[v], network.family(v))), axes)
        for d, action in network.encode(self.findings).items():
            joint = joint * self.spread(np.eye(network.cards[d])[action], [d])
        self.chance = [v for v in axes if diagram.kinds[v] == "chance"]
        later = network.descendants(self.open)
        seen = [v for v in self.chance if v not in later and rng.random() < 0.25]
        findings, self.joint = weigh_findings(rng, network, joint, seen)
        self.findings |= findings
        self.evidence = encode_evidence(network, self.findings)
        self.order = [diagram.variables[d] for d in diagram.decisions]
        self.solution = solve(diagram, self.findings, order=self.order)

    def spread(self, values, scope):
        return np.einsum(np.ones(self.network.cards), self.axes, values, list(scope), self.axes)

    def best(self, evidence=(), seen=(), before=None):
        """By enumeration, with more `evidence`, or with more `seen` before a decision."""
        diagram, network = self.diagram, self.network
        parents = [{*p, *seen} if v == before else p for v, p in enumerate(diagram.parents)]
        arrays = [diagram.utilities.get(v, network.cpds[v]) for v in self.axes]
        informed = Diagram(diagram.variables, network.states, diagram.kinds, parents, arrays)
        return expected_utility(informed, diagram.decisions, self.evidence | dict(evidence))

    def printed_rules(self):
        """For each open decision, its rows in the report: the action, where it applies, chance."""
        table = next(b for b in self.solution.report().blocks if isinstance(b, Table))
        rules, network = {}, self.network
        for name, action, when, chance in table.rows:
            if name:
                d, left = network.variable(name), np.ones(network.cards, bool)
            applies = left.copy()
            for variable, states in re.findall(r"(v\d) is ((?:\d(?: or )?)+)", when):
                v = network.variable(variable)
                allowed = [str(state) in states.split(" or ") for state in network.states[v]]
                applies &= self.spread(np.array(allowed, float), [v]) > 0
            left &= ~applies
            taken = self.spread(np.eye(network.cards[d])[network.state(d, int(action))], [d])
            rules.setdefault(d, []).append((taken, applies, float(chance.lstrip(">"))))
        return rules

    def followed(self):
        """The joint distribution if the rules are followed as they are printed."""
        joint = self.joint
        for rules in self.printed_rules().values():
            joint = joint * sum(taken * applies for taken, applies, _ in rules)
        return joint / joint.sum()


@cache
def problems():
    return [Problem(seed) for seed in range(300)]


def with_decisions():
    return [p for p in problems() if p.open and "Only the first" not in str(p.solution)]


def test_the_expected_utility_equals_enumeration():
    for problem in problems():
        assert problem.solution.expected_utility == pytest.approx(problem.best(), abs=1e-12)


def test_logarithms_give_the_same_expected_utility(monkeypatch):
    monkeypatch.setattr("pgmext.decisions.expectation.FLOOR", np.inf)
    for problem in problems():
        solution = solve(problem.diagram, problem.findings, order=problem.order)
        assert solution.expected_utility == pytest.approx(problem.best(), abs=1e-12)


def test_following_the_printed_rules_earns_the_expected_utility():
    for problem in with_decisions():
        diagram = problem.diagram
        total = sum(problem.spread(u, diagram.parents[v]) for v, u in diagram.utilities.items())
        assert (problem.followed() * total).sum() == pytest.approx(problem.best(), abs=1e-12)


def test_each_rule_is_the_first_to_apply_as_often_as_is_printed_and_sometimes():
    conditional = 0
    for problem in with_decisions():
        joint = problem.followed()
        for rules in problem.printed_rules().values():
            conditional += len(rules) > 1
            for _, applies, chance in rules:
                assert 0 < chance == pytest.approx(joint[applies].sum(), rel=6e-3)
    assert conditional > 30


def test_a_policy_uses_only_what_is_known_and_needs_all_that_it_uses():
    for problem in with_decisions():
        diagram, known = problem.diagram, set()
        for d in diagram.decisions:
            known |= {diagram.variables[v] for v in diagram.parents[d]}
            if policy := problem.solution.policies.get(diagram.variables[d]):
                assert known.issuperset(policy.observations)
                for name in policy.observations:
                    rest = [other for other in policy.observations if other != name]
                    groups = policy.actions.groupby(rest or (lambda _: 0))
                    assert groups.nunique().max() > 1
            known.add(diagram.variables[d])


def test_the_actions_are_those_that_the_rules_take_wherever_they_can_arise():
    for problem in with_decisions():
        joint, network = problem.followed(), problem.network
        for name, policy in problem.solution.policies.items():
            scope = network.select([*policy.observations, name])
            taken = np.argwhere(np.einsum(joint, problem.axes, scope))
            rows = [
                tuple(network.decode(dict(zip(scope, row, strict=True))).values()) for row in taken
            ]
            listed = policy.actions.rename("action").reset_index(drop=not policy.observations)
            assert list(pd.DataFrame(listed).itertuples(index=False, name=None)) == rows


def test_each_first_action_is_worth_at_best_what_is_printed():
    shown = 0
    for problem in with_decisions():
        for table in [b for b in problem.solution.report().blocks if isinstance(b, Table)][1:]:
            shown, first = shown + 1, problem.open[0]
            for action, value in table.rows:
                best = problem.best({first: problem.network.state(first, int(action))})
                assert float(value) == pytest.approx(best, rel=1e-3, abs=1e-12)
    assert shown > 20


def test_where_no_action_is_better_any_may_be_forced_at_no_loss():
    claims = 0
    for problem in with_decisions():
        texts = [b.text for b in problem.solution.report().blocks if isinstance(b, Sentence)]
        for names in re.findall(r"better than another at (.*?)\.", " ".join(texts)):
            for d in problem.network.select(names.split(", ")):
                claims += problem.network.cards[d] > 1
                for action in range(problem.network.cards[d]):
                    assert problem.best({d: action}) == pytest.approx(problem.best(), abs=1e-12)
    assert claims > 20


def test_the_value_of_information_equals_enumeration():
    positive = 0
    for problem in with_decisions():
        before = problem.open[-1 if len(problem.chance) % 2 else 0]
        ranking = problem.solution.rank_information(problem.diagram.variables[before])
        for name, value in ranking.values.items():
            gain = (
                problem.best(seen=[problem.network.variable(name)], before=before) - problem.best()
            )
            assert value == (pytest.approx(gain) if gain > 1e-12 else 0)
            positive += value > 0
    assert positive > 20


def test_an_order_is_asked_for_exactly_where_no_path_joins_two_decisions():
    for problem in problems():
        diagram = problem.diagram
        if all(b in diagram.descendants([a]) for a, b in pairwise(diagram.decisions)):
            assert solve(diagram, problem.findings).expected_utility == pytest.approx(
                problem.best()
            )
        else:
            with pytest.raises(px.PgmextError, match=r"decided first\. Give the order"):
                solve(diagram, problem.findings)


def test_the_order_given_decides_who_knows_what():
    graph = {"X": [], "Da": ["X"], "Db": [], "U": ["X", "Db"]}
    diagram = filled(np.random.default_rng(0), graph)
    table = diagram.network.cpds[0][:, None] * diagram.utilities[3]
    assert solve(diagram, order=["Da", "Db"]).expected_utility == pytest.approx(table.max(1).sum())
    assert solve(diagram, order=["Db", "Da"]).expected_utility == pytest.approx(table.sum(0).max())


@pytest.mark.parametrize("intervene", [False, True])
def test_a_diagram_of_one_decision_agrees_with_decide(intervene):
    for case in (Case(seed, intervene) for seed in range(30)):
        if case.set not in case.variables:
            name = case.sets or "act"
            gains = {"gain": -case.loss.rename_axis(index=name)}
            solution = px.InfluenceDiagram(case.network, {name: []}, gains).solve(case.findings)
            assert solution.expected_utility == pytest.approx(-case.risks()[0].min())


def test_the_oil_wildcatter_tests_and_drills_unless_the_result_is_diffuse():
    model, decisions, utilities = oil()
    solution = px.InfluenceDiagram(to_model(model), decisions, utilities).solve()
    result = json.loads(solution.render("json"))
    assert result["expected_utility"] == pytest.approx(22.5)
    assert result["policies"]["Drill"]["rules"] == [
        {"action": "no", "conditions": {"Result": ["diffuse"]}, "probability": pytest.approx(0.41)},
        {"action": "yes", "conditions": {}, "probability": pytest.approx(0.59)},
    ]


def test_regrets_hold_off_the_best_path_and_leave_out_the_impossible():
    regrets = px.InfluenceDiagram(*oil()).solve().policies["Drill"].regrets
    assert len(regrets) == 4
    assert regrets.loc["no", "none"].tolist() == pytest.approx([0, 20])


def test_a_finding_downstream_of_a_decision_that_is_made_counts():
    solution = px.InfluenceDiagram(*oil()).solve({"Test": "yes", "Result": "closed"})
    assert (solution.expected_utility, list(solution.policies)) == (pytest.approx(77.5), ["Drill"])


def test_setting_an_effect_says_nothing_of_its_cause():
    solution = px.InfluenceDiagram(*oil()).solve(do={"Result": "closed"})
    assert solution.expected_utility == pytest.approx(20)


def test_several_variables_are_valued_together():
    xor = 1.0 * (np.indices((2, 2, 2)).sum(axis=0) % 2)
    kinds, arrays = ["chance", "chance", "decision", "utility"], [[0.5, 0.5]] * 2 + [None, xor]
    solution = solve(Diagram("XYDU", ["ab"] * 4, kinds, [(), (), (), (0, 1, 2)], arrays))
    assert [solution.value_of_information(seen) for seen in ("X", ["X", "Y"])] == [0, 0.5]


def test_a_long_chain_remembers_only_the_last_state():
    diagram = filled(np.random.default_rng(0), process(500))
    solution, value = solve(diagram, max_memory=2**20), np.zeros(3)
    for t in reversed(range(500)):
        moves = diagram.network.cpds[diagram.variable(f"S{t + 1}")]
        value = (moves * (diagram.utilities[diagram.variable(f"U{t}")] + value)).sum(2).max(1)
    assert solution.expected_utility == pytest.approx(diagram.network.cpds[0] @ value)
    assert list(solution.policies["D499"].regrets.index.names) == ["S499"]


@pytest.mark.parametrize(("count", "scale"), [(1201, 1), (201, 1e-200)])
def test_findings_that_make_the_sums_underflow_still_count(count, scale):
    sign = [[0.2, 0.8], [0.1, 0.9]]
    opposite = sign[::-1]
    names, kinds = ["X", "D", "U", *range(count)], ["chance", "decision", "utility"]
    arrays = [[0.5, 0.5], None, scale * np.eye(2), *[sign, opposite] * (count // 2), sign]
    parents = [(), (), (0, 1), *[(0,)] * count]
    diagram = Diagram(names, ["ab"] * len(names), kinds + ["chance"] * count, parents, arrays)
    solution = solve(diagram, dict.fromkeys(range(count), "a"))
    assert solution.expected_utility / scale == pytest.approx(2 / 3)


def test_utilities_in_any_order_keep_a_tree_narrow():
    rng, graph = np.random.default_rng(0), {"D": [], "X1": ["D"]}
    graph |= {f"X{i}": [f"X{i // 2}"] for i in range(2, 512)}
    graph |= {f"U{i}": [f"X{i}"] for i in rng.permutation(range(256, 512))}
    diagram = filled(rng, graph)
    reach = {0: np.eye(3)}
    for v in range(1, 512):
        reach[v] = reach[v // 2] @ diagram.network.cpds[v]
    expected = sum(reach[diagram.parents[u][0]] @ x for u, x in diagram.utilities.items())
    assert solve(diagram, max_memory=2**16).expected_utility == pytest.approx(expected.max())


def test_many_utilities_in_one_query_add_up():
    graph = {"D": [], "X": ["D"]} | {f"U{i}": ["X"] for i in range(70)}
    diagram = filled(np.random.default_rng(0), graph)
    expected = diagram.network.cpds[1] @ sum(diagram.utilities.values())
    assert solve(diagram).expected_utility == pytest.approx(expected.max())


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_huge_penalty_that_is_avoided_costs_no_precision(scale):
    utility = scale * np.array([[-1e30, -1e30], [1, 2], [1, 2.001]])
    kinds, arrays = ["decision", "chance", "utility"], [None, [0.5, 0.5], utility]
    solution = solve(Diagram("DXU", ["abc", "ab", ""], kinds, [(), (), (0, 1)], arrays))
    assert solution.expected_utility / scale == pytest.approx(1.5005, rel=1e-12)
    assert solution.policies["D"].actions.item() == "c"


def test_a_history_that_all_matters_is_refused_by_name():
    with pytest.raises(TooLargeError, match="The policy of 'D39', on 79 observations, needs"):
        solve(filled(np.random.default_rng(0), process(40, hidden=True)))


def test_a_report_cuts_a_long_policy_short_and_says_so():
    seen = list("VWXY")
    solution = solve(
        filled(np.random.default_rng(0), dict.fromkeys(seen, ()) | {"D": seen, "U": [*seen, "D"]})
    )
    assert "Only the first 12 rules are shown for D" in str(solution)
    assert len(solution.to_dict()["policies"]["D"]["rules"]) > 12


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (
            lambda d: d.solve({"Result": "open"}),
            "'Result' cannot be known before 'Test' is decided",
        ),
        (lambda d: d.solve({"Result": "open", "Test": "no"}), "probability zero"),
        (lambda d: d.solve({"Cost": 0}), "'Cost' is a utility node"),
        (lambda d: d.solve(order=["Drill", "Test"]), "cannot be made in that order"),
        (lambda d: d.solve(order=["Oil", "Test"]), "'Oil' is a chance node"),
        (lambda d: d.solve(order={"Drill", "Test"}), "A set has no order"),
        (lambda d: d.solve(max_memory="1GB"), "must be a number of bytes"),
        (lambda d: d.solve(max_memory=100), "limit is 100 bytes"),
        (lambda d: d.solve().value_of_information("Result"), "'Result' comes after 'Test'"),
        (lambda d: d.solve().value_of_information("Test", "Drill"), "'Test' is a decision node"),
        (lambda d: d.solve({"Test": "no"}).value_of_information("Oil", "Test"), "still to be made"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(ask, message):
    with pytest.raises(px.PgmextError, match=message):
        ask(px.InfluenceDiagram(*oil()))


def cost(**values):
    return {"Cost": pd.Series(values).rename_axis("Test")}


@pytest.mark.parametrize(
    ("decisions", "utilities", "message"),
    [
        (["Test"], cost(yes=1, no=0), "Give decisions as"),
        ({"Tset": []}, cost(yes=1, no=0), "Did you mean 'Test'"),
        ({"Test": ["Result"]}, cost(yes=1, no=0), "cycle"),
        ({"Oil": ["Cost"]}, cost(yes=1, no=0), "Unknown variable 'Cost'"),
        ({"Test": []}, cost(yes=1), "utility 'Cost' has no value for Test=no"),
        ({"Test": []}, cost(yes="dear", no=0), "'Cost' when Test=yes is dear; it must be a f"),
        ({"Test": []}, {"Cost": pd.Series({"yes": 1, "no": 0})}, "axes are named"),
        ({"Test": []}, {}, "no utility"),
    ],
)
def test_a_bad_diagram_is_named(decisions, utilities, message):
    with pytest.raises(px.PgmextError, match=message):
        px.InfluenceDiagram(oil()[0], decisions, utilities).solve()


def test_the_picture_shows_every_node_and_each_unconditional_choice():
    figure = px.InfluenceDiagram(*oil()).solve({"Oil": "wet"}).plot()
    texts = {text.get_text() for text in figure.axes[0].texts}
    assert texts == {
        *["Oil", "Test", "Result", "Drill", "Cost", "Profit", "=wet"],
        "choose no",
        "choose yes",
    }


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OilWildcatter.xml", 22.5),
        ("decAsia.xml", 47.55222),
        ("Pinball.xdsl", 276.25),
        ("car_buyer.net", 42.8),
        ("venture.xdsl", 500),
    ],
)
def test_files_of_other_tools_have_their_known_values(reference_data, name, value):
    solution = px.read_diagram(reference_data / "diagrams" / name).solve()
    assert solution.expected_utility == pytest.approx(value, abs=1e-4)


def test_the_legend_has_only_the_kinds_of_arc_that_are_drawn():
    figure = px.InfluenceDiagram(*oil()).solve({"Oil": "wet"}).plot()
    assert [text.get_text() for text in figure.legends[0].texts] == ["known by then"]
