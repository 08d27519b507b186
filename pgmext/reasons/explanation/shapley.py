"""Each finding's share of the way from prior to posterior: its Shapley value.

What a finding adds depends on which others came first. Its share is the mean over all orders, so
the shares depend on no order, and they sum to posterior less prior. Equally (Owen), it is the mean
of what the finding adds to a subset that holds each other finding with a uniformly drawn chance.

For a few findings, one joint query holds the target's probability under every subset. For more,
subsets are drawn, and two reverse passes give what every finding adds to one. Most findings hardly
matter, yet their ancestors make a pass costly. So the shares are built up in levels (Giles): exact
among the strongest findings, then what a larger part of the network changes, and so on up to the
whole. The cheap levels vary most and get most draws.

References
----------
L. Shapley (1953), A value for n-person games.
G. Owen (1972), Multilinear extensions of games.
M. Giles (2015), Multilevel Monte Carlo methods.
"""

import math
from collections.abc import Callable, Collection, Iterable

import numpy as np

from pgmext.core import MISSING, Floats, TooLargeError, likelihood
from pgmext.engine import costs
from pgmext.engine.semirings import FLOOR
from pgmext.reasons.explanation.case import Case
from pgmext.reasons.explanation.subsets import Known, Subsets

Added = Callable[[Known], Floats]  # for each subset, what each finding adds to its other members

MOST_EXACT = 14
TOLERANCE = 0.005
_STANDARD_ERRORS = 3.5  # in a stated error
_TRACE = 1e-12  # the likelihood of the other states, so that no subset rules the target's out
# In operations: for a level's first round; if the tolerance is out of reach; and to reach it.
_FIRST_WORK, _SOME_WORK, _MOST_WORK = 2e8, 4e9, 6e10
_FACTOR_WORK = 300  # what a factor costs a subset, in operations, however small it is
_FEWEST, _MOST_CELLS = 8, 2**20  # subsets in a round; those times the findings
_ATTEMPTS = 6  # to choose levels that overlook no finding
_PARTS = 0.85 ** np.arange(2, 13)  # of the variables, to try as levels
_SAVING = 6  # each level is so many times cheaper than the one above


def shapley_values(case: Case, tolerance: float | None) -> dict[int, tuple[float, float]]:
    """For each finding that can matter, its share and the error in that."""
    game = _Game(case)
    if len(game.players) <= MOST_EXACT:
        shares, errors = _exact_shares(game.values(game.players)), np.zeros(len(game.players))
    else:
        shares, errors = _sampled_shares(game, tolerance)
    return {v: (float(shares[j]), float(errors[j])) for j, v in enumerate(game.players)}


