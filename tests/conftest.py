import os
from pathlib import Path
from typing import NamedTuple

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's files with known answers, which the project may not copy."""
    folder = os.environ.get("PGMEXT_REFERENCE_DATA")
    if not folder:
        pytest.skip("PGMEXT_REFERENCE_DATA is not set")
    return Path(folder)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a pgmext command in this process."""
    from pgmext.cli import main

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def cold_process(monkeypatch):
    """No test's last digits depend on how much inference the tests before it asked for."""
    monkeypatch.setattr("pgmext.engine.compiled.Compiler.towards_numba", 0.0)
