"""Calling the primary, and refusing whatever is not its answer to this very call."""

from pydantic import ValidationError

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.ingest.feeds.http import Client, TransferError
from warnd.service.standby.protocol import (
    PATH,
    SIGNATURE_HEADER,
    Answer,
    Call,
    is_signed,
    signature,
)

MOST_ANSWER_BYTES = 64 * 2**20
_DEADLINE_S = 20
_CURES = {
    403: N_("Give both machines the same secret under [standby]."),
    409: N_("That is a standby, perhaps this very one. Give the primary's address."),
    421: N_("Give the address that the primary has as public_url under [web]."),
}


class CallRefused(InputError):
    """The primary is there, but will answer no call until the settings are mended."""


def ask_primary(settings: Settings, call: Call) -> Answer:
    """Call the primary, and return its answer or raise InputError."""
    assert settings.standby
    url, body = settings.standby.primary_url, call.model_dump_json().encode()
    headers = {"Content-Type": "application/json"}
    headers[SIGNATURE_HEADER] = signature(settings, body, "call")
    deadline_s = min(_DEADLINE_S, max(settings.standby.take_over_after, 2))
    try:
        reply = Client(settings.network).post(
            url + PATH, body, headers, deadline_s=deadline_s, max_bytes=MOST_ANSWER_BYTES
        )
    except TransferError as error:
        cure = _CURES.get(error.status, N_("Check the primary, and the way to it."))
        is_of_trust = "ca_file" in error.cure
        cure = N_("Check its certificate, and network.ca_file.") if is_of_trust else cure
        kind = CallRefused if error.status in _CURES else InputError
        raise kind(url, error.cause, cure) from None
    cure = N_("Check the address, any proxy, and that both have the same secret and version.")
    try:
        answer = Answer.model_validate_json(reply.body)
    except ValidationError:
        raise InputError(url, N_("what answered is not warnd"), cure) from None
    if not is_signed(settings, reply.body, "answer", reply.headers.get(SIGNATURE_HEADER, "")):
        raise InputError(url, N_("the answer is not signed with the shared secret"), cure)
    if answer.nonce != call.nonce:
        raise InputError(url, N_("the answer is an old one, from a cache"), cure)
    return answer
