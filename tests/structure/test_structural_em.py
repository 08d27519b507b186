import numpy as np
import pandas as pd
import pytest

import pgmext as px
from pgmext.io import find_network
from tests.structure.tables import hamming_distance, sample, with_gaps


def test_the_collider_is_found_though_no_row_is_complete():
    frame = sample("gene", 3000).assign(D=[0, 1] * 1500, E=[0, 1] * 1500)
    frame = frame.mask(np.arange(3000)[:, None] % 5 == np.arange(5))
    graph = px.ScoreSearch().fit(frame).causal_graph_
    assert set(graph.edges) - {("D", "E"), ("E", "D")} == {("A", "C"), ("B", "C")}
    assert graph.degree["D"] == 1


def test_the_score_is_the_bic_of_the_observed_cells():
    rows = [(0, 0)] * 36 + [(0, 1)] * 4 + [(1, 1)] * 16 + [(1, 0)] * 4 + [(1, None)] * 60
    likelihood = np.dot([40, 80, 36, 4, 16, 4], np.log([1 / 3, 2 / 3, 0.9, 0.1, 0.8, 0.2]))
    search = px.ScoreSearch().fit(pd.DataFrame(rows, columns=["A", "B"]))
    assert search.score_ == pytest.approx(likelihood - 3 * np.log(120) / 2, abs=0.02)


def test_filling_the_gaps_invents_no_edge():
    noise = pd.DataFrame(np.random.default_rng(0).integers(3, size=(500, 6)))
    assert not px.ScoreSearch().fit(with_gaps(noise, 0.5)).causal_graph_.edges


def test_gaps_that_depend_on_observed_cells_invent_no_edge():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(2000, 3)), columns=[*"ABC"])
    frame["C"] = frame.C.mask(frame.A != frame.B)  # in the complete rows, A equals B
    assert not px.ScoreSearch().fit(frame).causal_graph_.edges


def test_the_rules_hold_with_gaps():
    frame = with_gaps(sample("gene", 500), 0.2)
    rules = {"required_edges": [("A", "B")], "forbidden_edges": [("A", "C"), ("C", "A")]}
    edges = set(px.ScoreSearch(**rules).fit(frame).causal_graph_.edges)
    assert ("A", "B") in edges
    assert not edges & {("A", "C"), ("C", "A")}


@pytest.mark.slow
def test_structural_em_beats_the_complete_rows_on_alarm():
    frame, truth = with_gaps(sample("alarm", 5000), 0.1), find_network("alarm")
    found = (px.ScoreSearch().fit(rows).result_.dag for rows in (frame, frame.dropna()))
    every_row, complete_rows = (hamming_distance(dag, truth) for dag in found)
    assert every_row <= complete_rows / 2
