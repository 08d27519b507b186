"""Learning from rows with missing values."""

from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.checks import Check, reference_counts
from course_models.data import incomplete_data
from course_models.displays import Working, cpd_tables, question, tally
from pgmext.report import Table


def work() -> Working:
    data = incomplete_data()
    yield question(
        "Estimate the CPDs of A → B from these synthetic rows, where ? is missing.", tally(data)
    )
    yield (
        f"Dropping the incomplete rows would give P(A=1) = {data.dropna()['A'].mean():.3f}, "
        f"although A is known in every row and is 1 in a share of {data['A'].mean():.3f}. EM keeps "
        "them. Its E step shares each incomplete row among the missing value's states, by their "
        "probability under the current CPDs. Its M step normalises those expected counts. Write "
        "θ for P(B=1 | A=1), and start from a guess:"
    )
    b = data.loc[data["A"] == 1, "B"]
    ones, missing, theta, rows = b.sum(), b.isna().sum(), 0.5, []
    for step in range(1, 6):
        expected = ones + missing * theta
        count = f"{ones} + {missing} × {theta:.3f} = {expected:.3f}"
        rows.append([step, f"{theta:.3f}", count, f"{expected / len(b):.3f}"])
        theta = expected / len(b)
    yield Table(["step", "θ", "E: expected rows with A=1, B=1", f"M: divided by {len(b)}"], rows)

    yield "No step can lower the likelihood. Run to the end, with no pseudo-counts, EM gives:"
    em = px.MissingDataEM(prior_counts=0)
    model = DiscreteBayesianNetwork([("A", "B")]).fit(data, estimator=em)
    yield from cpd_tables(model)
    yield "pgmpy's own EM is for variables that are never observed, and drops rows such as these."

    # Only B is ever missing, so the maximum is known: count each CPD on the rows that show it.
    a, ab = (reference_counts(data, list(family), [0, 1]) for family in ("A", "AB"))
    yield Check("P(A=1)", model.get_cpds("A").get_value(A=1), reference=a[1] / a.sum())
    theta = model.get_cpds("B").get_value(A=1, B=1)
    yield Check("P(B=1 | A=1)", theta, reference=ab[1, 1] / ab[1].sum(), tolerance=1e-4)
