import json
import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest

from pgmext import PgmextError
from pgmext.report import Bar, Figure, Heading, Report, Reportable, Sentence, Table, new_figure


@dataclass(frozen=True)
class Result(Reportable):
    risk: float
    samples: object = None
    _cache: int = 0
    model: int = field(default=0, repr=False)

    def report(self):
        return Report([Heading("Café"), Figure("Risks.", lambda: new_figure(1, 1))])


def test_dictionary_holds_the_public_fields():
    assert json.loads(Result(np.nan, np.ones(2)).render("json")) == {
        "risk": None,
        "samples": [1, 1],
    }


def test_repr_names_the_fields_and_stays_short():
    assert repr(Result(np.float64(0.5), np.ones((99, 9)))) == (
        "Result(risk=0.5, samples=<ndarray of shape (99, 9)>)"
    )
    assert len(repr(Result(0.5, list(range(10_000))))) < 80


def test_plain_report_lists_its_blocks():
    assert Report([Sentence("Hi."), Table(["P"], [[Bar(0.5)]])]).to_dict()["blocks"] == [
        {"kind": "sentence", "text": "Hi."},
        {"kind": "table", "header": ["P"], "rows": [[0.5]]},
    ]


@pytest.mark.parametrize(
    ("name", "format", "start"),
    [
        ("r.txt", None, "Café\n"),
        ("r.MD", None, "# Café"),
        ("r.tex", None, r"\documentclass"),
        ("r.html", None, "<!DOCTYPE html>"),
        ("r.json", None, "{"),
        ("r.json", "text", "Café\n"),
    ],
)
def test_format_is_the_one_given_or_the_suffix(tmp_path, name, format, start):
    Result(1).save(tmp_path / name, format)
    assert (tmp_path / name).read_text("utf-8").startswith(start)


@pytest.mark.parametrize(
    ("name", "picture", "magic"),
    [("r.md", "r-figure-1.png", b"\x89PNG"), ("a b.tex", "a+20b-figure-1.pdf", b"%PDF")],
)
def test_figures_are_written_beside_the_file(tmp_path, name, picture, magic):
    Result(1).save(tmp_path / name)
    assert picture in (tmp_path / name).read_text("utf-8")
    assert (tmp_path / picture).read_bytes().startswith(magic)


@pytest.mark.parametrize("name", ["r.md", "r.tex", "r.html"])
def test_without_matplotlib_a_line_says_what_to_install(tmp_path, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    Result(1).save(tmp_path / name)
    [file] = tmp_path.iterdir()
    assert "Figure not drawn (Risks). This needs matplotlib" in file.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "format", "message"), [("r.pdf", None, "Cannot tell"), ("r", "htm", "mean 'html'")]
)
def test_unknown_format_leaves_the_old_file(tmp_path, name, format, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(PgmextError, match=message):
        Result(1).save(tmp_path / name, format)
    assert (tmp_path / name).read_text() == "old"


def test_what_is_no_block_is_refused():
    with pytest.raises(PgmextError, match=r"not \['Hello'\]"):
        Report([["Hello"]])


def test_rendering_imports_nothing_heavy():
    script = (
        "import sys; from pgmext.report import Report, Sentence\n"
        "report = Report([Sentence('Hi.')]); str(report), report.to_html(), report.to_dict()\n"
        "print({'matplotlib', 'numpy', 'pandas', 'pgmpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_result_without_a_verdict_cannot_be_asserted():
    with pytest.raises(TypeError, match="Result is neither true nor false"):
        bool(Result(0.5))


def test_result_with_two_readings_names_both():
    @dataclass(frozen=True)
    class Trace(Reportable):
        separated: bool
        paths: int

        @property
        def connected(self) -> bool:
            return not self.separated

    with pytest.raises(TypeError, match=r"Test \.separated or \.connected, or"):
        bool(Trace(True, 0))


def test_result_that_is_a_collection_is_true_unless_empty():
    class Posteriors(Reportable, dict):
        pass

    assert [bool(Posteriors()), bool(Posteriors(A=0.5))] == [False, True]


def test_a_string_is_a_sentence_and_an_empty_one_is_nothing():
    assert Report(["Heads.", ""]).blocks == Report("Heads.").blocks == (Sentence("Heads."),)


def test_a_result_may_yield_its_blocks_and_add_facts():
    @dataclass(frozen=True)
    class Coin(Reportable):
        heads: int

        def _blocks(self):
            yield Table(["side", 1], ((side, self.heads) for side in "HT"))

        def _facts(self):
            return {"sides": ("H", "T")}

    assert Coin(7).render() == "side  1\nH     7\nT     7"
    assert Coin(7).to_dict() == {"heads": 7, "sides": ["H", "T"]}
