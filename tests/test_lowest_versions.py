"""The declared lower bounds are versions that work. This needs a package index."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    for_users = [extras[name] for name in extras.keys() - {"test", "bench", "lint"}]
    return [
        "==".join(re.fullmatch(r"(.+)>=([\d.]+)(?:,<.*)?", requirement).groups())
        for requirements in (project["dependencies"], *for_users)
        for requirement in requirements
    ]


def test_every_dependency_has_a_lower_bound():
    assert "pgmpy==1.1.2" in lowest_versions()


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="old releases lack wheels for new Pythons")
def test_the_manuals_examples_run_on_the_lowest_declared_versions(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    python = tmp_path / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    install = ["pip", "install", "--quiet", "--no-compile", f"{ROOT}[test]", *lowest_versions()]
    subprocess.run([python, "-m", *install], check=True)
    examples = ["pytest", "-q", "tests/test_docs.py::test_examples"]
    subprocess.run([python, "-m", *examples], cwd=ROOT, check=True)
