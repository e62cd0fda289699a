"""ELAN's EAF: a tier for each speaker, linked to the recordings."""

import mimetypes
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from talkspurt.labels.segments import Labels, Segment
from talkspurt.results.formats import fields
from talkspurt.results.result import Result
from talkspurt.support.errors import FormatError

_DOCUMENT = {
    "AUTHOR": "talkspurt",
    "DATE": "1970-01-01T00:00:00+00:00",  # required; a fixed one keeps equal results equal
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_TYPE = "default-lt"


def write_eaf(result: Result, folder: Path) -> str:
    labels = result.labels
    root = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    for file, offset in {track.path or track.file: track.alignment.offset for track in result.sources.tracks}.items():
        if file is not None and offset <= 0:  # ELAN can skip a file's beginning, but not delay it
            kind = "audio/x-wav" if file.lower().endswith(".wav") else mimetypes.guess_type(file)[0] or "audio/*"
            link = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=Path(file).absolute().as_uri(), MIME_TYPE=kind)
            if offset:
                link.set("TIME_ORIGIN", str(round(-1000 * offset)))
    order, tiers = SubElement(root, "TIME_ORDER"), fields.tiers(labels)
    spans = [(speaker, span) for speaker, own in tiers.items() for span in own]
    for time, slot in sorted((span[side], 2 * k + side + 1) for k, (_, span) in enumerate(spans) for side in (0, 1)):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(round(1000 * time)))
    nodes = {
        name: SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_TYPE, PARTICIPANT=name, TIER_ID=name) for name in tiers
    }
    for number, (speaker, _) in enumerate(spans, 1):
        slots = {"TIME_SLOT_REF1": f"ts{2 * number - 1}", "TIME_SLOT_REF2": f"ts{2 * number}"}
        outer = SubElement(nodes[speaker], "ANNOTATION")
        inner = SubElement(outer, "ALIGNABLE_ANNOTATION", slots, ANNOTATION_ID=f"a{number}")
        SubElement(inner, "ANNOTATION_VALUE").text = speaker
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(spans))
    SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")
    indent(root, "    ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def read_eaf(text: str, path: Path) -> list[Labels]:
    """Every annotation on a tier without a parent is speech."""
    from pympi.Elan import Eaf

    if "<!ENTITY" in text:
        raise FormatError("defines XML entities, which ELAN never does")
    try:
        document = Eaf(str(path.absolute()), suppress_version_warning=True)
    except Exception as error:  # which is what pympi raises, with the parser's error and its line behind it
        raise FormatError(f"not an ELAN file: {error.__context__ or repr(error)}") from error
    segments: list[Segment] = []
    tiers = {name: found for name, (found, _, about, _) in document.tiers.items() if "PARENT_REF" not in about}
    for name, annotations in tiers.items():
        for key, (*slots, _, _) in annotations.items():
            with fields.located(f"annotation {key}", name):
                times = [document.timeslots.get(slot) for slot in slots]
                if None in times:
                    raise FormatError("it is not aligned in time")
                segments.append(fields.segment(fields.seconds(times[0]) / 1000, fields.seconds(times[1]) / 1000, name))
    return [fields.labels(segments, path.stem, (name for name in tiers if tiers[name] or name != "default"))]
