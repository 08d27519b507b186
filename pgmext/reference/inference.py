"""Questions to a Bayesian or Markov network, each answered by one variable elimination.

`probability` takes labels. The rest take codes, which are positions. `evidence` gives a variable
its state, or a likelihood: a weight for each of its states, which is one more factor (Pearl, 1988).
`likelihoods` holds more of the second kind.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgmext.core import MAX_MEMORY, ImpossibleEvidenceError, Network, PgmextError, UndirectedNetwork
from pgmext.reference.elimination import eliminate
from pgmext.reference.factors import Factor, table_factor

Findings: TypeAlias = Mapping[int, ArrayLike]


def joint_table(
    network: Network, exact: bool = False, max_memory: float = MAX_MEMORY
) -> NDArray[Any]:
    """The probability of every configuration: the product of all CPDs, an axis a variable.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> gene = find_network("gene")
    >>> print(joint_table(gene, exact=True)[1, 1, 1])
    441/1000
    """
    everything = range(len(network))
    factors = _factors(network, everything, {}, {}, exact)
    joint = eliminate(network, factors, [], [], max_memory)[0].over(everything)
    return joint if exact else np.exp(joint)


def posterior(
    network: Network,
    variables: Sequence[int],
    evidence: Findings,
    likelihoods: Findings | None = None,
    exact: bool = False,
    max_memory: float = MAX_MEMORY,
) -> NDArray[Any]:
    """P(variables | evidence), with an axis for each of `variables`.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> gene = find_network("gene")
    >>> print(*posterior(gene, [0], {2: 0}, exact=True))
    207/403 196/403
    """
    factors = _factors(network, variables, evidence, likelihoods or {}, exact)
    for v, state in _observed(evidence).items():
        if v in variables:  # an observed variable is certain
            factors.append(Factor.of([v], np.eye(network.cards[v])[state], exact))
    joint = eliminate(network, factors, _others(factors, variables), [], max_memory)[0]
    _require_possible(joint)
    weights = joint.over(variables) if exact else np.exp(joint.over(variables) - joint.values.max())
    return weights / weights.sum()


def log_partition(
    network: Network,
    evidence: Findings,
    likelihoods: Findings | None = None,
    max_memory: float = MAX_MEMORY,
) -> float:
    """ln Z: the log of the factors' product, summed over all that agrees with the evidence.

    Examples
    --------
    >>> pair = UndirectedNetwork("AB", ["xy"] * 2, [([0, 1], [[1, 2], [3, 4]])])
    >>> print(np.exp([log_partition(pair, {}), log_partition(pair, {0: 1})]))
    [10.  7.]
    """
    factors = _factors(network, [], evidence, likelihoods or {}, exact=False)
    return float(eliminate(network, factors, _others(factors, []), [], max_memory)[0].values)


def log_probability(
    network: Network,
    evidence: Findings,
    likelihoods: Findings | None = None,
    max_memory: float = MAX_MEMORY,
) -> float:
    """The natural logarithm of P(evidence); minus infinity if the evidence is impossible.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> gene = find_network("gene")
    >>> print(np.exp(log_probability(gene, {2: 0})).round(3))
    0.403
    """
    total = log_partition(network, {}, {}, max_memory)
    return log_partition(network, evidence, likelihoods, max_memory) - total


def most_probable(
    network: Network,
    evidence: Findings,
    likelihoods: Findings | None = None,
    variables: Sequence[int] | None = None,
    exact: bool = False,
    max_memory: float = MAX_MEMORY,
) -> dict[int, int]:
    """The MAP configuration of `variables`. By default they are all the unobserved ones: the MPE.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> gene = find_network("gene")
    >>> gene.decode(most_probable(gene, {2: 0}))
    {'A': 'inactive', 'B': 'active'}
    """
    observed = _observed(evidence)
    if variables is None:
        variables = [v for v in range(len(network)) if v not in observed]
    free = set(variables) - set(observed)
    factors = _factors(network, variables, evidence, likelihoods or {}, exact)
    peak, best = eliminate(network, factors, _others(factors, variables), free, max_memory)
    _require_possible(peak)
    return {v: best[v] if v in free else observed[v] for v in variables}


def max_marginal(
    network: Network,
    variables: Sequence[int],
    evidence: Findings,
    others: Sequence[int],
    max_memory: float = MAX_MEMORY,
) -> NDArray[Any]:
    """The log of the largest P(variables, others, evidence) that any states of `others` give.

    For a Markov network it is not divided by the partition function.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> np.exp(max_marginal(find_network("gene"), [0], {2: 0}, others=[1]))
    array([0.126, 0.147])
    """
    factors = _factors(network, [*variables, *others], evidence, {}, exact=False)
    summed = _others(factors, [*variables, *others])
    peaks = eliminate(network, factors, summed, others, max_memory)[0]
    _require_possible(peaks)
    return peaks.over(variables)


def probability(
    network: Network,
    event: Mapping[Any, Any],
    given: Mapping[Any, Any] | None = None,
    exact: bool = False,
) -> float | Fraction:
    """P(event | given), both by label. For a pgmpy model, pass ``pgmext.as_network(model)``.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> gene = find_network("gene")
    >>> probability(gene, {"A": "active"}, {"C": "active", "B": "active"}, exact=True)
    Fraction(27, 76)
    """
    if not isinstance(network, Network):
        raise PgmextError("The reference engine takes a Network: pass pgmext.as_network(model).")
    asked, evidence = network.encode(event), network.encode(given)
    result: Any = Fraction(1) if exact else 1.0
    for v, state in asked.items():  # the chain rule
        result *= posterior(network, [v], evidence, exact=exact).item(state)
        if not result:
            break
        evidence[v] = state
    return result


def _observed(evidence: Findings) -> dict[int, Any]:
    return {v: finding for v, finding in evidence.items() if not np.ndim(finding)}


def _factors(
    network: Network,
    variables: Sequence[int],
    evidence: Findings,
    likelihoods: Findings,
    exact: bool,
) -> list[Factor]:
    """The factors that matter, with the evidence entered."""
    if isinstance(network, UndirectedNetwork):
        factors = [Factor.of([v], np.ones(card), exact) for v, card in enumerate(network.cards)]
        factors += [Factor.of(scope, values, exact) for scope, values in network.factors]
    else:  # a variable that is no ancestor of those named sums out to one
        needed = sorted(network.ancestors([*variables, *evidence, *likelihoods]))
        factors = [table_factor(network, v, exact) for v in needed]
    observed = _observed(evidence)
    soft = [(v, weights) for v, weights in evidence.items() if v not in observed]
    factors += [Factor.of([v], weights, exact) for v, weights in [*likelihoods.items(), *soft]]
    return [Factor.of([], 1.0, exact), *(factor.observe(observed) for factor in factors)]


def _others(factors: Sequence[Factor], variables: Sequence[int]) -> set[int]:
    return {v for factor in factors for v in factor.scope} - set(variables)


def _require_possible(factor: Factor) -> None:
    if factor.values.max() == (0 if factor.exact else -np.inf):
        raise ImpossibleEvidenceError("The evidence has probability zero.")
