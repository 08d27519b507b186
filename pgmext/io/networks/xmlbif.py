"""XMLBIF 0.3, as JavaBayes, SamIam, Weka and AIspace write it.

::

    <VARIABLE TYPE="nature"><NAME>Wet</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
    <DEFINITION><FOR>Wet</FOR><GIVEN>Rain</GIVEN><TABLE>0.9 0.1 0.2 0.8</TABLE></DEFINITION>

The variable itself changes fastest.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pgmext.core import Network
from pgmext.io.networks import annotations, identifiers, xml_tree
from pgmext.io.networks.builder import NetworkBuilder, Node
from pgmext.io.networks.distributions import format_distributions
from pgmext.io.networks.xml_tree import branch, leaf, only, text_of
from pgmext.io.source import FilePath

_PLAIN = re.compile(r"(?! ).+(?<! )")
_QUOTED = re.compile(r"'((?:[^'\\]|\\.)++)'")


def read(path: FilePath, root: Element) -> NetworkBuilder:
    builder = NetworkBuilder(path, xml_tree.line)
    if (version := root.get("version")) in ("0.1", "0.2"):  # their CPDs run in another order
        raise builder.error(f"expected XMLBIF 0.3, found XMLBIF {version}", root)
    if root.findall("header"):
        raise builder.error("expected XMLBIF 0.3, found UnBBayes' XML", root)
    plain = _unquoted if root.get(xml_tree.DOCTYPE) else str  # Weka declares one; we never do
    network = only(root, "network", path)
    properties = identifiers.parse_properties(_texts(network, "property"))
    builder.set_name("".join(_texts(network, "name")), properties, network)
    for child in network.findall("variable"):
        name, word = plain(text_of(only(child, "name", path))), child.get("type", "nature").lower()
        kind = builder.kind(name, "chance" if word in ("nature", "discrete") else word, child)
        states = list(map(plain, _texts(child, "outcome", "value")))
        properties = identifiers.parse_properties(texts := _texts(child, "property"))
        remarks = "\n".join([text for text in texts if "=" not in text])
        shown = {
            "description": properties.get("description", remarks),  # pyAgrum's two forms
            "position": properties.get("position"),
        }
        builder.declare(Node(name, states, child, kind, properties, shown))
    for child in network:
        if child.tag in ("definition", "probability"):
            name = plain(text_of(only(child, "for", path)))
            node = builder.connect(name, list(map(plain, _texts(child, "given"))), child)
            if node.kind != "decision":
                numbers = only(child, "table", path)
                builder.fill(node, builder.numbers(text_of(numbers), numbers))
        elif child.tag not in ("name", "property", "variable"):
            raise builder.error(f"expected <variable> or <definition>, found <{child.tag}>", child)
    return builder


def _texts(element: Element, *tags: str) -> list[str]:
    return [text_of(child) for child in element if child.tag in tags]


def _unquoted(name: str) -> str:
    r"""A name without the quotes that Weka puts around it, twice for an interval.

    >>> _unquoted(r"'\'(-inf-5.55]\''"), _unquoted("'very low'"), _unquoted("5'")
    ('(-inf-5.55]', 'very low', "5'")
    """
    while match := _QUOTED.fullmatch(name):
        name = re.sub(r"\\(.)", r"\1", match[1])
    return name


def write(network: Network) -> Iterator[str]:
    yield xml_tree.DECLARATION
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
