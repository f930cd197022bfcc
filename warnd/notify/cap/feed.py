"""The Atom feed, which lists the last word on each alert until it expires, and its folder."""

from pathlib import Path
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement

import structlog

from warnd.config.cap import Cap
from warnd.config.loading import LoadedSettings
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.files import replacing
from warnd.core.times import iso
from warnd.notify.cap.document import add_texts, serialised
from warnd.store import cap as stored
from warnd.store import feeds, standby
from warnd.store.database import Store

FEED_NAME = "feed.atom"
FEED_TYPE, ALERT_TYPE = "application/atom+xml", "application/cap+xml"


def require_cap(settings: LoadedSettings) -> Cap:
    """Return the settings of public alerts, or raise InputError if they are off."""
    if settings.cap is None:
        raise InputError(settings.path, "public alerts are off", "Add [cap] to turn them on.")
    return settings.cap


def public_folder(settings: Settings) -> str:
    """Return the address under which the public finds the feed; blank if it is unknown."""
    if settings.cap and settings.cap.url:
        return f"{settings.cap.url.rstrip('/')}/"
    return settings.public_url and f"{settings.public_url}/cap/"


def feed_xml(store: Store, settings: LoadedSettings, now_s: int) -> bytes:
    """Write the Atom feed of the alerts now in force."""
    cap, folder = require_cap(settings), public_folder(settings)
    with store.transaction(writing=False):
        alerts, changed_s = stored.in_feed(store, now_s), stored.last_change_s(store, now_s)
    feed = add_texts(
        Element("feed", xmlns="http://www.w3.org/2005/Atom"),
        id=uuid5(NAMESPACE_URL, cap.sender).urn,
        title=f"{cap.sender_name}: {cap.event}",
        updated=iso(changed_s),
    )
    add_texts(SubElement(feed, "author"), name=cap.sender_name)
    SubElement(feed, "link", rel="self", type=FEED_TYPE, href=folder + FEED_NAME)
    for alert in alerts:
        entry = add_texts(
            SubElement(feed, "entry"),
            id=f"urn:uuid:{alert.identifier}",
            title=alert.headline,
            updated=iso(alert.sent_s),
            summary=alert.description,
        )
        address = f"{folder}{alert.identifier}.xml"
        SubElement(entry, "link", rel="alternate", type=ALERT_TYPE, href=address)
    return serialised(feed)


log = structlog.get_logger()

_PROBLEMS = "public alerts"  # the feed name under which a fault is listed


def write_folder(store: Store, settings: LoadedSettings, now_s: int) -> None:
    """Write the feed and its alerts to `cap.folder`, if that is set.

    Alerts go first, so that the feed never links to a file that is not there.
    """
    if not (settings.cap and (folder := settings.cap.folder)):
        return
    if standby.is_passive(store) and not stored.unexpired(store, now_s):
        return  # the folder may be the primary's too
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with store.transaction(writing=False):
            for alert in stored.unexpired(store, now_s):
                path = folder / f"{alert.identifier}.xml"
                if not (path.exists() and path.stat().st_size):  # a power cut may leave it empty
                    _replace(path, stored.alert_xml(store, alert.identifier) or b"")
            feed, path = feed_xml(store, settings, now_s), folder / FEED_NAME
        if not (path.exists() and path.read_bytes() == feed):
            _replace(path, feed)
    except OSError as error:
        cause = f"public alerts cannot be written here: {error.strerror}"
        cure = "Check cap.folder, its permissions and, under systemd, ReadWritePaths."
        raise InputError(folder, cause, cure) from None


def keep_folder(settings: LoadedSettings, now_s: int) -> None:
    """Write the folder for the service, and list any fault as a problem instead of raising it."""
    with Store(settings.state_dir) as store:
        problems = {}
        try:
            write_folder(store, settings, now_s)
        except InputError as error:
            problems[error.where] = f"{error.cause}. {error.cure}"
        for folder in feeds.replace_problems(store, _PROBLEMS, problems, now_s):
            log.error("public alerts not written", folder=folder, problem=problems[folder])


def _replace(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
