"""What is written reads back to the last bit."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pgmext as px
from pgmext.bridge import as_network, to_model
from pgmext.core import Network
from pgmext.io import load_network, save_network
from pgmext.io.networks import formats
from tests.io.samples import FORMATS, INPUTS, LABELLED, everything, hard_labels, numbers
from tests.networks import awkward_network, gene

pytestmark = pytest.mark.filterwarnings("ignore:UAI has no place")

WORDS = "table default variable property node data net t T x1 lt_5 <5 -1 None é 1 a_b a-b // %41"
LABELS = st.one_of(
    st.sampled_from(WORDS.split()),
    st.text(" \n\"'\\;,|(){}<>&%=/*#a\x00\x85\ud800é", max_size=4),
    st.text(max_size=3),
    st.sampled_from([0, 1, -1, 2.5, None, True, (1, "a"), ()]),
)


@pytest.mark.parametrize("format", LABELLED)
@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.integers(0, 999), st.lists(LABELS, min_size=4, max_size=4, unique=True), LABELS)
def test_any_labels_read_back(format, tmp_path_factory, seed, labels, name):
    shape = awkward_network(np.random.default_rng(seed), most=4)
    states = [labels[::-1][:card] for card in shape.cards]
    network = Network(labels[: len(shape)], states, shape.parents, shape.cpds, str(name))
    path = tmp_path_factory.getbasetemp() / f"labels.{format}"
    save_network(network, path)
    assert everything(load_network(path)) == everything(network)


@pytest.mark.parametrize("format", FORMATS)
def test_any_numbers_read_back(format, tmp_path):
    for seed in range(25):
        network = awkward_network(np.random.default_rng(seed))
        save_network(network, tmp_path / f"a.{format}.gz")
        assert numbers(load_network(tmp_path / f"a.{format}.gz")) == numbers(network)


@pytest.mark.parametrize("format", LABELLED)
def test_a_pgmpy_model_reads_back(format, tmp_path):
    px.write_network(to_model(hard_labels()), tmp_path / f"a.{format}")
    found = as_network(px.read_network(tmp_path / f"a.{format}"))
    assert everything(found) == everything(hard_labels())


@pytest.mark.parametrize("format", FORMATS)
def test_files_written_by_release_0_1_still_open(format):
    compared = numbers if format == "uai" else everything
    assert compared(load_network(INPUTS / "written" / f"0.1.{format}")) == compared(hard_labels())


def test_other_objects_read_back_as_their_text_or_plain_value(tmp_path):
    states = [pd.Interval(0.5, 1.0), np.int64(3), np.str_("a")]
    save_network(Network("A", [states], [()], [[1, 0, 0]]), tmp_path / "a.bif")
    assert repr(load_network(tmp_path / "a.bif").states) == "(('(0.5, 1.0]', 3, 'a'),)"


def test_labels_that_would_become_one_are_refused(tmp_path):
    network = Network("A", [[pd.Interval(0, 1), "(0, 1]"]], [()], [[1, 0]])
    with pytest.raises(px.PgmextError, match="more than once when written as text"):
        save_network(network, tmp_path / "a.bif")


def test_a_state_renamed_in_another_tool_keeps_its_new_name(file):
    text = (INPUTS / "written" / "0.1.xdsl").read_text("utf-8")
    path = file("a.xdsl", text.replace('<state id="lt_5"', '<state id="small"'))
    assert load_network(path).states[0] == ("small", "(0.5, 1.0]", "very low")


@pytest.mark.parametrize("format", LABELLED)
def test_plain_names_need_no_property(format, tmp_path):
    save_network(gene(), tmp_path / f"a.{format}")
    assert "pgmext_" not in (tmp_path / f"a.{format}").read_text()


def test_xdsl_lists_parents_before_children(tmp_path):
    save_network(hard_labels(), tmp_path / "a.xdsl")
    text = (tmp_path / "a.xdsl").read_text()
    assert text.index('<cpt id="t">') < text.index('<cpt id="Dose_mg">')


def test_uai_says_that_it_drops_names(tmp_path):
    with pytest.warns(UserWarning, match="UAI has no place for names"):
        save_network(gene(), tmp_path / "a.uai")


@pytest.mark.filterwarnings("error")
def test_uai_is_silent_when_nothing_is_lost(tmp_path):
    network = load_network(INPUTS / "standard.uai")
    save_network(network, tmp_path / "a.uai")
    assert everything(load_network(tmp_path / "a.uai")) == everything(network)


def test_a_gz_suffix_compresses(tmp_path):
    save_network(gene(), tmp_path / "a.BIF.GZ")
    assert gzip.decompress((tmp_path / "a.BIF.GZ").read_bytes()).startswith(b"network gene {")


def test_a_failed_write_leaves_the_old_file_whole(file, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    path = file("a.bif", "old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_network(gene(), path)
    assert [other.read_text() for other in path.parent.iterdir()] == ["old"]


def test_a_file_too_large_to_read_back_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_SIZE", 100)
    with pytest.raises(px.TooLargeError):
        save_network(gene(), tmp_path / "a.bif")
    assert not list(tmp_path.iterdir())


def test_an_unknown_suffix_lists_the_known_ones(tmp_path):
    with pytest.raises(px.PgmextError, match=r"\.bif, \.xmlbif, \.net, \.xdsl or \.uai"):
        save_network(gene(), tmp_path / "a.dot")
