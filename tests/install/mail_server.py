"""The guest's mail server. It requires a login, and notes each message on a line."""

import email.policy
import signal
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


class Notebook:
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        with Path("/srv/mail.log").open("a", encoding="utf-8") as log:
            print(message["X-Warnd-Kind"], message["Subject"], file=log)
        return "250 Noted"


def log_in(server, session, envelope, mechanism, login):
    return AuthResult(success=login.password == b"trial", handled=False)


if __name__ == "__main__":
    login = {"authenticator": log_in, "auth_required": True, "auth_require_tls": False}
    Controller(Notebook(), "127.0.0.1", 2525, ready_timeout=300, **login).start()
    signal.pause()
