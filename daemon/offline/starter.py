"""Rebuilding the starter bundle, with the daemon's engine making the training windows."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from daemon.offline.history import windows_of_table
from daemon.progress import progress_bar
from daemon.settings_file import load_settings
from model_registry.bundle import Bundle, write_bundle
from stream_ops.grid import Span
from stream_ops.windows import Windows


def rebuild_starter(folder: Path, seed: int, effort: float = 1.0) -> Bundle:
    from model_registry.training.pretrain import pretrain  # Only this needs torch.

    folder.mkdir(parents=True, exist_ok=True)  # Fail now, not after minutes of training.
    bundle = pretrain(engine_windows, seed, progress_bar, effort)
    write_bundle(bundle, folder)
    return bundle


def engine_windows(readings: pl.DataFrame, step: Span) -> Iterator[Windows]:
    return windows_of_table(readings, load_settings(None, step=str(step), horizon=str(step)))
