import json
import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

import pgmext as px
from tests.structure.tables import sample

SEARCHES = px.ScoreSearch, px.ConstraintSearch, px.StructureAveraging
ROWS = 2000


@pytest.fixture(params=SEARCHES)
def search(request):
    return request.param()


@pytest.fixture(scope="module")
def genes():
    return sample("gene", ROWS)


def test_any_hashable_labels_come_back_as_given(search, genes):
    labels = [("gene", 1), 2, "$C_[x]<b>"]
    graph = search.fit(genes.set_axis(pd.Index(labels, tupleize_cols=False), axis=1)).causal_graph_
    assert list(graph) == labels
    assert set(graph.edges) == {(labels[0], labels[2]), (labels[1], labels[2])}
    assert json.loads(search.render("json"))["variables"] == [["gene", 1], 2, "$C_[x]<b>"]


def test_the_adjacency_matrix_has_a_row_for_the_parent(search, genes):
    assert search.fit(genes).adjacency_matrix_["C"].to_dict() == {"A": 1, "B": 1, "C": 0}


def test_a_second_fit_forgets_the_first(search, genes):
    assert len(search.fit(genes).causal_graph_) == 3
    assert list(search.fit(genes[["A", "B"]]).causal_graph_) == ["A", "B"]


def test_the_table_is_left_as_it_was(search, genes):
    frame = genes.astype(object)
    search.fit(frame)
    pd.testing.assert_frame_equal(frame, genes.astype(object))


def test_a_fitted_search_can_be_pickled_and_cloned(search, genes):
    search.fit(genes)
    assert str(pickle.loads(pickle.dumps(search))) == str(search) == str(clone(search).fit(genes))


def test_an_unfitted_search_shows_its_settings_and_asks_for_fit(search):
    assert str(search) == repr(search) == f"{type(search).__name__}()"
    assert search._repr_html_() is None  # so a notebook shows that text
    with pytest.raises(px.PgmextError, match=r"Call fit\(data\) first"):
        search.causal_graph_  # noqa: B018


@pytest.mark.parametrize("method", ["report", "plot", "to_dict", "to_model", "to_html"])
def test_an_unfitted_search_raises_scikit_learns_error(search, method):
    with pytest.raises(NotFittedError, match=r"Call fit\(data\) first"):
        getattr(search, method)()


def test_scikit_learn_can_tell_whether_it_is_fitted(search, genes):
    with pytest.raises(NotFittedError):
        check_is_fitted(search)
    check_is_fitted(search.fit(genes))


def test_a_first_fit_that_fails_leaves_it_unfitted(search, genes):
    with pytest.raises(px.PgmextError, match="Unknown variable"):
        search.set_params(tiers=[["Z"]]).fit(genes)
    with pytest.raises(NotFittedError):
        check_is_fitted(search)


def test_a_second_fit_that_fails_keeps_the_first(search, genes):
    first = str(search.fit(genes))
    with pytest.raises(px.PgmextError, match="Unknown variable"):
        search.set_params(tiers=[["C"]]).fit(genes[["A", "B"]])
    assert str(search) == first


def test_the_error_of_an_unfitted_search_can_come_back_from_a_worker(search):
    with pytest.raises(NotFittedError) as raised:
        search.report()
    assert type(pickle.loads(pickle.dumps(raised.value))) is raised.type


def test_an_unpickled_search_shows_no_default_setting(search):
    assert repr(pickle.loads(pickle.dumps(search))) == f"{type(search).__name__}()"


def test_edges_from_an_iterator_hold_in_every_fit(search, genes):
    search.set_params(forbidden_edges=permutations("ABC", 2))
    assert [len(search.fit(genes).causal_graph_.edges) for _ in range(2)] == [0, 0]


def test_a_search_with_a_score_object_can_be_cloned(genes):
    expected = px.ScoreSearch("bdeu", equivalent_sample_size=5).fit(genes).score_
    assert clone(px.ScoreSearch(px.BDeu(genes, 5))).fit(genes).score_ == expected


def test_a_subclass_with_its_own_settings_can_be_cloned():
    class Sparse(px.ScoreSearch):
        def __init__(self, width=1, **settings):
            super().__init__(max_parents=width, **settings)
            self.width = width

    assert repr(clone(Sparse(2))) == "Sparse(width=2)"


def test_a_pipeline_can_set_and_fit_it(search, genes):
    pipeline = Pipeline([("same", FunctionTransformer()), ("search", search)])
    pipeline.set_params(search__required_edges=[("B", "A")]).fit(genes)
    assert ("B", "A") in search.causal_graph_.edges
    assert repr(search) == f"{type(search).__name__}(required_edges=[('B', 'A')])"


