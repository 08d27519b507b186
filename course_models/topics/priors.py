"""Dirichlet pseudo-counts, so that what was never seen is not impossible."""

from itertools import product

import pandas as pd
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

import pgmext as px
from course_models.checks import Check, check_learned_cpds, reference_counts
from course_models.displays import Working, question, untitled
from course_models.networks import ACTIVITY, GENE_STATES, gene_graph


def work(data: pd.DataFrame) -> Working:
    yield question(
        "Counting gives probability zero to whatever the data happens to lack, and no "
        "later evidence can undo a zero. Estimate the CPDs again, under a Dirichlet prior that "
        "adds one pseudo-count to every entry."
    )
    estimator = px.PriorCountEstimator(prior_counts=1, state_names=GENE_STATES)
    ours = gene_graph().fit(data, estimator=estimator)
    yield untitled(estimator.report())
    theirs = DiscreteBayesianEstimator(state_names=GENE_STATES, prior_type="K2")
    yield from check_learned_cpds(ours, gene_graph().fit(data, estimator=theirs), data, 1)

    pseudo_rows = pd.DataFrame(product(ACTIVITY, repeat=3), columns=["A", "B", "C"])
    estimator = px.PriorCountEstimator(prior_counts=pseudo_rows, state_names=GENE_STATES)
    other = gene_graph().fit(data, estimator=estimator)
    share = other.get_cpds("A").get_value(A="active")
    yield (
        "One could instead add one pseudo-count to each joint configuration of the three genes. "
        f"That gives the same CPD for C, but P(A=active) = {share:.3f}."
    )
    counts = reference_counts(pd.concat([data, pseudo_rows]), ["A"], ACTIVITY)
    name = "P(A=active), a count a joint configuration"
    yield Check(name, share, reference=counts[0] / counts.sum())
