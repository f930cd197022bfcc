"""`warnd research`: the group of the commands in `warnd.cli.studies`."""

import shlex
from typing import Any

import click

from warnd.cli.discovery import ModuleGroup
from warnd.research.provenance import invoked_as


class _Studies(ModuleGroup):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Find the study, and keep the command as it was typed for its report."""
        ctx.with_resource(invoked_as(shlex.join(["warnd", "research", *args])))
        return super().resolve_command(ctx, args)


@click.group("research", cls=_Studies, package="warnd.cli.studies")
def command() -> None:
    """Run one of the studies that train warnd's models."""
