"""XML with line numbers, a limit on nesting, and no entities.

Tags and attribute names are put in lower case, and tags lose their namespace prefix.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pgmext.core import ParseError, TooLargeError
from pgmext.io.source import FilePath

MAX_DEPTH = 100
MAX_ELEMENTS = 5_000_000

_LINE = "!line"  # among the attributes of each element
DOCTYPE = "!doctype"  # among those of the root, if the file declares one
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_DECLARED = re.compile(r"\A(\s*)<\?xml\s[^>\n]*>")  # it has served once the text is decoded


def parse(path: FilePath, text: str) -> Element:
    """The root element. An entity is refused where it is declared, and nothing is fetched."""
    parser, tree = expat.ParserCreate("utf-8"), TreeBuilder()
    open_tags: list[str] = []
    doctype: dict[str, str] = {}
    elements = 0
    bare = cache(lambda tag: tag.rpartition(":")[2].lower())

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        if len(open_tags) >= MAX_DEPTH or elements > MAX_ELEMENTS:
            limits = f"{MAX_ELEMENTS:,} elements and {MAX_DEPTH} levels of nesting"
            raise TooLargeError(f"{error(f'the limits for XML are {limits}')}.")
        if attributes:
            attributes = {key.lower(): value for key, value in attributes.items()}
        attributes[_LINE] = str(parser.CurrentLineNumber)
        open_tags.append(tree.start(bare(tag), attributes).tag)

    def refuse(entity: str, *_: object) -> NoReturn:
        raise error(f"expected XML without entities, found the entity {entity!r}")

    def error(problem: str) -> ParseError:
        return ParseError(problem, path, parser.CurrentLineNumber)

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.StartDoctypeDeclHandler = lambda name, *_: doctype.update({DOCTYPE: name})
    parser.EndElementHandler = lambda _: tree.end(open_tags.pop())
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(_DECLARED.sub(r"\1", text).encode(errors="replace"), True)
    except expat.ExpatError as fault:
        within = f" in <{open_tags[-1]}>" if open_tags else ""
        raise error(f"expected well-formed XML{within}: {expat.ErrorString(fault.code)}") from None
    (root := tree.close()).attrib.update(doctype)
    return root


def line(element: Element) -> int:
    return int(element.attrib[_LINE])


def only(element: Element, tag: str, path: FilePath) -> Element:
    """The one child with this tag."""
    if len(children := element.findall(tag)) != 1:
        problem = f"expected one <{tag}> in <{element.tag}>, found {len(children)}"
        raise ParseError(problem, path, line(element))
    return children[0]


def text_of(element: Element) -> str:
    return (element.text or "").strip()


def words(element: Element, tag: str) -> list[str]:
    """The words in the children that have this tag."""
    return " ".join(map(text_of, element.findall(tag))).split()


def leaf(tag: str, text: str, attributes: str = "") -> str:
    """An element that holds only text."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"<{tag}{attributes and ' '}{attributes}>{text}</{tag}>"


def branch(tag: str, lines: Iterable[str], attributes: str = "") -> Iterator[str]:
    """The lines of an element that holds others."""
    yield f"<{tag}{attributes and ' '}{attributes}>"
    yield from (f"  {line}" for line in lines)
    yield f"</{tag}>"
