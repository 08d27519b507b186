"""Tail-to-tail, head-to-tail and head-to-head, on the graph and in numbers."""

import pgmext as px
from course_models.checks import Check, check_path, check_probability
from course_models.displays import Working, graph_figure, p, question
from course_models.networks import connection_graphs, with_synthetic_tables
from pgmext.report import Equation, Heading, Table
from pgmext.report.equations import Ratio, label, summed, times

SEED = 174  # CPDs whose dependences are large enough to see


def work() -> Working:
    graphs = connection_graphs()
    notes = {(n, "c"): name for n, name in enumerate(graphs)}
    yield question(
        "A variable c stands between a and b. For each way in which the two arrows can meet at c, "
        "does a tell us anything about b? Does it, once c is known? Prove each independence from "
        "the factorisation. What if only a child d of c is known, in the last graph?",
        graph_figure("The ways in which arrows meet at c.", *graphs.values(), notes=notes),
    )
    yield from _proofs()
    yield Heading("In numbers")
    yield (
        "We give each graph synthetic CPDs, and compare P(b=1) after seeing a=0 and after seeing "
        "a=1. If the path is blocked, the two must be equal."
    )
    rows = []
    for name, graph in graphs.items():
        model = with_synthetic_tables(graph, SEED)
        for given in [["d"]] if "d" in graph else [[], ["c"]]:
            case = name + "".join(f", given {node}" for node in given)
            (path,) = px.trace_dseparation(graph, "a", "b", given).paths
            seen = dict.fromkeys(given, 1)
            low, high = (check_probability(model, {"b": 1}, {"a": a} | seen) for a in (0, 1))
            observed = "".join(f"{node}=1" for node in given) or "nothing"
            numbers = [f"{check.solution:.3f}" for check in (low, high)]
            rows.append([name, str(path), observed, "open" if path.open else "blocked", *numbers])
            yield check_path(case, graph, given)
            yield _difference(f"{case}: effect of a on b", high, low)
    yield Table(["connection", "path", "also seen", "path is", "if a=0", "if a=1"], rows)
    yield (
        "A common cause, or a link in a chain, passes information until it is observed. A common "
        "effect, or collider, does the opposite: it passes none until it, or something that "
        "descends from it, is observed."
    )
    yield (
        "An open path permits dependence, and does not guarantee it. If no CPD changed with its "
        "parents' states, a and b would be independent whatever the arrows."
    )


def _proofs() -> Working:
    split, over_c = times(p("a", "c"), p("b", "c")), [label("c")]
    yield Heading("Tail-to-tail")
    joint = times(p("c"), split)
    yield Equation(p("ab", "c"), [(Ratio(joint, p("c")), "factorisation"), (split, "P(c) cancels")])
    yield "So a and b are independent given c. Without c we have a mixture, which need not split:"
    yield Equation(p("ab"), [(summed(over_c, joint), "sum rule")])

    yield Heading("Head-to-tail")
    onward = times(p("c", "a"), p("b", "c"))
    steps = [
        (Ratio(times(p("a"), onward), p("c")), "factorisation"),
        (split, "Bayes' rule, for P(a | c)"),
    ]
    yield Equation(p("ab", "c"), steps)
    yield "Again they are independent given c. Without c, the sum is P(b | a), so a can matter:"
    yield Equation(p("ab"), [(times(p("a"), summed(over_c, onward)), "sum rule")])

    yield Heading("Head-to-head")
    causes, effect = times(p("a"), p("b")), p("c", "ab")
    steps = [(summed(over_c, times(causes, effect)), "sum rule"), (causes, "a CPD sums to 1")]
    yield Equation(p("ab"), steps)
    yield "So a and b are independent. Given c, its CPD stays in, and can tie them together:"
    yield Equation(p("ab", "c"), [(Ratio(times(causes, effect), p("c")), "factorisation")])
    yield "Given a child d of c, the sum of P(d | c) P(c | a, b) over c does the same."


def _difference(name: str, first: Check, second: Check) -> Check:
    sources = "solution", "pgmpy", "reference"
    return Check(name, *(getattr(first, source) - getattr(second, source) for source in sources))
