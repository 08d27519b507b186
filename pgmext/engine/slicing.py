"""A plan that is past the memory limit, run in slices.

Fixing the states of a few variables takes their axes off every factor. The plan is run once for
each of their configurations, and the results are added up. That trades memory for time, and is the
conditioning of Pearl (1986), "Fusion, propagation, and structuring in belief networks". The
variables are chosen greedily, as in Gray and Kourtis (2021), "Hyper-optimized tensor network
contraction".

Slices cure a few wide steps. Where it is the sum of many steps' operands that does not fit, the way
back computes them again instead (`dense.Replay`).
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Floats, TooLargeError, format_bytes, progress
from pgmext.engine import costs, dense
from pgmext.engine.dense import Factors, Tape
from pgmext.engine.plan import Plan, Scope
from pgmext.engine.planner import ADVICE, Planner
from pgmext.engine.semirings import LOG_MAX, SUM, Semiring

_UNITS = {"days": 86_400e9, "hours": 3600e9, "minutes": 60e9, "seconds": 1e9}
_YEAR = 365 * _UNITS["days"]
_MOST_HALVINGS = 8


class Slicing(NamedTuple):
    """The `plan` for each configuration of the `fixed` variables, which is a slice of `whole`."""

    whole: Plan
    fixed: Scope
    plan: Plan
    passes: int
    cuts: list[int]  # for `dense.Replay`; none if all of a slice's operands are kept
    memory: int
    limit: float

    @property
    def shape(self) -> Scope:
        return tuple([self.plan.cards[v] for v in self.fixed])

    @property
    def runs(self) -> float:
        """Passes in all. Going back repeats the forward pass, and half of it at each halving."""
        back = 1 + math.log2(len(self.cuts) - 1) / 2 if self.cuts else bool(self.fixed)
        if self.passes == costs.BOTH_WAYS:
            return math.prod(self.shape) * (self.passes + back)
        return math.prod(self.shape) + back * (self.passes > costs.FORWARD)  # in one slice only

    def cost(self, semiring: Semiring = SUM) -> float:
        """Rough nanoseconds. Only plain sums have matmul's speed."""
        once = self.plan.cost + costs.PASS * len(self.plan.steps)
        if semiring is not SUM:
            once += self.plan.operations * (costs.MAX if semiring is LOG_MAX else costs.LOG_ADD)
        return once * self.runs

    def refusal(self, semiring: Semiring = SUM) -> str:
        """Why it will not run, if its slices are still too large or would take too long."""
        cost = self.cost(semiring)
        if cost > costs.LONGEST and not self.whole.fits(self.passes, self.limit):
            cause = f"In slices that fit, it would take {duration(cost)}. {ADVICE}"
        elif self.memory > self.limit:
            cause = f"Not even a slice of it fits: that needs {format_bytes(self.memory)}."
        else:
            return ""
        options = [memory for _, memory in _replays(self.whole, self.passes)]
        needed = format_bytes(min(options) if self.fixed else options[0])
        limit = format_bytes(self.limit)
        return f"This query needs {needed}; the limit is {limit}. {cause}"


def duration(nanoseconds: float) -> str:
    """An estimated time in words.

    >>> duration(1e13)
    'about 3 hours'
    """
    if nanoseconds > _YEAR:
        return "over a year"
    for unit, length in _UNITS.items():
        if nanoseconds >= 2 * length:
            return f"about {nanoseconds / length:.0f} {unit}"
    return "a second or less"


def slice_plan(whole: Plan, passes: int, max_memory: float) -> Slicing:
    """Fix variables until a slice fits, or none is left, or it would take over a year."""

    def greedily(power: int) -> Slicing:
        fixed, plan = list[int](), whole
        while True:
            fitting = (replay for replay in _replays(plan, passes) if replay[1] <= room)
            cuts, memory = next(fitting, (list[int](), plan.memory(passes)))
            slicing = Slicing(whole, tuple(fixed), plan, passes, cuts, memory + beside, max_memory)
            if memory <= room or slicing.cost() > _YEAR or (v := _best_to_fix(plan, power)) is None:
                return slicing
            scopes = {key: tuple([u for u in axes if u != v]) for key, axes in plan.scopes.items()}
            fixed, plan = [*fixed, v], planner.follow(plan.tree, scopes, plan.keep)

    if whole.fits(passes, max_memory):
        return Slicing(whole, (), whole, passes, [], whole.memory(passes), max_memory)
    beside = 8 * whole.size(whole.keep)  # the sum of the slices
    room, planner = max_memory - beside, Planner(whole.cards)
    return min(map(greedily, (1, 4)), key=lambda tried: (tried.memory > max_memory, tried.cost()))


