"""Questions are answered in other processes.

A thread would share the interpreter's lock with the bars and with a notebook's kernel, and could
not be stopped. loky, unlike multiprocessing, starts a process without running the user's script.
"""

import asyncio
import json
import signal
import time
import warnings
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor
from typing import Any

from loky import ProcessPoolExecutor

from pgmext.core import PgmextError
from pgmext.explorer.answers import Answers
from pgmext.explorer.scenario import Scenario

PATIENCE = 4  # seconds for a question that nobody waits for: stopping it loses the engine's plans
_IDLE = 3600  # seconds after which a worker ends, so that a killed server leaves none for long

_answers: Answers  # in a worker's own process


class Worker:
    """A process that answers one question at a time. It is started again when it is needed."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._turn = answers, asyncio.Lock()
        self._process: Any = None

    def start(self) -> Any:
        if self._process is None:
            self._process = ProcessPoolExecutor(
                1, timeout=_IDLE, initializer=_settle, initargs=(self._answers,)
            )
            self._process.submit(int)  # loky starts it with the first job
        return self._process

    def stop(self) -> None:
        if self._process is not None:
            self._process.shutdown(kill_workers=True)
            self._process = None

    async def ask(
        self, question: str, body: bytes, abandoned: Callable[[], Awaitable[bool]]
    ) -> tuple[int, bytes]:
        """A status and some JSON. An `abandoned` question is skipped, or stopped if it is slow."""
        async with self._turn:
            if await abandoned():
                return refusal(503, "The question was dropped.")
            deadline = time.monotonic() + PATIENCE
            try:
                job = asyncio.wrap_future(self.start().submit(_answer, question, body))
                while (await asyncio.wait([job], timeout=0.1))[1]:
                    if time.monotonic() > deadline and await abandoned():
                        job.cancel()
                        self.stop()
                        return refusal(503, "The question was stopped.")
                return job.result()
            except BrokenExecutor:
                self.stop()
                return refusal(500, "The computation ended early, perhaps for lack of memory.")


def refusal(status: int, message: str) -> tuple[int, bytes]:
    return status, json.dumps({"error": message}).encode()


def _settle(answers: Answers) -> None:
    global _answers
    _answers = answers
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, or a notebook's cell
    warnings.filterwarnings("ignore", module="pgmpy")


def _answer(question: str, body: bytes) -> tuple[int, bytes]:
    try:
        return 200, json.dumps(getattr(_answers, question)(Scenario.parse(body))).encode()
    except PgmextError as error:
        return refusal(422, str(error))
