"""The worked solution of a query, in exact fractions."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from pgmext.core import Query, listing, whole_number
from pgmext.engine import ModelOrEngine, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.graph import Conditioned
from pgmext.reasons.derivation.elimination import ExactFactor, configurations
from pgmext.reasons.derivation.notation import Numbers
from pgmext.reasons.derivation.problem import DerivationProblem, caption_key
from pgmext.reasons.derivation.solver import DerivationStep, QuerySolver
from pgmext.report import Blocks, Equation, Heading, Report, Reportable, Table, format_probability
from pgmext.report.equations import decimal, fraction, times

MAX_LENGTH = 12
_TRACED = 6  # the most d-separated variables whose paths are spelled out
_LISTED = 64  # the most probabilities of a distribution to print
_LONGEST = 80  # the most characters of the answer's fraction to print


class IntermediateFactor(NamedTuple):
    """What summing out `variable` leaves: `size` numbers over `scope`."""

    variable: Hashable
    scope: tuple[Hashable, ...]
    size: int


@dataclass(frozen=True)
class Derivation(Reportable):
    """A worked solution.

    Attributes
    ----------
    query : dict or tuple
        The states asked about, or the variables of a whole distribution.
    evidence, do : dict
    value : Fraction or dict of Fraction
        The exact answer. A distribution is by state, or by tuple of states for several variables.
    steps : tuple of DerivationStep
        Each has ``quantity``, ``expression``, ``rule`` and ``reason``.
    dropped : dict
        The variables that play no part, each with the reason.
    factors : tuple of IntermediateFactor
        Those of variable elimination, each with its ``variable``, ``scope`` and ``size``.
    numbers : {"fractions", "decimals"}
        How the working is written.
    """

    query: dict[Hashable, Hashable] | tuple[Hashable, ...]
    evidence: dict[Hashable, Any]
    value: Any  # a union would make every typed caller test which it has
    steps: tuple[DerivationStep, ...]
    dropped: dict[Hashable, str]
    do: dict[Hashable, Hashable]
    factors: tuple[IntermediateFactor, ...]
    numbers: Numbers
    _report: Report = field(repr=False)

    def report(self) -> Report:
        return self._report

    def _facts(self) -> dict[str, object]:
        # Python refuses str() of an integer past 4,300 digits, and exact answers get there.
        if not isinstance(self.value, dict):
            return {"value": fraction(self.value).text(), "probability": float(self.value)}
        exact = {state: fraction(p).text() for state, p in self.value.items()}
        return {"value": exact, "probability": {state: float(p) for state, p in self.value.items()}}


def derive(
    model: ModelOrEngine,
    query: Any,
    evidence: Mapping[Any, Any] | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    order: Sequence[Any] | None = None,
    numbers: Numbers = "auto",
    max_length: int = MAX_LENGTH,
    max_memory: float | None = None,
) -> Derivation:
    """Work out P(query | evidence) step by step, naming each rule, to an exact fraction.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        Its entries are read as the fractions that they stand for: 0.3 is 3/10, and a learned
        0.6666666666666666 is 2/3.
    query : mapping, variable or list of variables
        A state for each of one or more variables or, without states, their whole distribution.
    evidence : mapping, optional
        For each variable a state, a set of states, `Not`, or a likelihood by state.
    do : mapping, optional
        States that are set by intervention.
    order : sequence, optional
        Eliminate these variables first, in this order, even those that could be dropped.
    numbers : {"auto", "fractions", "decimals"}
        How every number of the working is written. "auto" takes fractions where they stay short.
    max_length : int
        A product of more CPDs than this is summarised instead of written out.
    max_memory : float, optional
        In bytes.

    Returns
    -------
    Derivation

    Raises
    ------
    TooLargeError
        If exact arithmetic would take more than five million operations, or `max_memory`.

    See Also
    --------
    explain : What each finding did to the answer, on networks of any size.
    question_sheet : The question to hand out, with this as its solution.
    sensitivity : The CPD entries that the answer depends on.

    Examples
    --------
    >>> import pgmext as px
    >>> solution = px.derive(px.example_network("gene"), {"A": "active"}, {"C": "active"})
    >>> solution.value
    Fraction(207, 403)
    >>> solution.steps[0].rule, solution.steps[0].expression
    ("Bayes' rule", P(C=active | A=active) · P(A=active) / P(C=active))
    >>> px.derive(px.example_network("gene"), "C", do={"A": "active"}).value
    {'active': Fraction(69, 100), 'inactive': Fraction(31, 100)}
    """
    engine, asked = prepare(model, [] if query is None else query, evidence, do, max_memory)
    whole_number(max_length, "max_length", least=1)
    with narrowing(engine, asked):
        engine.log_probability(asked.evidence)  # even findings that get dropped must be possible

    solver = QuerySolver(DerivationProblem(asked, order), numbers, max_length, engine.max_memory)
    answer, dropped = solver.solve(), _dropped(solver)
    network = asked.network  # attributes go by name, where the working goes by caption
    names = [*network.variables, *solver.network.variables[len(network) :]]
    return Derivation(
        query=network.decode(asked.states) or tuple(network.labels(asked.targets)),
        evidence=asked.findings,
        value=answer.at({}) if asked.states else _by_state(asked, answer),
        steps=tuple(step for part in solver.working if isinstance(part, list) for step in part),
        dropped={names[v]: reason for v, reason in dropped.items()},
        do=asked.settings,
        factors=tuple(
            IntermediateFactor(names[v], tuple(network.labels(scope)), prod(network.shape(scope)))
            for v, _, scope in solver.buckets
        ),
        numbers="fractions" if solver.write.fractions else "decimals",
        _report=Report(_blocks(solver, dropped, answer, numbers)),
    )


def _by_state(query: Query, answer: ExactFactor) -> dict[Hashable, Fraction]:
    distribution = {}
    for states in configurations(query.network, query.targets):
        labels = tuple(query.network.decode(states).values())
        distribution[labels if labels[1:] else labels[0]] = answer.at(states)
    return distribution


def _blocks(
    solver: QuerySolver, dropped: dict[int, str], answer: ExactFactor, numbers: str
) -> Blocks:
    network = solver.network
    yield Heading(f"Working out {solver.quantity}")
    yield caption_key(network, [*solver.event, *solver.given, *solver.problem.do, *solver.cpds])
    yield from _recast(solver)
    for symbol, group in solver.write.shorthand.items():
        findings = listing((network.describe({v: solver.fixed[v]}) for v in group), most=40)
        yield f"Write {symbol} for the findings {findings}."
    by_reason = defaultdict(list)
    for v, reason in dropped.items():
        by_reason[reason].append(network.variables[v])
    yield from (f"Drop {listing(names)}: {reason}." for reason, names in by_reason.items())
    yield from _working(solver)
    if not answer.scope:
        yield f"The answer is {_spell_answer(answer.at({}), numbers)}."
    elif answer.values.size > _LISTED:
        yield f"The answer has {answer.values.size:,} probabilities, too many to list."
    else:
        outcomes = configurations(network, solver.event)
        rows = ([network.describe(s), solver.write.number(answer.at(s))] for s in outcomes)
        yield Table(["the answer", solver.quantity], rows)


def _recast(solver: QuerySolver) -> Blocks:
    """What became of the intervention, and of the findings that are no states."""
    problem, network, write = solver.problem, solver.network, solver.write
    if problem.do:
        yield (
            f"do({network.describe(problem.do)}) takes the CPD of what it sets out of the "
            "factorisation, and puts the state into the other CPDs. No path runs through a "
            "variable that is set."
        )
        rest = [v for v in network.order if v not in problem.do and v not in problem.virtual]
        if len(rest) <= solver.max_length:
            product = times(*(write.cpd(v, {}) for v in rest))
            joint = write.probability(rest, free=rest)
            yield Equation(joint, [(product, "truncated factorisation")])
    for child, weights in list(problem.virtual.items())[:_TRACED]:
        v = network.parents[child][0]
        name = network.variables[v]
        yield (
            f"The finding on {name} is virtual evidence. It acts as an observed child, "
            f"{network.variables[child]}=yes, with a probability in proportion to the likelihood."
        )
        rows = zip(network.states[v], map(write.number, weights), strict=True)
        yield Table([name, write.cpd(child, problem.evidence)], rows)
    if len(problem.virtual) > _TRACED:
        yield "The other starred variables stand for findings in the same way."


def _dropped(solver: QuerySolver) -> dict[int, str]:
    network, need = solver.graph, solver.needs
    used = {*need.cpds, *solver.given, *solver.problem.do}
    ancestors = network.ancestors(solver.event + solver.given)
    unused = [v for v in range(len(network)) if v not in used]
    separated = need.separated + [v for v in unused if v in ancestors]
    kept = need.effects + need.context
    graph = Conditioned(network, kept)
    claim = f"d-separated from {listing(network.labels(solver.event))}"
    claim += " given the findings that stay" if kept else ""
    reasons = dict.fromkeys(separated, claim)
    for v in separated[:_TRACED]:
        reasons[v] += f": {graph.why_separated(solver.event, [v])}"
    barren = "nothing asked about or observed lies downstream, so each sums out to 1"
    return reasons | {v: barren for v in unused if v not in ancestors}


def _working(solver: QuerySolver) -> Blocks:
    """Each run of steps as one equation, with the reasons not yet given beneath it."""
    said = set()
    for number, part in enumerate(solver.working):
        if not isinstance(part, list):
            yield part
            continue
        if number == 0 and solver.needs.separated:  # dropping them has given the first reason
            said.add(part[0].reason)
        yield Equation(part[0].quantity, [(step.expression, step.rule) for step in part])
        yield from (step.reason for step in part if step.reason not in said)
        said.update(step.reason for step in part)


def _spell_answer(value: Fraction, numbers: str) -> str:
    exact = fraction(value).text()
    rounded = format_probability(value) if float(value) else decimal(value, 2)[0].text()
    is_round = value == Fraction(f"{float(value):.3g}")
    if value in (0, 1):
        return exact
    if numbers == "decimals":
        return rounded if is_round else f"about {rounded}"
    if len(exact) > _LONGEST:
        digits = len(exact.partition("/")[2])
        return f"about {rounded}. Its exact fraction's denominator has {digits:,} digits"
    return f"{exact} {'=' if is_round else '≈'} {rounded}"
