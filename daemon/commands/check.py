"""`slopewatch check`"""

from pathlib import Path
from typing import Annotated

import typer

from daemon.commands.options import Config, Sites
from daemon.commands.serving import DataDir

MOST_NAMED = 20


def check(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[F]", exists=True, dir_okay=False, help="The same as --config."),
    ] = None,
    config: Config = None,
    sites: Sites = None,
    data_dir: DataDir = None,
) -> None:
    """Check settings as `run` would, and show what they would change and whom they would reach."""
    from daemon.settings import velocity_thresholds
    from daemon.settings_file import load_settings

    settings = load_settings(file or config, sites_file=sites, data_dir=data_dir)

    from daemon.duty.preview import preview
    from daemon.forecasting.models import Models
    from daemon.roster import Roster
    from daemon.service.access import callers_for
    from daemon.service.database import FILE_NAME, reading_folder
    from stream_ops.errors import UserError

    callers_for(settings)
    settings.check_secrets()
    Roster(settings).register(settings)
    models = Models(settings.registry, settings.device)
    for alert in models.follow_registry(0):
        raise UserError(alert.reasons[0])
    for site in ("", *settings.sites) if settings.pins else ():
        if (pin := settings.site(site).bundle) and not models.named(pin):
            raise UserError(f"{site or 'bundle'}: {models.new_faults(0)[0].reasons[0]}")

    def describe(site: str, station: str | None) -> str:
        at_site, own = settings.site(site), settings.station(site, station)
        thresholds = velocity_thresholds(own.velocity_mm_per_day).items()
        return (
            f"{', '.join(f'{level} {limit:g}' for level, limit in thresholds)} mm/day; "
            f"hold {own.hold}; step {at_site.step}, {at_site.leads} ahead; {at_site.zone}"
            + (f"; bundle {at_site.bundle}" if at_site.bundle else "")
        )

    usual = describe("", None)
    print(f"Every station: {usual}")
    for site, own in settings.sites.items():
        for station in (None, *own.stations):
            if (line := describe(site, station)) != (describe(site, None) if station else usual):
                print(f"{site}/{station or '*'}: {line}")
    stations = sum(len(own.stations) for own in settings.sites.values())
    print(f"Bundle {models.version} on {models.live.provider}.")
    if (settings.data_dir / FILE_NAME).exists():
        with reading_folder(settings.data_dir) as db:
            moves, unreached = preview(db, settings)
        print(*moves or ["No level would move."], sep="\n")
    else:
        _, unreached = preview(None, settings)
        print(f"There is no archive in {settings.data_dir}, so levels were not compared.")
    if unreached:
        more = f" and {len(unreached) - MOST_NAMED} more" if len(unreached) > MOST_NAMED else ""
        print(f"WARNING: alerts would reach nobody from {', '.join(unreached[:MOST_NAMED])}{more}.")
    elif not settings.receivers:
        print("WARNING: no receiver is set, so alerts would reach nobody.")
    print(f"The settings are valid. Sites named: {len(settings.sites)}; stations: {stations}.")
