"""Posteriors estimated from random draws, each with its standard error."""

from dataclasses import replace
from math import sqrt

import pgmext as px
from course_models.checks import check_probability
from course_models.displays import Working, cpd_tables, question
from pgmext.report import Equation, Table, format_probability
from pgmext.report.equations import Ratio, Root, row

PLANT = """
    Leak: yes = 0.01; no
    Smell | Leak: yes = 0.7 0.02; no
    Drop | Leak: yes = 0.8 0.05; no
    Alarm | Smell, Drop: yes = 0.95 0.2 0.1 0.001; no
"""
DRAWS = 5000


def work() -> Working:
    plant, seen = px.parse_network(PLANT), {"Alarm": "yes"}
    yield question(
        "A gas leak can cause a smell and a drop in pressure, and either can set off an alarm. The "
        f"CPDs are synthetic. Estimate P(Leak=yes | Alarm=yes) from {DRAWS:,} random draws. How "
        "far off may the estimate be, and how could the draws be put to better use?",
        *cpd_tables(plant),
    )
    engine = px.ExactInference(plant)
    kept = engine.sample(DRAWS, seed=0).query("Alarm == 'yes'")
    yield (
        "Draw each variable from its CPD, parents first, and reject the draws that contradict the "
        f"evidence. An alarm is rare, so only {len(kept)} are left. The share q of leaks among n "
        "independent draws is the estimate. To halve its standard error takes four times the draws."
    )
    yield Equation(row("s"), [(Root(Ratio(row("q (1 − q)"), row("n"))), "the standard error")])
    yield (
        "Importance sampling rejects nothing. It draws from a distribution that leans towards the "
        "evidence, and weights each draw by its true probability over the one it was drawn with. "
        "Uneven weights make the draws count as fewer: the effective sample size. This is what "
        "pgmext.ApproximateInference does, also where exact inference is out of reach. Where it is "
        "within reach, as here, ExactInference.sample can draw from the posterior itself."
    )
    estimates = {}
    for method, draws in (("rejection", kept), ("posterior draws", engine.sample(DRAWS, seen))):
        share = float((draws["Leak"] == "yes").mean())
        estimates[method] = len(draws), share, sqrt(share * (1 - share) / len(draws))
    weighted = px.ApproximateInference(plant, n_samples=DRAWS, seed=0).marginals(seen)
    estimates["importance sampling"] = (
        round(weighted.effective_sample_size),
        weighted["Leak"]["yes"],
        weighted.standard_error["Leak"]["yes"],
    )
    exact, rows = check_probability(plant, {"Leak": "yes"}, seen), []
    for method, (size, estimate, error) in estimates.items():
        rows.append([method, f"{size:,}", f"{estimate:.3f}", f"{error:.3f}"])
        name = f"{method}, within 3 standard errors"
        yield replace(exact, name=name, solution=estimate, tolerance=3 * error)
    yield Table(["method", "draws that count", "estimate", "standard error"], rows)
    yield (
        f"The exact value is {format_probability(float(exact.solution))}. About 19 estimates in 20 "
        "fall within two standard errors of it."
    )
