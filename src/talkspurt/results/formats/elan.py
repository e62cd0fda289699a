"""ELAN's EAF: a tier for each speaker, linked to the recordings.

A time in a linked file is the annotation's time plus that link's TIME_ORIGIN.
"""

import mimetypes
import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields, tiers
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.links import way_to
from talkspurt.results.formats.tiers import Interval, Tier
from talkspurt.results.result import Result
from talkspurt.results.sources import Track
from talkspurt.support.errors import FormatError
from talkspurt.support.files import StrPath
from talkspurt.support.names import writable

_DOCUMENT = {
    "AUTHOR": "talkspurt",
    "DATE": "1970-01-01T00:00:00+00:00",  # required; a fixed one keeps equal results equal
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_TYPE = "default-lt"
_LAYOUT = "talkspurt.layout"  # a property; in files of ours that lack it, the first link need not be the times' clock
_DEEPEST = 20  # tiers that depend on each other


def write_eaf(result: Result, folder: Path) -> str:
    root = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    header.extend(_links(result.sources.tracks, folder))
    order, found = SubElement(root, "TIME_ORDER"), tiers.of_labels(result.labels)
    spans = [(speaker, span) for speaker, own in found.items() for span in own]
    edges = (time for _, (start, end, _) in spans for time in (start, end))
    for time, slot in sorted((time, slot) for slot, time in enumerate(edges, 1)):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(round(1000 * time)))
    nodes = {
        name: SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_TYPE, PARTICIPANT=name, TIER_ID=name) for name in found
    }
    for number, (speaker, (_, _, text)) in enumerate(spans, 1):
        slots = {"TIME_SLOT_REF1": f"ts{2 * number - 1}", "TIME_SLOT_REF2": f"ts{2 * number}"}
        outer = SubElement(nodes[speaker], "ANNOTATION")
        inner = SubElement(outer, "ALIGNABLE_ANNOTATION", slots, ANNOTATION_ID=f"a{number}")
        SubElement(inner, "ANNOTATION_VALUE").text = text
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(spans))
    SubElement(header, "PROPERTY", NAME=_LAYOUT).text = "2"
    SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")
    indent(root, "    ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _links(tracks: tuple[Track, ...], folder: Path) -> Iterator[Element]:
    """ELAN takes a URL's characters as they are, and finds a file that has moved by its relative URL."""
    offsets = {track.path or track.file: track.alignment.offset for track in tracks}
    if next(iter(offsets), None) is None:  # the first link is the clock of the times, and that track has no file
        return
    for file, offset in offsets.items():
        if file is not None and offset <= 0:  # ELAN can skip a file's beginning, but not delay it
            kind = "audio/x-wav" if file.lower().endswith(".wav") else mimetypes.guess_type(file)[0] or "audio/*"
            place, way = Path(os.path.abspath(file)).as_posix(), way_to(os.path.abspath(file), folder)
            url = "file:" + place if place.startswith("//") else "file:///" + place.lstrip("/")
            link = Element("MEDIA_DESCRIPTOR", MEDIA_URL=writable(url), MIME_TYPE=kind)
            relative = url if os.path.isabs(way) else way if way.startswith("../") else "./" + way
            link.set("RELATIVE_MEDIA_URL", writable(relative))
            if offset:
                link.set("TIME_ORIGIN", str(round(-1000 * offset)))
            yield link


def read_eaf(text: str, path: Path, choice: Choice) -> list[Labels]:
    """Every annotation on a speaker's tier is speech, even an empty one."""
    if "<!ENTITY" in text:
        raise FormatError("defines XML entities, which ELAN never does")
    try:
        root = fromstring(text.lstrip())
    except (ParseError, ValueError) as error:
        raise FormatError(f"not an ELAN file: {error}") from error
    if root.tag != "ANNOTATION_DOCUMENT":
        raise FormatError(f"not an ELAN file: it holds {root.tag[:30]!r}")
    annotations = _Annotations(root, _origin(root, path, choice.audio))
    nodes, found = root.findall("TIER"), []
    speakers_types = {node.get("LINGUISTIC_TYPE_REF") for node in nodes if _is_someones(node)}
    for node in nodes:
        name, participant = (fields.plain(node.get(key, "")) for key in ("TIER_ID", "PARTICIPANT"))
        ours = root.get("AUTHOR") == _DOCUMENT["AUTHOR"] and name == participant
        objection = _objection(node, speakers_types)
        needed = name in choice.wanted if choice.wanted is not None else "PARENT_REF" not in node.attrib
        found.append(Tier(name, list(annotations.of(node)) if needed else [], participant, objection, ours))
    return [tiers.to_labels(found, path.stem, choice)]


def _is_someones(tier: Element) -> bool:
    return (
        bool(tier.get("PARTICIPANT"))
        and "PARENT_REF" not in tier.attrib
        and not tiers.is_notes(tier.get("TIER_ID", ""))
    )


def _objection(tier: Element, speakers_types: set[str | None]) -> str | None:
    """What ELAN's own structure has against a tier being a speaker."""
    kind = tier.get("LINGUISTIC_TYPE_REF", "")
    if "PARENT_REF" in tier.attrib:
        return f"depends on {tier.get('PARENT_REF')!r}"
    if tier.get("TIER_ID") == "default" and not len(tier):  # every new document has it
        return "empty"
    nobodys = speakers_types and kind not in speakers_types and kind != _TYPE and not tier.get("PARTICIPANT")
    return tiers.NOTES if nobodys or tiers.is_notes(kind) else None


def _origin(root: Element, path: Path, audio: StrPath | None) -> float:
    """The seconds to add to all times: for `audio` if that is linked, and otherwise for the first link."""
    links = root.findall("HEADER/MEDIA_DESCRIPTOR")
    link = next((each for each in links if audio is not None and _leads_to(each, path, audio)), None)
    if link is None:
        if not links or _has_own_clock(root, links[0]):
            return 0.0
        link = links[0]
    with fields.Place("TIME_ORIGIN", link.get("MEDIA_URL")):
        origin = link.get("TIME_ORIGIN", "").strip() or "0"
        return fields.seconds(origin.removeprefix("-")) / (-1000 if origin.startswith("-") else 1000)


def _has_own_clock(root: Element, link: Element) -> bool:
    """Whether this is our first layout, unchanged. ELAN adds the relative URL when it saves."""
    unmarked = root.find(f"HEADER/PROPERTY[@NAME='{_LAYOUT}']") is None
    return root.get("AUTHOR") == _DOCUMENT["AUTHOR"] and unmarked and "RELATIVE_MEDIA_URL" not in link.attrib


def _leads_to(link: Element, path: Path, audio: StrPath) -> bool:
    """A link that leads nowhere on this machine goes by its file's name."""
    urls = [link.get(key, "").removeprefix("file://") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
    if there := [place for url in urls if os.path.isfile(place := path.parent / url)]:
        return os.path.realpath(audio) in map(os.path.realpath, there)
    return any(fields.plain(PureWindowsPath(url).name) == fields.plain(os.path.basename(audio)) for url in urls)


class _Annotations:
    """A document's annotations, with their times in the audio."""

    def __init__(self, root: Element, origin: float) -> None:
        self._origin = origin
        self._slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iterfind("TIME_ORDER/*")}
        self._all = {node.get("ANNOTATION_ID"): node for node in root.iterfind("TIER/ANNOTATION/*")}

    def of(self, tier: Element) -> Iterator[Interval]:
        for node in tier.iterfind("ANNOTATION/*"):
            with fields.Place(f"annotation {node.get('ANNOTATION_ID')}", tier.get("TIER_ID")):
                timed = self._timed(node)
                start, end, _, _ = fields.entry(
                    self._time(timed, "TIME_SLOT_REF1"), self._time(timed, "TIME_SLOT_REF2"), ""
                )
                yield max(start, 0), max(end, 0), (node.findtext("ANNOTATION_VALUE") or "").strip()

    def _timed(self, node: Element) -> Element:
        """The annotation whose times this one has: itself, or the one that it refers to through its parent tiers."""
        for _ in range(_DEEPEST):
            if "ANNOTATION_REF" not in node.attrib:
                break
            node = self._all.get(node.get("ANNOTATION_REF"), node)
        return node

    def _time(self, node: Element, slot: str) -> float:
        if (value := self._slots.get(node.get(slot))) is None:
            raise FormatError("it is not aligned in time")
        return fields.seconds(value) / 1000 + self._origin
