"""One use of pgmpy, held as data so that it can be judged, made again and written out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from inspect import signature
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd

from pgmext.core import MAX_MEMORY
from pgmext.crosscheck.comparisons import Comparison
from pgmext.crosscheck.copies import ModelCopy, Recipe, copy_of, rebuild
from pgmext.crosscheck.coverage import Judge, NotCovered, call_name, judge_of
from pgmext.crosscheck.guard import Budget, guarded
from pgmext.crosscheck.patching import inside

RETRY_MEMORY = 2**28
RETRY_WORK = 5e8


@dataclass(frozen=True, eq=False)
class Call:
    """``receiver.method(**arguments)``, on copies.

    ``call[name]`` is an argument, or else a constructor's setting, the default, or None. So one
    judge reads pgmpy's older calls and its newer ones, which moved arguments to the constructor.

    Attributes
    ----------
    receiver : ModelCopy, FactorCopy, Recipe, class or module
    method : str
    arguments : mapping
        By name. Those that have none are under "*".
    judge : Judge
    max_memory : float
        Bytes for the reference engine.
    """

    receiver: Any
    method: str
    arguments: Mapping[str, Any]
    judge: Judge
    max_memory: float = MAX_MEMORY

    __iter__ = None  # `call[name]` never raises, so Python's fallback would never end

    @classmethod
    def of(cls, receiver: Any, method: str, /, **arguments: Any) -> Self:
        judge = judge_of(getattr(receiver, "kind", receiver), method)
        assert judge is not None
        return cls(receiver, method, arguments, judge)

    def __getitem__(self, name: str) -> Any:
        for key, value in self._named():
            if key == name:
                return value
        return _defaults(self.kind, self.method).get(name)

    @property
    def kind(self) -> Any:
        return getattr(self.receiver, "kind", self.receiver)

    @property
    def name(self) -> str:
        return call_name(self.kind, self.method)

    @property
    def model(self) -> ModelCopy:
        if (model := self.find(ModelCopy)) is None:
            raise NotCovered("Its model is of another kind, or was given before the audit began.")
        return model

    @cached_property
    def data(self) -> Any:
        if (data := self.find(pd.DataFrame)) is not None:
            return data
        if np.ndim(self["X"]) != 2:
            raise NotCovered("Its data is not a DataFrame.")
        return pd.DataFrame(np.asarray(self["X"])).add_prefix("x")  # as pgmpy names the columns

    def find(self, kind: type) -> Any:
        """The receiver, argument or setting of a kind, or None."""
        return next((value for _, value in self._named() if isinstance(value, kind)), None)

    def mapped(self, change: Callable[[str, Any], Any]) -> Self:
        """The call with ``change(name, value)`` for its receiver, arguments and settings."""

        def each(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: visit(name, value) for name, value in values.items()}

        def visit(name: str, value: Any) -> Any:
            if isinstance(value, Recipe):
                steps = [(method, args, each(options)) for method, args, options in value.steps]
                value = replace(value, settings=each(value.settings), steps=steps)
            return change(name, value)

        return replace(self, receiver=visit("", self.receiver), arguments=each(self.arguments))

    def changed(self, **values: Any) -> Self:
        """The call with other values for some arguments or settings."""
        added = {name: values[name] for name in values.keys() - dict(self._named()).keys()}
        return replace(self, arguments={**self.arguments, **added}).mapped(values.get)

    def swapped(self, old: Any, new: Any) -> Self:
        """The call with `new` in place of its model or data."""
        return self.mapped(lambda _, value: new if value is old else value)

    def answer(self, receiver: Any, result: Any) -> Any:
        """A copy of the answer, wherever the call left it."""
        if self.judge.stored:
            return copy_of(attrgetter(*self.judge.stored.split())(receiver))
        return copy_of(receiver if self["inplace"] else result)

    def run(self) -> Any:
        """A copy of the answer that pgmpy gives on fresh objects."""
        receiver, options = rebuild(self.receiver), rebuild(dict(self.arguments))
        if "n_jobs" in _defaults(self.kind, self.method):
            options["n_jobs"] = 1  # the guard holds for this thread
        if self.judge.writes:
            raise NotCovered("Making the call again would write over a file.")
        result = getattr(receiver, self.method)(*options.pop("*", ()), **options)
        return self.answer(receiver, result)

    def verdict(self, answer: Any) -> Comparison:
        """The first part of `answer` that is wrong or, if none is, the least exact one."""
        agreeing = []
        with inside("hidden"), np.errstate(all="ignore"):
            for comparison in self.judge.compare(self, answer):
                if not comparison.agrees:
                    return comparison
                agreeing.append(comparison)
        if not agreeing:
            raise NotCovered("The answer is empty.")
        return max(agreeing, key=attrgetter("error", "tolerance"))

    def retry(self) -> tuple[Any, Comparison] | None:
        """Ask pgmpy again, and judge that. None if either cannot be done."""
        try:
            with guarded(Budget(RETRY_MEMORY, RETRY_WORK)):
                answer = self.run()
            return answer, replace(self, max_memory=RETRY_MEMORY).verdict(answer)
        except Exception:
            return None

    def _named(self) -> Iterator[tuple[str, Any]]:
        yield "", self.receiver
        yield from self.arguments.items()
        for holder in (self.receiver, self.arguments.get("estimator")):
            yield from getattr(holder, "settings", {}).items()


@cache
def _defaults(kind: Any, method: str) -> dict[str, Any]:
    parameters = signature(getattr(kind, method)).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


class RoundTrip(Call):
    """A model's `save`, whose answer is the model that `load` then gives."""

    @property
    def name(self) -> str:
        return f"save and load {self['filetype']}"

    def run(self) -> Any:
        model = rebuild(self.receiver)
        with TemporaryDirectory() as folder:
            path = str(Path(folder, self["filename"]))
            model.save(path, self["filetype"])
            return copy_of(model.load(path, self["filetype"]))
