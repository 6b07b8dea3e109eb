"""`slopewatch train`."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from daemon.commands.history import (
    budget_option,
    cached_denoiser,
    load_history,
    require_train_extra,
    time_option,
)
from daemon.commands.options import Config, Horizon, Seed, Sites, Step, Until
from stream_ops.errors import UserError


class Loss(StrEnum):
    quantile = "quantile"
    weighted = "weighted"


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
    until: Until = None,
    config: Config = None,
    sites: Sites = None,
    budget: Annotated[
        str, typer.Option(metavar="SPAN", help="The most time to take. A short record takes less.")
    ] = "10min",
    jobs: Annotated[int, typer.Option(min=1, max=256, help="How many cores to use.")] = 2,
    families: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Only these, of starter, tft, lstm, xgboost and svr.",
            show_default="all",
        ),
    ] = None,
    loss: Annotated[
        Loss, typer.Option(help="For the middle forecast. Weighted favours fast movement.")
    ] = Loss.quantile,
    seed: Seed = 0,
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
    began = time.monotonic()
    if starter and (files or step or horizon or until or config or sites or families or shadow):
        raise UserError("--starter trains on simulated slopes: it takes only --registry and --seed")
    if not starter and not files:
        raise UserError("name at least one file of readings to train on")
    from model_registry.store import Registry

    # A weekly run would otherwise replace each shadow before its trial could end.
    if shadow and (on_trial := Registry(registry).shadow_version()):
        typer.echo(f"Not trained: {on_trial} is still on trial. `models dismiss` ends that.")
        return
    require_train_extra()
    if starter:
        from daemon.offline.starter import rebuild_starter

        bundle = rebuild_starter(registry / "starter", seed)
        typer.echo(f"Wrote {bundle.version} to {registry / 'starter'}.")
        return

    from daemon.progress import progress_bar
    from daemon.settings_file import load_settings
    from model_registry.training.candidates import Plan
    from model_registry.training.retrain import MOST_WINDOWS, retrain

    settings = load_settings(config, step=step, horizon=horizon, sites_file=sites)
    until_s = time_option("--until", until, settings)
    if settings.step.months == 1 and (families or loss != Loss.quantile):
        raise UserError("a step of 1mo has models of its own: leave out --families and --loss")
    device = _device(settings.device)
    plan = Plan(_families(families), budget_option(budget), began, jobs, seed, loss.value, device)
    history = load_history(files or [], settings, until_s, MOST_WINDOWS, seed)
    task = history, Registry(registry), settings.step, settings.horizon
    if settings.step.months == 1:
        from model_registry.training.reservoir.retrain import retrain_monthly

        verdict = retrain_monthly(*task, plan, progress_bar, shadow)
    else:
        verdict = retrain(*task, plan, cached_denoiser(jobs), progress_bar, shadow)
    typer.echo(verdict.reason)


def _families(text: str | None) -> tuple[str, ...]:
    from model_registry.training.candidates import SHARES

    named = set(SHARES) if text is None else {name.strip() for name in text.lower().split(",")}
    if unknown := sorted(named - set(SHARES)):
        raise UserError(f"--families: {unknown[0]!r} is not one of {', '.join(SHARES)}")
    return tuple(name for name in SHARES if name in named)


def _device(wanted: str) -> str:
    import torch

    if wanted != "cpu" and torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise UserError("device is cuda, but torch finds no GPU to train on. Use auto or cpu.")
    return "cpu"
