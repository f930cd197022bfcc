"""`warnd ack`: acknowledge alerts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warnd.cli.acting import acting_options, after_prompt, open_officer, report

if TYPE_CHECKING:
    from warnd.service.actions.officer import Officer


@click.command("ack")
@click.argument("places", nargs=-1)
@click.option("--all", "everywhere", is_flag=True, help="Every alert in force, or in --message.")
@click.option("--message", metavar="CODE", help="Only the alerts of the message with this code.")
@click.option("--sites", "with_sites", is_flag=True, help="With a zone, its sites' alerts too.")
@click.option("--yes", is_flag=True, help="With --all at a terminal, do not ask first.")
@acting_options
def command(
    places: tuple[str, ...],
    everywhere: bool,
    message: str | None,
    with_sites: bool,
    yes: bool,
    config: Path | None,
    why: str,
    who: str,
) -> None:
    """Acknowledge the alerts at some sites or zones.

    It stops their reminders and escalation. A rise, or a later or worse warning, is still sent.
    To answer a message, copy its command: that leaves any newer alert unacknowledged.
    """
    from warnd.service.actions import acknowledging

    if (places and everywhere) or not (places or everywhere or message):
        raise click.UsageError("Name some sites or zones, or give --all.")
    with open_officer(config, who) as officer:
        if message is not None:
            lines = acknowledging.acknowledge_message(officer, message, places, why, with_sites)
        elif places:
            seen_s = officer.now_s if with_sites else None
            lines = acknowledging.acknowledge(officer, places, why, seen_s)
        elif sys.stdin.isatty() and not yes:
            lines = _ask_and_acknowledge(officer, why)
        else:
            lines = acknowledging.acknowledge_all_told(officer, why)
        report(officer, lines or "No alert is in force.")


def _ask_and_acknowledge(officer: "Officer", why: str) -> str:
    from warnd.core.levels import Level
    from warnd.service.actions.acknowledging import acknowledge_shown, alerts_in_force

    alerts = alerts_in_force(officer)
    for place, level, since_s in alerts:
        click.echo(
            f"{Level(level):8} since {officer.time(since_s)}  {officer.name_of(place)}", err=True
        )
    if alerts and not click.confirm("Acknowledge these?", err=True):
        click.echo("Nothing was acknowledged.", err=True)
        sys.exit(1)
    return acknowledge_shown(after_prompt(officer), alerts, why)
