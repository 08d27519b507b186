import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.factors.discrete import TabularCPD

from pgmext.core import Dag, Network, PgmextError
from pgmext.parameters import Prior, fit_counts
from tests.networks import gene
from tests.parameters.samples import flat, gene_rows

ON_OFF = ["active", "inactive"]
COUNTS_OF_C = [[[1, 5], [2, 6]], [[3, 7], [4, 8]]]
BY_B_THEN_A = pd.MultiIndex.from_product([ON_OFF, ON_OFF], names=["B", "A"])
SHUFFLED = [[5, 7, 6, 8], [1, 3, 2, 4]]
SHUFFLED_CPD = TabularCPD(
    "C", 2, SHUFFLED, ["B", "A"], [2, 2], {"C": ON_OFF[::-1], "A": ON_OFF, "B": ON_OFF}
)


def prior_counts(*args, **options):
    return fit_counts(gene(), gene_rows(), Prior(*args, **options)).prior_counts


@pytest.mark.parametrize(
    "given",
    [
        [SHUFFLED_CPD],
        {"C": SHUFFLED_CPD},
        {"C": pd.DataFrame(SHUFFLED, ON_OFF[::-1], BY_B_THEN_A)},
        {"C": [[1, 2, 3, 4], [5, 6, 7, 8]]},
    ],
    ids=["list of tables", "table", "DataFrame", "array"],
)
def test_each_entry_gets_its_own_count(given):
    assert prior_counts(given)[2].tolist() == COUNTS_OF_C


@pytest.mark.parametrize(
    "given", [{"inactive": 1, "active": 3}, pd.Series({"inactive": 1, "active": 3}), [3, 1]]
)
def test_counts_by_state_go_to_every_distribution(given):
    assert prior_counts({"C": given})[2].reshape(4, 2).tolist() == [[3, 1]] * 4


def test_variables_left_out_of_a_dict_get_no_prior():
    assert flat(prior_counts({"B": 2})).tolist() == [0, 0, 2, 2] + [0] * 8


def test_the_counts_of_one_fit_serve_as_the_prior_of_the_next():
    first, second = gene_rows()[::2], gene_rows()[1::2]
    prior = Prior(fit_counts(gene(), first).labelled_counts)
    c = fit_counts(gene(), second, prior).network.cpds[2]
    assert_allclose(c[..., 0].ravel(), [1, 2 / 3, 1 / 2, 0])


def test_prior_rows_count_like_real_ones():
    joint = pd.MultiIndex.from_product([ON_OFF] * 3, names=list("CBA")).to_frame(index=False)
    a, _, c = fit_counts(gene(), gene_rows(), Prior(joint)).network.cpds
    assert_allclose([a[0], *c[..., 0].ravel()], [2 / 5, 2 / 3, 3 / 5, 2 / 4, 1 / 8])


def test_prior_rows_may_show_a_state_that_the_data_lacks():
    prior = Prior(pd.DataFrame({"A": ["a"]}))
    network = fit_counts(Dag("A", [()]), pd.DataFrame({"A": ["b"] * 3}), prior).network
    assert (network.states[0], network.cpds[0].tolist()) == (("a", "b"), [0.25, 0.75])


def test_a_labelled_cpd_declares_states():
    prior = Prior({"A": {"z": 1, "b": 0}})
    network = fit_counts(Dag("A", [()]), pd.DataFrame({"A": ["b"] * 3}), prior).network
    assert (network.states[0], network.cpds[0].tolist()) == (("z", "b"), [0.25, 0.75])


def test_an_equivalent_sample_is_spread_evenly_over_each_cpd():
    assert flat(prior_counts(equivalent_sample_size=8)).tolist() == [4] * 4 + [1] * 8


def test_an_experts_rows_follow_its_joint_distribution():
    c = prior_counts(equivalent_sample_size=1000, expert=gene())[2]
    assert_allclose(c.ravel(), [81, 9, 126, 84, 147, 63, 49, 441])


def test_an_expert_may_have_another_graph_and_order_of_states():
    tables = [[0.25, 0.75], [[1, 0], [0.2, 0.8]]]
    expert = Network("BA", [(1, 0), (0, 1)], [(), (0,)], tables)
    prior, frame = Prior(None, 100, expert), pd.DataFrame({"A": [0], "B": [0]})
    fit = fit_counts(Dag("AB", [(), (0,)]), frame, prior, state_names={"B": [0, 1]})
    assert_allclose(flat(fit.prior_counts), [40, 60, 15, 25, 60, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([-1], "finite and not negative, not -1"),
        ([np.nan], "finite and not negative, not nan"),
        (["1"], "must be a number, a dict"),
        ([gene()], "goes in expert"),
        ([{"c": 1}], "Unknown variable 'c' in the prior counts. Did you mean 'C'"),
        ([{"C": "many"}], "'C' must be numbers"),
        ([{"C": [1, 2, 3]}], r"needs \(2, 4\)"),
        ([{"C": {"activ": 1}}], "Unknown state 'activ' for variable 'C'"),
        ([{"C": pd.DataFrame(SHUFFLED, ON_OFF)}], "named by its parents"),
        ([{"A": SHUFFLED_CPD}], r"over \[C, B, A\], but its CPD is over \[A\]"),
        ([[SHUFFLED_CPD] * 2], "more than once"),
        ([gene_rows().assign(B=None)], "rows of prior_counts.*B are missing"),
        ([None, "ten"], "sample size must be a number"),
        ([None, None, gene()], "Give an equivalent_sample_size"),
        ([None, 1, Network("A", [ON_OFF], [()], [[1, 0]])], "'B' in the expert's network"),
    ],
)
def test_a_bad_prior_is_named(arguments, message):
    with pytest.raises(PgmextError, match=message):
        prior_counts(*arguments)
