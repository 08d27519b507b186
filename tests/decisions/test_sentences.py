"""Each sentence of a decision or a ranking, against the full joint distribution.

The cases have findings of every kind, and interventions.
"""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import pgmext as px
from pgmext.core import Annotation, Network
from pgmext.report import Heading, Sentence, Table
from tests.decisions.cases import Case, treatment, weigh_findings
from tests.networks import awkward_network, gene, naive_bayes


class World:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.network = network = awkward_network(rng, most=6)
        codes = list(range(len(network)))
        self.about = rng.permutation(codes)[: rng.integers(1, 3)].tolist()
        self.targets = [network.variables[v] for v in self.about]
        forced = {v: rng.integers(network.cards[v]) for v in codes if rng.random() < 0.15}
        self.do = network.decode(forced)
        operands = []
        for v in codes:
            certain = v in forced and [np.eye(network.cards[v])[forced[v]], [v]]
            operands += certain or [network.cpds[v], network.family(v)]
        joint = np.einsum(*operands, codes)
        seen = [v for v in codes if v not in forced and rng.random() < 0.4]
        self.evidence, joint = weigh_findings(rng, network, joint, seen)
        self.joint = joint / joint.sum()
        self.losses = rng.integers(-3, 4, (rng.integers(1, 4), np.prod(network.shape(self.about))))
        columns = pd.MultiIndex.from_product(
            [network.states[v] for v in self.about], names=self.targets
        )
        self.loss = pd.DataFrame(self.losses, list("xyz")[: len(self.losses)], columns)
        self.chances = np.einsum(self.joint, codes, self.about).ravel()
        self.risks = pd.Series(self.losses @ self.chances, self.loss.index)
        self.costs = {name: rng.choice([0, 0.0137]) for name in network.variables}

    def pair(self, name):
        """The joint of the targets' configurations and a candidate."""
        axes = [*self.about, self.network.variable(name)]
        joint = np.einsum(self.joint, range(len(self.network)), axes)
        return joint.reshape(len(self.chances), -1)

    def bits(self, name):
        pair = self.pair(name)
        a, b, both = (entropy(p, base=2) for p in (pair.sum(0), pair.sum(1), pair.ravel()))
        return a + b - both

    def fall(self, name):
        return self.risks.min() - (self.losses @ self.pair(name)).min(axis=0).sum()

    def decision(self):
        return px.decide(self.network, self.loss, self.evidence, do=self.do)

    def by_bits(self):
        return px.next_measurement(self.network, self.targets, None, self.evidence, do=self.do)

    def by_risk(self):
        return px.next_measurement(
            self.network, None, self.loss, self.evidence, costs=self.costs, do=self.do
        )


def text_of(result):
    return " ".join(b.text for b in result.report().blocks if isinstance(b, Heading | Sentence))


@cache
def cases(ask):
    return [(world, ask(world)) for world in map(World, range(200))]


def claims(ask, pattern):
    """Each world whose report matches, with the result and the groups. There must be some."""
    matches = [(w, result, re.search(pattern, text_of(result))) for w, result in cases(ask)]
    matches = [(world, result, *match.groups()) for world, result, match in matches if match]
    assert len(matches) >= 5
    return matches


def printed(number):
    return pytest.approx(number, rel=6e-3, abs=1e-12)


def test_a_risk_is_the_loss_averaged_over_the_posterior():
    for world, decision, about in claims(World.decision, r"over the posterior of (.*?)\."):
        assert about.split(", ") == world.targets
        assert decision.risks.to_dict() == pytest.approx(world.risks.to_dict())


def test_the_best_action_leads_by_what_is_said():
    for world, _, action, lead in claims(World.decision, r"is (\w): its risk is (\S+) below"):
        assert float(lead) == printed(world.risks.drop(action).min() - world.risks[action])
        assert float(lead) > 1e-12


def test_tied_actions_are_all_those_of_least_risk():
    for world, _, tied in claims(World.decision, r"tied for the least risk: (.*?)\."):
        assert tied.split(", ") == list(world.risks.index[world.risks < world.risks.min() + 1e-12])


def test_the_only_action_has_no_rival():
    for world, _, action in claims(World.decision, r"The only action is (\w)"):
        assert list(world.loss.index) == [action]


def test_setting_a_variable_leaves_all_but_its_effects_alone():
    untouched = 0
    for case in (Case(seed, intervene=True) for seed in range(100)):
        if case.later.isdisjoint(case.variables):
            decision = px.decide(case.network, case.loss, case.findings, case.sets)
            assert "says nothing of its causes" in text_of(decision)
            untouched += 1
            plain = px.reference.posterior(case.network, case.variables, case.evidence).ravel()
            assert np.allclose(decision.chances, plain)
    assert untouched > 5


def test_the_findings_said_to_follow_the_action_are_those_downstream_of_it():
    said = 0
    for case in (Case(seed, intervene=True) for seed in range(60)):
        network = case.network
        others = [v for v in range(len(network)) if v != case.set]
        findings = {network.variables[v]: dict.fromkeys(network.states[v], 0.5) for v in others}
        text = text_of(px.decide(network, case.loss, findings, case.sets))
        names = re.findall(r"v\d", "".join(re.findall("can change (.*), so", text)))
        assert set(network.select(names)) == case.later - {case.set}
        said += bool(names)
    assert said > 5


