"""Any product of factors, against its joint distribution written out."""

import math
from functools import cache
from itertools import chain

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmext.core import MISSING, ImpossibleEvidenceError, PgmextError
from pgmext.engine import Batch, CodedFactor, Engine, FactorModel

SEEDS = range(30)


def product(cards, factors, scope):
    ones = [(np.ones(card), [v]) for v, card in enumerate(cards)]
    return np.einsum(*chain(*ones, *((f.values, list(f.scope)) for f in factors)), list(scope))


def as_factors(cards, evidence):
    return [
        CodedFactor((v,), finding if np.ndim(finding) else np.eye(cards[v])[finding])
        for v, finding in evidence.items()
    ]


class Case:
    """Marked and unmarked factors on any scopes, and evidence that some configuration fits."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.cards = cards = rng.choice([1, 2, 2, 3], rng.integers(2, 7)).tolist()
        possible, self.factors = rng.integers(cards), []
        for _ in range(rng.integers(8)):
            scope = tuple(rng.permutation(len(cards))[: rng.integers(4)].tolist())
            shape = [cards[v] for v in scope]
            values, child = np.array(9 * rng.random(shape)), None
            if scope and rng.random() < 0.6:
                child = max(scope) if rng.random() < 0.8 else scope[0]
                values /= values.sum(scope.index(child), keepdims=True)
            else:
                values *= rng.random(shape) < 0.7
                values[tuple(possible[list(scope)])] = 4
            self.factors.append(CodedFactor(scope, values, child))
        model = FactorModel(cards, self.factors, auxiliary=int(rng.integers(2)))
        self.engine, self.shown = Engine(model), list(model.variables)
        self.evidence = {
            v: int(possible[v]) if rng.random() < 0.5 else 5 * rng.random(cards[v])
            for v in self.shown
            if rng.random() < 0.5
        }
        self.chosen = rng.permutation(self.shown)[:3].tolist()
        self.codes = np.array([rng.integers(cards[v], size=6) for v in self.shown])
        self.codes[rng.random(self.codes.shape) < rng.choice([0, 0.5], (len(self.shown), 1))] = -1
        self.rows = [{v: s for v, s in enumerate(row) if s != MISSING} for row in self.codes.T]

    def weights(self, scope, evidence):
        return product(self.cards, self.factors + as_factors(self.cards, evidence), scope)

    def posterior(self, scope, evidence):
        with np.errstate(invalid="ignore"):
            return self.weights(scope, evidence) / self.weights([], evidence)


def cases():
    return map(Case, SEEDS)


@pytest.mark.usefixtures("any_arithmetic")
class TestSingleQueries:
    def test_log_probability_is_that_of_the_weights_as_given(self):
        for case in cases():
            for evidence in ({}, case.evidence):
                total = math.exp(case.engine.log_probability(evidence))
                assert total == pytest.approx(case.weights([], evidence))

    def test_joint(self):
        for case in cases():
            expected = case.posterior(case.chosen, case.evidence)
            assert_allclose(case.engine.joint(case.chosen, case.evidence), expected, atol=1e-13)

    def test_marginals_are_of_all_but_the_auxiliary_variables(self):
        for case in cases():
            posteriors = case.engine.marginals(case.evidence)
            assert sorted(posteriors.distributions) == case.shown
            for v in case.shown:
                assert_allclose(posteriors[v], case.posterior([v], case.evidence), atol=1e-13)

    def test_gradient(self):
        for case in cases():
            _, derivatives = case.engine.gradient(case.evidence)
            findings = as_factors(case.cards, case.evidence)
            for factor, derivative in zip(case.factors, derivatives, strict=True):
                others = [other for other in case.factors if other is not factor]
                expected = product(case.cards, others + findings, factor.scope)
                assert_allclose(derivative, expected / case.weights([], case.evidence))

    def test_families(self):
        for case in cases():
            _, families = case.engine.families(case.evidence)
            for factor, family in zip(case.factors, families, strict=True):
                assert_allclose(family, case.posterior(factor.scope, case.evidence), atol=1e-13)

    @pytest.mark.parametrize("partial", [False, True])
    def test_best_configurations(self, partial):
        for case in cases():
            free = [v for v in case.shown if not isinstance(case.evidence.get(v), int)]
            chosen = case.chosen if partial else free
            weights = case.weights(chosen, case.evidence)
            ranked = list(case.engine.best_first(case.evidence, chosen if partial else None))
            expected = np.sort(weights[weights > 0])[::-1]
            assert_allclose([math.exp(value) for value, _ in ranked], expected)
            assert_allclose([weights[tuple(states.values())] for _, states in ranked], expected)


@pytest.mark.usefixtures("any_arithmetic", "either_way")
class TestBatches:
    def test_subsets_of_the_findings(self):
        for case in cases():
            known = np.random.default_rng(0).random((5, len(case.evidence))) < 0.7
            target = case.chosen[0]
            logs, posteriors = Batch(case.engine).subsets(case.evidence, known, target)
            for switches, log, posterior in zip(known, logs, posteriors.T, strict=True):
                subset = dict(
                    f for f, on in zip(case.evidence.items(), switches, strict=True) if on
                )
                assert math.exp(log) == pytest.approx(case.weights([], subset))
                assert_allclose(posterior, case.posterior([target], subset), atol=1e-13)

    def test_predictions_leave_out_each_variables_own_cell(self):
        for case in cases():
            predictions = Batch(case.engine).predictions(case.codes, case.chosen)
            for row, predicted in zip(case.rows, predictions.T, strict=True):
                others = [{u: s for u, s in row.items() if u != v} for v in case.chosen]
                expected = map(case.posterior, zip(case.chosen), others)
                assert_allclose(predicted, np.concatenate(list(expected)), atol=1e-13)

    def test_expected_counts(self):
        for case in cases():
            _, counts = Batch(case.engine).expected_counts(case.codes)
            for factor, total in zip(case.factors, counts, strict=True):
                expected = np.nansum([case.posterior(factor.scope, row) for row in case.rows], 0)
                assert_allclose(total, expected, atol=1e-12)

    def test_most_probable_completions(self):
        for case in cases():
            logs, completed = Batch(case.engine).most_probable(case.codes)
            for row, log, best in zip(case.rows, logs, completed.T, strict=True):
                weights = case.weights(case.shown, row)
                assert_allclose([math.exp(log), weights[tuple(best)]], weights.max())


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("seed", range(5))
def test_samples_follow_the_distribution(seed):
    case = Case(seed)
    codes = np.full((len(case.shown), 1500), MISSING)
    draws = Batch(case.engine).sample(codes, np.random.default_rng(0))
    expected = case.posterior(case.shown, {})
    shares = np.zeros(expected.shape)
    np.add.at(shares, tuple(draws), 1 / 1500)
    assert_allclose(shares, expected, atol=0.045)


@cache
def coupled_chain(length, size):
    """Z is 2 (4 size) ** (length - 1), and neighbours agree three times in four."""
    coupling = size * np.array([[3.0, 1.0], [1.0, 3.0]])
    factors = [CodedFactor((v, v + 1), coupling) for v in range(length - 1)]
    return Engine(FactorModel([2] * length, factors))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(("length", "size"), [(5, 1e300), (5, 1e-300), (1100, 1.0)])
def test_a_partition_function_beyond_the_floats_neither_overflows_nor_underflows(length, size):
    engine, log_half = coupled_chain(length, size), (length - 1) * math.log(4 * size)
    codes = np.full((length, 1), MISSING)
    codes[0] = 0
    logs, posteriors = Batch(engine).marginals(codes, [1])
    assert engine.log_probability({}) == pytest.approx(log_half + math.log(2), rel=1e-12)
    assert_allclose([*logs, *posteriors[:, 0]], [log_half, 0.75, 0.25])


def test_entries_six_hundred_orders_apart_in_one_factor_all_count():
    factors = [CodedFactor((0,), np.array([1e300, 1e-300])), CodedFactor((0,), np.array([0, 1.0]))]
    assert Engine(FactorModel([2], factors)).log_probability({}) == pytest.approx(math.log(1e-300))


def test_a_marked_factor_is_dropped_only_if_nothing_else_holds_its_child():
    cpd = np.full((2, 2), 0.5)
    chain = [CodedFactor((0, 1), cpd, 1), CodedFactor((1, 2), cpd, 2), CodedFactor((0,), cpd[0])]
    assert FactorModel([2] * 3, chain).relevant([0]) == [2]
    assert FactorModel([2] * 3, [*chain, CodedFactor((1,), cpd[0])]).relevant([0]) == [0, 2, 3]


def test_a_part_with_one_more_variable_keeps_the_posteriors_of_the_whole():
    link = np.array([[1.0, 2.0], [3.0, 0.5], [0.0, 4.0]])
    for case in cases():
        v, new = case.chosen[0], len(case.cards)
        factor = CodedFactor((v, new), link[: case.cards[v]])
        part, places = case.engine.model.part([v, *case.evidence], [2], [factor])
        findings = {places[u]: finding for u, finding in case.evidence.items()}
        expected = case.posterior([v], case.evidence) @ factor.values
        assert_allclose(Engine(part).joint([places[new]], findings), expected / expected.sum())


@pytest.mark.parametrize("entry", [-1, np.nan, np.inf])
def test_an_entry_that_is_no_weight_is_refused(entry):
    with pytest.raises(PgmextError, match="Factor 0 needs non-negative"):
        FactorModel([2], [CodedFactor((0,), np.array([2.0, entry]))])


def test_factors_that_allow_nothing_say_so():
    with pytest.raises(ImpossibleEvidenceError, match="no configuration"):
        Engine(FactorModel([2], [CodedFactor((0,), np.zeros(2))])).marginals({})


def read_markov(reference_data, name):
    """A UAI competition instance, and its published log10 Z."""
    words = iter((reference_data / f"markov/{name}.uai").read_text().split()[1:])

    def numbers(kind):
        return [kind(next(words)) for _ in range(int(next(words)))]

    cards = numbers(int)
    scopes = [tuple(numbers(int)) for _ in range(int(next(words)))]
    factors = [CodedFactor(s, np.reshape(numbers(float), [cards[v] for v in s])) for s in scopes]
    published = float((reference_data / f"markov/{name}.uai.PR").read_text().split()[-1])
    return FactorModel(cards, factors), published


@pytest.mark.parametrize("name", ["Alchemy_11", "CSP_12", "Grids_12", "Segmentation_11"])
def test_published_partition_functions(name, reference_data):
    model, published = read_markov(reference_data, name)
    log_z = Engine(model).log_probability({})
    assert log_z / math.log(10) == pytest.approx(published, rel=1e-5)
