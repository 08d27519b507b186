"""Structure searches, by what must hold of their results."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain, combinations, islice, permutations, product, starmap, takewhile
from math import inf
from typing import Any

import networkx as nx
import pandas as pd
from sklearn import metrics

from pgmext.core import listing
from pgmext.crosscheck.audited_calls.graphs import subsets
from pgmext.crosscheck.audited_calls.independence_tests import inner_test, readings, verdicts
from pgmext.crosscheck.audited_calls.scores import ScoreFormula, graph_score
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, close, equal, holds
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.reference.equivalence import Edges, cpdag, extensions, is_acyclic, skeleton

INSTEAD = "Search with pgmext.ScoreSearch or pgmext.ConstraintSearch."
MOST_DAGS = 2000  # of one CPDAG
MOST_TESTS = 5000  # for one pair


@judges("causal_discovery", "HillClimbSearch", "fit", stored="causal_graph_")
@judges("estimators", "HillClimbSearch", "estimate")
def hill_climb(call: Call, answer: Any) -> Comparisons:
    """the constraints, and no better graph one edge away; for a CPDAG, in one of its DAGs"""
    names, (required, forbidden) = list(call.data.columns), _constraints(call)
    yield equal("the nodes", set(answer.nodes), set(names))
    most = inf if call["max_indegree"] is None else call["max_indegree"]
    given = required | set(getattr(call["start_dag"], "edges", ()))

    def is_legal(dag: Edges) -> bool:
        crowded = (b for a, b in dag - given if len(_parents(dag, b)) > most)
        return required <= dag and not dag & forbidden and is_acyclic(dag) and not list(crowded)

    dags = list(islice(extensions(answer.arcs), MOST_DAGS))
    legal = list(filter(is_legal, dags))
    if not legal and len(dags) == MOST_DAGS:
        raise NotCovered("The CPDAG stands for too many DAGs.")
    yield holds("the edges", answer.arcs, "a DAG that obeys the constraints", legal)
    formula = ScoreFormula(call["scoring_method"], call)

    def best_move(dag: Edges) -> Comparison:
        for move, other in _neighbours(dag, names):
            if not is_legal(other):
                continue
            changed = {child for _, child in dag ^ other}
            before, after = ([(v, _parents(edges, v)) for v in changed] for edges in (dag, other))
            old, new = (sum(starmap(formula.family, side)) for side in (before, after))
            gain = new - old + formula.edge_prior * (len(other) - len(dag))
            if gain > call["epsilon"] + 2 * formula.rounding(old):
                actual = f"one that gains {gain:.6g} by {move}"
                suspects = list(starmap(formula.call, before + after))
                return Comparison("the graph", actual, "a local optimum", suspects=suspects)
        return equal("the graph", dag, dag)

    failed = list(takewhile(lambda comparison: not comparison.agrees, map(best_move, legal)))
    if len(failed) < len(legal):
        return
    if call["max_iter"] < len(names) ** 2 or len(dags) == MOST_DAGS:
        raise NotCovered("max_iter may have stopped the search, or its CPDAG has too many DAGs.")
    # Any of the CPDAG's DAGs may be the one at which pgmpy stopped.
    yield failed[0]._replace(suspects=[inner for wrong in failed[:50] for inner in wrong.suspects])


@judges("causal_discovery", "GES", "fit", stored="causal_graph_")
@judges("estimators", "GES", "estimate")
def greedy_equivalence(call: Call, answer: Any) -> Comparisons:
    """a CPDAG or DAG over the columns, which scores no less than any graph of one edge"""
    names, edges = list(call.data.columns), answer.arcs
    yield equal("the nodes", set(answer.nodes), set(names))
    dag = next(extensions(edges), None)
    is_valid = dag is not None and edges in (dag, cpdag(dag))
    yield holds("the edges", edges, "a CPDAG or a DAG", is_valid)
    formula = ScoreFormula(call["scoring_method"], call)
    if formula.name in ("K2", "BDs"):
        raise NotCovered("GES needs a score that is the same for equivalent graphs.")
    starts = [[], *([edge] for edge in combinations(names, 2))]
    floor = max(formula.graph(names, start) for start in starts)
    score = formula.graph(names, dag or ())
    slack = call["min_improvement"] + formula.rounding(floor)
    yield holds("the graph's score", score, f"at least {floor}", score >= floor - slack)


@judges("estimators", "ExhaustiveSearch", "estimate all_scores")
def exhaustive(call: Call, answer: Any) -> Comparisons:
    """the best score over all orders of the variables; each reported score, by its formula"""
    score, names = call["scoring_method"], list(call.data.columns)
    while "base_scorer" in score.settings:  # a cache
        score = score.settings["base_scorer"]
    formula = ScoreFormula(score, call)
    if formula.edge_prior:
        raise NotCovered("pgmpy leaves out BDs's prior over graphs if it caches the score.")
    if call.method == "all_scores":
        yield from (graph_score(formula, graph, reported) for reported, graph in answer)
        return

    def best_family(child: Hashable, earlier: Sequence[Hashable]) -> float:
        return max(formula.family(child, parents) for parents in subsets(earlier))

    orders = permutations(names)
    best = max(sum(best_family(v, order[:i]) for i, v in enumerate(order)) for order in orders)
    actual = formula.graph(names, answer.edges)
    comparison = close("the graph's score", actual, best, formula.rounding(best))
    families = [(v, parents) for v in names for parents in subsets(set(names) - {v})]
    yield comparison._replace(suspects=[formula.call(*family) for family in families])


@judges("estimators", "TreeSearch", "estimate")
def tree(call: Call, answer: Any) -> Comparisons:
    """a tree from the root with the most mutual information, given the class if there is one"""
    given = [call["class_node"]] * (call["estimator_type"] == "tan")
    names = [name for name in call.data.columns if name not in given]
    edges = {edge for edge in answer.edges if edge[0] not in given}
    yield equal("the nodes", set(answer.nodes), set(call.data.columns))
    yield equal("the class's edges", answer.arcs - edges, set(product(given, names)))
    is_tree = is_acyclic(edges) and len(edges) == len({b for _, b in edges} - {call["root_node"]})
    yield holds("the edges", edges, "a tree that points away from its root", is_tree)
    if not isinstance(measure := call["edge_weights_fn"], str):
        raise NotCovered("Only mutual information is covered: plain, adjusted or normalised.")
    formula, complete = ScoreFormula("ll-d", call), nx.Graph()
    classes = call.data.groupby(given, observed=True) if given else [(None, call.data)]
    for a, b in combinations(names, 2):
        if measure == "mutual_info":
            weight = formula.family(b, [a, *given]) - formula.family(b, given)
        else:  # scikit-learn's is taken as given
            information = getattr(metrics, f"{measure}_score")
            weight = sum(len(rows) * information(rows[a], rows[b]) for _, rows in classes)
        complete.add_edge(a, b, weight=weight)
    best = nx.maximum_spanning_tree(complete).size("weight") / len(call.data)
    actual = complete.edge_subgraph(edges).size("weight") / len(call.data)
    yield close("the tree's mutual information", actual, best)


@judges("causal_discovery", "PC", "fit", stored="causal_graph_")
@judges("estimators", "PC", "estimate build_skeleton")
def constraint_search(call: Call, answer: Any) -> Comparisons:
    """an edge where no neighbours separate a pair, none where some variables do, and no cycle"""
    graph = answer[0] if isinstance(answer, tuple) else answer
    data, edges = call.find(pd.DataFrame), graph.arcs
    if data is None and (listed := call["independencies"]):
        names = list({name for sets in listed.args for name in chain(*sets)})
    else:
        names = list(call.data.columns)
    required, forbidden = _constraints(call)
    yield equal("the nodes", set(graph.nodes), set(names))
    if call["return_type"] == "dag":
        yield holds("the edges", edges, "a DAG", is_acyclic(edges))
    adjacent, knowledge = skeleton(edges), getattr(call["expert_knowledge"], "settings", {})
    fixed = skeleton(required | forbidden) if call["enforce_expert_knowledge"] else set()
    if call["enforce_expert_knowledge"]:
        yield equal("the required edges", (required - forbidden) & adjacent, required - forbidden)
    # With tiers, pgmpy does not try every set of neighbours.
    depth = 0 if any(knowledge.get("temporal_order") or ()) else call["max_cond_vars"]
    for x, y in (pair for pair in combinations(names, 2) if pair not in fixed):
        sides = (subsets(_parents(adjacent, v) - {x, y}, depth) for v in (x, y))
        near = sorted(dict.fromkeys(chain(*sides)), key=len)
        if (x, y) in adjacent:
            yield from (_kept_edge(call, x, y, given) for given in near)
        else:
            others = subsets(set(names) - {x, y}, call["max_cond_vars"])
            yield _removed_edge(call, x, y, chain(near, others))


def _kept_edge(call: Call, x: Hashable, y: Hashable, given: Collection[Hashable]) -> Comparison:
    test = inner_test(call, x, y, given)
    dependent = not all(verdicts(readings(test), call["significance_level"]))
    reason = f"none: they are independent given {{{listing(given)}}}"
    return holds(f"{x} and {y}", "an edge", reason, dependent, suspects=[test])


def _removed_edge(call: Call, x: Hashable, y: Hashable, separators: Iterable[Any]) -> Comparison:
    tests = []
    for given in separators:
        tests.append(inner_test(call, x, y, given))
        if any(verdicts(readings(tests[-1]), call["significance_level"])):
            return equal(f"{x} and {y}", "no edge", "no edge")
        if len(tests) > MOST_TESTS:
            raise NotCovered("There are too many sets that might separate a pair.")
    reason = "an edge: nothing separates them"
    return Comparison(f"{x} and {y}", "no edge", reason, variables=[x, y], suspects=tests[:50])


def _neighbours(dag: Edges, names: Sequence[Hashable]) -> Iterator[tuple[str, Edges]]:
    """Each graph that is one move away, with the move."""
    for a, b in permutations(names, 2):
        if (a, b) in dag:
            yield f"removing {a} → {b}", dag - {(a, b)}
            yield f"reversing {a} → {b}", dag ^ {(a, b), (b, a)}
        else:
            yield f"adding {a} → {b}", dag | {(a, b)}


def _constraints(call: Call) -> tuple[Edges, Edges]:
    """The required edges and the forbidden ones."""
    knowledge = getattr(call["expert_knowledge"], "settings", {})
    forbidden = set(knowledge.get("forbidden_edges", ()))
    for earlier, later in combinations(knowledge.get("temporal_order", ()), 2):
        forbidden |= set(product(later, earlier))
    if space := knowledge.get("search_space"):
        forbidden |= set(permutations(call.data.columns, 2)) - set(space)
    return set(knowledge.get("required_edges", ())) - forbidden, forbidden


def _parents(edges: Edges, child: Hashable) -> set[Hashable]:
    return {a for a, b in edges if b == child}
