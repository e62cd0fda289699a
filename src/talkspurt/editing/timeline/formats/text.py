"""Paths and XML, as the formats share them."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from talkspurt.editing.timeline.model import Media


def url(media: Media) -> str:
    return Path(media.path).as_uri()


def add(parent: Element, tag: str, attributes: dict[str, object] | None = None, /, **leaves: object) -> Element:
    """A new child of `parent`, with a child of its own for each of `leaves`. None is left out."""
    child = ElementTree.SubElement(
        parent, tag, {name: str(value) for name, value in (attributes or {}).items() if value is not None}
    )
    for name, value in leaves.items():
        if value is not None:
            ElementTree.SubElement(child, name).text = str(value)
    return child


def document(root: Element) -> bytes:
    ElementTree.indent(root, "\t")
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'.encode()
