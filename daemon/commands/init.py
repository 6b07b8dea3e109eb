"""`slopewatch init`"""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from daemon.settings import Settings

MESSAGES_READ, MESSAGES_SHOWN, VALUES_SHOWN = 5_000, 8, 5


def _key(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def init(
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    out: Annotated[Path, _key("F", "The settings to write.")] = Path("slopewatch.yaml"),
    site: Annotated[str | None, _key("NAME", "The slope's name.")] = None,
    date_order: Annotated[str | None, _key("dmy|mdy|ymd", "For dates such as 01/02/24.")] = None,
    zone: Annotated[str | None, _key("NAME", "Such as Asia/Shanghai or +08:00.")] = None,
    encoding: Annotated[str | None, _key("NAME", "Such as gbk, if it is not UTF-8.")] = None,
    sheet: Annotated[str | None, _key("NAME", "Of a workbook with several.")] = None,
) -> None:
    """Look at a logger's file, write starting settings for it, and show how they read it."""
    from pydantic import ValidationError

    from daemon.settings import DEFAULT_VELOCITY_MM_PER_DAY
    from daemon.settings_file import load_settings
    from daemon.sources.survey import survey
    from stream_ops.errors import UserError

    if out.exists():
        raise UserError(f"{out} exists already: name another file with --out")
    keys = {"site": site, "date_order": date_order, "zone": zone, "encoding": encoding}
    try:
        draft = survey(file, {key: told for key, told in (keys | {"sheet": sheet}).items() if told})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        option, cause = str(error["loc"][0]).replace("_", "-"), error["msg"]
        raise UserError(f"--{option}: {cause.removeprefix('Value error, ')}") from None
    out.write_text(draft.as_yaml(DEFAULT_VELOCITY_MM_PER_DAY), encoding="utf-8")
    print(f"Wrote {out}. With it, {file.name} begins:\n")
    _show_first_rows(file, load_settings(out))
    print(f"\nEdit {out}, then try: slopewatch replay {file} --config {out} --out results")


def _show_first_rows(file: Path, settings: "Settings") -> None:
    import math
    import time

    from daemon.files import read_file
    from daemon.messages import Decoder
    from daemon.roster import Roster
    from daemon.times import iso
    from stream_ops.rows import CHANNELS, is_displacement

    roster = Roster(settings)
    decoder = Decoder(settings, roster, time.time())
    messages = read_file(file, sources=settings.sources)
    decoder.add_all(str(file), itertools.islice(messages, MESSAGES_READ))
    batch = decoder.batch(received=None)

    moments: dict[tuple[float, str], list[str]] = {}
    for row in batch.rows:
        names = roster.names(row["station"]) if row["station"] >= 0 else [roster.sites[row["site"]]]
        said = [f"{name} {row[name]:.12g}" for name in CHANNELS if not math.isnan(row[name])]
        moments.setdefault((float(row["time"]), " / ".join(names)), []).extend(said)
    for each in batch.channels:
        place = " / ".join(filter(None, (each.site, each.station)))
        moments.setdefault((each.time, place), []).append(f"{each.channel} {each.value:.12g}")
    firsts: dict[str, int] = {}
    for (when, place), said in sorted(moments.items()):
        if said and firsts.get(place, 0) < 3 and sum(firsts.values()) < MESSAGES_SHOWN:
            firsts[place] = firsts.get(place, 0) + 1
            more = f" and {len(said) - VALUES_SHOWN} more" if len(said) > VALUES_SHOWN else ""
            print(f"  {iso(when)}  {place}: {', '.join(said[:VALUES_SHOWN])}{more}")

    if batch.rejected:
        first = batch.rejected[0]
        print(f"\n{len(batch.rejected):,} refused. The first, at line {first.line}: {first.reason}")
    if not is_displacement(batch.rows).any():
        print("\nNothing was taken for movement. Give its column the channel displacement_mm.")
