"""Notice of a storm in a site's rain forecast, by the threshold that measured rain is held to."""

from stream_ops.compiled import Record, inner
from stream_ops.drivers import storm_share
from stream_ops.units import DAY, HOUR
from stream_ops.vocabulary import FORECAST_RAIN

WITHIN_S = 3 * DAY
"""Further ahead, a rain forecast is too unsure to tell anyone of."""


@inner
def take_rain_forecast(
    site: Record, issued: float, ahead_s: float, rain_mm: float, limits: Record
) -> None:
    """Add the total of the next interval of a forecast."""
    storm = site.coming_storm
    if issued > storm.issued:
        storm.issued, storm.start_s, storm.end_s, storm.total_mm = issued, 0.0, 0.0, 0.0
    if issued < storm.issued or not storm.end_s < ahead_s <= WITHIN_S:
        return
    # The interval adds to the storm so far, or is worse as the start of another.
    joined = storm_share(storm.total_mm + rain_mm, max(ahead_s - storm.start_s, HOUR), limits)
    alone = storm_share(rain_mm, max(ahead_s - storm.end_s, HOUR), limits)
    if alone >= joined:
        storm.start_s, storm.total_mm = storm.end_s, 0.0
    storm.end_s, storm.total_mm = ahead_s, storm.total_mm + rain_mm
    if max(alone, joined) >= 1 and rain_mm > 0:
        site.trigger[FORECAST_RAIN], storm.until = 1, max(storm.until, issued + ahead_s)
        site.trigger_figure[FORECAST_RAIN] = storm.total_mm
        site.trigger_span_s[FORECAST_RAIN] = max(ahead_s - storm.start_s, HOUR)


@inner
def let_storm_pass(site: Record, now: float) -> bool:
    """Return whether the notice has just ended.

    It stands until its time is past. A calmer issue cannot be known as such until all its rows are
    in, and forecasts that come and go would make the notice do the same.
    """
    has_passed = site.trigger[FORECAST_RAIN] and now > site.coming_storm.until
    if has_passed:
        site.trigger[FORECAST_RAIN] = 0
    return bool(has_passed)
