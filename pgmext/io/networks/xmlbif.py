"""XMLBIF 0.3, as JavaBayes, SamIam, Weka and AIspace write it.

::

    <VARIABLE TYPE="nature"><NAME>Wet</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
    <DEFINITION><FOR>Wet</FOR><GIVEN>Rain</GIVEN><TABLE>0.9 0.1 0.2 0.8</TABLE></DEFINITION>

The variable itself changes fastest.
"""

import re
from collections.abc import Iterator

import numpy as np

from pgmext.core import Network, NodeKind
from pgmext.io.networks import annotations, identifiers
from pgmext.io.networks.builder import NetworkBuilder
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.networks.xml_tree import DECLARATION, DOCTYPE, XmlElement, branch, leaf
from pgmext.io.source import FilePath

_PLAIN = re.compile(r"(?! ).+(?<! )")
_QUOTED = re.compile(r"'((?:[^'\\]|\\.)++)'")
_KINDS: dict[str, NodeKind] = {
    **dict.fromkeys(["nature", "chance", "discrete"], "chance"),
    "decision": "decision",
    "utility": "utility",
}


def read(path: FilePath, root: XmlElement) -> NetworkBuilder:
    builder = NetworkBuilder(path, int)
    version = root.attributes.get("version", "0.3")
    if version in ("0.1", "0.2"):  # their CPDs run in another order
        raise builder.error(f"expected XMLBIF 0.3, found XMLBIF {version}", root.line)
    if root.all("header"):
        raise builder.error("expected XMLBIF 0.3, found UnBBayes' XML", root.line)
    plain = _unquoted if DOCTYPE in root.attributes else str  # Weka declares one; we never do
    network = root.one("network", path)
    properties = identifiers.parse_properties(network.texts("property"))
    builder.set_name("".join(network.texts("name")), properties, network.line)
    for child in network.children:
        if child.tag == "variable":
            name, kind = plain(child.one("name", path).text), child.attributes.get("type", "nature")
            if kind.lower() not in _KINDS:
                raise builder.refusal(name, f"a {kind} node", child.line)
            states, texts = child.texts("outcome", "value"), child.texts("property")
            properties = identifiers.parse_properties(texts)
            builder.add_variable(
                name, list(map(plain, states)), properties, child.line, _KINDS[kind.lower()]
            )
            if texts:
                remarks = "\n".join(text for text in texts if "=" not in text)
                description = properties.get("description", remarks)  # pyAgrum's two forms
                builder.annotate(name, description=description, position=properties.get("position"))
        elif child.tag not in ("name", "property", "definition", "probability"):
            problem = f"expected <variable> or <definition>, found <{child.tag}>"
            raise builder.error(problem, child.line)
    for child in network.all("definition", "probability"):
        name, values = plain(child.one("for", path).text), np.empty(0)
        if builder.kind(name) != "decision":
            numbers = child.one("table", path)
            values = builder.numbers(numbers.text, numbers.line)
        builder.add_cpd(name, list(map(plain, child.texts("given"))), values, child.line)
    return builder


def _unquoted(name: str) -> str:
    r"""A name without the quotes that Weka puts around it, twice for an interval.

    >>> _unquoted(r"'\'(-inf-5.55]\''"), _unquoted("'very low'"), _unquoted("5'")
    ('(-inf-5.55]', 'very low', "5'")
    """
    while match := _QUOTED.fullmatch(name):
        name = re.sub(r"\\(.)", r"\1", match[1])
    return name


def write(network: Network) -> Iterator[str]:
    yield DECLARATION
    yield from branch("BIF", branch("NETWORK", _contents(network)), 'VERSION="0.3"')


def _contents(network: Network) -> Iterator[str]:
    title, properties = identifiers.spell_title(network, _PLAIN)
    yield from (leaf("NAME", title), *_properties(properties))
    variables = annotations.spell(network, _PLAIN, _PLAIN)
    for name, states, shown, properties in variables:
        outcomes = [leaf("OUTCOME", state) for state in states]
        lines = [leaf("NAME", name), *outcomes, *_properties(properties | shown)]
        yield from branch("VARIABLE", lines, 'TYPE="nature"')
    for v, cpd in enumerate(network.given_cpds):
        given = [leaf("GIVEN", variables[parent].name) for parent in network.parents[v]]
        numbers = branch("TABLE", format_distributions(cpd))
        yield from branch("DEFINITION", [leaf("FOR", variables[v].name), *given, *numbers])


def _properties(properties: dict[str, str]) -> list[str]:
    return [leaf("PROPERTY", f"{key} = {value}") for key, value in properties.items()]
