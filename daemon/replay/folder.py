"""The folder that a replay writes into."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import polars as pl

from daemon.incident.journal import SUFFIX
from daemon.offline.spool import Spool
from daemon.report.pieces import Pieces
from stream_ops.errors import UserError

OUTPUTS = (
    *("readings.csv", "forecasts.csv", "alerts.jsonl", "rejected.csv"),
    *("forecasts_monthly.csv", "channels.csv", "summary.csv", "report.html"),
)


class Folder(ExitStack):
    """Closes its files at the end. Spools go here too, since /tmp may itself be in memory."""

    def __init__(self, path: Path, inputs: list[Path]) -> None:
        super().__init__()
        for given in inputs:
            if given.suffix == SUFFIX and path.exists() and path.samefile(given.parent):
                what = f"the record in {path}"
            elif any((path / name).exists() and given.samefile(path / name) for name in OUTPUTS):
                what = f"its own input {given}"
            else:
                continue
            raise UserError(f"replay would overwrite {what}; choose another --out")
        path.mkdir(parents=True, exist_ok=True)
        self.path = path

    def open(self, name: str) -> IO[bytes]:
        return self.enter_context((self.path / name).open("wb"))

    def keep(self, pieces: Iterable[pl.DataFrame]) -> Pieces:
        """Reading them again is far quicker than making them again."""
        scratch = self.enter_context(TemporaryDirectory(prefix=".pieces-", dir=self.path))
        files: list[Path] = []
        for piece in pieces:
            files.append(Path(scratch, str(len(files))))
            piece.write_ipc(files[-1])
        return lambda: (pl.read_ipc(file.read_bytes()) for file in files)

    def spool(self, dtype: np.dtype[np.void], key: str) -> Spool:
        return self.enter_context(closing(Spool(dtype, key, self.path)))
