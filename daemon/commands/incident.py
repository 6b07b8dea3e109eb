"""`slopewatch incident`"""

from pathlib import Path
from typing import Annotated

import typer

from daemon.commands.options import Config
from daemon.commands.remote import ask
from daemon.commands.serving import DataDir
from stream_ops.errors import UserError


def incident(
    site: Annotated[str, typer.Argument(metavar="SITE")],
    start: Annotated[str, typer.Option("--from", metavar="TIME", help="In ISO 8601.")],
    end: Annotated[
        str, typer.Option("--to", metavar="TIME", help="A date takes in its whole day.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="A new or empty folder.")
    ] = Path("incident"),
    config: Config = None,
    data_dir: DataDir = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Ask a daemon, not its folder.")
    ] = None,
) -> None:
    """Export a site's readings, alerts, deliveries and entries over a period, with plots."""
    import io
    import zipfile

    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty; choose another --out")
    if url:
        answer = ask(url, "GET", "/incident", params={"site": site, "from": start, "to": end})
        with zipfile.ZipFile(io.BytesIO(answer.content)) as packed:
            packed.extractall(out)
    else:
        from daemon.incident.export import export_incident
        from daemon.service.database import reading_folder
        from daemon.settings_file import load_settings

        with reading_folder(load_settings(config, data_dir=data_dir).data_dir) as db:
            print(export_incident(db, site, start, end, out))
    print(f"Open {out / 'report.html'}, or give {out / 'inputs.journal'} to `slopewatch replay`.")
