"""Checking the answers that the user's own code gets from pgmpy.

While an audit is open, each call that gives an answer is wrapped. The wrapper copies the arguments,
lets pgmpy run, and has the answer judged. What pgmpy calls on the way is part of that answer, and
is judged only if the outer call has no judge, or that judge declines.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import lru_cache, partial, wraps
from inspect import Parameter, isclass, isfunction, signature
from typing import Any, NamedTuple

import numpy as np

from pgmext.core import memory_limit
from pgmext.crosscheck import coverage
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.copies import Recipe, copy_of, fit_of, forget, remember, remember_swap
from pgmext.crosscheck.coverage import Judge, NotCovered, call_name, judge_of
from pgmext.crosscheck.known_faults import fault_names
from pgmext.crosscheck.log import Log, Outcome
from pgmext.crosscheck.patching import enclosing, inside, load, patch_lock, patched, redirected


class _OpenAudit(NamedTuple):
    log: Log
    max_memory: float
    alone: bool


_signature = lru_cache(1000)(signature)
_patches = ExitStack()
_audits: list[_OpenAudit] = []  # outermost first
_predictions: list[Call] = []  # those that are running, whose queries come from joblib's threads


@contextmanager
def audit(
    allow: str | Iterable[str] = (), max_memory: float | None = None, *, strict: bool = False
) -> Iterator[Log]:
    """Check each answer that pgmpy gives inside the block, in any thread.

    Results and exceptions pass through unchanged, and pgmpy is as it was afterwards. The block does
    not raise on a disagreement: look at the log's ``ok``, or print it.

    Parameters
    ----------
    allow : str or iterable of str
        Names of known faults that leave ``ok`` true.
    max_memory : float, optional
        Bytes for the reference engine; 4 GiB by default. An answer that needs more is unchecked,
        and makes ``ok`` false.
    strict : bool
        Whether a call that no judge covers makes ``ok`` false too.

    Yields
    ------
    Log
        With ``ok``, ``disagreements``, ``checked`` and ``unchecked``.

    See Also
    --------
    cross_check : Makes up the calls, for a network.
    doctor : Tries the known faults.

    Examples
    --------
    >>> import pgmext as px
    >>> from pgmpy.inference import VariableElimination
    >>> engine = VariableElimination(px.example_network("gene"))
    >>> with px.audit() as log:
    ...     posterior = engine.query(["A"], {"C": "active"})
    >>> log.ok, log.checked
    (True, 1)
    """
    with recording(Log("Audit", fault_names(allow), strict=strict), max_memory) as log:
        yield log


@contextmanager
def recording(log: Log, max_memory: float | None = None, alone: bool = False) -> Iterator[Log]:
    """Add outcomes to `log`, and unless it is `alone`, to the audits that are open around it."""
    entry = _OpenAudit(log, memory_limit(max_memory), alone)
    with patch_lock:
        if not _audits:
            _watch_pgmpy()
        _audits.append(entry)
    try:
        yield log
    finally:
        with patch_lock:
            _audits.remove(entry)
            if not _audits:
                _patches.close()


def _watch_pgmpy() -> None:
    for owner, method in coverage.answering_calls():
        original = vars(owner)[method]
        if not isfunction(getattr(original, "__func__", original)):  # a test has mocked it
            continue
        watch = partial(_watched, owner, method)
        if not isclass(owner):
            patch = redirected(original, watch)
        elif isinstance(original, staticmethod | classmethod):
            patch = patched(owner, method, type(original)(watch(original.__func__)))
        else:
            patch = patched(owner, method, watch(original))
        _patches.enter_context(patch)
    judged = coverage.judged_calls().items()
    for kind in {kind for (kind, _), judge in judged if kind and judge.constructor}:
        _patches.enter_context(patched(kind, "__init__", _remembering(kind.__init__)))


@lru_cache(1000)
def _watched(owner: Any, method: str, original: Any) -> Callable[..., Any]:
    """`original`, audited."""
    bound = isclass(owner) and not isinstance(vars(owner)[method], staticmethod)
    depth = 1 if isclass(owner) else 2  # of the caller's frame: a function forwards to the wrapper

    @wraps(original)
    def wrapper(*args: Any, **options: Any) -> Any:
        receiver = args[0] if bound and args else owner
        kind: Any = receiver if receiver is owner or isclass(receiver) else type(receiver)
        judge, outer = judge_of(kind, method, owner), enclosing.get()
        is_inner = _is_pgmpy(sys._getframe(depth).f_globals.get("__name__", ""))
        if not (_is_of_interest(outer, judge, is_inner) and (audits := _listening())):
            return original(*args, **options)
        name = call_name(kind, method)

        def copied() -> Call:
            if judge is None:
                raise NotCovered("It has no judge.")
            if method == "fit" and fit_of(receiver):
                forget(receiver)  # its settings may have changed since the last fit
            with inside("hidden"):
                arguments = _arguments(original, args, options, bound)
                return Call(copy_of(receiver), method, arguments, judge, audits[0].max_memory)

        if isinstance(outer, dict):  # it waits, uncopied, to see if the outer call's judge declines
            with inside("hidden"):
                result = original(*args, **options)
            key = method, id(receiver), *map(_key, (*args[bound:], *options.items()))
            if key not in outer:  # its caller may go on to edit a list, or the samples
                args = (*args[:bound], *map(_unshared, args[bound:]))
                options = {option: _unshared(value) for option, value in options.items()}
                outer[key] = copied, copy(result)
            return result

        call, waiting = None, dict[Any, Any]()
        try:
            call = copied()
        except Exception as error:
            outcome = Outcome.unchecked(name, error)
        try:
            with inside("unjudged") if call is None else _running(call, receiver, waiting):
                result = original(*args, **options)
        except Exception as error:
            _record(audits, Outcome.raised(name, error))
            raise
        if call is not None:
            outcome = Outcome.of(call, partial(call.answer, receiver, result))
        if outcome.status == "unchecked":
            for late in waiting.values():
                _judge_late(audits, *late)
        if not (is_inner and outcome.status == "unchecked"):
            _record(audits, outcome)
        return result

    return wrapper


def _is_of_interest(outer: str | dict[Any, Any], judge: Judge | None, is_inner: bool) -> bool:
    """Whether the audit attends to a call, by what encloses it and whether pgmpy makes it."""
    if isinstance(outer, dict):
        return bool(judge and judge.deferred)
    if is_inner:
        return outer == "unjudged" and bool(judge and judge.inner)
    return outer != "hidden"


def _key(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return tuple(map(_key, argument))
    return repr(argument) if isinstance(argument, str | int | float | list | set) else id(argument)


def _unshared(value: Any) -> Any:
    return copy(value) if isinstance(value, list | set) else value


def _judge_late(audits: list[_OpenAudit], copied: Callable[[], Call], answer: Any) -> None:
    """Judge an inner call, if that can be done. Its outer call already counts as unchecked."""
    with suppress(Exception):
        if (outcome := Outcome.of(copied(), lambda: answer)).status != "unchecked":
            _record(audits, outcome)


def _listening() -> list[_OpenAudit]:
    """The audits that hear of a call, innermost first."""
    listeners = []
    for listener in _audits[::-1]:
        listeners.append(listener)
        if listener.alone:
            break
    return listeners


def _record(audits: list[_OpenAudit], outcome: Outcome) -> None:
    for listener in audits:
        listener.log.outcomes.append(outcome)


def _is_pgmpy(caller: str) -> bool:
    """Whether a module makes calls for pgmpy. networkx compares the factors that are nodes."""
    if caller.startswith("joblib."):
        return bool(_predictions)
    return caller.startswith(("pgmpy.", "networkx.")) and not caller.startswith("pgmpy.tests.")


def _arguments(function: Any, args: Any, options: Any, bound: bool) -> dict[str, Any]:
    """Copies of a call's arguments, by name."""
    config, parameters = load("config"), _signature(function).parameters
    if config.get_backend() != "numpy" or np.dtype(config.get_dtype()) != np.float64:
        raise NotCovered("Only pgmpy's numpy back end, in float64, is covered.")
    if any(isinstance(value, Iterator) for value in (*args, *options.values())):
        raise NotCovered("An argument is an iterator, which only pgmpy can read.")
    arguments = {}
    for name, value in list(_signature(function).bind(*args, **options).arguments.items())[bound:]:
        if parameters[name].kind is Parameter.VAR_KEYWORD:
            arguments.update(value)
        else:
            arguments["*" if parameters[name].kind is Parameter.VAR_POSITIONAL else name] = value
    return copy_of(arguments)


