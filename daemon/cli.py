"""The `slopewatch` command."""

import sys

import typer

from daemon.commands import (
    backup,
    check,
    console,
    demo,
    duty,
    evaluate,
    explain,
    incident,
    init,
    models,
    replay,
    run,
    scenarios,
    schemas,
    send,
    simulate,
    token,
    train,
)
from stream_ops.errors import UserError

app = typer.Typer(
    help="Landslide monitoring: cleaned readings, forecasts and movement alerts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Importing it would double the time that --help takes.
)
for command in (
    demo.demo,
    init.init,
    replay.replay,
    run.run,
    send.send,
    console.console,
    schemas.schemas,
    check.check,
    duty.reload,
    duty.alarms,
    explain.explain,
    duty.enter,
    duty.drill,
    incident.incident,
    backup.backup,
    token.token,
    simulate.simulate,
    train.train,
    scenarios.scenarios,
    evaluate.evaluate,
):
    app.command()(command)
app.add_typer(models.app, name="models")


def main() -> None:
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"slopewatch: {error}")
