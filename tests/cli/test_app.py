import subprocess
import sys
from importlib.metadata import version

import pytest


@pytest.mark.parametrize(
    ("words", "cause", "advice"),
    [
        ("explain gene", "TARGET", "pgmext explain --help"),
        ("explian gene A", "explian", "pgmext --help"),
        ("explain gene A --evidence C=active", "--evidence", "pgmext explain --help"),
        ("explain gene A --format pdf", "pdf", "pgmext explain --help"),
        ("explain gene A --given", "--given", "--help"),
        ("mpe gene --top 0", "--top", "pgmext mpe --help"),
    ],
)
def test_a_mistyped_command_gets_one_line_and_status_2(cli, words, cause, advice):
    outcome = cli(*words.split())
    (line,) = outcome.err.splitlines()
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in line
    assert advice in line


@pytest.mark.parametrize("words", ["", "-h", "--help", "explain gene --given C=active -h"])
def test_help_is_shown(cli, words):
    outcome = cli(*words.split())
    assert outcome.status == 0
    assert outcome.out.startswith("Usage: pgmext")


def test_the_version_names_pgmpys_too(cli):
    assert cli("--version").out == f"pgmext {version('pgmext')}, with pgmpy {version('pgmpy')}\n"


@pytest.mark.parametrize(
    "command",
    [
        "decide gene kept.txt --on A --output kept.txt",
        "check gene --data kept.txt --output ./kept.txt",
        "explain kept.txt A --output kept.txt",
        "diff gene kept.txt --output link.txt",
    ],
)
def test_no_command_writes_over_what_it_reads(cli, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.txt").write_text("mine")
    (tmp_path / "link.txt").symlink_to("kept.txt")
    status, _, error = cli(*command.split())
    assert (status, (tmp_path / "kept.txt").read_text()) == (2, "mine")
    assert "is the file being read" in error


def test_the_list_of_commands_does_not_wait_for_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "pgmext", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports
    assert "numpy" not in imports
