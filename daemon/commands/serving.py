"""What `run`, `console` and `send` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from daemon.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        file_okay=False,
        help="Where the archive is kept, and in embedded mode the state.",
        show_default="slopewatch-data",
    ),
]
Listen = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        help="Beyond loopback, a token in SLOPEWATCH_TOKEN is required.",
        show_default="127.0.0.1:8750",
    ),
]
Broker = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="A Kafka broker, or several with commas.")
]


def settings_with_broker(config: Path | None, broker: str | None, **options: object) -> "Settings":
    from daemon.settings_file import load_settings

    settings = load_settings(config, **options)
    # As with the folders, a file named in the settings is found from the settings' own.
    changes: dict[str, object] = {
        key: config.parent / path
        for key, path in settings.kafka
        if config and isinstance(path, Path)
    }
    if broker is not None:
        changes["broker"] = broker
    return settings.model_copy(update={"kafka": settings.kafka.model_copy(update=changes)})


def log_to_stderr() -> None:
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    for package in ("daemon", "model_registry"):
        logging.getLogger(package).setLevel(logging.INFO)
