"""Importance sampling by label."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pgmext.approximate.importance import estimate_posteriors
from pgmext.bridge import Model, require_bayesian
from pgmext.core import PgmextError, TooLargeError, as_generator, whole_number
from pgmext.engine import Marginals, prepare
from pgmext.engine.coded import CodedModel, Findings
from pgmext.engine.results import given
from pgmext.report import Blocks, Heading, Table

_LEAST = 100  # the effective sample size under which standard errors are not to be trusted


@dataclass(frozen=True)
class EstimatedMarginals(Marginals):
    """Estimates of the posteriors, as ``result[variable][state]``.

    Attributes
    ----------
    standard_error : dict
        ``standard_error[variable][state]``. It is at least one over the effective sample size.
    n_samples : int
    effective_sample_size : float
        The number of exact posterior draws that the weighted ones are worth.
    log_probability : float
        An estimate too.
    """

    standard_error: dict[Hashable, dict[Hashable, float]] = field(kw_only=True)
    n_samples: int = field(kw_only=True)
    effective_sample_size: float = field(kw_only=True)

    def _blocks(self) -> Blocks:
        yield Heading(f"Estimated marginals{given(self)}")
        yield (
            f"From {self.n_samples:,} weighted samples, with an effective sample size of "
            f"{self.effective_sample_size:,.0f}."
        )
        errors = (f"{x:.2g}" for variable in self for x in self.standard_error[variable].values())
        rows = ([*row, error, bar] for (*row, bar), error in zip(self._rows(), errors, strict=True))
        yield Table(["variable", "state", "estimate", "standard error", ""], rows)


class ApproximateInference:
    """Posteriors with standard errors, for a Bayesian network of any treewidth.

    It draws importance samples, steered towards the evidence by loopy belief propagation.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or DynamicBayesianNetwork
        Its CPDs are copied now.
    n_samples : int, default 10,000
        At least 200. Four times as many halve the errors.
    seed : int, default 0
        The same question with the same seed gets the same answer.

    See Also
    --------
    ExactInference : Exact answers and exact draws, wherever the treewidth allows.

    Examples
    --------
    >>> import pgmext as px
    >>> result = px.ApproximateInference(px.example_network("gene")).marginals({"C": "active"})
    >>> abs(result["A"]["active"] - 207 / 403) < 3 * result.standard_error["A"]["active"]
    True
    """

    def __init__(self, model: Model, n_samples: int = 10_000, seed: Any = 0) -> None:
        self.n_samples, self.seed = whole_number(n_samples, "n_samples", 2 * _LEAST), seed
        self._inference = CodedModel(model)
        if not self._inference.coded_network.directed:
            require_bayesian(self._inference.coded_network)

    def marginals(self, evidence: Findings = None, *, do: Findings = None) -> EstimatedMarginals:
        """Estimate the posterior of every unobserved variable.

        Parameters
        ----------
        evidence, do : dict, optional
            As for `ExactInference.marginals`.

        Returns
        -------
        EstimatedMarginals
            ``result[variable][state]``, ``result.standard_error[variable][state]`` and
            ``result.effective_sample_size``.

        Raises
        ------
        PgmextError
            If the weights are too uneven to trust: the effective sample size is under 100.

        Examples
        --------
        >>> import pgmext as px
        >>> sampler = px.ApproximateInference(px.example_network("asia"))
        >>> round(sampler.marginals({"xray": "yes"})["lung"]["yes"], 1)
        0.5
        """
        engine, query = prepare(self._inference, None, evidence, do)
        rng = as_generator(self.seed)
        estimate = estimate_posteriors(engine.model, query.evidence, self.n_samples, rng)
        if estimate is None:
            with suppress(TooLargeError):
                if engine.plan((), query.evidence).seconds < 1:
                    engine.log_probability(query.evidence)  # raises if the evidence is impossible
            raise PgmextError(
                f"None of {self.n_samples:,} samples fits the evidence. It is impossible, or needs "
                "a larger n_samples."
            )
        if estimate.effective_sample_size < _LEAST:
            raise PgmextError(
                f"The weights are too uneven to trust: {self.n_samples:,} samples have an "
                f"effective sample size of {estimate.effective_sample_size:.3g}, and it takes "
                f"{_LEAST}. Raise n_samples, or give fewer findings."
            )
        network = query.network
        posteriors, errors = (
            {network.variables[v]: network.by_state(v, values[v]) for v in query.unobserved}
            for values in (estimate.posteriors, estimate.standard_errors)
        )
        return EstimatedMarginals(
            posteriors,
            query.findings,
            estimate.log_probability,
            query.settings,
            network if network.annotations else None,
            standard_error=errors,
            n_samples=self.n_samples,
            effective_sample_size=estimate.effective_sample_size,
        )