def _exact_shares(values: Floats) -> Floats:
    """The Shapley values of a game, from its value for each subset."""
    count = len(values).bit_length() - 1
    chances = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    weights = chances[np.bitwise_count(np.arange(len(values) // 2))]  # of the others' subsets
    sides = (values.reshape(2**j, 2, -1) for j in range(count))
    shares = np.array([weights @ (side[:, 1] - side[:, 0]).ravel() for side in sides])
    return np.where(np.abs(shares) > 1e-14 * values.max(), shares, 0.0)


def _sampled_shares(game: "_Game", tolerance: float | None) -> tuple[Floats, Floats]:
    """The shares and their errors. Each round draws more for the level where that gains most.

    With no `tolerance`, sampling stops at `TOLERANCE` or at a fixed amount of work. That goes less
    far where the evidence is so improbable that the passes run in logarithms.
    """
    case = game.case
    exact, levels = _levels(game, tolerance or TOLERANCE)
    rise = (case.posterior - case.prior)[case.state]
    price = costs.IN_LOGS if case.log_totals[0] < math.log(FLOOR) else 1
    while True:
        shares = exact + sum(level.sums / level.drawn for level in levels)
        variance = np.sum([level.variance for level in levels], axis=0) + 1e-30
        # The sum is known. What is missing from it goes to the shares that are least certain.
        correction = (rise - shares.sum()) * variance / variance.sum()
        errors = np.maximum(_STANDARD_ERRORS * np.sqrt(variance), np.abs(correction))
        shortfall = (errors.max() / (tolerance or TOLERANCE)) ** 2
        spent = price * sum(level.spent for level in levels)
        hopeless = not tolerance and spent > _SOME_WORK and spent * shortfall > _MOST_WORK
        if shortfall <= 1 or hopeless:
            return shares + correction, errors
        level = max(levels, key=lambda level: level.variance[errors.argmax()] / level.spent)
        level.draw(level.drawn * np.clip(shortfall - 1, 0.25, 1))


class _Game:
    """The probability of the followed state, as a function of which findings are known.

    The `players` are the variables of the findings that can matter.
    """

    def __init__(self, case: Case) -> None:
        self.case, self.players = case, [v for v in case.evidence if v in case.relevant]
        self.event = likelihood(case.network, case.target, case.state)

    def among(self, players: Iterable[int], least: float = 0) -> Subsets:
        """Inference on only some findings. The other states have a likelihood of `least`."""
        case, event = self.case, np.maximum(self.event, least)
        return Subsets(case.engine, case.target, {v: case.evidence[v] for v in players}, event)

    def values(self, players: Collection[int]) -> Floats:
        """Under each subset of a few findings. The first is the top bit."""
        known = np.indices([2] * len(players), np.int8).reshape(-1, 2 ** len(players)).T == 1
        if self.case.subsets.joints is None:
            return self.among(players).posteriors(players, known)[:, 1]
        return self.case.subsets.posteriors(players, known)[:, self.case.state]


def _levels(game: _Game, tolerance: float) -> tuple[Floats, list["_Level"]]:
    """The exact shares among the strongest findings, and the levels that add the rest.

    The whole network comes first, and each further level is a much cheaper part of it. The parts
    are chosen again while the draws on the whole show that they overlook a finding.
    """
    rng = np.random.default_rng(0)
    whole = _Level(game, list(range(len(game.players))), rng)
    known, added = whole.pilot()
    importance, levels = np.abs(added).sum(axis=0), [whole]
    for _ in range(_ATTEMPTS if whole.work > _SAVING * whole.least_work else 0):
        levels = [whole]
        for members in _nested_parts(game, importance):
            if (level := _Level(game, members, rng)).work * _SAVING < levels[-1].work:
                levels[-1].rest_on(level.added)
                levels.append(level)
        if len(levels) == 1:
            break
        importance += np.abs(whole.draw()).sum(axis=0)
        if _STANDARD_ERRORS**2 * whole.variance.max() < tolerance**2:
            break
    if len(levels) > 1:
        known, added = levels[-1].pilot()
    exact, exactly_added = _exact_level(game, known, added)
    levels[-1].rest_on(exactly_added)
    for level in levels:
        if not level.drawn:
            level.draw()
    return exact, levels


def _nested_parts(game: _Game, importance: Floats) -> list[list[int]]:
    """Ever fewer findings: those that matter most for the ancestors that they bring."""
    network = game.case.network
    lacking = np.zeros((len(game.players), len(network)), bool)  # each one's ancestors, not yet in
    for row, v in zip(lacking, game.players, strict=True):
        row[list(network.ancestors([v]))] = True
    worth, price = importance + 1e-5, lacking.sum(axis=1)
    order, sizes = [], [0]
    for _ in game.players:
        best = int((worth / (price + 1e-9) ** 2).argmax())
        brought = np.flatnonzero(lacking[best])
        order.append(best)
        sizes.append(sizes[-1] + len(brought))
        price -= lacking[:, brought].sum(axis=1)
        lacking[:, brought], worth[best] = False, -1
    ends = np.searchsorted(sizes[1:], sizes[-1] * _PARTS, "right")
    return [sorted(order[:end]) for end in ends if end > MOST_EXACT]


def _exact_level(game: _Game, known: Known, added: Floats) -> tuple[Floats, Added]:
    """The shares among the findings that `added` most, and what each adds there to a subset.

    It is a control variate, and is left at zero for a finding whose variance it would raise.
    """
    strongest = np.sort(np.argsort(-np.abs(added).sum(axis=0), kind="stable")[:MOST_EXACT])
    values = game.values([game.players[j] for j in strongest])
    bits = 1 << np.arange(len(strongest))[::-1]

    def adds(known: Known) -> Floats:
        subsets, steps = (known[:, strongest] @ bits)[:, None], np.zeros(known.shape)
        steps[:, strongest] = values[subsets | bits] - values[subsets & ~bits]
        return steps

    shares = np.zeros(len(game.players))
    shares[strongest] = _exact_shares(values)
    helps = _squares(added - adds(known)) < _squares(added)
    return helps * shares, lambda known: helps * adds(known)


class _Level:
    """Estimates the shares among some `members` of a game, less those of the level below."""

    def __init__(self, game: _Game, members: list[int], rng: np.random.Generator) -> None:
        self.members, self.rng, self.count = members, rng, len(game.players)
        self.subsets = game.among([game.players[j] for j in members], _TRACE)
        self.least_work = _FACTOR_WORK * len(self.subsets.places)
        try:
            self.work: float = self.least_work + self.subsets.engine.plan(None, {}).operations
        except TooLargeError:  # only observing makes it tractable, so a subset takes many queries
            self.work = _MOST_WORK
        self.drawn = 0

    def rest_on(self, below: Added) -> None:
        """Start afresh, given what the findings add in the level below."""
        self.below, self.drawn = below, 0
        self.sums, self.squares = np.zeros((2, self.count))

    @property
    def variance(self) -> Floats:
        """Of each estimate, and up to four times that where a few draws may understate it."""
        return np.divide(self.squares, self.drawn * (self.drawn - 0.75 * _FEWEST))

    @property
    def spent(self) -> float:
        return self.drawn * self.work

    def pilot(self) -> tuple[Known, Floats]:
        """Subsets and what is added to them, for choices that the estimate must not depend on."""
        known, _ = self._sample()
        return known, self.added(known)

    def draw(self, size: float = 0) -> Floats:
        """Improve the estimate with more subsets, and give what each showed."""
        known, weights = self._sample(size)
        draws: Floats = (self.added(known) - self.below(known)) * weights[:, None]
        self.sums += draws.sum(axis=0)
        self.squares += _squares(draws)
        self.drawn += len(draws)
        return draws

    def added(self, known: Known) -> Floats:
        """What each member adds to each subset's other members, by Bayes' rule."""
        subsets, added, mine = self.subsets, np.zeros(known.shape), known[:, self.members]
        codes = subsets.codes(np.vstack([mine, mine]), np.repeat([MISSING, 1], len(known)))
        states = subsets.observe(subsets.evidence) | {subsets.outcome: 1}
        plain, given_outcome = np.split(subsets.predictions(codes, states), 2)
        ratios = np.maximum(given_outcome[:, :-1], 1e-300) / np.maximum(plain[:, :-1], 1e-300)
        added[:, self.members] = plain[:, -1:] * np.where(mine, 1 - 1 / ratios, ratios - 1)
        return added

    def _sample(self, size: float = 0) -> tuple[Known, Floats]:
        """Subsets, small to large, and their weights. The ends, where most happens, get more."""
        size = size or min(_FIRST_WORK / self.work, 1024)
        size = int(max(_FEWEST, min(size, _MOST_CELLS / self.count)))
        angles = np.pi * (np.arange(size) + self.rng.random(size)) / size
        chances = (1 - np.cos(angles)) / 2
        known = self.rng.random((size, self.count)) < chances[:, None]
        return known, np.pi / 2 * np.sin(angles)


def _squares(draws: Floats) -> Floats:
    """The variance of each column's sum, from neighbouring draws, which all but share a stratum."""
    return np.square(np.diff(draws, axis=0)).sum(axis=0) / 2
