"""`slopewatch explain`: what a station's model weighed in its latest forecast."""

from typing import Annotated, Any

import typer

from daemon.commands.remote import USUAL_URL, Url, ask

_BAR_WIDTH = 24
_HEADINGS = {"past": "Past", "future": "Known ahead", "static": "The slope and the sensor"}


def explain(
    site: Annotated[str, typer.Argument(metavar="SITE")],
    station: Annotated[str, typer.Argument(metavar="STATION")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the daemon's answer.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Show the attention and variable weights behind a station's latest TFT forecast."""
    answer = ask(url, "GET", "/explanation", params={"site": site, "station": station})
    print(answer.text if as_json else "\n".join(_lines(answer.json())))


def _lines(account: dict[str, Any]) -> list[str]:
    from daemon.times import how_long

    lines = list(account["summary"])
    if not (periods := account["periods"]):
        return lines
    lines += ["", f"{'Before the origin':20}{'Moved, mm':>10}{'Rain, mm':>10}  Attention"]
    most = max(period["attention"] for period in periods)
    for period in periods:
        start, end = (how_long(period[name]) for name in ("start_s_ago", "end_s_ago"))
        span = f"{start} to {end}" if period["end_s_ago"] else f"the last {start}"
        figures = "".join(_figure(period[name]) for name in ("movement_mm", "rain_mm"))
        lines.append(f"{span:20}{figures}  {_bar(period['attention'], most)}")
    for kind, heading in _HEADINGS.items():
        weights = account[kind]
        lines += ["", heading]
        lines += [
            f"  {each['label']:40}{_bar(each['weight'], weights[0]['weight'])}" for each in weights
        ]
    return lines


def _figure(mm: float | None) -> str:
    return f"{'-':>10}" if mm is None else f"{mm:z10.1f}"


def _bar(share: float, most: float) -> str:
    return f"{100 * share:3.0f} % {'#' * round(_BAR_WIDTH * share / most)}".rstrip()
