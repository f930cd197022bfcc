"""What `warnd check` says of the console's settings."""

from collections.abc import Iterator

from warnd.config.settings import Settings
from warnd.config.web import is_loopback
from warnd.web.backdrop import Backdrop
from warnd.web.logins import Logins


def console_notes(settings: Settings) -> Iterator[str]:
    """Say who can reach the console, and what in its settings may be a mistake."""
    if (web := settings.web) is None:
        return
    readers = "Anyone on this machine" if web.is_local else "Only those who log in"
    readers = "Anyone" if web.publish else readers
    yield f"The console listens on {web.listen}. {readers} can read it."
    yield from (f"The console's map goes without {fault}" for fault in Backdrop(settings).faults())
    if not Logins(settings).hashes():
        yield 'Nobody can log in to the console, so it can take no action. Run "warnd login NAME".'
    if web.public_url is None:
        yield "Alerts carry no link by which to acknowledge them. Set public_url under [web]."
    elif web.is_local:
        yield "The links in alerts open only on this machine, as public_url is a loopback address."
    encrypted = is_loopback(web.host) and settings.public_url.startswith("https:")
    if not (web.is_local or encrypted):
        yield (
            "Passwords may reach the console unencrypted. See the proxy in docs/guides/console.md."
        )
