"""Connecting to a mail server: TLS, the greeting and the login."""

import hmac
import smtplib
import socket
import ssl
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress

from warnd.config.delivery import Smtp, is_qualified_name
from warnd.core.errors import InputError
from warnd.core.tls import verifying_context

_GO_ON, _LOGGED_IN = 334, (235, 503)  # 503: already logged in


def connect(settings: Smtp) -> smtplib.SMTP:
    """Open a connection that is ready for mail. Raises InputError for a fault in the settings."""
    context, login = tls_context(settings), login_of(settings)
    # Without some name here, smtplib would ask DNS for one, which can hang.
    where = (host_of(settings), settings.port_in_use, "unset")
    if settings.security == "tls":
        server: smtplib.SMTP = smtplib.SMTP_SSL(*where, timeout=settings.timeout, context=context)
    else:
        server = smtplib.SMTP(*where, timeout=settings.timeout)
    try:
        assert server.sock
        server.local_hostname = settings.greeting_name or own_name(server.sock.getsockname()[0])
        if settings.security == "starttls":
            _greet(server)
            server.starttls(context=context)
        _greet(server, extended=login is not None)
        if login:
            _log_in(server, *login)
    except BaseException:
        server.close()
        raise
    return server


def own_name(local_address: str) -> str:
    """Choose the name with which to greet the server.

    RFC 5321 allows a fully qualified name or an address literal, and no bare host name.
    """
    name = socket.gethostname()
    if is_qualified_name(name) and not name.endswith((".local", ".localdomain")):
        return name
    address = local_address.partition("%")[0]
    return f"[IPv6:{address}]" if ":" in address else f"[{address}]"


def host_of(settings: Smtp) -> str:
    """Return the server's host name, or raise InputError if it is not one."""
    with suppress(UnicodeError):
        if settings.host.encode("idna") and not set(settings.host) & set(" /@\0"):
            return settings.host
    cure = 'Write it as in "mail.example.org".'
    raise InputError("smtp.host", f'"{settings.host}" is not a host name', cure)


def tls_context(settings: Smtp) -> ssl.SSLContext | None:
    """Make the TLS context that verifies the server, as smtplib verifies nothing without one."""
    if settings.security == "none":
        return None
    try:
        return verifying_context(settings.ca_file)
    except OSError as error:
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        cure = "Give the path of a PEM file that warnd may read."
        raise InputError("smtp.ca_file", f"{settings.ca_file}: {cause}", cure) from None


def login_of(settings: Smtp) -> tuple[bytes, bytes] | None:
    """Return the user name and password, if any, in UTF-8 as RFC 4616 asks."""
    if settings.username is None or settings.password is None:
        return None
    return _encoded("username", settings.username), _encoded("password", settings.password.reveal())


def _encoded(key: str, text: str) -> bytes:
    with suppress(UnicodeError):
        if text and not set(text) & set("\0\r\n"):
            return text.encode()
    cause = "it is not one line of UTF-8 text" if text else "it is empty"
    raise InputError(f"smtp.{key}", cause, f"Put the {key} there, alone, in UTF-8.")


def _greet(server: smtplib.SMTP, *, extended: bool = True) -> None:
    """Greet the server with EHLO or, unless `extended`, fall back on HELO.

    TLS and a login need EHLO, so its refusal is the fault to report.
    """
    code, text = server.ehlo()
    if code != 250 and not extended and server.sock:
        with suppress(smtplib.SMTPServerDisconnected):
            code, text = server.helo()
    if code != 250:
        raise smtplib.SMTPHeloError(code, text)


def _log_in(server: smtplib.SMTP, user: bytes, password: bytes) -> None:
    """Log in by the first offered method that works.

    smtplib's own login takes only ASCII. Servers may offer a method that does not work.
    """
    refusal: OSError = smtplib.SMTPNotSupportedError(
        "it offers no login by PLAIN, LOGIN or CRAM-MD5"
    )
    offered = server.esmtp_features.get("auth", "").upper().split()
    for method, replies in _methods(user, password):
        if method in offered:
            code, text = server.docmd("AUTH", method)
            for reply in replies:
                if code == _GO_ON:
                    code, text = server.docmd(b64encode(reply(text)).decode())
            if code in _LOGGED_IN:
                return
            refusal = smtplib.SMTPAuthenticationError(code, text)
    raise refusal


def _methods(user: bytes, password: bytes) -> Iterator[tuple[str, list[Callable[[bytes], bytes]]]]:
    """Each with its replies to the server's challenges."""

    def signed(challenge: bytes) -> bytes:
        signature = hmac.new(password, b64decode(challenge), "md5").hexdigest()
        return b"%s %s" % (user, signature.encode())

    yield "PLAIN", [lambda _: b"\0%s\0%s" % (user, password)]
    yield "LOGIN", [lambda _: user, lambda _: password]
    yield "CRAM-MD5", [signed]
