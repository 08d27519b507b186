"""What an instructor may replace, and what the questions take for granted about it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.data import gene_data, gene_loss
from course_models.displays import cpd_tables, fruit_table, graph_figure, tally
from course_models.networks import ACTIVITY, fruit_joint, gene_network, joint_of
from pgmext.bridge import decode_frame, encode_frame, to_model
from pgmext.core import PgmextError, listing
from pgmext.report import Block, Table


class Material(NamedTuple):
    """How to name one piece of material, get the lectures', read a replacement, and show it."""

    title: str
    lectures: Callable[[], Any]
    read: Callable[[Any], Any]
    show: Callable[[Any], list[Block]]


def _state_sets(states: Mapping[Any, Any]) -> dict[Any, set[Any]]:
    return {variable: set(names) for variable, names in states.items()}


def _genes(model: Any) -> DiscreteBayesianNetwork:
    genes, lectures = to_model(px.as_network(model)), gene_network()
    same_edges = set(genes.edges) == set(lectures.edges)
    if not same_edges or _state_sets(genes.states) != _state_sets(lectures.states):
        raise PgmextError("The genes must be A → C ← B, each with the states active and inactive.")
    return genes


def _fruit(given: Any) -> DiscreteFactor:
    joint = given if isinstance(given, DiscreteFactor) else joint_of(given)
    lectures = fruit_joint()
    if _state_sets(joint.state_names) != _state_sets(lectures.state_names):
        raise PgmextError("The fruit must be over Box (red, blue) and Fruit (apple, orange).")
    states = lectures.state_names
    entries = [[joint.get_value(Box=b, Fruit=f) for f in states["Fruit"]] for b in states["Box"]]
    return DiscreteFactor(lectures.variables, lectures.cardinality, entries, states)


def _data(frame: Any) -> pd.DataFrame:
    data = decode_frame(encode_frame(frame, "ABC", dict.fromkeys("ABC", ACTIVITY)))
    if data.empty or data.isna().any(axis=None):
        raise PgmextError("The data must have at least one row, with A, B and C in each.")
    return data


def _loss(loss: Any) -> pd.DataFrame:
    losses = px.decide(gene_network(), loss).losses
    if losses.columns.names != ["A"]:
        raise PgmextError(
            f"The loss must be on the gene A, not on {listing(losses.columns.names)}."
        )
    return losses


def _show_genes(genes: DiscreteBayesianNetwork) -> list[Block]:
    return [graph_figure("The gene network.", genes), *cpd_tables(genes)]


def _show_loss(loss: pd.DataFrame) -> list[Block]:
    rows = [[action, *(f"{x:g}" for x in row)] for action, row in loss.iterrows()]
    return [Table(["action", *(f"loss if A is {state}" for state in loss.columns)], rows)]


MATERIAL = {
    "genes": Material("gene network", gene_network, _genes, _show_genes),
    "fruit": Material("fruit boxes", fruit_joint, _fruit, lambda fruit: [fruit_table(fruit)]),
    "data": Material("observations", gene_data, _data, lambda data: [tally(data)]),
    "loss": Material("loss table", gene_loss, _loss, _show_loss),
}
