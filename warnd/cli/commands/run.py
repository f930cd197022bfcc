"""`warnd run`: the service itself."""

import sys
from pathlib import Path

import click

from warnd.cli.options import config_option


@click.command("run")
@config_option
@click.option("--once", is_flag=True, help="One cycle. Exits 1 if a message is left undelivered.")
def command(config: Path | None, once: bool) -> None:
    """Run the service: ingest, score and notify."""
    from warnd.core.logs import configure_logs
    from warnd.core.times import wall_clock
    from warnd.service.health.startup import guarded

    configure_logs()
    with guarded(config, once, wall_clock) as (settings, alarm):
        from warnd.service.feeds.old_forecasts import thin_forecasts_if_due
        from warnd.service.health.heartbeat import Heartbeat
        from warnd.service.runner import Service, checked
        from warnd.store import outbox

        service = Service(checked(settings), wall_clock, alarm)
        # While one connection stays open, SQLite need not make its log anew at every step.
        with service.store() as store:
            if not once:
                from warnd.service.daemon import Daemon
                from warnd.web.process import ConsoleProcess

                with ConsoleProcess(lambda: service.watchlist.settings):
                    Daemon(service).run()
                return
            started_s = service.clock()
            service.run_once()
            if not service.is_failing:
                Heartbeat().beat(settings, service.clock())
            service.upkeep.inspect_if_due()
            thin_forecasts_if_due(service.watchlist, service.clock())
            undelivered = outbox.undelivered(store, started_s)
    sys.exit(1 if undelivered else 0)
