"""The words of alerts that come from forecasts: outlooks, drift and falling back."""

from typing import NamedTuple

from daemon.reasons import figure
from daemon.times import how_long
from stream_ops import review
from stream_ops.compiled import Record
from stream_ops.units import DAY
from stream_ops.vocabulary import LEVELS, YELLOW, Kind


class Notice(NamedTuple):
    window: int
    kind: Kind
    rule: str
    active: bool
    levels: tuple[int, int]
    reason: str


def of_outlook(change: Record, standing: int, limits: Record, step_s: float) -> Notice:
    level, previous = int(change["level"]), int(change["previous"])
    reason = f"The forecast no longer reaches {LEVELS[previous]}."
    if level:
        reason = (
            f"Forecast to reach {figure(change['speed'])} mm/day within "
            f"{how_long(change['lead'] * step_s)}; the {LEVELS[level]} threshold is "
            f"{limits['velocity_mm_per_day'][level]:g} mm/day. "
            f"The measured level is {LEVELS[standing]}."
        )
    return Notice(change["window"], "outlook", "forecast", bool(level), (level, previous), reason)


def of_review(news: Record, standing: int, step_s: float) -> Notice:
    what = news["what"]
    if what == review.DRIFTED and news["is_hazard"]:
        lately, before = (figure(abs(mm) * DAY / step_s) for mm in news["paces_mm"])
        reason = (
            f"Possible hazard: the slope keeps outrunning its forecasts, and has sped up from "
            f"{before} to {lately} mm/day. The measured level is {LEVELS[standing]}."
        )
    elif what == review.DRIFTED:
        side = "above" if news["way"] > 0 else "below"
        reason = (
            f"Readings keep falling {side} their forecasts, though the slope is not speeding up. "
            "The sensor or the slope's behaviour has changed; retraining may help."
        )
    elif what == review.FELL_BACK:
        reason = "The model has done worse here than simple extrapolation, which now forecasts."
    else:
        reason = "The model does as well as extrapolation again, and has taken the forecasts back."
    return Notice(
        news["window"],
        "outlook" if news["is_hazard"] else "health",
        "drift" if what == review.DRIFTED else "fallback",
        bool(what != review.CAME_BACK),
        # Yellow, as a rain outlook is, or on a green slope it would reach no receiver.
        (max(standing, YELLOW) if news["is_hazard"] else standing, standing),
        reason,
    )
