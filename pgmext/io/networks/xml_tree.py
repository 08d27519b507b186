"""XML with line numbers, a limit on nesting, and no entities."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NoReturn
from xml.parsers import expat

from pgmext.core import ParseError, TooLargeError
from pgmext.io.source import FilePath

MAX_DEPTH = 100
MAX_ELEMENTS = 5_000_000

DOCTYPE = "!doctype"  # among the attributes of the root, if the file declares one
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_DECLARED = re.compile(r"\A(\s*)<\?xml\s[^>\n]*>")  # it has served once the text is decoded


class XmlElement:
    """An XML element. Tags and attribute names are in lower case, without a namespace prefix."""

    __slots__ = ("attributes", "children", "line", "pieces", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag, self.attributes, self.line = tag, attributes, line
        self.children: list[XmlElement] = []
        self.pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["XmlElement"]:
        return [child for child in self.children if child.tag in tags]

    def within(self, group: str, tag: str) -> list["XmlElement"]:
        return [element for child in self.all(group) for element in child.all(tag)]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.children if child.tag in tags]

    def one(self, tag: str, path: FilePath) -> "XmlElement":
        """The only child with this tag."""
        matches = self.all(tag)
        if len(matches) != 1:
            problem = f"expected one <{tag}> in <{self.tag}>, found {len(matches)}"
            raise ParseError(problem, path, self.line)
        return matches[0]


def parse(path: FilePath, text: str) -> XmlElement:
    """The root element. An entity is refused where it is declared, and nothing is fetched."""
    parser = expat.ParserCreate("utf-8")
    stack = [XmlElement("", {}, 1)]
    doctype: dict[str, str] = {}
    elements = 0
    bare = cache(lambda tag: tag.rpartition(":")[2].lower())

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        if len(stack) > MAX_DEPTH or elements > MAX_ELEMENTS:
            raise TooLargeError(
                f"{path}, line {parser.CurrentLineNumber}: the limits for XML are "
                f"{MAX_ELEMENTS:,} elements and {MAX_DEPTH} levels of nesting."
            )
        if attributes:
            attributes = {key.lower(): value for key, value in attributes.items()}
        element = XmlElement(bare(tag), attributes, parser.CurrentLineNumber)
        stack[-1].children.append(element)
        stack.append(element)

    def refuse(entity: str, *_: object) -> NoReturn:
        problem = f"expected XML without entities, found the entity {entity!r}"
        raise ParseError(problem, path, parser.CurrentLineNumber)

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.StartDoctypeDeclHandler = lambda name, *_: doctype.update({DOCTYPE: name})
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda piece: stack[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(_DECLARED.sub(r"\1", text).encode(errors="replace"), True)
    except expat.ExpatError as error:
        within = f" in <{stack[-1].tag}>" if len(stack) > 1 else ""
        problem = f"expected well-formed XML{within}: {expat.ErrorString(error.code)}"
        raise ParseError(problem, path, error.lineno) from None
    (root,) = stack[0].children
    root.attributes |= doctype
    return root


def leaf(tag: str, text: str, attributes: str = "") -> str:
    """An element that holds only text."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"<{tag}{attributes and ' '}{attributes}>{text}</{tag}>"


def branch(tag: str, lines: Iterable[str], attributes: str = "") -> Iterator[str]:
    """The lines of an element that holds others."""
    yield f"<{tag}{attributes and ' '}{attributes}>"
    yield from (f"  {line}" for line in lines)
    yield f"</{tag}>"
