"""An audit of a whole test suite, which fails each test that got a wrong answer."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pytest

from pgmext.core import PgmextError
from pgmext.crosscheck import audit


class SuiteAudit:
    """The hooks behind ``--pgm-audit``."""

    def __init__(self, config: pytest.Config) -> None:
        allow = [name for names in config.getoption("pgm_allow") for name in names.split(",")]
        stack = ExitStack()
        config.add_cleanup(stack.close)
        try:
            self.log = stack.enter_context(audit(allow, strict=config.getoption("pgm_strict")))
        except PgmextError as error:
            raise pytest.UsageError(f"--pgm-allow: {error}") from None
        self.first = 0  # the position of the running test's first outcome
        self.shown: set[int] = set()  # the outcomes that a failure has reported
        self.workers: dict[str, tuple[int, int, str]] = {}  # under pytest-xdist, each one's result

    def pytest_runtest_logstart(self) -> None:
        self.first = len(self.log.outcomes)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        """A wrong answer in a fixture fails the test too."""
        result = yield
        log = replace(self.log, outcomes=self.log.outcomes[self.first :])
        if log.failures:  # a test need not use pgmpy, though the run must
            first = log.failures[0]
            cause = "could not be checked"
            if first.disagreement is not None:
                cause = f"gave a wrong answer ({first.disagreement.fault or 'no known fault'})"
            pytest.fail(f"{first.call} {cause}\n\n{log}", pytrace=False)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and f"{self.log.title}, with pgmpy" in report.longreprtext:
            self.shown.update(range(self.first, len(self.log.outcomes)))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """One in collection, teardown or a test that was expected to fail still fails the run."""
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["pgmext"] = self._result()
            return
        checked, failures, _ = zip(self._result(), *self.workers.values(), strict=True)
        ok = (any(checked) or session.config.option.collectonly) and not any(failures)
        if session.exitstatus == pytest.ExitCode.OK and not ok:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if "pgmext" in getattr(node, "workeroutput", {}):
            self.workers[node.gateway.id] = node.workeroutput["pgmext"]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for worker, (*_, text) in sorted(self.workers.items()) or [("", self._result())]:
            terminalreporter.section(f"pgmext audit {worker}".strip())
            terminalreporter.line(text)

    def _result(self) -> tuple[int, int, str]:
        """The counts of checks and failures, and a report of what no failing test has shown."""
        unshown = [o for position, o in enumerate(self.log.outcomes) if position not in self.shown]
        failures = replace(self.log, outcomes=unshown).failures
        wrong = [outcome.disagreement for outcome in failures if outcome.disagreement is not None]
        text = "\n\n".join(map(str, [self.log.summary(), *wrong[:3]]))
        return self.log.checked, len(self.log.failures), text
