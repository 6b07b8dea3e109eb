"""What the commands that learn from history share."""

from pathlib import Path
from typing import TYPE_CHECKING

from stream_ops.errors import UserError

if TYPE_CHECKING:
    from daemon.settings import Settings
    from model_registry.training.denoising import Denoiser
    from model_registry.training.history import History

LEAST_BUDGET_S = 10
_TRAIN_EXTRA = ("torch", "onnxscript", "pytorch_forecasting", "xgboost", "pymoo", "PyEMD")


def require_train_extra() -> None:
    from importlib.util import find_spec

    if missing := [name for name in _TRAIN_EXTRA if find_spec(name) is None]:
        raise UserError(
            f"training needs {', '.join(missing)}, which the base install leaves out: "
            "install slopewatch[train]"
        )
    import torch

    # The networks are too small to gain from threads, and a daemon may be running beside this.
    torch.set_num_threads(1)


def time_option(name: str, text: str | None, settings: "Settings") -> float | None:
    from daemon.times import parse_time

    try:
        return None if text is None else parse_time(text, settings.zone)
    except ValueError as error:
        raise UserError(f"{name}: {error}") from error


def budget_option(text: str) -> float:
    from stream_ops.grid import Span

    try:
        budget_s = Span.parse(text).seconds
    except ValueError as error:
        raise UserError(f"--budget: {error}") from error
    if budget_s < LEAST_BUDGET_S:
        raise UserError(f"--budget: it must be at least {LEAST_BUDGET_S}s")
    return budget_s


def load_history(
    paths: list[Path], settings: "Settings", until_s: float | None, most: int, seed: int
) -> "History":
    """Files or an archive, through the daemon's own cleaning, as at most `most` origins."""
    from daemon.offline.trusted import trusted_windows
    from daemon.progress import progress_bar
    from model_registry.training.history import collect

    batches = trusted_windows(paths, settings, until_s)
    with progress_bar("Cleaning the readings", None):
        return collect(batches, settings.step.seconds, most, seed)


def cached_denoiser(jobs: int) -> "Denoiser":
    from platformdirs import user_cache_path

    from model_registry.training.denoising import Denoiser

    return Denoiser(user_cache_path("slopewatch") / "denoised", jobs)
