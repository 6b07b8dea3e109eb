"""`slopewatch train`."""

from pathlib import Path
from typing import Annotated

import typer

from daemon.commands.history import load_history, require_train_extra, time_option
from daemon.commands.options import Config, Horizon, Step
from stream_ops.errors import UserError


def train(
    registry: Annotated[
        Path,
        typer.Option(metavar="DIR", file_okay=False, help="The registry. It is made if missing."),
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...",
            exists=True,
            dir_okay=False,
            help="Past readings, or a daemon's archive.",
        ),
    ] = None,
    step: Step = None,
    horizon: Horizon = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Use no reading later than this.")
    ] = None,
    config: Config = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Makes a run repeatable.")] = 0,
    shadow: Annotated[
        bool,
        typer.Option("--shadow", help="For unattended runs: let live scores decide on promotion."),
    ] = False,
    starter: Annotated[
        bool,
        typer.Option("--starter", help="Rebuild the starter from simulation, as DIR/starter."),
    ] = False,
) -> None:
    """Fit models to a network's history, and publish them if they beat what serves now."""
    if starter and (files or step or horizon or until or config or shadow):
        raise UserError("--starter trains on simulated slopes: it takes only --registry and --seed")
    if not starter and not files:
        raise UserError("name at least one file of readings to train on")
    require_train_extra()
    if starter:
        from daemon.starter import rebuild_starter

        bundle = rebuild_starter(registry / "starter", seed)
        typer.echo(f"Wrote {bundle.version} to {registry / 'starter'}.")
        return

    from daemon.progress import progress_bar
    from daemon.settings import load_settings
    from model_registry.store import Registry
    from model_registry.training.retrain import MOST_WINDOWS, retrain

    settings = load_settings(config, step=step, horizon=horizon)
    until_s = time_option("--until", until, settings)
    history = load_history(files or [], settings, until_s, MOST_WINDOWS, seed)
    verdict = retrain(
        history, Registry(registry), settings.step, settings.horizon, seed, progress_bar, shadow
    )
    typer.echo(verdict.reason)
