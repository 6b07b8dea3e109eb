"""One rain gauge or reservoir for many sites.

Each site gets its own copy before anything is partitioned, so no worker needs another's state.
"""

from collections.abc import Iterable

from daemon.sources.settings import Sources
from daemon.sources.table import Messages

Numbered = Iterable[tuple[int, object]]


def with_shared_drivers(messages: Numbered, sources: Sources) -> Numbered:
    return _with_copies(messages, sources) if sources.is_any_shared else messages


def _with_copies(messages: Numbered, sources: Sources) -> Messages:
    shares = (
        (sources.shared_rain, ("rainfall_mm", "rainfall_total_mm", "rainfall_forecast_mm")),
        (sources.shared_reservoir, ("reservoir_level_m", "reservoir_plan_m")),
    )
    for line, message in messages:
        yield line, message
        if isinstance(message, dict):
            for served, channels in shares:
                values = _given(message, channels)
                for site in served.get(str(message.get("site")).strip(), ()) if values else ():
                    times = _given(message, ("time", "valid_time", "ahead_h"))
                    yield line, {"site": site, **times, **values}


def _given(message: dict[str, object], names: Iterable[str]) -> dict[str, object]:
    return {name: message[name] for name in names if message.get(name) not in (None, "")}
