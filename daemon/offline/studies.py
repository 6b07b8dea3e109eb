"""From files to the history that a study takes, and from its report to files."""

from pathlib import Path

import numpy as np
import typer

from daemon.commands.history import load_history
from daemon.replay.tables import write_table
from daemon.settings import Settings
from model_registry.evaluation.report import Report
from model_registry.training.history import History
from stream_ops.errors import UserError
from stream_ops.grid import Span

MOST_WINDOWS = 400_000
_COARSER_STEPS = ("1d", "7d", "1mo")


def check_out(out: Path, paths: list[Path]) -> None:
    """Before the work, which may take hours."""
    out.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if out.samefile(path.parent):
            raise UserError(f"the results could overwrite {path}; choose another --out")


def history_on_a_grid(
    paths: list[Path], settings: Settings, until_s: float | None, seed: int
) -> tuple[Settings, History]:
    """At the step that was set. Failing that, at the finest usual one that the readings fill."""
    choices = [settings]
    if "step" not in settings.model_fields_set:
        choices += [
            settings.model_copy(update={"step": Span.parse(step)}) for step in _COARSER_STEPS
        ]
    for chosen in choices:
        if chosen is not settings:
            typer.echo(f"Trying a coarser step of {chosen.step}.", err=True)
        history = load_history(paths, chosen, until_s, MOST_WINDOWS, seed)
        if np.isfinite(history.outcomes_mm([1])).sum() > len(history) / 2:
            return chosen, history
    raise UserError(
        f"too few data to evaluate: the readings do not fill a grid of "
        f"{' or '.join(str(each.step) for each in choices)}. Check --until, and that --step is "
        "no finer than the readings"
    )


def write_study(report: Report, out: Path) -> Path:
    for name, table in report.files.items():
        write_table(table, out / f"{name}.csv")
    page = out / "report.html"
    page.write_text(report.html(), encoding="utf-8")
    return page
