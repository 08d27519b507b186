"""The pytest plugin: ``--pgm-audit``, and the ``pgm_snapshot`` fixture.

pytest loads this module wherever pgmext is installed, so it imports nothing else until asked.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pgmext.testing.snapshots import Snapshot


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pgmext")
    group.addoption(
        "--pgm-audit",
        action="store_true",
        help="Check each answer that a test gets from pgmpy, and fail the test if one is wrong.",
    )
    group.addoption(
        "--pgm-strict",
        action="store_true",
        help="As --pgm-audit, and also fail a test that gets an answer which no judge covers.",
    )
    group.addoption(
        "--pgm-allow",
        action="append",
        default=[],
        metavar="FAULT[,FAULT]",
        help="Known faults that do not fail the audit; pgmext doctor lists their names.",
    )
    group.addoption(
        "--pgm-update", action="store_true", help="Pin the answers given to pgm_snapshot anew."
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("pgm_audit") or config.getoption("pgm_strict"):
        from pgmext.testing.suite import SuiteAudit

        config.pluginmanager.register(SuiteAudit(config))


@pytest.fixture
def pgm_snapshot(request: pytest.FixtureRequest) -> Iterator[Snapshot]:
    """Hold answers, or a model, against those pinned in the test's file in ``pgm_snapshots/``."""
    from pgmext.testing.snapshots import Snapshot, snapshot_path

    path = snapshot_path(request.path, request.node.nodeid.partition("::")[2])
    snapshot = Snapshot(path, update=request.config.getoption("pgm_update"))
    yield snapshot
    snapshot.save()
