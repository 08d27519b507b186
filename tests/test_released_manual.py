"""A program that follows a released manual keeps working. What it prints may be reworded."""

import doctest
import shlex
import subprocess

import pytest

from tests.test_docs import COMMAND, FENCE, ROOT

RELEASE = "79c5098"  # 0.1
PAGES = ["check", "course", "decide", "derive", "explain", "files", "images", "inference", "learn"]
PAGES += ["linear-models", "reports", "structure"]


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_examples_still_run(page, tmp_path, monkeypatch, cli):
    shown = subprocess.run(["git", "show", f"{RELEASE}:{page}"], cwd=ROOT, capture_output=True)
    if shown.returncode:
        pytest.skip("this copy has no history")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    examples = FENCE.findall(shown.stdout.decode())
    assert examples
    for language, code in examples:
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            for example in doctest.DocTestParser().get_examples(code):
                if example.exc_msg:
                    with pytest.raises(Exception) as raised:
                        exec(example.source, names)
                    assert raised.typename in example.exc_msg.partition(":")[0]
                else:
                    exec(example.source, names)
        else:
            for command, output in COMMAND.findall(code):
                program, *words = shlex.split(command.replace("\\\n", " "), comments=True)
                if program == "pgmext":
                    outcome = cli(*words)
                    assert outcome.status != 2 or output.startswith("Error"), outcome.err
