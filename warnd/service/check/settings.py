"""What `warnd check` says of each rule pack, and of the way in which mail is sent."""

from collections.abc import Iterator

from warnd.alerts.undelivered import sample_drafts
from warnd.alerts.wording import Writer
from warnd.core.errors import InputError
from warnd.core.languages import shipped_language
from warnd.core.text import counted
from warnd.engine.rules.floors import verdict_on
from warnd.engine.rules.pack import Pack
from warnd.notify.channels.smtp_login import host_of, login_of, tls_context
from warnd.service.check.finding import CheckFinding
from warnd.service.sites.watchlist import Watchlist


def review_pack(pack: Pack) -> Iterator[CheckFinding]:
    """Report a checked pack's scenarios, its models' verdicts and its notes."""
    scenarios = counted(len(pack.file.scenarios), "scenario")
    more = "rain or shaking" if "earthquakes" in pack.needs else "rain"
    yield CheckFinding(
        "ok", f"{pack.name}: {scenarios} passed, and more {more} never lowered a level"
    )
    for name in pack.deciding_models:
        model = pack.models[name]
        said = f"{pack.name}: {verdict_on(name, model)}"
        yield CheckFinding("ok" if model.verdict.accepted else "note", said)
    if pack.file.valid_for:
        yield CheckFinding("note", f"{pack.name} is valid for: {pack.file.valid_for}")
    if pack.file.notes:
        yield CheckFinding("note", f"{pack.name}: {pack.file.notes}")


def review_mail(watchlist: Watchlist) -> Iterator[CheckFinding]:
    """Check the mail server's settings and secrets, and the operator's own templates."""
    smtp, maildir = watchlist.settings.smtp, watchlist.settings.maildir
    if maildir:
        yield CheckFinding(
            "note", f"Mail goes to {maildir.path}, where no one is alerted. Set [smtp]."
        )
    if smtp:
        for read in (host_of, tls_context, login_of):
            try:
                read(smtp)
            except InputError as error:
                yield CheckFinding("fault", f"No mail can be sent. {error}")
    cap = watchlist.settings.cap
    if cap and shipped_language(cap.language) not in (None, "en"):
        said = (
            "Public alerts use a translation that a language model made, and nobody has reviewed."
        )
        yield CheckFinding("note", f"{said} Have a fluent speaker read one.")
    if watchlist.settings.messages.templates:
        writer, recipients = Writer(watchlist.settings), watchlist.settings.recipients
        for name in {recipient.language: name for name, recipient in recipients.items()}.values():
            for draft in sample_drafts(name):
                writer.write(draft)
