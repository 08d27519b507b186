import json

import pytest

from pgmext.engine import Engine

QUERY = ["explain", "gene", "A", "--given", "C=active", "B=active"]


def test_the_lectures_example(cli):
    status, out, _ = cli(*QUERY)
    assert status == 0
    assert "active    0.300      0.355" in out
    assert "A → C ← B, open because C is observed" in out
    assert "B=active explains away C=active" in out


def test_a_state_can_be_followed(cli):
    assert "moved P(A=inactive)" in cli("explain", "gene", "A=inactive", "--given", "C=active").out


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_the_check_is_part_of_every_report(cli, format):
    status, out, _ = cli(*QUERY, "--check", "--format", format)
    assert (status, "Checked" in out) == (0, True)


def test_json_holds_the_numbers_and_the_check(cli):
    data = json.loads(cli(*QUERY, "--check", "--format", "json").out)
    assert (data["posterior"]["active"], data["check"]["ok"]) == (pytest.approx(27 / 76), True)


def test_a_wrong_answer_fails_the_check_with_status_1(cli, monkeypatch):
    joint = Engine.joint
    monkeypatch.setattr(Engine, "joint", lambda *arguments: joint(*arguments)[..., ::-1])
    assert cli(*QUERY, "--check").status == 1


def test_the_picture_goes_to_a_file(cli, tmp_path):
    pytest.importorskip("pygraphviz")
    cli(*QUERY, "--plot", tmp_path / "gene.png")
    assert (tmp_path / "gene.png").read_bytes().startswith(b"\x89PNG")


def test_a_mistyped_state_is_one_line_and_status_2(cli):
    status, _, err = cli("explain", "gene", "A", "--given", "C=activ")
    assert (status, err.count("\n"), "Did you mean 'active'" in err) == (2, 1, True)
