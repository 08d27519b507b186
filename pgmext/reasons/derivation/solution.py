"""The worked solution of a query, in exact fractions."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from typing import Any

from pgmext.core import PgmextError, listing, whole_number
from pgmext.engine import ModelOrEngine, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.graph import Conditioned
from pgmext.reasons.derivation.elimination import ExactFactor, configurations
from pgmext.reasons.derivation.notation import Numbers
from pgmext.reasons.derivation.problem import DerivationProblem
from pgmext.reasons.derivation.solver import DerivationStep, IntermediateFactor, QuerySolver
from pgmext.report import Report, Reportable, format_probability
from pgmext.report.blocks import Block, Equation, Heading, Sentence, Table
from pgmext.report.equations import decimal, fraction, times
from pgmext.report.jsonable import jsonable, public_fields

MAX_LENGTH = 12
_TRACED = 6  # the most d-separated variables whose paths are spelled out
_LISTED = 64  # the most probabilities of a distribution to print
_LONGEST = 80  # the most characters of the answer's fraction to print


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
    _content: tuple[Block, ...] = field(repr=False)

    def report(self) -> Report:
        return Report(self._content)

    def to_dict(self) -> dict[str, Any]:
        """The answer as a float and as a fraction, and each step as text and as LaTeX."""
        steps = [
            {
                "quantity": step.quantity.text(),
                "expression": step.expression.text(),
                "latex": f"{step.quantity.latex()} = {step.expression.latex()}",
                "rule": step.rule,
                "reason": step.reason,
            }
            for step in self.steps
        ]
        # Python refuses str() of an integer past 4,300 digits, and exact answers get there.
        exact: dict[str, Any] = {"steps": steps, "factors": [f._asdict() for f in self.factors]}
        for key, convert in (("value", lambda p: fraction(p).text()), ("probability", float)):
            if isinstance(self.value, dict):
                exact[key] = {state: convert(p) for state, p in self.value.items()}
            else:
                exact[key] = convert(self.value)
        return jsonable(public_fields(self) | exact)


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
    engine, asked = prepare(model, query, evidence, do, max_memory)
    if not asked.targets:
        raise PgmextError("The target is empty. Name at least one variable.")
    whole_number(max_length, "max_length", least=1)
    with narrowing(engine, asked):
        engine.log_probability(asked.evidence)  # even findings that get dropped must be possible

    problem = DerivationProblem(asked, order)
    solver = QuerySolver(problem, numbers, max_length, engine.max_memory)
    network, answer, dropped = problem.network, solver.solve(), _dropped(solver)
    value = answer.at({}) if asked.states else _by_state(solver, answer)
    blocks = [
        Heading(f"Working out {solver.quantity.text()}"),
        *_recast(solver),
        *_preamble(solver, dropped),
        *_working(solver),
        _distribution(solver, value) if isinstance(value, dict) else _answer(value, numbers),
    ]
    return Derivation(
        query=network.decode(asked.states) or tuple(network.variables[v] for v in asked.targets),
        evidence=asked.findings,
        value=value,
        steps=tuple(line for line in solver.lines if isinstance(line, DerivationStep)),
        dropped={network.variables[v]: reason for v, reason in dropped.items()},
        do=asked.settings,
        factors=tuple(solver.made),
        numbers="fractions" if solver.write.fractions else "decimals",
        _content=tuple(blocks),
    )


def _by_state(solver: QuerySolver, answer: ExactFactor) -> dict[Hashable, Fraction]:
    distribution = {}
    for states in configurations(solver.network, solver.event):
        labels = tuple(solver.network.decode(states).values())
        distribution[labels if labels[1:] else labels[0]] = answer.at(states)
    return distribution


def _recast(solver: QuerySolver) -> Iterator[Block]:
    """What became of the intervention, and of the findings that are no states."""
    problem, network, write = solver.problem, solver.network, solver.write
    if problem.do:
        yield Sentence(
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
        yield Sentence(
            f"The finding on {name} is virtual evidence. It acts as an observed child, "
            f"{network.variables[child]}=yes, with a probability in proportion to the likelihood."
        )
        pairs = zip(network.states[v], weights, strict=True)
        rows = [[str(state), write.number(weight).text()] for state, weight in pairs]
        yield Table([str(name), write.cpd(child, problem.evidence).text()], rows)
    if len(problem.virtual) > _TRACED:
        yield Sentence("The other starred variables stand for findings in the same way.")


def _dropped(solver: QuerySolver) -> dict[int, str]:
    network, need = solver.graph, solver.needs
    used = {*need.cpds, *solver.given, *solver.problem.do}
    ancestors = network.ancestors(solver.event + solver.given)
    unused = [v for v in range(len(network)) if v not in used]
    separated = need.separated + [v for v in unused if v in ancestors]
    kept = need.effects + need.context
    graph = Conditioned(network, kept)
    claim = f"d-separated from {listing(network.variables[v] for v in solver.event)}"
    claim += " given the findings that stay" if kept else ""
    reasons = dict.fromkeys(separated, claim)
    for v in separated[:_TRACED]:
        reasons[v] += f": {graph.why_separated(solver.event, [v])}"
    barren = "nothing asked about or observed lies downstream, so each sums out to 1"
    return reasons | {v: barren for v in unused if v not in ancestors}


def _preamble(solver: QuerySolver, dropped: dict[int, str]) -> Iterator[Sentence]:
    network = solver.network
    for symbol, group in solver.write.shorthand.items():
        findings = listing((network.describe({v: solver.fixed[v]}) for v in group), most=40)
        yield Sentence(f"Write {symbol.text()} for the findings {findings}.")
    by_reason = defaultdict(list)
    for v, reason in dropped.items():
        by_reason[reason].append(network.variables[v])
    for reason, names in by_reason.items():
        yield Sentence(f"Drop {listing(names)}: {reason}.")


def _working(solver: QuerySolver) -> Iterator[Block]:
    """Consecutive steps about one quantity make one equation, with their reasons beneath."""
    said = {""}
    if solver.needs.separated:  # the preamble has given the first step's reason
        said.add(getattr(solver.lines[0], "reason", ""))
    for quantity, lines in groupby(solver.lines, lambda line: getattr(line, "quantity", None)):
        steps = []
        for line in lines:
            if isinstance(line, DerivationStep):
                steps.append(line)
            else:
                yield line
        if quantity is not None:
            yield Equation(quantity, [(step.expression, step.rule) for step in steps])
            yield from (Sentence(step.reason) for step in steps if step.reason not in said)
            said.update(step.reason for step in steps)


def _answer(value: Fraction, numbers: str) -> Sentence:
    exact = fraction(value).text()
    about = format_probability(value) if float(value) else decimal(value, 2)[0].text()
    if value in (0, 1):
        return Sentence(f"The answer is {exact}.")
    if value == Fraction(f"{float(value):.3g}"):
        return Sentence(
            f"The answer is {about if numbers == 'decimals' else f'{exact} = {about}'}."
        )
    if numbers == "decimals":
        return Sentence(f"The answer is about {about}.")
    if len(exact) > _LONGEST:
        digits = len(exact.partition("/")[2])
        return Sentence(
            f"The answer is about {about}. Its exact fraction's denominator has {digits:,} digits."
        )
    return Sentence(f"The answer is {exact} ≈ {about}.")


def _distribution(solver: QuerySolver, value: dict[Hashable, Fraction]) -> Block:
    if len(value) > _LISTED:
        return Sentence(f"The answer has {len(value):,} probabilities, too many to list.")
    network, rows = solver.network, []
    for states, p in zip(configurations(network, solver.event), value.values(), strict=True):
        rows.append([network.describe(states), solver.write.number(p).text()])
    return Table(["the answer", solver.quantity.text()], rows)
