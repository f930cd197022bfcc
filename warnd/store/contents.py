"""The bulk of messages: their text, HTML, chart and attachments, each stored once for all readers.

Two recipients' texts differ only in the link by which each acknowledges. So the link's token and
id are taken out of a text and kept with the message, and what is left is shared.
"""

import json
import re
import zlib
from hashlib import sha256
from html import escape

import structlog

from warnd.core.messages import Attachment, Message
from warnd.store.connection import Connection

log = structlog.get_logger()

_TEXT, _HTML, _IMAGE, _FIRST_ATTACHMENT = range(4)  # the position of each part
_BLANK = "\0"
_LINK_ID = r"\b[0-9a-f]{12}\b"


def token_of(link: str) -> str:
    """Return the last part of a link, which lets anyone who holds it act."""
    return link.rpartition("/")[2]


def add_contents(store: Connection, message_id: int, message: Message) -> None:
    """Store a message's parts, sharing any that are stored already."""
    # A blank that is in the text itself is taken out too, and so is put back as it was.
    own = re.compile("|".join(filter(None, [re.escape(token_of(message.link)), _LINK_ID, _BLANK])))
    parts = [
        (position, "", own.sub(_BLANK, text).encode(), own.findall(text))
        for position, text in ((_TEXT, message.text), (_HTML, message.html))
    ]
    if message.image is not None:
        parts.append((_IMAGE, "", message.image, []))
    for position, (name, content) in enumerate(message.attachments, _FIRST_ATTACHMENT):
        parts.append((position, name, content, []))
    for position, name, content, words in parts:
        row = message_id, position, name, _shared(store, content), json.dumps(words)
        store.execute("INSERT INTO message_parts VALUES (?, ?, ?, ?, ?)", *row)


def with_contents(store: Connection, message_id: int, message: Message) -> Message:
    """Give a message its stored parts.

    One that is damaged must not hold up the message: the subject and link stand in for its text.
    """
    rows = store.execute(
        "SELECT position, name, own_words, compressed FROM message_parts "
        "JOIN contents ON contents.id = content WHERE message = ? ORDER BY position",
        message_id,
    )
    texts, image, attachments = {}, None, []
    for position, name, words, compressed in rows.fetchall():
        if (content := _decompressed(compressed)) is None:
            log.warning("a damaged part of a message is left out", message=message_id)
        elif position in (_TEXT, _HTML):
            pieces = zip(content.decode().split(_BLANK), [*json.loads(words), ""], strict=False)
            texts[position] = "".join(shared + own for shared, own in pieces)
        elif position == _IMAGE:
            image = content
        else:
            attachments.append(Attachment(name, content))
    text = texts.get(_TEXT, f"{message.subject}\n{message.link}\n")
    html = texts.get(_HTML, f"<pre>{escape(text)}</pre>")
    return message._replace(text=text, html=html, image=image, attachments=tuple(attachments))


def _shared(store: Connection, content: bytes) -> int:
    """Return the id of a sound stored copy of some bytes, making one if need be."""
    digest = sha256(content).digest()
    sql = "SELECT id, compressed FROM contents WHERE digest = ?"
    for content_id, compressed in store.execute(sql, digest).fetchall():
        if _decompressed(compressed) == content:
            return content_id
    return store.insert("INSERT INTO contents VALUES (NULL, ?, ?)", digest, zlib.compress(content))


def _decompressed(compressed: bytes) -> bytes | None:
    try:
        return zlib.decompress(compressed)
    except (zlib.error, TypeError):
        return None
