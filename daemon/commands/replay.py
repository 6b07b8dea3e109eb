"""`slopewatch replay`"""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from daemon.commands.options import Config, Files, Horizon, Registry, Sites, Step

MOST_SHOWN = 12


def replay(
    files: Files,
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="Where the results are written.")
    ],
    step: Step = None,
    horizon: Horizon = None,
    config: Config = None,
    sites: Sites = None,
    registry: Registry = None,
) -> None:
    """Run history through the engine: cleaned readings, forecasts, alerts and a page of plots."""
    # Most objects here are the libraries' own, and looking them over took a tenth of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from daemon.settings_file import load_settings

    settings = load_settings(
        config, step=step, horizon=horizon, registry=registry, sites_file=sites
    )

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from daemon.replay.run import replay as run_replay

    result = run_replay(files, out, settings)
    summary = result.summary
    worst = summary.sort("days_red", "days_orange", "days_yellow", "days_blue", descending=True)
    table = Table(box=None)
    for heading in (
        "Station",
        "Ends at",
        "Orange\nspells",
        "Red\nspells",
        "Days\norange",
        "Days\nred",
    ):
        table.add_column(
            heading, justify="left" if "\n" not in heading else "right", overflow="fold"
        )
    table.add_column("Hours of red\nat the end", justify="right")
    for row in worst.head(MOST_SHOWN).iter_rows(named=True):
        table.add_row(
            Text(f"{row['site']}/{row['station']}"),
            row["level"],
            *(str(row[name]) for name in ("spells_orange", "spells_red")),
            *(f"{row[name]:.1f}" for name in ("days_orange", "days_red")),
            "" if row["red_lead_h"] is None else f"{row['red_lead_h']:.1f}",
        )
    Console().print(table)
    if len(summary) > MOST_SHOWN:
        print(f" and {len(summary) - MOST_SHOWN:,} more in summary.csv")
    for note in result.notes:
        print(f"\nNote: {note}")
    monthly = f" ({result.monthly_origins:,} more are monthly)" if result.monthly_origins else ""
    print(
        f"\n{summary['readings'].sum():,} readings, {result.origins:,} forecasts{monthly} and "
        f"{result.alert_count:,} alerts. Open {out / 'report.html'}"
    )
