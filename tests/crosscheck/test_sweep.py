import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteMLE

import pgmext as px
from pgmext.bridge import to_model
from pgmext.core import Network
from pgmext.crosscheck import sweep
from pgmext.crosscheck.copies import copy_of
from pgmext.crosscheck.guard import Budget, guarded
from tests.crosscheck.cases import AB, COLLIDER, TWINS, network, nudged, plant, require_fault, rows


@pytest.fixture(autouse=True)
def without_bif(monkeypatch):
    """pgmpy's BIF reader takes a second to start. The command's own test has it."""
    monkeypatch.delitem(sweep.MOST_ENTRIES, "bif")


class Nudged(px.ExactInference):
    def query(self, variables, evidence=None):
        return nudged(super().query(variables, evidence))


class Deaf(px.ExactInference):
    def query(self, variables, evidence=None):
        return super().query(variables, dict(list(evidence.items())[1:]))


class Backwards(px.ExactInference):
    def query(self, variables, evidence=None):
        factor = super().query(variables, evidence)
        factor.values = factor.values[::-1]
        return factor


class Transposed(px.ExactInference):
    def __init__(self, model):
        super().__init__(transposed(model))


def transposed(model):
    table = model.get_cpds("C")
    table.values = table.values.swapaxes(1, 2)
    return model


def test_a_plain_network_and_its_data_pass_every_kind_of_call():
    log = px.cross_check(network(COLLIDER), rows())
    assert log.ok and not log.raised
    agreed = {outcome.call for outcome in log.outcomes if outcome.status == "agreed"}
    assert {name.removeprefix("DiscreteBayesianNetwork.") for name in agreed} >= {
        "VariableElimination.query", "VariableElimination.max_marginal", "predict",
        "BeliefPropagation.map_query", "CausalInference.query", "predict_probability",
        "is_dconnected", "DiscreteMLE.fit", "DiscreteEM.fit", "fit_update", "K2.local_score",
        "GSq.run_test", "save and load net", "save and load xdsl", "save and load xmlbif",
    }  # fmt: skip


def test_a_chain_is_saved_and_loaded_as_uai_although_it_loses_its_labels():
    log = px.cross_check(network({"Z": ("", [0.2]), "A": ("Z", [0.1, 0.7])}, ["no", "yes"]))
    assert log.to_dict()["calls"]["save and load uai"]["agreed"] == 1


def test_repeated_tables_are_found_out():
    require_fault("equal-factors")
    log = px.cross_check(network(TWINS))
    assert {disagreement.fault for disagreement in log.disagreements} == {"equal-factors"}


def test_a_small_probability_that_a_file_loses_is_found_out():
    require_fault("net-small-probability")
    log = px.cross_check(network({**AB, "A": ("", [1e-10])}))
    assert "net-small-probability" in [disagreement.fault for disagreement in log.disagreements]


def test_pgmexts_engine_agrees():
    log = px.cross_check(px.example_network("alarm"), engine=px.ExactInference)
    assert log.agreed == len(log.outcomes) > 40


@pytest.mark.parametrize("engine", [Nudged, Deaf, Backwards, Transposed])
def test_an_error_planted_in_an_engine_is_caught(engine):
    log = px.cross_check(network(COLLIDER), engine=engine)
    assert {disagreement.fault for disagreement in log.disagreements} == {None}


def test_an_error_planted_in_an_estimator_is_caught(monkeypatch):
    plant(monkeypatch, DiscreteMLE, "fit", lambda fit: nudged(fit.parameters_[0]) and fit)
    log = px.cross_check(network(COLLIDER), rows())
    assert "DiscreteMLE.fit" in [disagreement.call for disagreement in log.disagreements]


def reversed_states(model):
    model.get_cpds("C").values = model.get_cpds("C").values[::-1]
    return model


def lost_table(model):
    model.cpds.pop()
    return model


