"""Chat and SMS, through apprise.

It runs in a process of its own, because it takes its proxy and authorities from the environment,
logs parts of its addresses, and has no deadline that stops a transfer.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import requests

from warnd.alerts.report import PlaceReport
from warnd.alerts.short import short_text
from warnd.alerts.wording import Writer
from warnd.config.delivery import Apprise
from warnd.config.feeds import Network
from warnd.config.fields import read_text
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.messages import Kind, Message
from warnd.ingest.feeds.http import TransferError, proxy_with_login, too_slow
from warnd.notify.channels.contract import Send, fault_of, table_at
from warnd.store.outbox import Delivery

_TONES = {Level.WARNING: "failure", Level.WATCH: "warning"}  # apprise's colours: red and amber


@contextmanager
def open_channel(settings: Settings) -> Iterator[Send]:
    """Open the channel. Each message goes as a short text, unless `full_text` is set."""

    def send(address: str, delivery: Delivery) -> str:
        target, message = table_at(address, settings.apprise), delivery.message
        note = {"title": message.subject, "body": message.text}
        if not target.full_text:
            note = {"body": short_text(writer, message, _sole_place(delivery))}
        tones = {} if message.kind == str(Kind.OUTLOOK) else _TONES  # its level is not in force
        note["notify_type"] = tones.get(Level(message.level), "info")
        return f"taken by {call_apprise(address, target, settings.network, note)['service']}"

    # A cycle reports faults in the templates; here the shipped ones just stand in.
    writer = Writer(settings, lambda fault: None)
    yield send


def caution_on(settings: Settings, address: str) -> str:
    """Try a table's URL and its recipients' short texts, and warn if it has several targets."""
    for name, recipient in settings.recipients.items():
        if ("apprise", address) in recipient.addresses:
            short_text(Writer(settings), Message(0, name, "alert", Level.WARNING, "", "", ""), None)
    if call_apprise(address, table_at(address, settings.apprise), settings.network)["targets"] > 1:
        return "Give each number or room its own table: if one fails, all get the retries."
    return ""


def _sole_place(delivery: Delivery) -> PlaceReport | None:
    """Return the report of a message's only place, as it then stood, if that is on record."""
    match delivery.decisions:
        case [decision] if decision.at_s == delivery.message.at_s:
            return decision.parsed().report
    return None


def call_apprise(
    address: str, target: Apprise, network: Network, note: dict[str, str] | None = None
) -> dict[str, Any]:
    """Send the note, if any, and give the `service` and its number of `targets`."""
    request = json.dumps({"url": target.url.reveal(), "note": note})
    try:
        with _environment(network) as (environment, files):
            done = subprocess.run(
                [sys.executable, "-P", "-m", "warnd.notify.channels.chat_process"],
                input=request.encode(),
                capture_output=True,
                env=environment,
                pass_fds=files,
                timeout=target.timeout,
            )
    except subprocess.TimeoutExpired:
        raise fault_of(address, too_slow(address, target.timeout)) from None
    if done.returncode:  # its traceback may quote the URL
        raise InputError(address, "apprise broke down", 'Try the URL with the "apprise" command.')
    outcome = json.loads(done.stdout)
    if "cause" in outcome:
        error = TransferError(address, outcome["cause"], outcome["cure"])
        error.status, error.retry_after_s = outcome["status"], outcome["retry_after_s"]
        raise fault_of(address, error)
    return outcome


@contextmanager
def _environment(network: Network) -> Iterator[tuple[dict[str, str], list[int]]]:
    """The process's variables, and the open files that they name."""
    environment = dict(os.environ)
    if proxy := proxy_with_login(network):
        environment |= {"http_proxy": proxy, "https_proxy": proxy}
    if proxy or network.no_proxy:
        environment |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(network.no_proxy))
    if network.ca_file is None:
        yield environment, []
        return
    with _unnamed_file() as bundle:
        for authorities in (Path(requests.utils.DEFAULT_CA_BUNDLE_PATH), network.ca_file):
            print(read_text(authorities), file=bundle, flush=True)
        path = f"/proc/self/fd/{bundle.fileno()}"
        environment |= dict.fromkeys(("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"), path)
        yield environment, [bundle.fileno()]


def _unnamed_file() -> IO[str]:
    """Open a file in memory, as word of a full disk must get out too. Conda's Python cannot."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("authorities"), "w", encoding="utf-8")
    return TemporaryFile("w", encoding="utf-8")
