"""`slopewatch send`"""

import os
import sys
from typing import Annotated

import typer

from daemon.commands.options import Config, Files
from daemon.commands.remote import USUAL_URL, connect
from daemon.commands.serving import Broker, settings_with_broker

MOST_SHOWN = 10


def send(
    files: Files,
    to: Annotated[
        str | None,
        typer.Option("--to", "--url", metavar="URL", help="The daemon.", show_default=USUAL_URL),
    ] = None,
    broker: Broker = None,
    config: Config = None,
) -> None:
    """Load files into a running daemon or a broker. If it is interrupted, run it again.

    Alerts from old readings are marked historical; only the state they end in is told live.
    The daemon's token is read from SLOPEWATCH_TOKEN, and its address may be in SLOPEWATCH_URL.
    """
    from daemon.client import send_files
    from stream_ops.errors import UserError

    if to and broker is not None:
        raise UserError("give --to or --broker, not both")
    settings = settings_with_broker(config, broker)
    kafka, sources = settings.kafka, settings.sources
    if kafka.broker is not None and not to:
        from daemon.kafka.sender import send_to_broker

        sent = send_to_broker(files, kafka, sources)
        afterwards = f" What the workers refuse goes to {kafka.prefix}.rejected."
    else:
        with connect(to or os.environ.get("SLOPEWATCH_URL") or USUAL_URL) as client:
            sent, afterwards = send_files(files, client, sources), ""
    for refusal in sent.refusals[:MOST_SHOWN]:
        print(refusal, file=sys.stderr)
    if not (sent.accepted or sent.stored_before):
        raise UserError(f"no reading was accepted; {len(sent.refusals):,} refused")
    before = f", {sent.stored_before:,} sent before" if sent.stored_before else ""
    print(f"{sent.accepted:,} messages stored{before}, {len(sent.refusals):,} refused.{afterwards}")
