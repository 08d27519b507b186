"""How sure a learned answer is, and where more data would help."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pgmext.core import Captions, Floats, PgmextError, Query, as_generator, check_level
from pgmext.core.wording import conditional, spell
from pgmext.engine import prepare
from pgmext.parameters.chunks import ChunkedData
from pgmext.parameters.fit import Fit, format_count
from pgmext.parameters.incomplete_data import IncompleteData
from pgmext.parameters.query_posterior import QueryFunction, by_augmentation, by_delta_method
from pgmext.report import Bar, Blocks, Heading, Reportable, Table
from pgmext.report import format_probability as shown

_MOST_SHOWN = 8
_MOST_SPELLED = 3  # findings, in the question
_NEGLIGIBLE = 1e-12  # share of the variance


@dataclass(frozen=True)
class VarianceShare:
    """A distribution of a CPD, and its share of an answer's variance.

    `rows` counts those that show the variable with its parents in the `given` states. What EM
    filled in is not counted.
    """

    distribution: str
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
    needs : tuple of VarianceShare
        The distributions that the answer depends on, those that most need data first.
    imputations : int
        How often the missing values were imputed; 0 for complete data.
    converged : bool
        False if the imputations had not settled when they were stopped.
    do : dict
        The intervention.
    """

    question: str
    level: float
    mean: float
    std: float
    low: float
    high: float
    needs: tuple[VarianceShare, ...]
    imputations: int
    converged: bool
    do: dict[Hashable, Hashable]
    _query: Query = field(compare=False)

    def _blocks(self) -> Blocks:
        captions = Captions(self._query.network)
        question = _question(replace(self._query, network=captions.relabelled()))
        yield Heading(f"How sure is {question}?")
        yield (
            f"The posterior mean is {shown(self.mean)}, with a {100 * self.level:.12g}% credible "
            f"interval from {shown(self.low)} to {shown(self.high)}."
        )
        yield "It assumes that the graph is right: doubt about the edges is not in the interval."
        if self.imputations:
            caveat = " They had not settled, so the interval is rough." * (not self.converged)
            yield f"It allows for the missing values by {self.imputations:,} imputations.{caveat}"
        if self.do:
            yield (
                "The rows count as observations, not as trials of the intervention. The interval "
                "holds if the edges are causal and no common cause is left out, which it does not "
                "test."
            )
        rows = []
        for need in self.needs[:_MOST_SHOWN]:
            given = captions.spell(need.given, most=len(need.given))
            name = conditional(captions.variable(need.variable), given)
            rows.append([name, format_count(need.rows), f"{need.share:.1%}", Bar(need.share)])
        if rows:
            yield Heading("Where more data would help most", 2)
            yield Table(["distribution", "rows", "share of the variance", ""], rows)
        if rest := self.needs[_MOST_SHOWN:]:
            yield f"The other distributions add {sum(need.share for need in rest):.1%}."


