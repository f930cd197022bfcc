"""A real SMTP server on loopback, which can be told to misbehave."""

import asyncio
import csv
import email
import email.policy
import io
import socket
import time

from aiosmtpd.controller import Controller


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def read_email(path):
    return email.message_from_bytes(path.read_bytes(), policy=email.policy.default)


def text_of(message):
    return message.get_body(("plain",)).get_content().replace("\r\n", "\n")


def html_of(message):
    return message.get_body(("html",)).get_content()


def sheet_of(message, name="sites.csv"):
    [sheet] = [part for part in message.iter_attachments() if part.get_filename() == name]
    return list(csv.DictReader(io.StringIO(sheet.get_content().removeprefix("\ufeff"))))


class MailServer:
    def __init__(self, **options):
        self.port, self.messages = free_port(), []
        self.answers = {}  # by address, what to say instead of accepting it
        self.hangs = set()  # addresses that get no answer
        self.controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=60, **options
        )

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.hangs.clear()
        self.controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        while address in self.hangs:
            await asyncio.sleep(0.02)
        if address in self.answers:
            return self.answers[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 Queued"

    def take(self, digests=False):
        """What has arrived since the last call."""
        taken, self.messages[:] = list(self.messages), []
        return [m for m in taken if digests or m["X-Warnd-Kind"] != "digest"]

    def subjects(self, digests=False):
        return [message["Subject"] for message in self.take(digests)]
