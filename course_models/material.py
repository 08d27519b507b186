"""What an instructor may replace, and what the questions take for granted about it."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteBayesianNetwork

import pgmext as px
from course_models.data import gene_data, gene_loss
from course_models.networks import ACTIVITY, fruit_joint, gene_network, joint_of
from pgmext.bridge import decode_frame, encode_frame, to_model
from pgmext.core import PgmextError, listing, unknown

LECTURES: dict[str, Callable[[], Any]] = {
    "genes": gene_network,
    "fruit": fruit_joint,
    "data": gene_data,
    "loss": gene_loss,
}


def checked(material: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of the replacements, which must keep the lectures' names."""
    readers = {"genes": _genes, "fruit": _fruit, "data": _data, "loss": _loss}
    for name in material:
        if name not in readers:
            raise unknown(name, list(readers), "replacement")
    return {name: read(material[name]) for name, read in readers.items() if name in material}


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