def credible_interval(
    estimator: Any,
    target: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    level: float = 0.95,
    data: Any = None,
    seed: int | None = 0,
    *,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> CredibleInterval:
    """How sure the learned P(target | evidence) is, given how much data there was.

    It assumes that the graph is right. Where that was learned too, the real doubt is greater.

    Parameters
    ----------
    estimator : PriorCountEstimator or MissingDataEM
        Fitted. For a model such as `learn_network` gives, ``MissingDataEM().fit(model, data)``.
    target : dict
        States by variable.
    evidence : dict, optional
        Findings of any kind. A likelihood is taken as exact.
    level : float
        The posterior probability that the interval holds.
    data : DataFrame, chunks, or Dask DataFrame, optional
        The data that was fitted. It is needed if values were missing. Its weights are remembered.
    seed : int
        For imputing the missing values.
    do : dict, optional
        States set by intervention. The data is still taken to be observational.
    max_memory : float, optional
        The most bytes that inference may need. By default the estimator's limit, or 4 GiB.

    See Also
    --------
    sensitivity : How an answer moves with each entry, whatever the data was.
    PriorCountEstimator, MissingDataEM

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
    if fit.specification.dynamic:
        raise PgmextError("A dynamic network has no credible intervals: its slices share CPDs.")
    check_level(level)
    max_memory = fit.specification.max_memory if max_memory is None else max_memory
    engine, query = prepare(fit.network, target, evidence, do, max_memory)
    function, chunks = QueryFunction(fit.network, query, max_memory), _fitted_data(fit, data)
    prior, counts = fit.entries.join(fit.prior_counts), fit.entries.join(fit.counts)
    _require_proper(fit, function, prior)
    engine.log_probability(query.evidence)  # refuses impossible evidence
    if chunks and fit.missing_cells:
        incomplete, rng = IncompleteData(chunks, fit, max_memory), as_generator(seed)
        posterior = by_augmentation(function, incomplete, counts + prior, prior, rng)
    else:
        posterior = by_delta_method(function, counts + prior)
    return CredibleInterval(
        _question(query),
        level,
        posterior.mean,
        posterior.std,
        posterior.quantile((1 - level) / 2),
        posterior.quantile((1 + level) / 2),
        tuple(_shares(fit, posterior.by_distribution, posterior.mean)),
        len(posterior.means) if fit.missing_cells else 0,
        posterior.settled,
        query.settings,
        query,
    )


def _question(query: Query) -> str:
    many = len(query.evidence) > _MOST_SPELLED
    findings = f"{len(query.evidence):,} findings" if many else spell(query.findings)
    event = query.network.describe(query.event)
    return conditional(event, spell({}, do=query.settings), findings)


def _fitted_data(fit: Fit, data: Any) -> ChunkedData | None:
    """`data`, once it is known to be what was fitted."""
    if data is None:
        if fit.missing_cells:
            raise PgmextError(
                "The data had missing values, and EM's expected counts overstate what is known. "
                "Pass the data that was fitted as data=."
            )
        return None
    chunks = ChunkedData(data, fit.sample_weight, repeated=bool(fit.missing_cells))
    if not fit.specification.count(chunks).matches(fit.observed):
        raise PgmextError("data is not what the estimator was fitted to: its counts differ.")
    return chunks


def _require_proper(fit: Fit, function: QueryFunction, prior: Floats) -> None:
    """With no prior, an entry that no row shows would pass for impossible beyond all doubt."""
    entries = fit.entries
    unfounded = (entries.totals(prior) == 0) & (entries.totals(1.0 * (fit.direct_counts == 0)) > 0)
    if unfounded.any():
        # CPDs with no zeros and no coincidences show every distribution that can matter.
        cpds = entries.draw(np.full_like(prior, 10), np.random.default_rng(0))
        answer, slopes = function.linearise(cpds)
        unfounded &= entries.totals(np.abs(slopes)) > _NEGLIGIBLE * answer
    if unfounded.any():
        name = fit.network.describe_distribution(*entries.locate(int(unfounded.argmax())))
        raise PgmextError(
            f"The answer depends on {name}, which has no pseudo-counts and a state that no row "
            "shows, so it has no posterior. Fit with prior_counts above 0."
        )


def _shares(fit: Fit, variances: Floats, mean: float) -> Iterator[VarianceShare]:
    """The distributions that add to the variance, the one that adds most first."""
    network, rows, total = fit.network, fit.entries.totals(fit.direct_counts), variances.sum()
    for index in np.argsort(-variances, kind="stable").tolist():
        if variances[index] <= _NEGLIGIBLE * max(total, _NEGLIGIBLE * mean**2):
            return
        v, states = fit.entries.locate(index)
        given = network.decode(dict(zip(network.parents[v], states, strict=True)))
        name, share = network.describe_distribution(v, states), float(variances[index] / total)
        yield VarianceShare(name, network.variables[v], given, float(rows[index]), share)
