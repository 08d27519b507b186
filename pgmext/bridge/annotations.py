"""Annotations on a pgmpy model: a node attribute, and ``model.latents``."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from pgmext.core import Annotation, Network, PgmextError

# State captions and bounds go by position, and pgmpy's estimators sort the states.
ANNOTATION, STATES = "annotation", "annotated_states"


def annotations_of(
    model: Any, variables: Iterable[Hashable], states: Iterable[Sequence[Hashable]]
) -> dict[int, Annotation]:
    """What a model or graph says of `variables`, by their codes, now that they have `states`."""
    annotations = {}
    if isinstance(model := getattr(model, "coded_network", model), Network):
        nodes = {model.variables[v]: _attributes(model, v) for v in model.annotations}
        latents = {name for name, node in nodes.items() if node[ANNOTATION].latent}
    else:
        nodes, latents = dict(getattr(model, "nodes", {})), getattr(model, "latents", set())
    for v, (name, labels) in enumerate(zip(variables, states, strict=True)):
        node = nodes.get(name, {})
        if isinstance(annotation := node.get(ANNOTATION), Annotation):
            try:
                annotation = annotation.for_states(node.get(STATES, labels), labels)
            except PgmextError as error:
                raise PgmextError(f"In the annotation of {name!r}: {error}") from None
            latent = name in latents
            same = annotation.latent == latent
            annotations[v] = annotation if same else replace(annotation, latent=latent)
        elif name in latents:
            annotations[v] = Annotation(latent=True)
    return annotations


def annotate(model: Any, network: Network) -> None:
    """Give the annotations of `network` to its pgmpy model."""
    model.add_nodes_from(
        (network.variables[v], _attributes(network, v)) for v in network.annotations
    )
    if latents := {network.variables[v] for v, x in network.annotations.items() if x.latent}:
        model.latents = latents


def _attributes(network: Network, v: int) -> dict[str, Any]:
    return {ANNOTATION: network.annotation(v), STATES: tuple(network.states[v])}
