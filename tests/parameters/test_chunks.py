import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pgmext.core import Dag, PgmextError
from pgmext.parameters import credible_interval, fit_counts, fit_em
from tests.networks import gene
from tests.parameters.samples import flat, gene_rows, in_chunks, sample_frame

GRAPH = Dag("ABC", gene().parents)


def table(missing):
    """Weighted rows, sorted so that the first chunks lack states."""
    frame = sample_frame(np.random.default_rng(0), gene(), 120, missing).astype("string")
    frame["weight"] = np.arange(120) % 3 + 0.5
    return frame.sort_values(["A", "B"], ascending=False, ignore_index=True)


def assert_same_as_in_memory(fit, frame, parts):
    whole, pieces = (fit(GRAPH, data, sample_weight="weight").network for data in (frame, parts))
    assert pieces.states == whole.states
    assert_allclose(flat(pieces.cpds), flat(whole.cpds), rtol=1e-9)


BOTH = pytest.mark.parametrize(("fit", "missing"), [(fit_counts, 0), (fit_em, 0.3)])


@BOTH
def test_chunks_give_the_same_cpds_as_memory(fit, missing):
    frame = table(missing)
    assert_same_as_in_memory(fit, frame, [frame[:0], frame[:1], *in_chunks(frame[1:], 25)])


@BOTH
def test_a_function_may_read_a_file_afresh(fit, missing):
    frame = table(missing)
    text = frame.to_csv(index=False)
    assert_same_as_in_memory(fit, frame, lambda: pd.read_csv(io.StringIO(text), chunksize=55))


def test_counting_takes_a_generator():
    assert_same_as_in_memory(fit_counts, table(0), iter(in_chunks(table(0), 50)))


def test_chunks_may_spell_a_number_differently():
    chunks = [pd.DataFrame({"A": [1, 2]}), pd.DataFrame({"A": ["2", "3+"]})]
    assert fit_counts(Dag("A", [()]), chunks).labelled_counts["A"]["count"].to_dict() == {
        "1": 1,
        "2": 2,
        "3+": 1,
    }


def test_em_refuses_a_generator_without_using_it():
    chunks = iter(in_chunks(gene_rows(), 6))
    with pytest.raises(PgmextError, match="can be read only once"):
        fit_em(GRAPH, chunks)
    assert len(list(chunks)) == 2


def test_em_notices_chunks_that_change_between_readings():
    readings = iter([[table(0.3)], [table(0.3)[:100]]])
    with pytest.raises(PgmextError, match="120 rows at first, and 100"):
        fit_em(GRAPH, lambda: next(readings))


@BOTH
def test_memory_does_not_grow_with_the_number_of_chunks(fit, missing):
    frame = sample_frame(np.random.default_rng(0), gene(), 20_000, missing)

    def peak(chunks):
        options = {"max_iter": 1} if missing else {}
        tracemalloc.start()
        fit(GRAPH, lambda: (frame.copy() for _ in range(chunks)), **options)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3) * 1.5 > peak(30)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": "127.0.0.1"}
    # Even without a dashboard the scheduler serves HTTP, so it gets a free loopback port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            **options, dashboard_address=None, scheduler_kwargs=scheduler
        ) as local,
        distributed.Client(local) as client,
    ):
        yield client


@pytest.mark.parametrize(("fit", "missing", "parts"), [(fit_counts, 0, 9), (fit_em, 0.1, 2)])
def test_a_dask_cluster_gives_the_same_cpds_as_memory(cluster, fit, missing, parts):
    import dask.dataframe as dd
    from distributed import get_task_stream

    frame = table(missing)
    with get_task_stream(cluster) as tasks:
        assert_same_as_in_memory(fit, frame, dd.from_pandas(frame, npartitions=parts))
    assert len(tasks.data) >= parts


def test_an_error_on_a_worker_comes_back_as_it_is(cluster):
    import dask.dataframe as dd

    with pytest.raises(PgmextError, match="MissingDataEM"):
        fit_counts(GRAPH, dd.from_pandas(table(0.3), npartitions=2))


def test_an_interval_from_chunks_agrees_with_memory():
    frame = table(0.1)
    fit = fit_em(GRAPH, frame)
    whole, pieces = (
        credible_interval(fit, {"A": "active"}, data=data) for data in (frame, in_chunks(frame, 60))
    )
    assert_allclose([pieces.low, pieces.high], [whole.low, whole.high], atol=0.3 * whole.std)


@pytest.mark.parametrize(
    ("data", "weights", "message"),
    [
        ("genes.csv", None, "not the path 'genes.csv'"),
        (None, None, "not NoneType"),
        (np.zeros((2, 3)), None, "not ndarray of ndarray"),
        (lambda: 3, None, "not int"),
        ([], None, "no chunks"),
        ([gene_rows(), gene_rows()[["A", "B"]]], None, "no column for C"),
        ([gene_rows()], np.ones(12), "name of a column"),
        (gene_rows(), np.ones(11), "each of the 12 rows"),
        (gene_rows(), [1] * 11 + [-2], "Row 11 has the weight -2"),
        (gene_rows(), [None] + [1] * 11, "Row 0 has the weight nan"),
        (gene_rows(), "A", "must be numbers"),
        (gene_rows().assign(weight=1), "wieght", "Did you mean 'weight'"),
        (gene_rows()[::-1], pd.Series(range(12)), "another order"),
    ],
)
def test_bad_data_and_weights_are_named(data, weights, message):
    with pytest.raises(PgmextError, match=message):
        fit_counts(GRAPH, data, sample_weight=weights)
