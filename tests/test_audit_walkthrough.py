"""The walk-through's pytest commands print what its page shows."""

import doctest
import subprocess
import sys

import pytest

from tests.test_docs import COMMAND, FENCE, FLAGS, ROOT

BLOCKS = FENCE.findall((ROOT / "docs/audit-a-test-suite.md").read_text("utf-8"))
COMMANDS = [pair for kind, code in BLOCKS if kind == "console" for pair in COMMAND.findall(code)]


@pytest.mark.slow
@pytest.mark.parametrize(("command", "shown"), [("pytest", "...1 passed..."), *COMMANDS])
def test_the_command_prints_what_is_shown(command, shown, tmp_path):
    (tmp_path / "test_monitors.py").write_text(BLOCKS[0][1], "utf-8")
    words = [sys.executable, "-X", "utf8", "-m", *command.split()]
    run = subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert doctest.OutputChecker().check_output(shown, run.stdout, FLAGS), run.stdout
