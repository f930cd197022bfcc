"""`warnd export`: print stored data as CSV."""

import sys
from datetime import datetime
from pathlib import Path

import click

from warnd.cli.options import config_option, day_range, period_options


@click.command("export")
@config_option
@period_options
@click.argument(
    "table", type=click.Choice(["readings", "decisions", "messages"]), default="readings"
)
def command(
    config: Path | None, since: datetime | None, until: datetime | None, table: str
) -> None:
    """Print the stored readings, decisions or messages as CSV. Times and dates are UTC."""
    from warnd.config.loading import load_top_keys
    from warnd.core.csv_output import write_csv
    from warnd.core.times import LONG_AGO_S, NEVER_S
    from warnd.core.units import DAY_S
    from warnd.store.database import Store
    from warnd.store.export import table_rows

    first_day, last_day = day_range(since, until)
    first_s = LONG_AGO_S if first_day is None else first_day * DAY_S
    stop_s = NEVER_S if last_day is None else (last_day + 1) * DAY_S
    state_dir = load_top_keys(config).state_dir
    with Store(state_dir, read_only=True) as store, store.transaction(writing=False):
        write_csv(sys.stdout, *table_rows(store, table, first_s, stop_s))
