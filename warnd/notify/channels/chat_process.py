"""One call of apprise: a request as JSON on standard input, and its outcome on standard output."""

import json
import os
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode
from requests.adapters import HTTPAdapter

from warnd.ingest.feeds.http import TransferError, TrustingAdapter, broken, refused, retry_after_s


def carry_out(url: str, note: dict[str, Any] | None) -> dict[str, Any]:
    """Send the note, if any, to an apprise URL, and describe the service that the URL names."""
    apprise = Apprise(asset=AppriseAsset(app_id="warnd", async_mode=False))
    service = Apprise.instantiate(url, apprise.asset)
    if service is None:
        cure = "Check its form in apprise's list of services."
        raise TransferError("", "its secret holds no URL that apprise can use", cure)
    if service.overflow_mode == OverflowMode.UPSTREAM:  # the service might refuse it whole
        service.overflow_mode = OverflowMode.TRUNCATE
    apprise.add(service)
    faults = _record_http_faults()
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):  # apprise opens its own sessions
        vars(requests.sessions)["HTTPAdapter"] = partial(TrustingAdapter, Path(bundle))
    for part in parts_of(note, service.body_maxlen) if note else ():
        if not apprise.notify(**part, body_format=NotifyFormat.TEXT):
            cure = "Check its URL, and the account with that service."
            raise faults[-1] if faults else TransferError("", "the service did not take it", cure)
    return {"service": str(service.service_name), "targets": len(service)}


def parts_of(note: dict[str, Any], most_characters: int) -> list[dict[str, Any]]:
    """Split a short text from its link if the two would not fit in one message."""
    if "title" in note or len(note["body"]) <= most_characters:
        return [note]
    return [{**note, "body": line} for line in note["body"].splitlines()]


def _record_http_faults() -> list[TransferError]:
    """Return a list that collects each HTTP fault from now on.

    Apprise says that it failed, but why only in logs that may quote the URL.
    """
    faults, send = [], HTTPAdapter.send

    def recorded(*args: Any, **kwargs: Any) -> requests.Response:
        try:
            response = send(*args, **kwargs)
        except OSError as error:
            faults.append(broken("", error))
            raise
        if not response.ok:
            faults.append(refused("", response.status_code, b"", retry_after_s(response)))
        return response

    HTTPAdapter.send = recorded  # type: ignore[method-assign]
    return faults


def main() -> None:
    """Read the request, carry it out, and print the outcome or the fault."""
    try:
        with redirect_stdout(sys.stderr):
            outcome = carry_out(**json.load(sys.stdin))
    except TransferError as error:
        outcome = {key: getattr(error, key) for key in ("cause", "cure", "status", "retry_after_s")}
    json.dump(outcome, sys.stdout)


if __name__ == "__main__":
    main()
