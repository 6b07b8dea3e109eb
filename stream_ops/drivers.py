"""A site's rain and reservoir, and when they give notice that the slope may move."""

import math

from stream_ops.cadence import note_interval
from stream_ops.clearance import is_error_code
from stream_ops.compiled import Record, inner
from stream_ops.history import insert, position_of, value_at
from stream_ops.units import DAY, HOUR
from stream_ops.vocabulary import ANTECEDENT_RAIN, DRAWDOWN, INTENSE_RAIN

STORM_HOURS = (1.0, 3.0, 6.0, 12.0, 24.0, 48.0, 72.0)
DRAWDOWN_OVER_S = 3 * DAY
ENDS_AT_SHARE = 0.6
WETTEST_MM = 10_000.0
"""More than has ever fallen in a month."""


@inner
def is_new(history: Record, time: float, value: float, limits: Record) -> bool:
    """A driver repeated on several stations' rows is one value."""
    if not math.isfinite(value) or is_error_code(value, limits) or time <= history.merged_until:
        return False
    index = position_of(history, time)
    return bool(index == history.count or history.time[index] != time)


@inner
def rain_since(rain: Record, start: float) -> float:
    total_mm = 0.0
    for i in range(rain.count - 1, -1, -1):
        if rain.time[i] <= start:
            break
        total_mm += rain.value[i] * rain.weight[i]
    return total_mm


@inner
def storm_share(total_mm: float, span_s: float, limits: Record) -> float:
    """Of the intensity-duration threshold."""
    hours = span_s / HOUR
    return float(total_mm / hours / (limits.rain_alpha * hours**-limits.rain_beta))


@inner
def take_rain(site: Record, time: float, rain_mm: float, limits: Record) -> bool:
    """Add the total of the interval that ends at `time`. Return whether it was new and valid."""
    rain = site.rain
    if not (is_new(rain, time, rain_mm, limits) and 0 <= rain_mm < WETTEST_MM):
        return False
    index = insert(rain, time, rain_mm)
    if 0 < index == rain.count - 1:
        note_interval(site.rain_cadence, time - rain.time[index - 1])
    if site.rain_cadence.count == 0:
        return True

    now, usual_s = rain.time[rain.count - 1], site.rain_cadence.usual_s
    worst = worst_mm = worst_s = 0.0
    for hours in STORM_HOURS:
        if hours * HOUR >= 0.99 * usual_s:
            # A total that straddles the start of the storm is left out.
            total_mm = rain_since(rain, now - hours * HOUR + 0.9 * usual_s)
            if total_mm > 0:
                share = storm_share(total_mm, hours * HOUR, limits)
                if share > worst:
                    worst, worst_mm, worst_s = share, total_mm, hours * HOUR
    _set_trigger(site, INTENSE_RAIN, worst, worst_mm, worst_s)
    if usual_s <= limits.antecedent_s:
        total_mm = rain_since(rain, now - limits.antecedent_s)
        share = total_mm / limits.antecedent_mm
        _set_trigger(site, ANTECEDENT_RAIN, share, total_mm, limits.antecedent_s)
    return True


@inner
def take_reservoir(site: Record, time: float, level_m: float, limits: Record) -> bool:
    """Add a reservoir level. Return whether it was new and valid."""
    levels = site.reservoir
    if not is_new(levels, time, level_m, limits):
        return False
    insert(levels, time, level_m)
    # The slower of two readings running, so that one bad value gives no notice.
    rate = math.inf
    for i in range(max(levels.count - 2, 0), levels.count):
        fall_m = value_at(levels, levels.time[i] - DRAWDOWN_OVER_S) - levels.value[i]
        rate = min(rate, fall_m * DAY / DRAWDOWN_OVER_S)
    _set_trigger(site, DRAWDOWN, rate / limits.drawdown_m_per_day, rate, DRAWDOWN_OVER_S)
    return True


@inner
def _set_trigger(site: Record, trigger: int, share: float, figure: float, span_s: float) -> None:
    site.trigger[trigger] = share >= (ENDS_AT_SHARE if site.trigger[trigger] else 1.0)
    site.trigger_figure[trigger], site.trigger_span_s[trigger] = figure, span_s