@pytest.mark.parametrize(
    "spoil", [lambda m: nudged(m.get_cpds("C")) and m, transposed, reversed_states, lost_table]
)
@pytest.mark.parametrize("filetype", ["net", "xmlbif"])
def test_an_error_planted_in_a_file_is_caught(spoil, filetype, monkeypatch):
    load = DiscreteBayesianNetwork.load
    spoiled = staticmethod(lambda *args, **options: spoil(load(*args, **options)))
    call = next(
        c
        for c in sweep._files(copy_of(network(COLLIDER)))
        if getattr(c, "name", "").endswith(filetype)
    )
    assert call.retry()[1].agrees
    monkeypatch.setattr(DiscreteBayesianNetwork, "load", spoiled)
    assert not call.retry()[1].agrees


def test_the_seed_alone_decides_the_questions():
    def subjects(seed):
        log = px.cross_check(network(COLLIDER), seed=seed, engine=Nudged)
        return [found.subject for found in log.disagreements]

    assert subjects(1) == subjects(1) != subjects(2)


def test_the_callers_model_and_data_are_left_alone():
    model, data = network(COLLIDER), rows()
    px.cross_check(model, data)
    assert data.equals(rows()) and px.compare_networks(model, network(COLLIDER)).ok


def test_columns_that_do_not_match_the_network_are_named():
    text = str(px.cross_check(network(COLLIDER), rows().drop(columns="C").assign(id=1)))
    assert "were left out: id" in text and "no values for C" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"engine": "VariableElimination"}, "must be a class"),
        ({"engine": px.ExactInference, "data": rows()}, "one or the other"),
        ({"engine": type("Broken", (), {"query": len})}, "No answer of Broken"),
        ({"data": rows().head(0)}, "no rows"),
        ({"data": [1, 2]}, "DataFrame"),
        ({"data": rows().assign(A=7)}, "Unknown state 7"),
        ({"max_memory": "1GB"}, "number of bytes"),
        ({"seed": -1}, "seed must be a whole number of at least 0, not -1"),
        ({"seed": "one"}, "seed must be a whole number of at least 0, not 'one'"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(px.PgmextError, match=message):
        px.cross_check(network(COLLIDER), **arguments)


@pytest.mark.parametrize("method", ["query", "map_query"])
def test_pgmpy_is_stopped_before_it_builds_a_huge_table(method):
    require_fault("map-joint")
    coins = Network(map(str, range(30)), [[0, 1]] * 30, [()] * 30, np.full((30, 2), 0.5))
    ask = getattr(VariableElimination(to_model(coins)), method)
    with pytest.raises(px.TooLargeError, match="entries"), guarded(Budget(2**20, 1e9)):
        ask(list(coins.variables))


def test_pgmpy_is_stopped_before_it_orders_a_long_chain():
    chain = network({i: ([i - 1], [0.1, 0.8]) if i else ([], [0.5]) for i in range(100)})
    with pytest.raises(px.TooLargeError, match="too long"), guarded(Budget(2**20, 1e6)):
        VariableElimination(chain).map_query([99])


def test_the_guard_is_lifted_afterwards():
    with guarded(Budget(1, 1)):
        pass
    engine = VariableElimination(network(AB))
    assert engine.query(["B"]).values == pytest.approx([0.74, 0.26])


def test_an_engine_that_raises_on_some_questions_does_not_pass():
    class Picky(px.ExactInference):
        def map_query(self, variables, evidence=None):
            raise KeyError

    log = px.cross_check(network(COLLIDER), engine=Picky)
    assert log.agreed and not log


@pytest.mark.parametrize(
    ("first", "reason"),
    [([None] * 4, "no values for A"), ([None, None, 0, 1], "No row is complete")],
)
def test_data_with_no_complete_row_skips_the_fits_and_says_why(first, reason):
    data = pd.DataFrame({"A": first, "B": [0, 1, None, None]}, dtype=object)
    log = px.cross_check(network(AB), data)
    assert reason in str(log) and not any(outcome.missed for outcome in log.outcomes), log
