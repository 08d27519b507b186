"""Annotations on a pgmpy model: a node attribute, and ``model.latents``."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from pgmext.core import Annotation, Network, PgmextError

# State captions and bounds go by position, and pgmpy's estimators sort the states.
ANNOTATION, STATES = "annotation", "annotated_states"


def annotations_of(
    model: Any, variables: Iterable[Hashable], states: Iterable[Sequence[Hashable]] | None = None
) -> dict[int, Annotation]:
    """What a model or graph says of `variables`, by their codes, now that they have `states`."""
    if isinstance(model := getattr(model, "coded_network", model), Network):
        nodes = {model.variables[v]: _attributes(model, v) for v in model.annotations}
        latents = {name for name, node in nodes.items() if node[ANNOTATION].latent}
    else:
        latents = set(getattr(model, "latents", ()))
        nodes = {name: {ANNOTATION: Annotation()} for name in latents}
        for name, node in model.nodes(data=True) if hasattr(model, "nodes") else ():
            if isinstance(node.get(ANNOTATION), Annotation):
                nodes[name] = node
    annotations, states = {}, list(states or ())
    for v, name in enumerate(variables if nodes else ()):
        if name in nodes:
            annotation = nodes[name][ANNOTATION]
            if annotation.latent != (name in latents):
                annotation = replace(annotation, latent=name in latents)
            if states:
                try:
                    old = nodes[name].get(STATES, states[v])
                    annotation = annotation.for_states(old, states[v])
                except PgmextError as error:
                    raise PgmextError(f"In the annotation of {name!r}: {error}") from None
            annotations[v] = annotation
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
