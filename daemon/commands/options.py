"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        exists=True,
        dir_okay=False,
        help="Readings as CSV, xlsx or JSON, or a logger's files with a mapping from `init`.",
    ),
]
Config = Annotated[
    Path | None,
    typer.Option(metavar="F", exists=True, dir_okay=False, help="Settings in YAML."),
]
Sites = Annotated[
    Path | None,
    typer.Option(
        metavar="F",
        exists=True,
        dir_okay=False,
        help="Sites and their attributes: YAML or CSV.",
    ),
]
Step = Annotated[
    str | None,
    typer.Option(
        metavar="SPAN", help="The forecast grid, such as 1h, 1d or 1mo.", show_default="6h"
    ),
]
Horizon = Annotated[
    str | None, typer.Option(metavar="SPAN", help="How far ahead to forecast.", show_default="3d")
]
Registry = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", file_okay=False, help="A model registry.", show_default="the starter bundle"
    ),
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Use no reading later than this.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Makes a run repeatable.")]
