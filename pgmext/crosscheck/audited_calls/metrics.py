"""Metrics of a learned graph."""

from collections import Counter
from itertools import combinations, permutations
from math import log
from typing import Any

from scipy.special import chdtrc

from pgmext.crosscheck.audited_calls.independence_tests import inner_test, readings, verdicts
from pgmext.crosscheck.audited_calls.scores import ScoreFormula, graph_score
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparisons, any_of, close, equal, holds
from pgmext.crosscheck.copies import Recipe, copy_of
from pgmext.crosscheck.coverage import NotCovered, judge_of, judges
from pgmext.crosscheck.patching import load
from pgmext.reference.equivalence import skeleton

INSTEAD = "Compute the metric from the graphs' edges, pgmext's scores or pgmext's tests."


@judges("metrics", "SHD", "evaluate __call__")
def hamming_distance(call: Call, answer: Any) -> Comparisons:
    """the number of pairs whose edge is missing, extra or directed otherwise"""
    true, learned = call["true_causal_graph"].arcs, call["est_causal_graph"].arcs
    one_sided = skeleton(true) ^ skeleton(learned)
    turned = skeleton(true ^ learned) - one_sided
    both_ways = len(one_sided) + len(turned) * call["edge_reverse_penalty"]
    yield equal("the SHD", answer, both_ways // 2)


@judges("metrics", "AdjacencyConfusionMatrix OrientationConfusionMatrix", "evaluate __call__")
def confusion(call: Call, answer: Any) -> Comparisons:
    """counts of pairs, or of the arrows on the edges that both graphs have"""
    true, learned = call["true_causal_graph"].arcs, call["est_causal_graph"].arcs
    pairs: Any = skeleton(true) & skeleton(learned)
    if call.name.startswith("Adjacency"):
        pairs, true, learned = combinations(call.model.nodes, 2), skeleton(true), skeleton(learned)
    tally = Counter((pair in true, pair in learned) for pair in pairs)
    (tp, fn), (fp, tn) = matrix = [[tally[a, b] for b in (True, False)] for a in (True, False)]
    ratios = {
        "precision": (tp, fp),
        "recall": (tp, fn),
        "f1": (2 * tp, fp + fn),
        "npv": (tn, fn),
        "specificity": (tn, fp),
    }
    for name, value in answer.items():
        if name == "cm":
            yield equal("the confusion matrix", value.to_numpy().tolist(), matrix)
        else:
            yield close(name, value, ratios[name][0] / max(sum(ratios[name]), 1))


@judges("metrics", "StructureScore", "evaluate __call__")
def structure_score(call: Call, answer: Any) -> Comparisons:
    """the score's formula"""
    yield graph_score(ScoreFormula(call["scoring_method"], call), call.model, answer)


@judges("metrics", "CorrelationScore", "evaluate __call__")
def correlation_score(call: Call, answer: Any) -> Comparisons:
    """the F1 score, or another, of d-separation against each pair's test"""
    pairs = list(combinations(call.model.nodes, 2))
    tests, rows = [inner_test(call, x, y, []) for x, y in pairs], []
    for test, (x, y) in zip(tests, pairs, strict=True):
        independent = next(verdicts(readings(test), call["significance_level"]))
        rows.append([independent, call.model.separated([x], [y])])
    tests += [Call.of(call.model, "is_dconnected", start=x, end=y) for x, y in pairs]
    if call["return_summary"]:
        actual = answer.iloc[:, 2:].to_numpy().tolist()
        yield equal("the pairs' verdicts", actual, rows, suspects=tests)
    elif call["score"].__name__ == "f1_score":
        right = 2 * rows.count([True, True]) / max(sum(map(sum, rows)), 1)
        yield close("the F1 score", answer, right)._replace(suspects=tests)
    elif call["score"].__module__.startswith("sklearn."):  # which is taken as given
        right = call["score"](*zip(*rows, strict=True))
        yield close("the score", answer, right)._replace(suspects=tests)
    else:
        raise NotCovered("Only the scores of scikit-learn are covered.")


@judges("metrics", "ImpliedCIs", "evaluate __call__")
def implied_tests(call: Call, answer: Any) -> Comparisons:
    """a separator and its p-value for each pair with no edge"""
    listed = set(zip(answer["u"], answer["v"], strict=True))
    apart = set(permutations(call.model.nodes, 2)) - skeleton(call.model.arcs)
    yield equal("the pairs", skeleton(listed), apart)
    for x, y, given, p in answer.itertuples(index=False):
        separates = call.model.separated([x], [y], given)
        yield holds(f"the separator of {x} and {y}", given, "one that d-separates them", separates)
        test, subject = inner_test(call, x, y, given), f"the p-value of {x} and {y}"
        comparison = any_of(close(subject, p, r.p, r.p_rounding) for r in readings(test))
        yield comparison._replace(suspects=[test])


@judges("metrics", "FisherC", "evaluate __call__")
def fisher_c(call: Call, answer: Any) -> Comparisons:
    """Fisher's combination of each such pair's test, given the parents of both"""
    parents, adjacent = call.model.parents, skeleton(call.model.arcs)
    apart = [pair for pair in combinations(call.model.nodes, 2) if pair not in adjacent]
    if not apart:
        raise NotCovered("The graph implies no independence.")
    tests = [inner_test(call, x, y, {*parents[x], *parents[y]}) for x, y in apart]
    statistic = -2 * sum(log(max(next(readings(test)).p, 1e-6)) for test in tests)  # pgmpy's floor
    p, freedom = answer[0] if call["compute_rmsea"] else answer, 2 * len(tests)
    yield close("the p-value", p, chdtrc(freedom, statistic), 1e-6)._replace(suspects=tests)
    if call["compute_rmsea"]:
        rmsea = (max(statistic / freedom - 1, 0) / (len(call.data) - 1)) ** 0.5
        yield close("the RMSEA", answer[1], rmsea, 1e-6)


@judges("causal_discovery", "HillClimbSearch GES PC", "score")
def search_score(call: Call, answer: Any) -> Comparisons:
    """the metric, as above, of the graph that was learned"""
    [(_, (_, graph), _)], metric = call.receiver.steps, call["metric"]
    if call["X"] is None:
        default = "SHD"
        arguments = {"true_causal_graph": call["true_graph"], "est_causal_graph": graph}
    else:
        default, arguments = "CorrelationScore", {"causal_graph": graph, "X": call.data}
    if not isinstance(metric, Recipe):
        kind = load("metrics.get_metrics")(name=metric)[0] if metric else load(f"metrics.{default}")
        metric = copy_of(kind())
    if not judge_of(metric.kind, "evaluate"):
        raise NotCovered("Its metric is not covered.")
    inner = Call.of(metric, "evaluate", **arguments)
    yield from inner.judge.compare(inner, answer)