@contextmanager
def _running(call: Call, receiver: Any, waiting: dict[Any, Any]) -> Iterator[None]:
    """Around pgmpy's own work on a judged call.

    An engine replaces its model when it adds virtual evidence, and `BeliefPropagation` does at
    every query. Later questions are still about the model that the user gave.
    """
    before: Any = getattr(receiver, "model", None)
    if call.method == "predict":
        _predictions.append(call)
    try:
        with inside(waiting):
            yield
        if call.method == "fit" and fit_of(receiver):  # a regressor does not keep its data
            steps = [("fit", (), deepcopy(call.arguments))]
            remember(receiver, lambda: replace(call.receiver, steps=steps))
    finally:
        if call.method == "predict":
            _predictions.remove(call)
        after: Any = getattr(receiver, "model", None)
        if after is not before and _follows_its_model(receiver):
            step = [(call.method, (), call.arguments)] if len(after) > len(before) else []
            recipe = replace(call.receiver, steps=[*call.receiver.steps, *step])
            remember_swap(receiver, before, recipe)


def _follows_its_model(engine: Any) -> bool:
    """Not on a junction tree, where pgmpy's estimators edit the engine's copy on purpose."""
    is_engine = isinstance(engine, load("inference.Inference"))
    return is_engine and not isinstance(engine.model, load("models.JunctionTree"))


def _remembering(constructor: Any) -> Callable[..., None]:
    @wraps(constructor)
    def wrapper(self: Any, /, *args: Any, **options: Any) -> None:
        constructor(self, *args, **options)
        kind, args = type(self), (None, *args)  # holding on to `self` would keep it alive
        remember(self, lambda: Recipe(kind, (), _arguments(constructor, args, options, bound=True)))

    return wrapper
