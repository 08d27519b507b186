"""Maximum-likelihood CPDs from complete data."""

import pandas as pd
from pgmpy.parameter_estimator import DiscreteMLE

import pgmext as px
from course_models.checks import check_learned_cpds
from course_models.displays import Working, question, untitled
from course_models.networks import GENE_STATES, gene_graph


def work(data: pd.DataFrame) -> Working:
    yield question(
        f"We know the graph A → C ← B but not its CPDs. Estimate them from "
        f"{len(data)} observations of all three genes."
    )
    yield (
        "The likelihood splits into a factor for each distribution of each CPD. So each is "
        "estimated alone: take the rows in which the parents have those states, count the gene's "
        "states among them, and divide by their number."
    )
    estimator = px.PriorCountEstimator(prior_counts=0, state_names=GENE_STATES)
    ours = gene_graph().fit(data, estimator=estimator)
    yield untitled(estimator.report())
    pgmpys = gene_graph().fit(data, estimator=DiscreteMLE(state_names=GENE_STATES))
    yield from check_learned_cpds(ours, pgmpys, data, prior_counts=0)
