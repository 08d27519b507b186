"""How sure a learned answer is, and where more data would help."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmext.core import Floats, Network, PgmextError, as_generator, check_level
from pgmext.engine import Engine
from pgmext.parameters.fit import Fit, format_count
from pgmext.parameters.gaps import IncompleteData
from pgmext.parameters.posterior import Posterior, Question, by_augmentation, from_counts
from pgmext.parameters.sources import Source
from pgmext.report import Bar, Block, Heading, Report, Reportable, Sentence, Table
from pgmext.report import format_probability as shown

_MOST_SHOWN = 8
_MOST_SPELLED = 3  # findings, in the question
_NEGLIGIBLE = 1e-12  # share of the variance


@dataclass(frozen=True)
class Need:
    """A table column, the rows behind it, and its share of an answer's variance."""

    column: str
    variable: Hashable
    given: dict[Hashable, Hashable]
    rows: float
    share: float


@dataclass(frozen=True)
class CredibleInterval(Reportable):
    """The posterior of a probability that a learned network gives.

    Attributes
    ----------
    mean, std, low, high : float
        The interval leaves out as much of the posterior below as above.
    needs : tuple of Need
        The table columns that the answer depends on, those that most need data first.
    imputations : int
        How often the gaps were filled in; 0 for complete data.
    converged : bool
        False if the imputations had not settled when they were stopped.
    """

    question: str
    level: float
    mean: float
    std: float
    low: float
    high: float
    needs: tuple[Need, ...]
    imputations: int
    converged: bool

    def report(self) -> Report:
        blocks: list[Block] = [
            Heading(f"How sure is {self.question}?"),
            Sentence(
                f"The posterior mean is {shown(self.mean)}, with a {100 * self.level:g}% credible "
                f"interval from {shown(self.low)} to {shown(self.high)}."
            ),
        ]
        if self.imputations:
            caveat = " They had not settled, so the interval is rough." * (not self.converged)
            blocks += [
                Sentence(f"It allows for the gaps by {self.imputations:,} imputations.{caveat}")
            ]
        rows: list[list[str | Bar]] = [
            [need.column, format_count(need.rows), f"{need.share:.1%}", Bar(need.share)]
            for need in self.needs[:_MOST_SHOWN]
        ]
        if rows:
            blocks += [Heading("Where more data would help most", 2)]
            blocks += [Table(["column", "rows", "share of the variance", ""], rows)]
        if rest := self.needs[_MOST_SHOWN:]:
            blocks += [Sentence(f"The other columns add {sum(x.share for x in rest):.1%}.")]
        return Report(blocks)


def credible_interval(
    estimator: Any,
    target: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    level: float = 0.95,
    data: Any = None,
    seed: int | None = 0,
) -> CredibleInterval:
    """How sure the learned P(target | evidence) is, given how much data there was.

    Parameters
    ----------
    estimator : PriorCountEstimator or MissingDataEM
        Fitted.
    target, evidence : dict
        States by variable.
    level : float
        The posterior probability that the interval holds.
    data : DataFrame, chunks, or Dask DataFrame, optional
        The data that was fitted. It is needed if it had gaps. Its weights are remembered.
    seed : int
        For filling in the gaps.

    Examples
    --------
    >>> import networkx as nx, pandas as pd, pgmext as px
    >>> tosses = pd.DataFrame({"Coin": ["heads"] * 7 + ["tails"] * 3})
    >>> estimator = px.PriorCountEstimator(1).fit(nx.DiGraph({"Coin": []}), tosses)
    >>> interval = credible_interval(estimator, {"Coin": "heads"})
    >>> [round(x, 3) for x in (interval.low, interval.mean, interval.high)]
    [0.39, 0.667, 0.891]
    """
    fit = Fit.of(estimator)
    network = fit.network
    asked, given = network.encode(target), network.encode(evidence)
    check_level(level)
    if not asked:
        raise PgmextError("The target must give the state of at least one variable.")
    if both := [network.variables[v] for v in asked if v in given]:
        raise PgmextError(f"{both[0]!r} is in both the target and the evidence.")
    source = _fitted_data(fit, data)
    question = Question(network, asked, given)
    prior, counts = question.cells.join(fit.prior_counts), question.cells.join(fit.counts)
    _require_proper(fit, question, prior)
    Engine(network).log_probability(given)  # refuses impossible evidence
    if source is None:
        posterior = from_counts(question, counts + prior)
    else:
        incomplete, rng = IncompleteData(source, network, fit.tally), as_generator(seed)
        posterior = by_augmentation(question, incomplete, counts + prior, prior, rng)
    findings = f"{len(given):,} findings" if len(given) > _MOST_SPELLED else network.describe(given)
    return CredibleInterval(
        f"P({network.describe(asked)}{findings and f' | {findings}'})",
        level,
        posterior.mean,
        posterior.std,
        posterior.quantile((1 - level) / 2),
        posterior.quantile((1 + level) / 2),
        _needs(network, question, posterior, counts),
        0 if source is None else len(posterior.means),
        posterior.settled,
    )


def _fitted_data(fit: Fit, data: Any) -> Source | None:
    """`data` if its gaps are needed, once it is known to be what was fitted."""
    if data is None:
        if fit.missing_cells:
            raise PgmextError(
                "The data had gaps, and EM's expected counts overstate what is known. "
                "Pass the data that was fitted as data=."
            )
        return None
    source = Source(data, fit.sample_weight)
    if fit.missing_cells:
        source.require_repeatable()
    if not fit.problem.tally(source).matches(fit.tally):
        raise PgmextError("data is not what the estimator was fitted to: its counts differ.")
    return source if fit.missing_cells else None


def _require_proper(fit: Fit, question: Question, prior: Floats) -> None:
    """A cell with no prior and no count would pass for impossible, with no doubt left about it."""
    cells, network = question.cells, fit.network
    counts = cells.join(fit.tally.over(network.states))
    unfounded = (cells.totals(prior) == 0) & (cells.totals(1.0 * (counts == 0)) > 0)
    if unfounded.any():
        # Tables with no zeros and no coincidences show every column that can matter.
        tables = cells.draw(np.full_like(prior, 10), np.random.default_rng(0))
        answer, slopes = question.linearise(tables)
        unfounded &= cells.totals(np.abs(slopes)) > _NEGLIGIBLE * answer
    if unfounded.any():
        column = network.describe_distribution(*cells.locate(int(unfounded.argmax())))
        raise PgmextError(
            f"The answer depends on {column}, which has no prior counts and a state that no row "
            "shows, so it has no posterior. Fit with prior_counts above 0."
        )


def _needs(
    network: Network, question: Question, posterior: Posterior, counts: Floats
) -> tuple[Need, ...]:
    variances, rows = posterior.by_column, question.cells.totals(counts)
    total, needs = variances.sum(), []
    for column in np.argsort(-variances, kind="stable").tolist():
        if variances[column] <= _NEGLIGIBLE * max(total, _NEGLIGIBLE * posterior.mean**2):
            break
        v, states = question.cells.locate(column)
        given = network.decode(dict(zip(network.parents[v], states, strict=True)))
        name, share = network.describe_distribution(v, states), float(variances[column] / total)
        needs.append(Need(name, network.variables[v], given, float(rows[column]), share))
    return tuple(needs)
