"""`slopewatch backup`"""

from pathlib import Path
from typing import Annotated

import typer

from daemon.commands.options import Config
from daemon.commands.serving import DataDir


def backup(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Copy the archive and the state, and check the copy. The daemon may go on running."""
    import time

    from daemon.service.backup import back_up
    from daemon.settings_file import load_settings

    folder = load_settings(config, data_dir=data_dir).data_dir
    back_up(folder, out, time.time())
    megabytes = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    print(f"{out} holds {megabytes:,.1f} MB, checked.")
    print(f"To restore it, stop the daemon, move {folder} aside and copy {out} in its place.")
