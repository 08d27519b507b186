"""The worked solution of a query, in exact fractions."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from typing import Any

from pgmext.core import Network, encode_query, listing, whole_number
from pgmext.engine import ModelOrEngine, as_engine
from pgmext.graph import Conditioned
from pgmext.reasons.derivation.solver import DerivationStep, QuerySolver
from pgmext.report import Block, Equation, Heading, Report, Reportable, Sentence, format_probability
from pgmext.report.equations import decimal, fraction
from pgmext.report.jsonable import jsonable, public_fields

MAX_LENGTH = 12
_TRACED = 6  # the most d-separated variables whose paths are spelled out
_LONGEST = 80  # the most characters of the answer's fraction to print


@dataclass(frozen=True)
class Derivation(Reportable):
    """A worked solution.

    Attributes
    ----------
    query, evidence : dict
    value : Fraction
        The exact answer.
    steps : tuple of DerivationStep
        Each has ``quantity``, ``expression``, ``rule`` and ``reason``.
    dropped : dict
        The variables that play no part, each with the reason.
    """

    query: dict[Hashable, Hashable]
    evidence: dict[Hashable, Hashable]
    value: Fraction
    steps: tuple[DerivationStep, ...]
    dropped: dict[Hashable, str]
    _blocks: tuple[Block, ...] = field(repr=False)

    def report(self) -> Report:
        return Report(self._blocks)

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
        exact = {"value": fraction(self.value).text(), "probability": float(self.value)}
        return jsonable(public_fields(self) | exact | {"steps": steps})


def derive(
    model: ModelOrEngine,
    query: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    *,
    max_length: int = MAX_LENGTH,
    max_memory: float | None = None,
) -> Derivation:
    """Work out P(query | evidence) step by step, naming each rule, to an exact fraction.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        Its entries are read as the fractions that they stand for: 0.3 is 3/10, and a learned
        0.6666666666666666 is 2/3.
    query : mapping
        A state for each of one or more variables.
    evidence : mapping, optional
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
    sensitivity : The CPD entries that the answer depends on.

    Examples
    --------
    >>> import pgmext as px
    >>> solution = px.derive(px.example_network("gene"), {"A": "active"}, {"C": "active"})
    >>> solution.value
    Fraction(207, 403)
    >>> solution.steps[0].rule, solution.steps[0].expression
    ("Bayes' rule", P(C=active | A=active) · P(A=active) / P(C=active))
    """
    engine = as_engine(model, max_memory)
    network = engine.network
    asked = encode_query(network, query, evidence)
    whole_number(max_length, "max_length", least=1)
    engine.log_probability(asked.evidence)  # even findings that get dropped must be possible

    solver = QuerySolver(asked, max_length, engine.max_memory)
    value = solver.solve()
    dropped = _dropped(network, solver)
    blocks = [
        Heading(f"Working out {solver.quantity.text()}"),
        *_preamble(network, solver, dropped),
        *_working(solver),
        Sentence(_answer(value)),
    ]
    steps = tuple(line for line in solver.lines if isinstance(line, DerivationStep))
    labelled = {network.variables[v]: reason for v, reason in dropped.items()}
    event, findings = network.decode(asked.event), network.decode(asked.evidence)
    return Derivation(event, findings, value, steps, labelled, tuple(blocks))


def _dropped(network: Network, solver: QuerySolver) -> dict[int, str]:
    need = solver.needs
    used = {*need.cpds, *need.context}
    ancestors = network.ancestors(solver.fixed)
    unused = [v for v in range(len(network)) if v not in used and v not in solver.fixed]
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


def _preamble(network: Network, solver: QuerySolver, dropped: dict[int, str]) -> Iterator[Sentence]:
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


def _answer(value: Fraction) -> str:
    exact = fraction(value).text()
    about = format_probability(value) if float(value) else decimal(value, 2)[0].text()
    if len(exact) > _LONGEST:
        digits = len(exact.partition("/")[2])
        return (
            f"The answer is about {about}. Its exact fraction's denominator has {digits:,} digits."
        )
    return f"The answer is {exact}." if value in (0, 1) else f"The answer is {exact} ≈ {about}."
