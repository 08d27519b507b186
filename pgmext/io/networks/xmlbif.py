"""XMLBIF 0.3, as JavaBayes, SamIam, Weka and AIspace write it.

::

    <VARIABLE TYPE="nature"><NAME>Wet</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
    <DEFINITION><FOR>Wet</FOR><GIVEN>Rain</GIVEN><TABLE>0.9 0.1 0.2 0.8</TABLE></DEFINITION>

The variable itself changes fastest.
"""

import re
from collections.abc import Iterator

from pgmext.core import Network
from pgmext.io.networks import identifiers
from pgmext.io.networks.builder import NetworkBuilder, format_distributions
from pgmext.io.networks.xml_tree import DECLARATION, XmlElement, branch, leaf
from pgmext.io.source import FilePath

_PLAIN = re.compile(r"(?! ).+(?<! )")


def read(path: FilePath, root: XmlElement) -> Network:
    builder = NetworkBuilder(path, int)
    version = root.attributes.get("version", "0.3")
    if version in ("0.1", "0.2"):  # their CPDs run in another order
        raise builder.error(f"expected XMLBIF 0.3, found version {version}", root.line)
    network = root.one("network", path)
    properties = identifiers.parse_properties(network.texts("property"))
    builder.set_name("".join(network.texts("name")), properties, network.line)
    for child in network.children:
        if child.tag == "variable":
            name, kind = child.one("name", path).text, child.attributes.get("type", "nature")
            if kind.lower() not in ("nature", "chance", "discrete"):
                raise builder.refusal(name, f"a {kind} node", child.line)
            properties = identifiers.parse_properties(child.texts("property"))
            builder.add_variable(name, child.texts("outcome", "value"), properties, child.line)
        elif child.tag not in ("name", "property", "definition", "probability"):
            problem = f"expected <variable> or <definition>, found <{child.tag}>"
            raise builder.error(problem, child.line)
    for child in network.all("definition", "probability"):
        numbers = child.one("table", path)
        values = builder.numbers(numbers.text, numbers.line)
        builder.add_cpd(child.one("for", path).text, child.texts("given"), values, child.line)
    return builder.network(network.line)


def write(network: Network) -> Iterator[str]:
    yield DECLARATION
    yield from branch("BIF", branch("NETWORK", _contents(network)), 'VERSION="0.3"')


def _contents(network: Network) -> Iterator[str]:
    title, properties = identifiers.spell_title(network, _PLAIN)
    yield from (leaf("NAME", title), *_properties(properties))
    variables = identifiers.spell(network, _PLAIN, _PLAIN)
    for name, states, properties in variables:
        outcomes = [leaf("OUTCOME", state) for state in states]
        lines = [leaf("NAME", name), *outcomes, *_properties(properties)]
        yield from branch("VARIABLE", lines, 'TYPE="nature"')
    for v, cpd in enumerate(network.given_cpds):
        given = [leaf("GIVEN", variables[parent].name) for parent in network.parents[v]]
        numbers = branch("TABLE", format_distributions(cpd))
        yield from branch("DEFINITION", [leaf("FOR", variables[v].name), *given, *numbers])


def _properties(properties: dict[str, str]) -> list[str]:
    return [leaf("PROPERTY", f"{key} = {value}") for key, value in properties.items()]
