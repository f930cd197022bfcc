"""`warnd demo`: run the service on a synthetic monsoon."""

from pathlib import Path

import click

from warnd.cli.options import FOLDER


@click.command("demo")
@click.option("--out", type=FOLDER, default="demo-output", show_default=True)
@click.option("--serve", is_flag=True, help="Stop in the storm, and show the console.")
@click.option("--port", type=click.IntRange(1, 65_535), default=8470, help="With --serve.")
def command(out: Path, serve: bool, port: int) -> None:
    """Run a small region through a synthetic monsoon, offline, and replay it."""
    click.echo("Running a small region through a synthetic monsoon.", err=True)
    import logging

    from warnd.analysis.replay.run import ReplayRequest, replay
    from warnd.cli.demo.inbox import write_inbox
    from warnd.cli.demo.season import Season
    from warnd.core.logs import configure_logs
    from warnd.core.progress import say_compiling, while_compiling

    configure_logs(logging.ERROR)
    click.get_current_context().with_resource(while_compiling(say_compiling))
    if serve:
        from warnd.cli.demo.showing import show_console

        show_console(out, port, click.echo)
        return
    season = Season(out)
    with season.running() as service:
        season.step(service)
    click.echo("Replaying the season, for its report.", err=True)
    request = ReplayRequest(out, landslides=season.write_landslides(), title="A synthetic monsoon")
    replay(service.watchlist.settings, request)
    messages = write_inbox(out / "mail", out / "emails")
    for message in messages:
        if message["X-Warnd-Kind"] not in ("digest", "reminder"):
            when = f"{message['Date'].datetime:%d %b %H:%M}"
            click.echo(f"{when}  {message['To'].partition('@')[0]:9} {message['Subject']}")
    click.echo(f"\nAll {len(messages)} emails: {out / 'emails' / 'index.html'}")
    click.echo(f"The season's report: {out / 'report.html'}")
