"""The mail server of the simulation, and what a reader would take from each message."""

import asyncio
import csv
import email
import re
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from tests.support.mailserver import MailServer, wait_until

LEVELS = {"normal": 0, "watch": 1, "warning": 2}
_LEVEL = "(?P<level>(?i:normal|watch|warning))"
_DATE = r"(?P<date>\d+ \w{3})"
# The heading of a message about one site. Any other has a sheet.
_IN_FULL = re.compile(rf"^(?:.*?{_LEVEL}(?: level on {_DATE})?)?.*: (?P<place>\w+)\n-----", re.M)
_SOURCE = re.compile(r"^(?P<source>[a-z]+)\d* .* It serves (?P<sites>.*)\.$", re.M)


class Letter(NamedTuple):
    to: str
    id: str
    at_s: int
    kind: str
    facts: frozenset | tuple
    text: str

    def __str__(self):
        return f"{self.kind} of {self.at_s} to {self.to}, {sorted(self.facts)}"


def read_letter(address, content):
    message = email.message_from_bytes(content)
    parts = {part.get_filename() or part.get_content_type(): part for part in message.walk()}
    text = parts["text/plain"].get_payload(decode=True).decode().replace("\r\n", "\n")
    sheet = parts["sites.csv"].get_payload(decode=True) if "sites.csv" in parts else b""
    rows = list(csv.DictReader(sheet.decode("utf-8-sig").splitlines()))
    kind = message["X-Warnd-Kind"]
    at_s = int(parsedate_to_datetime(message["Date"]).timestamp())
    return Letter(
        address, message["Message-ID"].strip(), at_s, kind, _facts(kind, text, rows), text
    )


def _facts(kind, text, rows):
    """Each (site, source) of a notice about sources; otherwise each (place, level, date)."""
    if kind.startswith("source"):
        found = _SOURCE.finditer(text)
        return frozenset((site, m["source"]) for m in found for site in m["sites"].split(", "))
    facts = []
    for match in map(_as_match, filter(_is_news, rows)) if rows else _IN_FULL.finditer(text):
        level = LEVELS.get(str(match["level"]).lower(), 0)
        date = match["date"] if kind == "crossing" else None
        facts.append((match["place"], None if kind in ("blind", "recovered") else level, date))
    return tuple(facts) if kind == "crossing" else frozenset(facts)  # a day can have two


def _is_news(row):
    return row.get("news")


def _as_match(row):
    level = row.get("crossed_level") or row["level"]
    if row["news"] == "outlook":
        level = row["forecast_level"]
    day = row.get("crossed_from") and datetime.fromisoformat(row["crossed_from"])
    return {"place": row["name"], "level": level, "date": day and f"{day.day} {day:%b}"}


class Postbox(MailServer):
    """`messages` holds each letter accepted."""

    def __init__(self):
        super().__init__()
        self.down = False
        self.refusals = {}  # what to answer everybody, by the step of the exchange
        self.on_accepting = None  # called once, before the server says so

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.down:
            server.transport.abort()
        envelope.mail_from = address
        return self.refusals.get("MAIL", "250 OK")

    async def handle_RCPT(self, server, session, envelope, address, options):
        if "RCPT" in self.refusals:
            return self.refusals["RCPT"]
        return await super().handle_RCPT(server, session, envelope, address, options)

    async def handle_DATA(self, server, session, envelope):
        if "DATA" in self.refusals:
            return self.refusals["DATA"]
        self.messages.append(read_letter(envelope.rcpt_tos[0], envelope.content))
        mishap, self.on_accepting = self.on_accepting, None
        if mishap:
            mishap()
        return "250 Queued"

    def accepts(self, address):
        return not (self.down or self.refusals or address in self.answers)

    def wait_for_silence(self):
        wait_until(lambda: not asyncio.all_tasks(self.controller.loop))

    def collect(self):
        while self.messages:
            yield self.messages.pop(0)
