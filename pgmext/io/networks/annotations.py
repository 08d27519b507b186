"""Annotations in files.

A field goes where the format's own tools show it. Whatever has no such place goes in one property,
in the form that `identifiers` describes::

    property pgmext_annotation = "'caption': 'Body heat', 'bounds': ('35.0', '38.0', 'inf'), ...";

Fields that go by state come with the states' identifiers, in case another tool moves them.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple, TypeAlias

from pgmext.core import Annotation, Network, PgmextError
from pgmext.core.annotations import are_bounds
from pgmext.core.intervals import as_number
from pgmext.io.networks import identifiers

Point: TypeAlias = tuple[float, float]

PROPERTY = "pgmext_annotation"
_ROLES = {"target": "target", "fault": "target", "observation": "observation"}
_TEXT = re.compile(r"[^\\]+")


def read(
    shown: Mapping[str, Any],
    properties: Mapping[str, str],
    name: str,
    label: object,
    states: Sequence[str],
) -> Annotation | None:
    """What a file says of a variable that it calls `name` and the model `label`, if anything.

    `shown` has the fields of an `Annotation` from the format's own places, with numbers as the
    file's words. One that makes no sense is passed over.
    """
    defaults = (name, " ".join(str(label).split()), str(label).strip())  # as tools fill them in
    caption = " ".join(shown.get("caption", "").split())  # broken and padded to fit its box
    description, position = shown.get("description"), shown.get("position")
    bounds = tuple([x for x in map(as_number, shown.get("bounds", ())) if x is not None])
    cleaned = {
        "caption": caption not in defaults and caption,
        "description": description not in defaults and description,
        "position": point(position) if isinstance(position, str) else position,
        "bounds": len(bounds) == len(states) + 1 and are_bounds(bounds) and bounds,
        "role": _ROLES.get(shown.get("role", "").lower()),
    }
    fields = {key: value for key, value in {**shown, **cleaned}.items() if value}
    if PROPERTY not in properties:
        return Annotation(**fields) if fields else None
    try:
        kept = identifiers.decode(properties[PROPERTY])
        old = kept.pop("states", states)
        kept["bounds"] = tuple(map(float, kept.get("bounds", ())))
        rest = vars(Annotation(**kept).for_states(old, states))
    except (TypeError, OverflowError, ValueError) as error:
        raise PgmextError(f"expected an annotation in {PROPERTY}") from error
    return Annotation(**rest | fields)  # an edit in another tool is the later word


def point(text: str) -> Point | None:
    """The position in ``(x, y)``, or the centre of the box ``left top right bottom``."""
    try:
        numbers = list(map(float, text.strip("() ").replace(",", " ").split()))
    except ValueError:
        return None
    if len(numbers) not in (2, 4) or not isfinite(4 * sum(map(abs, numbers))):
        return None
    return (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2


class WrittenVariable(NamedTuple):
    """A variable as a file holds it. `shown` has the fields for the format's own places."""

    name: str
    states: list[str]
    shown: dict[str, Any]
    properties: dict[str, str]


def spell(
    network: Network,
    names: re.Pattern[str],
    states: re.Pattern[str],
    places: Collection[str] = ("position",),
    text: re.Pattern[str] = _TEXT,
) -> list[WrittenVariable]:
    """Each variable, for a format that holds the `names`, `states` and other `text` that match."""
    variables = []
    for v, name in enumerate(identifiers.spell(network.variables, names, "variable")):
        words = identifiers.spell(network.states[v], states, "state")
        shown, rest = _split(network.annotation(v), words, places, text)
        properties = identifiers.keep(identifiers.NAME, [name], [network.variables[v]])
        properties |= identifiers.keep(identifiers.STATES, words, network.states[v]) | rest
        variables.append(WrittenVariable(name, words, shown, properties))
    return variables


def _split(
    annotation: Annotation, states: Sequence[str], places: Collection[str], holds: re.Pattern[str]
) -> tuple[dict[str, Any], dict[str, str]]:
    shown, rest = {}, {}
    for key, value in vars(annotation).items():
        if not value:
            continue
        if key in ("position", "bounds", "faults"):  # numpy's own types do not read back
            value = tuple(map(bool if key == "faults" else float, value))
        if key in places and _fits(key, value, holds):
            shown[key] = value.replace("\n", "\\n") if key == "description" else value
        else:
            rest[key] = tuple(map(str, value)) if key in ("bounds", "state_captions") else value
    if rest.keys() & {"bounds", "state_captions", "faults"}:
        rest["states"] = tuple(states)
    return shown, {PROPERTY: identifiers.encode(rest)} if rest else {}


def _fits(key: str, value: Any, holds: re.Pattern[str]) -> bool:
    if key == "role":
        return value in _ROLES
    if key == "bounds":
        return bool(value[0] < value[-1])
    if key in ("position", "faults"):
        return True
    line = " ".join(value.split()) if key == "caption" else value.strip()
    flat = line.replace("\n", " ")
    return line == value and bool(holds.fullmatch(flat)) and flat.isprintable()