def test_bits_are_the_uncertainty_removed_from_all_the_targets():
    for world, ranking in claims(World.by_bits, "Bits are the uncertainty"):
        expected = {name: world.bits(name) for name in ranking.values.index}
        assert ranking.values.to_dict() == pytest.approx(expected, abs=1e-12)


def test_the_uncertainty_left_is_the_entropy():
    for world, _, bits in claims(World.by_bits, r"left in .* is (\S+) bits"):
        assert float(bits) == printed(entropy(world.chances, base=2))


def test_what_could_say_nothing_is_independent_of_the_targets():
    for world, _, names in claims(World.by_bits, r"measuring (?:any one of )?(.*) alone could say"):
        assert max(map(world.bits, names.split(", "))) < 1e-12


def test_the_value_is_the_loss_saved_less_the_cost():
    for world, ranking in claims(World.by_risk, "Its value is that less its cost"):
        expected = {name: world.fall(name) - world.costs[name] for name in ranking.values.index}
        assert ranking.values.to_dict() == pytest.approx(expected, abs=1e-12)


def test_the_measurement_advised_is_the_most_valuable_and_pays():
    for world, ranking, best in claims(World.by_risk, r"Measure (\w+) next"):
        values = {name: world.fall(name) - world.costs[name] for name in ranking.values.index}
        assert values[best] > max(1e-12, max(values.values()) - 1e-12)


def test_no_measurement_pays_where_none_is_worth_making():
    for world, ranking in claims(World.by_risk, "No single measurement"):
        assert all(world.fall(name) < world.costs[name] + 1e-12 for name in ranking.values.index)


def test_no_candidate_is_left_only_where_every_other_variable_is_certain():
    for world, _ in claims(World.by_bits, "No candidate is left"):
        for name in set(world.network.variables) - set(world.targets):
            assert np.count_nonzero(world.pair(name).sum(axis=0)) == 1


def test_what_could_not_change_the_action_leaves_it_best_after_every_result():
    pattern = r"best action is (\w).*measuring (?:any one of )?(.*) alone could change"
    for world, _, action, names in claims(World.by_risk, pattern):
        for name in names.split(", "):
            risks = world.losses @ world.pair(name)
            assert risks["xyz".index(action)] == pytest.approx(risks.min(axis=0))


def test_certainty_is_worth_the_risk_less_the_least_loss():
    for world, _, worth in claims(World.by_risk, r"would be worth (\S+)\."):
        assert float(worth) == printed(world.risks.min() - world.losses.min(0) @ world.chances)


def test_rows_not_shown_are_counted():
    ranking = px.next_measurement(naive_bayes(13), 0)
    assert "Not shown: 3 more, of no greater value." in text_of(ranking)


def test_a_report_names_its_model_and_all_its_evidence():
    network = naive_bayes(8)
    network.name = "votes"
    text = text_of(px.next_measurement(network, 0, None, dict.fromkeys(range(1, 7), 1), do={7: 0}))
    assert "in votes" in text
    assert "do(7=0), 1=1, 2=1, 3=1, 4=1, 5=1, 6=1." in text


def annotated(**notes):
    network = gene()
    notes = {network.variable(name): note for name, note in notes.items()}
    return Network(network.variables, network.states, network.parents, network.cpds, "", notes)


@pytest.mark.parametrize(
    ("notes", "reason"),
    [
        ({"C": Annotation(latent=True)}, "being latent"),
        (
            {"B": Annotation(role="observation")},
            "since the model marks only others as observations",
        ),
    ],
)
def test_only_observable_variables_are_offered_unless_others_are_named(notes, reason):
    network = annotated(**notes)
    ranking = px.next_measurement(network, "A")
    assert list(ranking.values.index) == ["B"]
    assert f"Not considered, {reason}: C." in text_of(ranking)
    assert "name them as candidates" in text_of(ranking)
    assert px.next_measurement(network, "A", candidates=["C"]).best == "C"


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_the_report_names_a_variable_that_has_a_cost_and_is_no_candidate(kind):
    costs = kind({"B": 1, "C": 1})
    ranking = px.next_measurement(gene(), loss=treatment(), candidates=["C"], costs=costs)
    assert "Not considered, though given a cost: B." in text_of(ranking)


def test_the_cost_of_a_measurement_already_made_passes_without_remark():
    ranking = px.next_measurement(gene(), None, treatment(), {"B": "active"}, costs={"B": 1})
    assert "Not considered" not in text_of(ranking)


def test_reports_show_captions_and_results_keep_names():
    network = annotated(A=Annotation("Flu"), C=Annotation("Fever", state_captions=("high", "low")))
    ranking = px.next_measurement(network, loss=treatment())
    (table,) = (block for block in ranking.report().blocks if isinstance(block, Table))
    assert (ranking.best, table.rows[0][::2]) == ("C", ["Fever", "treat if high; wait if low"])
    assert "given Fever=high" in text_of(px.decide(network, treatment(), {"C": "active"}))


def test_a_caption_that_two_variables_share_is_not_shown():
    network = annotated(B=Annotation("Test"), C=Annotation("Test"))
    assert "Measure C next" in text_of(px.next_measurement(network, "A"))


def test_a_variable_cannot_be_set_by_both_the_action_and_do():
    with pytest.raises(px.PgmextError, match="set by the action and fixed by do"):
        px.decide(gene(), treatment().iloc[0], sets="B", do={"B": "active"})
