"""The scores of families on complete data, each computed once.

A search asks again and again what one more parent would gain. One pass over the rows answers that
for every candidate parent at once, and the answer is kept. A search by likelihood leaves the passes
to `kernel` where that will save more time than numba takes to load. No clock is read.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import groupby, islice
from math import inf, prod

import numpy as np

from pgmext.core import Floats, Integers, TooLargeError, progress
from pgmext.structure.bitsets import mask_of, members
from pgmext.structure.counting import RowCounter, RowGroups
from pgmext.structure.scores import LogLikelihoodScore, Score
from pgmext.structure.search_space import SearchSpace

MAX_ENTRIES = 2**20  # no search proposes a CPD with more entries
MAX_PARENT_SETS = 500_000
_LOADING_KERNEL = 3e8  # nanoseconds
_KERNEL_ENTRIES = 512  # it counts the unoccupied entries too


def family_score(
    counter: RowCounter, score: Score, v: int, parents: Sequence[int], copies: int = 1
) -> float:
    """The score of `v` under `parents`, in memory that follows the occupied entries."""
    configurations = counter.group(parents)
    counts = counter.counts(counter.group([v], configurations)) / copies
    q = prod(float(counter.cards[u]) for u in parents)
    return score.family(counts, counter.counts(configurations) / copies, q, counter.cards[v])


class FamilyScores:
    """Scores families on data without missing values.

    Parameters
    ----------
    counter : RowCounter
    score : Score
    space : SearchSpace
    copies : int
        How many imputations of each row the counter holds.
    """

    def __init__(self, counter: RowCounter, score: Score, space: SearchSpace, copies: int = 1):
        self.counter = copy(counter)  # so that its large cache lasts no longer than the search
        self.score, self.space, self.copies = score, space, copies
        self.rows = counter.total / copies
        self.tie = max(1e-7, 1e-12 * self.rows)  # a smaller gain is rounding error
        self.cards = np.array(counter.cards, float)
        self._column_cards = self.cards[counter.owners]
        self._locals: dict[tuple[int, int], float] = {}
        self._gains: dict[tuple[int, int], Floats] = {}
        self._passes_ahead = 0.0
        self._saved_by_kernel = 70_000 + len(counter.weights) * len(counter.owners) / 10  # a pass

    def __len__(self) -> int:
        return len(self.counter)

    def total(self, graph: Sequence[int]) -> float:
        """The score of a whole graph."""
        return sum(self.local(v, parents) for v, parents in enumerate(graph))

    def edge_gains(self, graph: Sequence[int]) -> dict[tuple[int, int], float]:
        """What the score would lose without each edge."""
        return {
            (u, v): self.local(v, parents) - self.local(v, parents ^ 1 << u)
            for v, parents in enumerate(graph)
            for u in members(parents)
        }

    def local(self, v: int, parents: int) -> float:
        """The score of one family."""
        key = v, parents
        if key not in self._locals:
            given, cards = members(parents), self.counter.cards
            q = prod(float(cards[u]) for u in given)
            if kernel := self._kernel_for(q * cards[v]):
                fit = kernel(np.array([*given, v]), *self._a_constant).item()
                self._locals[key] = float(fit - self.score.penalty(self.rows, q, cards[v]))
            else:
                self._locals[key] = family_score(self.counter, self.score, v, given, self.copies)
        return self._locals[key]

    def gains(self, v: int, parents: int) -> Floats:
        """What adding or removing each parent would gain; minus infinity if it is not allowed."""
        key = v, parents
        if key not in self._gains:
            scores = self.additions(v, parents)
            for u in members(parents & ~self.space.smallest[v]):
                scores[u] = self.local(v, parents ^ 1 << u)
            self._gains[key] = scores - self.local(v, parents)
        return self._gains[key]

    def additions(self, v: int, parents: int) -> Floats:
        """The score of `v` with each variable as one more parent, or minus infinity."""
        counter, given, r = self.counter, members(parents), self.counter.cards[v]
        q = prod(float(counter.cards[u]) for u in given)
        legal = self.space.allowed[:, v] & (q * r * self.cards <= MAX_ENTRIES)
        legal[given] = False
        if len(given) >= self.space.max_parents or not legal.any():
            return np.full(len(self), -np.inf)
        penalty = self.score.penalty(self.rows, q * self.cards, r)
        self.expect(len(self._gains) / 2)  # a search that has run long will run on
        if kernel := self._kernel_for(q * r):
            fit = kernel(np.array([*given, v]), *self._each_variable)
            return np.where(legal, fit - penalty, -np.inf)
        crosstab = counter.crosstab(counter.split(counter.group(given), v))
        crosstab = crosstab.reshape(-1, r, crosstab.shape[1])
        family = crosstab[:, :, counter.starts[v] : counter.starts[v] + r].sum(axis=1)
        counts = crosstab[family > 0] / self.copies
        configurations = crosstab[family.any(axis=1)].sum(axis=1) / self.copies
        if (v, parents) not in self._locals:
            family = family / self.copies
            self._locals[v, parents] = self.score.family(family, family.sum(axis=1), q, r)
        wider = q * self._column_cards
        fit = self.score.entries(counts, wider, r).sum(axis=0)
        fit -= self.score.configurations(configurations, wider, r).sum(axis=0)
        return np.where(legal, np.add.reduceat(fit, counter.starts) - penalty, -np.inf)

    def expect(self, passes: float) -> None:
        """Take notice that at least about so many passes over the rows lie ahead."""
        self._passes_ahead = max(self._passes_ahead, passes)

    def _kernel_for(self, entries: float) -> Callable[..., Floats] | None:
        pays = self._passes_ahead * self._saved_by_kernel > _LOADING_KERNEL
        return self._kernel if pays and entries <= _KERNEL_ENTRIES else None

    @cached_property
    def _kernel(self) -> Callable[..., Floats] | None:
        """None unless the score is a likelihood, and the counts are whole and fit 16 bits."""
        counter, weights = self.counter, self.counter.narrow_weights
        if not isinstance(self.score, LogLikelihoodScore) or weights.dtype != np.uint16:
            return None
        try:
            from pgmext.structure.kernel import likelihoods
        except ImportError:
            return None
        cards = np.array(counter.cards)
        shown = np.delete(counter.indicators, cards.cumsum() - 1, axis=1).astype(np.uint8, "C")
        # As one more parent: each variable, or a constant, which scores the family as it is.
        self._each_variable = shown, cards
        self._a_constant = shown[:, :0].copy(), np.ones(1, int)
        n_log_n = self.score.entries(np.arange(counter.total + 1) / self.copies, 1, 1)
        return partial(likelihoods, counter.codes, cards, weights, n_log_n)

    def possible_parents(self, widest: float = inf) -> Iterator[tuple[int, ...]]:
        """Each set within `max_parents` that has at most `widest` configurations, small first."""
        cards, widest = self.counter.cards, min(widest, MAX_ENTRIES)
        level: list[tuple[tuple[int, ...], int]] = [((), 1)]
        yield ()
        for _ in range(self.space.max_parents):
            smaller, level = level, []
            for parents, q in smaller:
                for u in range(parents[-1] + 1 if parents else 0, len(cards)):
                    if q * cards[u] <= widest:
                        level.append(((*parents, u), q * cards[u]))
                        yield level[-1][0]

    def every_parent_set(self, widest: float = inf) -> tuple[list[Integers], list[Floats]]:
        """For each variable, the parent sets that it may have, and their scores."""
        sets = list(islice(self.possible_parents(widest), MAX_PARENT_SETS + 1))
        if len(sets) > MAX_PARENT_SETS:
            raise TooLargeError(
                f"An exact answer would score more than {MAX_PARENT_SETS:,} parent sets. "
                f"Set max_parents to {len(sets[-1]) - 1} or less."
            )
        counter, chunks = self.counter, []
        step = max(1, 2**21 // (len(counter.weights) * max(16, len(counter.owners))))
        for _, level in groupby(progress(sets, "Scoring parent sets"), len):
            while chunk := list(islice(level, step)):
                chunks.append(self._as_children(np.array(chunk, int)))
        scores, masks = np.concatenate(chunks), np.array(list(map(mask_of, sets)))
        sizes = np.array([prod(counter.cards[u] for u in parents) for parents in sets])
        legal_masks, legal_scores = [], []
        for v, required in enumerate(self.space.smallest):
            barred = mask_of(np.flatnonzero(~self.space.allowed[:, v]).tolist())
            legal = (masks & (barred | required) == required) & (masks != required)
            legal &= sizes * self.cards[v] <= MAX_ENTRIES
            legal_masks.append(np.append(required, masks[legal]))
            legal_scores.append(np.append(self.local(v, required), scores[legal, v]))
        return legal_masks, legal_scores

    def _as_children(self, parent_sets: Integers) -> Floats:
        """Every variable's score under each of `parent_sets` (sets, parents), allowed or not."""
        counter, cards = self.counter, np.array(self.counter.cards)
        numbers = np.zeros((len(parent_sets), len(counter.weights)), np.intp)
        for parents in parent_sets.T:
            numbers *= cards[parents, None]
            numbers += counter.codes[parents]
        q = cards[parent_sets].prod(axis=1)
        numbers += (q.cumsum() - q)[:, None]
        groups = RowGroups(numbers.T.ravel(), int(q.sum()))
        if groups.size > numbers.size // 8:
            groups = groups.packed()
        firsts = groups.numbers.reshape(-1, len(q)).min(axis=0)
        counts = counter.crosstab(groups)[firsts[0] :] / self.copies
        wide = q.repeat(np.diff(firsts, append=groups.size))[:, None].astype(float)
        fit = self.score.entries(counts, wide, self._column_cards)
        totals = counts[:, : cards[0]].sum(axis=1, keepdims=True)
        fit = np.add.reduceat(fit, counter.starts, axis=1)
        fit -= self.score.configurations(totals, wide, self.cards)
        penalty = self.score.penalty(self.rows, q[:, None].astype(float), self.cards)
        return np.add.reduceat(fit, firsts - firsts[0]) - penalty
