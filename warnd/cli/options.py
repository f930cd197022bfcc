"""Options and argument types that several commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from warnd.core.times import day_number

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d"])

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The settings. Default: $WARND_CONFIG, ./warnd.toml, then /etc/warnd/warnd.toml.",
)
out_option = click.option("--out", type=FOLDER, required=True, help="The folder to write to.")
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, whose workers have warnd and see any maps at the same paths.",
)


def out_option_or(default: str) -> Callable:
    """Make an `--out` option that has a default folder."""
    text = "The folder to write to."
    return click.option("--out", type=FOLDER, default=default, show_default=True, help=text)


def listed(_: click.Context, __: click.Parameter, text: str | None) -> list[str]:
    """Split the value of an option written as A,B. It is a click callback."""
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def pairs(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """Split the values of an option that is repeated as NAME=VALUE. It is a click callback."""
    found = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name and equals) or name in found:
            raise click.BadParameter(f'"{text}" is not {option.metavar}, with a name of its own')
        found[name] = value
    return found


def inventory_settings(*flags: str, of: str = "landslides") -> Callable:
    """Add the option that says how to read an inventory, and join it to the parameter `of`.

    The command is given an `InventoryFile` for each file. Without `flags`, it is --landslides-set.
    """
    flags = (*flags, "--landslides-set")
    text = "How to read the inventory, such as encoding=cp1252 or date_order=dmy."
    option = click.option(
        *flags, "inventory_keys", multiple=True, metavar="KEY=VALUE", callback=pairs, help=text
    )

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_settings(inventory_keys: dict[str, str], **given: Any) -> None:
            if inventory_keys and not given[of]:
                raise click.UsageError(f"{flags[0]} says how to read an inventory. Give one.")
            if given[of]:
                from warnd.config.inventory import InventoryFile

                read = partial(InventoryFile.of_option, flags[0], inventory_keys)
                if isinstance(given[of], dict):
                    given[of] = {name: read(path) for name, path in given[of].items()}
                else:
                    given[of] = read(given[of])
            command(**given)

        return option(with_settings)

    return decorate


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--from` and `--to` to a command."""
    since = click.option("--from", "since", type=DATE, help="The first date.")
    until = click.option("--to", "until", type=DATE, help="The last date.")
    return since(until(command))


def day_range(since: datetime | None, until: datetime | None) -> tuple[int | None, int | None]:
    """Turn `--from` and `--to` into day numbers, and refuse them in the wrong order."""
    if since and until and until < since:
        raise click.UsageError("--to is before --from.")
    return (day_number(since) if since else None, day_number(until) if until else None)