def _replays(plan: Plan, passes: int) -> Iterator[tuple[list[int], int]]:
    """No cuts, and then twice as many each time, with the bytes that `plan` then takes."""
    yield [], plan.memory(passes)
    if passes > costs.FORWARD and plan.steps:
        held, operands, results = np.array(list(plan.entries()), float).T
        before = np.cumsum([0, *operands])
        # The derivatives that wait, one step in either direction, and the last step's operands.
        working = held.max() + (held + 2 * operands + 2 * results).max()
        for depth in range(1, _MOST_HALVINGS + 1):
            cuts = np.unique(before.searchsorted(np.linspace(0, before[-1], 2**depth + 1)))
            checkpoints = np.sort(held[cuts[:-1]])[-depth:].sum()
            yield cuts.tolist(), 8 * int(working + checkpoints + np.diff(before[cuts]).max())


def _best_to_fix(plan: Plan, power: int) -> int | None:
    """The variable that takes most entries for its slices. A high `power` favours wide steps."""
    entries: dict[int, float] = defaultdict(float)
    for _, _, layout in plan.steps:
        for v in sum(layout.groups, ()):
            entries[v] += min(layout.entries, 1e60) ** power
    cards = {v: plan.cards[v] for v in entries if plan.cards[v] > 1 and v not in plan.keep}
    return max(
        cards, key=lambda v: entries[v] * (1 - 1 / cards[v]) / math.log(cards[v]), default=None
    )


class SlicedTape:
    """A forward pass that keeps only each slice's value. Going back runs the slices again."""

    def __init__(self, slicing: Slicing, semiring: Semiring, factors: Factors) -> None:
        self.slicing, self.plan = slicing, slicing.whole
        self.semiring, self.factors = semiring, factors
        self.value = np.full([self.plan.cards[v] for v in self.plan.keep], semiring.zero)
        self.terms = np.empty(math.prod(slicing.shape))
        for number in self._numbers():
            value = self.run(number, recorded=False).value
            semiring.plus(self.value, value, out=self.value)
            self.terms[number] = value.max()

    def states(self, number: int) -> dict[int, int]:
        """The configuration that a slice fixes."""
        states = map(int, np.unravel_index(number, self.slicing.shape))
        return dict(zip(self.slicing.fixed, states, strict=True))

    def run(self, number: int, recorded: bool = True) -> Tape:
        """The forward pass of one slice."""
        factors = self._views(self.factors, number)
        plan, semiring, cuts = self.slicing.plan, self.semiring, self.slicing.cuts
        if recorded and cuts:
            replay = dense.Replay(plan, semiring, factors, cuts)
            return Tape(plan, semiring, factors, replay, np.array(self.terms[number]))
        return dense.forward(plan, semiring, factors, recorded)

    def backward(self, seed: Floats, wanted: Collection[int]) -> Factors:
        """As `Tape.backward`."""
        totals = {key: np.full(self.factors[key].shape, self.semiring.zero) for key in wanted}
        for number in self._numbers():
            derivatives = self.run(number).backward(seed, wanted)
            for key, view in self._views(totals, number).items():
                self.semiring.plus(view, derivatives[key], out=view)
        return totals

    def _numbers(self) -> Iterable[int]:
        return progress(range(len(self.terms)), "Slices")

    def _views(self, arrays: Factors, number: int) -> Factors:
        states, scopes = self.states(number), self.plan.scopes
        return {
            key: array[(*[states.get(v, slice(None)) for v in scopes[key]], ...)]
            for key, array in arrays.items()
        }


AnyTape: TypeAlias = Tape | SlicedTape


def run_within(
    max_memory: float, plan: Plan, semiring: Semiring, factors: Factors, passes: int
) -> AnyTape:
    """A forward pass, in slices if need be: the one place where a query meets its memory limit."""
    if plan.fits(passes, max_memory):
        return dense.forward(plan, semiring, factors, recorded=passes > costs.FORWARD)
    slicing = slice_plan(plan, passes, max_memory)
    if refusal := slicing.refusal(semiring):
        raise TooLargeError(refusal)
    return SlicedTape(slicing, semiring, factors)
