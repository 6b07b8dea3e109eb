"""`slopewatch scenarios`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from daemon.commands.history import time_option
from daemon.commands.options import Config, Files, Registry, Sites, Until
from stream_ops.errors import UserError

if TYPE_CHECKING:
    import polars as pl

_SHOWN_MONTHS = (1, 2, 3, 6, 12)


def scenarios(
    files: Files,
    registry: Registry = None,
    drawdown: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RATE:LEVEL[:DATE]",
            help="Lower the reservoir by RATE m a day to LEVEL m, from DATE or at once, and hold "
            "it there. May be repeated.",
        ),
    ] = None,
    schedule: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="F",
            exists=True,
            dir_okay=False,
            help="A table of time and reservoir_level_m. May be repeated.",
        ),
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the files have several.")
    ] = None,
    until: Until = None,
    config: Config = None,
    sites: Sites = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="F", dir_okay=False, help="Also write every figure to this CSV file."),
    ] = None,
) -> None:
    """Compare reservoir schedules by the movement forecast under each in the coming year."""
    if not (drawdown or schedule):
        raise UserError("give a --drawdown such as 0.6:145, or a --schedule file, to compare")
    if out and out.exists() and any(map(out.samefile, [*files, *(schedule or [])])):
        raise UserError(f"--out {out} would overwrite its own input")

    from daemon.offline import schedules
    from daemon.offline.scenarios import STEP, Outset, latest_windows
    from daemon.offline.trusted import trusted_windows
    from daemon.replay.tables import write_table
    from daemon.settings_file import load_settings
    from daemon.times import iso
    from model_registry.store import Registry as Store
    from stream_ops.grid import Grid

    settings = load_settings(
        config, step=str(STEP), horizon=str(STEP), registry=registry, sites_file=sites
    )
    if settings.registry is None:
        raise UserError("--registry: name the one that `slopewatch train --step 1mo` published to")
    batches = trusted_windows(files, settings, time_option("--until", until, settings))
    site, latest = latest_windows(batches, site)
    zone = settings.site(site).grid.zone
    is_current = latest.rows["cell"] == latest.rows["cell"].max()
    outset = Outset(site, latest.take(is_current), Grid(STEP, zone))
    plans = [schedules.drawdown(text, outset.now, outset.now_m, zone) for text in drawdown or []]
    plans += [schedules.read_schedule(path, site, zone) for path in schedule or []]
    store, pin = Store(settings.registry), settings.site(site).bundle
    bundle = store.load(pin) if pin in store.versions() else store.serving(str(STEP), site)
    table = outset.forecasts(bundle, plans)
    if out:
        write_table(table, out)

    typer.echo(
        f"{site}: millimetres of movement after {iso(outset.now)[:10]}, with the usual rain. "
        f"The reservoir is at {outset.now_m:.1f} m."
    )
    _show(table)
    if stale := [latest.stations[number][1] for number in latest.rows["station"][~is_current]]:
        typer.echo(f"\nNote: left out, with no reading in the last month: {', '.join(stale)}.")
    for caution in filter(None, map(outset.caution, plans)):
        typer.echo(f"\nNote: {caution}")


def _show(forecasts: "pl.DataFrame") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headings = [*(f"{months}mo" for months in _SHOWN_MONTHS), "p10 to p90\nat 12mo"]
    names = (Column(heading, overflow="fold") for heading in ("Station", "Schedule"))
    table = Table(*names, *(Column(each, justify="right") for each in headings), box=None)
    shown = forecasts.filter(forecasts["months"].is_in(_SHOWN_MONTHS))
    shown = shown.sort("station", maintain_order=True)
    for keys, rows in shown.group_by("station", "schedule", maintain_order=True):
        low, high = (round(rows[f"moved_{name}_mm"][-1]) for name in ("p10", "p90"))
        moves = (str(round(moved_mm)) for moved_mm in rows["moved_p50_mm"])
        table.add_row(*map(Text, keys), *moves, f"{low} to {high}")
    Console().print(table)
