"""`slopewatch evaluate`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from daemon.commands.history import budget_option, cached_denoiser, require_train_extra, time_option
from daemon.commands.options import Config, Files, Horizon, Seed, Sites, Until
from daemon.commands.train import Loss
from stream_ops.errors import UserError


def evaluate(
    files: Files,
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="Where the results are written.")
    ],
    step: Annotated[
        str | None,
        typer.Option(
            metavar="SPAN",
            help="The forecast grid.",
            show_default="6h, 1d, 7d or 1mo: the first that fits",
        ),
    ] = None,
    horizon: Horizon = None,
    until: Until = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Learn up to this time, and score after it.",
            show_default="70 % of the way; at 1mo, two years from the end",
        ),
    ] = None,
    config: Config = None,
    sites: Sites = None,
    seed: Seed = 0,
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="SPAN",
            help="About how much CPU time to spend on fitting. Not at 1mo.",
            show_default="10min",
        ),
    ] = None,
    loss: Annotated[
        Loss | None,
        typer.Option(help="For the middle forecast. Not at 1mo.", show_default="weighted"),
    ] = None,
    protocol: Annotated[
        Literal["paper", "causal", "both"] | None,
        typer.Option(
            help="At 1mo: the paper's way of scoring, or one that never looks ahead.",
            show_default="both",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10_000,
            help="At 1mo: fits of each model, from different seeds.",
            show_default="100",
        ),
    ] = None,
    station: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="At 1mo: study this station. May be repeated.",
            show_default="the six that moved most",
        ),
    ] = None,
) -> None:
    """Compare models and ways of training on a network's history: CSV files and a report."""
    require_train_extra()

    from daemon.offline.studies import check_out, history_on_a_grid, write_study
    from daemon.progress import progress_bar
    from daemon.settings_file import load_settings

    settings = load_settings(config, step=step, horizon=horizon, sites_file=sites)
    until_s = time_option("--until", until, settings)
    split_s = time_option("--split", split, settings)
    budget_s = budget_option(budget or "10min")
    check_out(out, files)
    settings, history = history_on_a_grid(files, settings, until_s, seed)
    if settings.step.months == 1:
        if budget or loss or horizon:
            typer.echo("--budget, --loss and --horizon do nothing at a step of 1mo.", err=True)
        from model_registry.evaluation.reservoir import study as reservoir

        report = reservoir.run_study(
            history,
            split_s=split_s,
            runs=runs or 100,
            protocols=("paper", "causal") if protocol in (None, "both") else (protocol,),
            stations=station or [],
            seed=seed,
            progress=progress_bar,
        )
    else:
        given = {"--protocol": protocol, "--runs": runs, "--station": station}
        if named := ", ".join(name for name, value in given.items() if value):
            raise UserError(f"{named}: only for a step of 1mo, and this one is {settings.step}")
        from model_registry.evaluation.rainfall import study as rainfall
        from model_registry.training.family import Recipe

        report = rainfall.run_study(
            history,
            settings.step,
            settings.leads,
            split_s=split_s,
            recipe=Recipe(seed, effort=budget_s, loss=(loss or Loss.weighted).value),
            denoiser=cached_denoiser(os.cpu_count() or 1),
            progress=progress_bar,
        )
    page = write_study(report, out)
    typer.echo("\n".join([*report.summary, f"Open {page}"]))
