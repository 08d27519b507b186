"""Partition functions, and conversions that must keep the distribution."""

from math import exp
from typing import Any

import networkx as nx

from pgmext.crosscheck.audited_calls.factors import same_factor
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparisons, close, equal, holds
from pgmext.crosscheck.conditions import Conditions
from pgmext.crosscheck.copies import States, by_variable, markov_network
from pgmext.crosscheck.coverage import judges
from pgmext.reference.equivalence import skeleton, v_structures

INSTEAD = "Ask pgmext.ExactInference about the model as it was."


@judges("models", "DiscreteMarkovNetwork FactorGraph ClusterGraph", "get_partition_function")
def partition_function(call: Call, answer: Any) -> Comparisons:
    """variable elimination"""
    right = exp(Conditions.of(call).log_weight({}))
    yield close("the partition function", answer, right, TOLERANCE * right)


@judges("models", "DiscreteBayesianNetwork FactorGraph", "to_markov_model to_junction_tree")
@judges("models", "DiscreteMarkovNetwork", "to_factor_graph to_junction_tree")
def conversion(call: Call, answer: Any) -> Comparisons:
    """the same partition function and marginal on each factor, and the running intersection

    The marginals decide: the divergence between the two distributions is an average of the
    factors' logarithms, which depends on nothing else.
    """
    states = call.model.states
    yield equal("the variables", set(answer.states), set(states))
    if not states:  # a bare graph
        return
    before, after = (markov_network(model.factors, states) for model in (call.model, answer))
    right, result = (Conditions(network, max_memory=call.max_memory) for network in (before, after))
    yield close("the log of the partition function", result.log_weight({}), right.log_weight({}))
    scopes = {frozenset(scope) for scope, _ in (*before.factors, *after.factors)}
    for scope in scopes:
        if not any(scope < other for other in scopes):
            yield right.compare(list(scope), result.posterior(list(scope)))
    if call.method == "to_junction_tree":
        for name in states:
            cliques = [clique for clique in answer.nodes if name in clique]
            links = [edge for edge in answer.edges if name in edge[0] and name in edge[1]]
            is_subtree = len(links) == len(cliques) - 1
            yield holds(f"the cliques with {name}", cliques, "a subtree", is_subtree)


@judges("models", "DynamicBayesianNetwork", "initialize_initial_state", stored="cpds")
def copied_cpds(call: Call, answer: Any) -> Comparisons:
    """the same CPD in the other slice, where a variable has the same parents in both"""
    before, after = by_variable(call.model.factors), by_variable(answer)
    for (name, time), cpd in before.items():
        yield from same_factor(after[name, time], cpd.states, cpd.values)
        family: Any = cpd.states
        states: States = {(x, 1 - t): family[x, t] for x, t in family}
        parents = set(call.model.parents[name, 1 - time])
        if (name, 1 - time) not in before and parents == set(list(states)[1:]):
            yield from same_factor(after[name, 1 - time], states, cpd.values)


@judges("models", "DiscreteMarkovNetwork", "triangulate to_bayesian_model")
def chordal_cover(call: Call, answer: Any) -> Comparisons:
    """a chordal graph that has every node and edge, and if directed, no v-structure"""
    edges = set(answer.edges)
    yield equal("the nodes", set(answer.nodes), set(call.model.nodes))
    yield equal("the edges that are lost", set(call.model.edges) - skeleton(edges), set())
    yield equal("whether it is chordal", nx.is_chordal(nx.Graph(edges)), True)
    if answer.is_directed:
        yield equal("the v-structures", v_structures(edges), set())
