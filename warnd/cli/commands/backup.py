"""`warnd backup`: copy the database while the service runs."""

from pathlib import Path

import click

from warnd.cli.options import config_option
from warnd.core.times import utc_text, wall_clock


@click.command("backup")
@config_option
@click.argument("target", type=click.Path(path_type=Path))
def command(config: Path | None, target: Path) -> None:
    """Copy the database to a file, or into a folder under the date and time. The service may run.

    To restore it, stop the service and put the copy in an empty state folder as warnd.db.
    """

    from warnd.config.loading import load_top_keys
    from warnd.core.errors import InputError
    from warnd.store.backup import back_up
    from warnd.store.database import Store

    if target.is_dir():
        target /= utc_text(wall_clock(), "warnd-%Y%m%dT%H%M%SZ.db")
    with Store(load_top_keys(config).state_dir, read_only=True, any_format=True) as store:
        if target.resolve() == store.path.resolve():
            raise InputError(target, "this is the live database", "Name another file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        back_up(store, target)
    click.echo(target)
