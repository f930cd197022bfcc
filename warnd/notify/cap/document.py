"""An alert as CAP's XML, in which the order of the elements is fixed."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pydantic import BaseModel

from warnd.config.cap import Cap
from warnd.core.languages import _, translated
from warnd.core.text import one_line
from warnd.core.times import iso
from warnd.store.cap import PublishedAlert

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"


class CapArea(BaseModel):
    """The area of a public alert: a name, and the points round which circles are drawn."""

    name: str
    points: list[tuple[float, float]] = []  # latitude and longitude


class Guidance(NamedTuple):
    """What a public alert tells people to do, and how urgent, severe and certain it is."""

    response: str
    urgency: str
    severity: str
    certainty: str
    instruction: str = ""


def alert_document(
    alert: PublishedAlert, earlier: Sequence[PublishedAlert], guidance: Guidance, cap: Cap, web: str
) -> bytes:
    """Write an alert as CAP XML, with references to the `earlier` messages of its thread."""
    root = Element("alert", xmlns=NAMESPACE)
    add_texts(
        root,
        identifier=alert.identifier,
        sender=alert.sender,
        sent=_time(alert.sent_s),
        status=alert.status,
        msgType=alert.msg_type,
        scope="Public",
        note="" if alert.status == "Actual" else _("This is not a real alert."),
        references=" ".join(f"{e.sender},{e.identifier},{_time(e.sent_s)}" for e in earlier),
    )
    info = add_texts(
        SubElement(root, "info"),
        language=cap.language,
        category="Geo",
        event=translated(cap.event or "Landslide"),
        responseType=guidance.response,
        urgency=guidance.urgency,
        severity=guidance.severity,
        certainty=guidance.certainty,
        effective=_time(alert.sent_s),
        expires=_time(alert.expires_s),
        senderName=cap.sender_name,
        headline=alert.headline,
        description=alert.description,
        instruction=translated(guidance.instruction),
        web=web,
        contact=cap.contact,
    )
    area = CapArea.model_validate_json(alert.area)
    outline = add_texts(SubElement(info, "area"), areaDesc=area.name)
    for lat, lon in area.points:
        add_texts(outline, circle=f"{lat:.5f},{lon:.5f} {cap.radius_km:g}")
    return serialised(root)


def add_texts(parent: Element, **texts: str) -> Element:
    """Add a child for each text that is not empty, less the characters that XML cannot hold."""
    for tag, text in texts.items():
        if text:
            SubElement(parent, tag).text = text if text.isprintable() else one_line(text)
    return parent


def serialised(root: Element) -> bytes:
    """Write an element as an indented XML document in UTF-8."""
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _time(instant_s: int) -> str:
    """Write an instant for CAP. It forbids "Z", and writes UTC's offset with a minus."""
    return iso(instant_s).replace("Z", "-00:00")
