"""The command line. Each module of `commands` and `studies` is one command, loaded when called.

To add a command, add a module that defines `command`: `discovery` finds it. `options`,
`map_options`, `acting` and `output` hold what several share, and `demo` is the synthetic season.
"""

# ruff: noqa: E402
import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# SIGHUP asks the service to reload, and by default kills. So it waits from before the slow imports
# until the service looks for it. Threads and child processes inherit this.
if sys.argv[1:2] == ["run"]:
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})

from warnd.core.caches import overlook_damaged_bytecode, provide_caches

overlook_damaged_bytecode()

import click

from warnd.cli.discovery import ModuleGroup
from warnd.core.errors import InputError
from warnd.core.progress import say_compiling, while_compiling


@click.group(cls=ModuleGroup, package="warnd.cli.commands")
@click.version_option(package_name="warnd")
def warnd() -> None:
    """Landslide early warning: rain and soil moisture in, watches and warnings out."""


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Search less often for garbage, and not at exit, in every command but the service.

    Going through the libraries' objects would otherwise take a third of a short command's time.
    """
    usual = gc.get_threshold()
    if sys.argv[1:2] != ["run"]:
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def main() -> None:
    """Run the `warnd` command, and turn bad input into one line and the exit status 2."""
    provide_caches()
    notices = [say_compiling] if os.isatty(2) else []  # cron would mail it
    try:
        with while_compiling(*notices), _collecting_seldom():
            warnd(prog_name="warnd")
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        click.echo(f"Error: {where}{error.strerror or error}.", err=True)
        sys.exit(2)
    except Exception as error:
        from sqlite3 import DatabaseError, ProgrammingError

        if not isinstance(error, DatabaseError) or isinstance(error, ProgrammingError):
            raise
        click.echo(f'Error: the database: {error}. Run "warnd check" for the cure.', err=True)
        sys.exit(2)
