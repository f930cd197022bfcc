"""`warnd cap`: list, approve, withdraw and test public alerts."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from warnd.cli.acting import acting_options, open_officer
from warnd.cli.options import config_option

if TYPE_CHECKING:
    from warnd.service.actions.officer import Officer


@click.group("cap")
def command() -> None:
    """List, approve, withdraw and test public alerts."""


@command.command("list")
@config_option
def list_alerts(config: Path | None) -> None:
    """Show what waits for approval, and what is in the feed."""
    from warnd.notify.cap.feed import require_cap
    from warnd.notify.cap.proposals import awaiting
    from warnd.store.cap import in_feed

    with open_officer(config, "") as officer:
        require_cap(officer.settings)
        waiting = awaiting(officer.store, officer.settings)
        published = in_feed(officer.store, officer.now_s)
    for proposed in waiting:
        state = "waiting"
        if refusal := proposed.refusal:
            verb = "rejected" if refusal.kind == "reject" else "withdrawn"
            state = f'{verb} by {refusal.who} ("{refusal.why}")'
        click.echo(f"{proposed.number}. {proposed.headline}")
        click.echo(f"   Proposed {officer.time(proposed.proposed_s)}; {state}.")
        click.echo(f"   {proposed.description}\n   {proposed.instruction}")
    for alert in published:
        times = f"{officer.time(alert.sent_s)} to {officer.time(alert.expires_s)}"
        click.echo(f"In the feed: {alert.headline} ({alert.msg_type}, {times})")
    if not (waiting or published):
        click.echo("Nothing waits for approval, and the feed is empty.")


@command.command()
@click.argument("number", type=int)
@acting_options
def approve(number: int, config: Path | None, why: str, who: str) -> None:
    """Publish the alert that has this number in the list."""
    from warnd.service.actions import approving

    with open_officer(config, who) as officer:
        _tell_and_write(officer, approving.approve(officer, number, why))


@command.command()
@click.argument("number", type=int)
@acting_options
def reject(number: int, config: Path | None, why: str, who: str) -> None:
    """Keep the alert that has this number from the public."""
    from warnd.service.actions import approving

    with open_officer(config, who) as officer:
        click.echo(approving.reject(officer, number, why))


@command.command()
@click.argument("place")
@acting_options
def withdraw(place: str, config: Path | None, why: str, who: str) -> None:
    """Take back the public alert of a site or zone, with no all-clear."""
    from warnd.service.actions import approving

    with open_officer(config, who) as officer:
        _tell_and_write(officer, approving.withdraw(officer, place, why))


@command.command()
@acting_options
def drill(config: Path | None, why: str, who: str) -> None:
    """Put an alert with the status Test in the feed."""
    from warnd.service.actions.approving import publish_drill

    with open_officer(config, who) as officer:
        _tell_and_write(officer, publish_drill(officer, why or "A drill."))


def _tell_and_write(officer: "Officer", sentence: str) -> None:
    from warnd.notify.cap.feed import write_folder

    click.echo(sentence)
    write_folder(officer.store, officer.settings, officer.now_s)
