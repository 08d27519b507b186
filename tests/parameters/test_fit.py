import json

import numpy as np
import pandas as pd

from pgmext.core import Annotation, Dag, Network
from pgmext.parameters import Prior, credible_interval, fit_counts, fit_em
from pgmext.report import Table
from tests.networks import gene
from tests.parameters.samples import gene_rows

AB = Dag("AB", [(), (0,)])


def tables(report):
    return [block for block in report.blocks if isinstance(block, Table)]


def test_the_report_shows_the_lectures_steps():
    (table,) = tables(fit_counts(gene(), gene_rows()).report("C"))
    assert table.header == ["A", "B", "C", "count", "prior", "sum", "normalised", "P"]
    assert [row[3:] for row in table.rows[::2]] == [
        ["1", "1", "2", "2/3", "0.667"],
        ["2", "1", "3", "3/5", "0.600"],
        ["1", "1", "2", "2/4", "0.500"],
        ["0", "1", "1", "1/8", "0.125"],
    ]


def test_the_report_names_the_distributions_with_no_data():
    text = str(fit_counts(gene(), gene_rows()[1:], Prior(0)))
    assert "No data for 1 distribution" in text and ": P(C | A=active, B=active)." in text


def test_the_report_names_the_columns_that_were_not_used():
    fit = fit_counts(gene(), gene_rows().assign(id=7, w=1), sample_weight="w")
    assert "not used: id." in str(fit)


def test_a_long_cpd_is_cut_unless_it_is_asked_for():
    fit = fit_counts(Dag("A", [()]), pd.DataFrame({"A": range(100)}, dtype="category"))
    assert "the first 60 of 100 entries" in str(fit)
    assert len(tables(fit.report("A"))[0].rows) == 100


def test_missing_values_and_latent_variables_are_reported_apart():
    frame = pd.DataFrame({"A": None, "B": [0, 1, 1, None]})
    assert "1 of 4 cells (25.0%) is missing, and A is never observed" in str(fit_em(AB, frame))


def test_counts_are_labelled():
    counts = fit_counts(gene(), gene_rows()).labelled_counts
    assert counts["C"].loc["inactive", ("inactive", "inactive")] == 6
    assert counts["A"]["count"].to_dict() == {"active": 4, "inactive": 8}


def test_the_json_holds_the_counts():
    result = json.loads(fit_counts(gene(), gene_rows()).render("json"))
    assert (result["method"], result["rows"]) == ("counts", 12)
    assert result["cpds"][2]["counts"] == [[[1, 0], [2, 1]], [[1, 1], [0, 6]]]


def test_the_plot_has_a_line_for_each_run():
    fit = fit_em(AB, pd.DataFrame({"A": None, "B": [0, 1, 1]}), n_init=3)
    lines = fit.plot().axes[0].lines
    assert len(lines) == 3 and np.array_equal(lines[-1].get_ydata(), fit.history)


def test_filled_in_cells_do_not_pass_for_data():
    fit = fit_em(AB, pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, None, None]}))
    assert "No direct data for 1 distribution: P(B | A=1)." in str(fit)


def captioned():
    notes = {0: Annotation("Flu"), 2: Annotation("Fever", state_captions=("high", "low"))}
    return Network("ABC", gene().states, gene().parents, gene().cpds, "", notes)


def test_the_report_shows_captions_and_the_json_keeps_names():
    fit = fit_counts(captioned(), gene_rows()[1:])
    assert "P(Fever | Flu=active, B=active)." in str(fit)
    (table,) = tables(fit.report("Fever"))
    assert (table.header[:3], table.rows[0][2]) == (["Flu", "B", "Fever"], "high")
    assert fit.to_dict()["unseen_distributions"] == ["P(C | A=active, B=active)"]


def test_an_intervals_report_shows_captions_and_its_attributes_keep_names():
    fit = fit_counts(captioned(), gene_rows())
    interval = credible_interval(fit, {"A": "active"}, {"C": "active"}, do={"B": "active"})
    assert "How sure is P(Flu=active | do(B=active), Fever=high)?" in str(interval)
    assert "P(Fever | Flu=inactive, B=active)" in str(interval)
    assert interval.question == "P(A=active | do(B=active), C=active)"
    assert "P(A)" in [need.distribution for need in interval.needs]