def test_an_unknown_setting_is_named(search):
    with pytest.raises(px.PgmextError, match="Did you mean 'tiers'"):
        search.set_params(tier=[])


def test_the_page_holds_the_pictures_and_labels_stay_text(search, genes):
    pytest.importorskip("pygraphviz")
    page = search.fit(genes.rename(columns={"A": r"<b>$\bad$"})).to_html()
    assert page.count("<img") == (2 if isinstance(search, px.StructureAveraging) else 1)
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.linspace(0, 1, ROWS), "'odd' looks continuous, with 2,000 different values"),
        (np.arange(ROWS) % 70, "'odd' looks continuous, with 70 different values"),
        ([f"{i % 40},5" for i in range(ROWS)], "'odd' looks continuous"),
        (np.arange(ROWS), "'odd' looks like an identifier"),
        ([f"patient {i // 3}" for i in range(ROWS)], "'odd' looks like an identifier"),
        (pd.Categorical([0] * ROWS, range(2000)), "'odd' declares 2,000 categories"),
        (np.nan, "'odd' is empty"),
    ],
)
def test_a_column_that_is_no_discrete_variable_is_named(search, genes, column, message):
    with pytest.raises(px.PgmextError, match=message):
        search.fit(genes.assign(odd=column))


def test_an_identifier_is_noticed_in_a_dozen_rows(genes):
    with pytest.raises(px.PgmextError, match="identifier"):
        px.ScoreSearch().fit(genes[:12].assign(name=[*"abcdefghijkl"]))


def test_hours_half_marks_and_regions_are_states(genes):
    rows = np.arange(ROWS)
    frame = genes.assign(hour=rows % 24, mark=rows % 21 / 2, region=[f"r{i % 97}" for i in rows])
    assert len(px.ScoreSearch().fit(frame).causal_graph_) == 6


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame(columns=["A"]), "no rows"),
        (pd.DataFrame(), "no columns"),
        (np.zeros((3, 3)), "Expected a pandas DataFrame"),
        (pd.DataFrame([[0, 1]], columns=["A", "A"]), "more than once"),
        (pd.DataFrame(np.zeros((1, 2001))), "at most 2,000 columns"),
    ],
)
def test_a_table_that_cannot_be_searched_is_refused(search, table, message):
    with pytest.raises(px.PgmextError, match=message):
        search.fit(table)


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (px.ScoreSearch("bde"), "Did you mean 'bdeu'"),
        (px.ScoreSearch(method="hillclimb"), "Did you mean 'hill-climb'"),
        (px.ScoreSearch(max_parents=-1), "max_parents must be"),
        (px.ScoreSearch(max_memory="4GB"), "max_memory must be a number of bytes"),
        (px.ScoreSearch(seed=0.5), "seed must be"),
        (px.ScoreSearch(equivalent_sample_size=5), "belongs to the score 'bdeu'"),
        (px.ScoreSearch(required_edges=[("A", "c")]), "Did you mean 'C'"),
        (px.ScoreSearch(required_edges=("A", "C")), r"a \(parent, child\) pair"),
        (px.ScoreSearch(required_edges=[("A", "B"), ("B", "A")]), "cycle"),
        (px.ScoreSearch(required_edges=[("A", "B")], forbidden_edges=[("A", "B")]), "both"),
        (px.ScoreSearch(max_parents=0, required_edges=[("A", "B")]), "max_parents=0"),
        (px.ScoreSearch(tiers={"A": 1, "B": 0}), "a list of lists"),
        (px.ScoreSearch(tiers=frozenset("AB")), "a list of lists"),
        (px.ScoreSearch(tiers=2), "a list of lists"),
        (px.ScoreSearch(tiers=[iter("AB"), ["C"]]), "read only once"),
        (px.ConstraintSearch(lambda *_, **__: 0.001), "or False, not 0.001"),
        (px.ConstraintSearch(lambda *_, **__: (10.8, 0.001)), r"or False, not \(10.8"),
        (px.ConstraintSearch("chisquare"), "Did you mean 'chi_square'"),
        (px.ConstraintSearch(significance_level=5), "between 0 and 1"),
        (px.StructureAveraging(0), "must be a positive number"),
        (px.StructureAveraging(n_samples=0), "n_samples must be"),
    ],
)
def test_a_bad_setting_is_named(search, genes, message):
    with pytest.raises(px.PgmextError, match=message):
        search.fit(genes)
