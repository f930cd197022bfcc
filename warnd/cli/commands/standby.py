"""`warnd standby`: how the standby stands, and retiring one."""

from pathlib import Path

import click

from warnd.cli.acting import acting_options, open_officer


@click.command("standby")
@click.option("--retire", is_flag=True, help="On the primary: stop missing a standby that is gone.")
@acting_options
def command(config: Path | None, why: str, who: str, retire: bool) -> None:
    """Say how the standby stands, on either machine, or retire it."""
    from warnd.service.standby.state import read_pair
    from warnd.service.standby.watch_on_standby import retire_standby

    with open_officer(config, who) as officer:
        if retire:
            click.echo(retire_standby(officer, why))
        else:
            pair = read_pair(officer.store, officer.settings, officer.now_s)
            click.echo(pair.sentence if pair else "This machine has no standby, and is not one.")
