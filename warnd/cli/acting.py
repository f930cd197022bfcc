"""What the officers' commands share."""

import getpass
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warnd.cli.options import config_option
from warnd.core.times import wall_clock

if TYPE_CHECKING:
    from warnd.service.actions.officer import Officer


def acting_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--config`, `--why` and `--who` to a command."""
    why = click.option("--why", default="", help="The reason, for the record.")
    who = click.option(
        "--who",
        default=lambda: os.environ.get("SUDO_USER") or getpass.getuser(),
        help="Your name, for the record. Default: your login.",
    )
    return config_option(why(who(command)))


def entry_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--list` and `--undo` to a command, beside the options of every action."""
    listing = click.option("--list", "listing", is_flag=True, help="List the entries that stand.")
    undo = click.option("--undo", "entry", type=int, metavar="ENTRY", help="Take an entry back.")
    return listing(undo(acting_options(command)))


@contextmanager
def open_officer(config: Path | None, who: str) -> Iterator["Officer"]:
    """Load the settings and open the store, for someone who acts now."""
    from warnd.ingest.settings import load_settings
    from warnd.service.actions.officer import Officer
    from warnd.service.sites.watchlist import build_watchlist
    from warnd.store.database import Store

    watchlist = build_watchlist(load_settings(config))
    with Store(watchlist.settings.state_dir) as store:
        yield Officer(store, watchlist, who, wall_clock())


def after_prompt(officer: "Officer") -> "Officer":
    """Move an officer's clock to now: a prompt may wait for hours before the action is taken."""
    return replace(officer, now_s=wall_clock())


def report(officer: "Officer", sentence: str) -> None:
    """Say what was done, and warn if no service is there to act on it."""
    from warnd.store.decisions import is_overdue, last_cycle_s

    click.echo(sentence)
    if officer.settings.is_standby:
        click.echo("This is the standby. What is done here does not reach the primary.", err=True)
    if is_overdue(last_cycle_s(officer.store), officer.now_s):
        click.echo("The service is not running. This takes effect at its next cycle.", err=True)


def list_entries(officer: "Officer", kinds: Collection[str]) -> None:
    """Print the entries of some kinds that have not been undone, oldest first."""
    from warnd.service.actions.log import entry_of
    from warnd.store.actions import valid_actions

    for action in sorted(found for kind in kinds for found in valid_actions(officer.store, kind)):
        click.echo(entry_of(action).as_line(officer.settings.timezone))
