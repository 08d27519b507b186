import json
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import pgmext as px
from pgmext import reference
from pgmext.core import Network
from pgmext.io import find_network
from tests.networks import awkward_network, gene, random_evidence

ON = "active"


def moved(network, entry, t):
    """The network with one entry set to `t`, and the rest of its distribution in proportion."""
    v, given = network.variable(entry.variable), network.encode(entry.given)
    state = network.state(v, entry.state)
    cpds = [table.copy() for table in network.cpds]
    distribution = cpds[v][tuple(given[u] for u in network.parents[v])]
    distribution[state] = 0
    if not distribution.any():
        distribution[:] = np.arange(len(distribution)) != state
    distribution *= (1 - t) / distribution.sum()
    distribution[state] = t
    return network.with_cpds(cpds)


def cases(count, entries=6):
    """Random queries, each with its most influential entry and a few others."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        network = awkward_network(rng, most=6)
        target = int(rng.integers(len(network)))
        evidence = {v: s for v, s in random_evidence(rng, network).items() if v != target}
        state = int(rng.integers(network.cards[target]))
        result = px.sensitivity(network, network.decode({target: state}), network.decode(evidence))
        rows = list(result.table.itertuples())
        for rank in [0, *rng.permutation(len(rows))[:entries]] if rows else ():

            def posterior(t, network=network, entry=rows[rank], target=target, evidence=evidence):
                return reference.posterior(moved(network, entry, t), [target], evidence)

            yield result, rows[rank], posterior, state


def test_derivatives_match_finite_differences():
    ends = set()
    for _, entry, posterior, state in cases(40):
        h = (
            1e-7 if entry.value < 0.5 else -1e-7
        )  # one-sided, so that entries rank 0 and 1 count too
        here, near, far = (posterior(entry.value + n * h)[state] for n in range(3))
        slope = (4 * near - 3 * here - far) / (2 * h)
        assert entry.derivative == pytest.approx(slope, rel=1e-4, abs=1e-6)
        if entry.derivative:
            ends.add(entry.value)
    assert {0, 1} <= ends


def test_the_curve_is_exact_over_the_whole_interval():
    for result, entry, posterior, state in cases(30):
        curve = result.curve(entry.variable, entry.state, entry.given)
        for t in (0, 0.37, 1):
            try:
                expected = posterior(t)[state]
            except px.ImpossibleEvidenceError:
                expected = np.nan
            assert curve(t) == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_the_most_probable_state_changes_exactly_at_the_ends_of_the_stable_range():
    crossings = 0
    for result, entry, posterior, _ in cases(40):
        low, high = result.stable_range(entry.variable, entry.state, entry.given)
        best = posterior(entry.value).argmax()
        if np.sort(posterior(entry.value))[-2:].std() < 1e-9:
            continue
        assert low <= entry.value <= high
        for end, outwards in ((low, -1e-6), (high, 1e-6)):
            assert posterior(end - outwards).argmax() == best
            if 0 < end + outwards < 1:
                assert posterior(end + outwards).argmax() != best
                crossings += 1
    assert crossings > 20


def test_the_derivative_by_a_prior_has_its_closed_form():
    # P(A | C) = 0.69 t / (0.69 t + 0.28 (1 - t))
    result = px.sensitivity(gene(), {"A": ON}, {"C": ON})
    first = result.table.iloc[0]
    assert (first["variable"], first["state"]) == ("A", ON)
    assert first["derivative"] == pytest.approx(0.69 * 0.28 / 0.403**2)
    assert result.stable_range("A", ON) == pytest.approx((float(Fraction(28, 97)), 1))


def test_the_table_lists_every_entry_with_the_most_influential_first():
    alarm = find_network("alarm")
    table = px.sensitivity(alarm, {"LVFAILURE": "TRUE"}, {"BP": "LOW"}).table
    assert len(table) == sum(cpd.size for cpd in alarm.cpds)
    assert table["effect"].abs().is_monotonic_decreasing


def test_a_cpd_that_cannot_matter_has_derivatives_of_exactly_zero():
    table = px.sensitivity(gene(), {"A": ON}, {"C": ON, "B": ON}).table
    assert (table.loc[table["variable"] == "B", "derivative"] == 0).all()


def test_an_answer_of_zero_still_has_derivatives():
    coin = Network(["Coin"], [["heads", "tails", "edge"]], [[]], [[1, 0, 0]])
    table = px.sensitivity(coin, {"Coin": "edge"}).table
    assert dict(zip(table["state"], table["derivative"], strict=True)) == {
        "edge": 1,
        "heads": -0.5,
        "tails": 0,
    }


def test_an_entry_next_to_one_keeps_its_distributions_proportions():
    die = Network(["Die"], ["abc"], [[]], [[1 - 4e-14, 1e-14, 3e-14]])
    table = px.sensitivity(die, {"Die": "c"}).table.set_index("state")
    assert table.loc["a", "derivative"] == pytest.approx(-0.75, rel=1e-9)


def test_a_tie_is_stated():
    coin = Network(["Coin"], [["heads", "tails"]], [[]], [[0.5, 0.5]])
    assert "tied for most probable" in str(px.sensitivity(coin, {"Coin": "heads"}))


def test_the_report_names_the_nearest_change():
    assert "P(A=active) from 0.300 to 0.289" in str(px.sensitivity(gene(), {"A": ON}, {"C": ON}))


def test_json_holds_each_entrys_stable_range():
    data = json.loads(px.sensitivity(gene(), {"A": ON}, {"C": ON}).render("json"))
    assert data["table"][0]["low"] == pytest.approx(28 / 97)


def test_the_tornados_top_bar_reaches_the_moved_answer():
    pytest.importorskip("matplotlib")
    (axes,) = px.sensitivity(gene(), {"A": ON}, {"C": ON}).plot(change=0.1).axes
    raised = axes.containers[1][-1]
    assert axes.get_yticklabels()[-1].get_text() == "P(A=active)"
    assert raised.get_x() + raised.get_width() == pytest.approx(0.276 / (0.276 + 0.168))


def test_a_network_with_nothing_to_move_still_reports():
    result = px.sensitivity(Network("A", ["a"], [[]], [[1]]), {"A": "a"})
    assert "0 of the 0 CPD entries" in result.to_html()


@pytest.mark.parametrize(
    ("query", "evidence", "message"),
    [({"A": ON, "B": ON}, {}, "one variable, not A, B"), ({"A": ON}, {"A": ON}, "both queried")],
)
def test_a_bad_query_is_named(query, evidence, message):
    with pytest.raises(px.PgmextError, match=message):
        px.sensitivity(gene(), query, evidence)


def test_an_entry_needs_all_its_parents():
    with pytest.raises(px.PgmextError, match="exactly the parents of 'C': A, B"):
        px.sensitivity(gene(), {"A": ON}).curve("C", ON, {"A": ON})


def test_two_thousand_findings_that_cancel_do_not_underflow():
    size = 2001
    cpds = [
        [0.3, 0.7],
        *[[[0.001, 0.999], [0.002, 0.998]], [[0.002, 0.998], [0.001, 0.999]]] * 1000,
    ]
    network = Network(range(size), ["ab"] * size, [[], *[[0]] * (size - 1)], cpds)
    result = px.sensitivity(network, {0: "a"}, dict.fromkeys(range(1, size), "a"))
    assert result.probability == pytest.approx(0.3)
    assert result.table["derivative"].max() == pytest.approx(0.3 * 0.7 / 0.001)


def test_an_inference_object_stands_for_its_model():
    result = px.sensitivity(px.ExactInference(gene()), {"A": ON}, {"C": ON})
    assert result.probability == pytest.approx(207 / 403)


def chain(states):
    rng = np.random.default_rng(0)
    cpds = [rng.dirichlet(np.ones(states), shape) for shape in ((), states, states)]
    return Network("ABC", [range(states)] * 3, [(), (0,), (1,)], cpds)


def test_the_report_on_a_target_of_many_states_stays_within_the_memory_limit():
    network, limit = chain(100), 7 * 2**20  # the slopes of every state would take 15 MiB
    str(px.sensitivity(gene(), {"A": ON}))  # so that imports are not counted
    tracemalloc.start()
    try:
        str(px.sensitivity(network, {"B": 0}, {"C": 0}, max_memory=limit))
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def test_more_entries_than_the_memory_limit_holds_are_refused():
    with pytest.raises(px.TooLargeError, match="every CPD entry"):
        px.sensitivity(chain(100), {"B": 0}, {"C": 0}, max_memory=2**20)
