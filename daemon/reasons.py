"""The sentences of an alert, with the figures in them, fit for a text message."""

import math

from daemon.limits import Limits
from daemon.times import how_long, when
from stream_ops import rows
from stream_ops import vocabulary as words
from stream_ops.compiled import Record
from stream_ops.grid import step_for
from stream_ops.units import HOUR
from stream_ops.vocabulary import HEALTH, LEVELS, YELLOW

MOST_NAMED = 8

JUMP_OUTCOMES = {
    words.SPIKE: "was a fault: the sensor is back on its old line",
    words.CONFIRMED: "is confirmed: the movement goes on",
    words.STEP: "has stayed",
    words.REZERO: "was a re-zero",
}
ENDED = {
    "silent": "reporting again",
    "stuck": "no longer stuck",
    "noisy": "no longer noisy",
    "jumpy": "no longer jumping",
    "possible_loss": "no longer taken as lost",
    "clock_wrong": "sending possible times again",
    "too_sparse": "often enough for forecasts again",
}


def figure(value: float) -> str:
    size = abs(value)
    return f"{size:,.0f}" if size >= 100 else f"{size:.1f}" if size >= 1 else f"{size:.2f}"


def for_event(event: Record, names: list[str], level: int, limits: Limits) -> list[str]:
    """`names` are the stations that it concerns, and `level` is the highest of theirs."""
    match event["topic"]:
        case rows.ON_LEVEL:
            return _for_level(event, limits.stations[event["station"]])
        case rows.ON_SITE:
            return _for_site(event, names[0] if names else None)
        case rows.ON_JUMP:
            return _for_jump(event)
        case rows.ON_FAILURE_TIME:
            return _for_failure_time(event)
        case rows.ON_TRIGGER:
            return _for_trigger(event, limits.sites[event["site"]])
        case rows.ON_ENTRY:
            return _for_entry(event)
    return _for_health(event, names, level, limits.stations["step_s"][event["station"]])


def _for_level(event: Record, limits: Record) -> list[str]:
    motion, rule, level = event["cause"], event["rule"], event["value"]
    speed = f"{figure(event['motion']['velocity_mm_per_day'])} mm/day"
    peak = f"{figure(motion['velocity_mm_per_day'])} mm/day"
    measured = f"Moving {peak} over {how_long(motion['window_s'])}"
    jump = f"A jump of {figure(event['jump']['size_mm'])} mm"
    last_time = when(event["last_time"])
    if rule == words.BY_PAST_CROSSING:
        shown = LEVELS[max(level, event["previous"])]
        return [f"Late readings show {peak} ({shown}) at {last_time}. That is past."]
    if event["is_catch_up"]:
        said = f"Stands at {LEVELS[level]} as of its last reading, {last_time}: {speed}."
    elif rule == words.BY_VELOCITY:
        threshold = limits["velocity_mm_per_day"][level]
        said = f"{measured}; the {LEVELS[level]} threshold is {threshold:g} mm/day."
    elif rule == words.BY_TANGENT_ANGLE:
        said = (
            f"{measured} and speeding up, against a steady {figure(motion['steady_mm_per_day'])} "
            f"mm/day: a tangent angle of {motion['tangent_angle_deg']:.0f} degrees."
        )
    elif rule == words.BY_ACCELERATION:
        said = (
            f"{measured}, and accelerating on {motion['scales']} time scales since "
            f"{when(motion['onset'])}."
        )
    elif rule == words.BY_STEP:
        step = event["step"]
        took = how_long(step["time"] - step["before"])
        said = f"Slipped {figure(step['size_mm'])} mm within {took}, and stayed there."
    elif rule == words.BY_NEIGHBOURS:
        said = f"{jump}, and another station on the site jumped with it."
    elif rule == words.BY_SILENCE and not event["jump"]["level"]:
        said = f"Reached {speed} at {last_time}, then missed its next reading."
    elif rule == words.BY_SILENCE:
        said = f"{jump} at {last_time}, then silence: the slope may have taken the sensor."
    elif rule == words.BY_MINIMUM:
        said = f"An operator has set {LEVELS[level]} as the minimum. The sensor shows {speed}."
    elif rule == words.BY_EXCLUSION:
        said = f"An operator has excluded this sensor, which shows {speed}."
    elif rule == words.BY_ENTRY:
        said = f"Lowered by an operator's entry. The sensor shows {speed}."
    elif rule == words.BY_WITHDRAWAL:
        said = f"What raised {LEVELS[event['previous']]} is not borne out. Now {speed}."
    else:
        held = how_long(limits["hold_s"])
        said = f"Down to {speed}; {LEVELS[event['previous']]} has not been needed for {held}."
    has_estimate = level >= YELLOW and not math.isnan(event["failure"]["failure_time"])
    return [said, _estimate(event["failure"])] if has_estimate else [said]


def _for_site(event: Record, worst: str | None) -> list[str]:
    level, reporting = LEVELS[event["value"]], event["reporting"]
    if worst is None:
        return [f"The site stands at {level} by an operator's entry."]
    stations = "station" if reporting == 1 else "stations"
    awaited = f", and {event['awaited']} more awaiting confirmation" if event["awaited"] else ""
    return [
        f"{event['agreeing']} of {reporting} {stations} at {level}{awaited}.",
        f"{worst} is moving {figure(event['motion']['velocity_mm_per_day'])} mm/day.",
    ]


def _for_entry(event: Record) -> list[str]:
    if event["rule"] == rows.DRILL:
        return ["DRILL. This is a test of the alert route, and says nothing about the slope."]
    action, level = rows.INPUT_KINDS[event["rule"]], LEVELS[event["level"]]
    return [f"An entry ({action}) was not applied: it could lower {level}, and was not confirmed."]


def _for_jump(event: Record) -> list[str]:
    jump = event["jump"]
    size = f"{figure(jump['size_mm'])} mm"
    if event["value"]:
        return [
            f"Unconfirmed: a jump of {size} in {how_long(jump['span_s'])}, which is "
            f"{LEVELS[event['value']]} if it is real."
        ]
    outcome = JUMP_OUTCOMES.get(jump["outcome"], "is explained")
    return [f"The jump of {size} at {when(jump['time'])} {outcome}."]


def _for_failure_time(event: Record) -> list[str]:
    speed = f"{figure(event['motion']['velocity_mm_per_day'])} mm/day"
    if not event["value"]:
        return [f"The time of failure is withdrawn: at {speed}, the slope has stopped speeding up."]
    before = f"; the estimate was {when(event['figure'])}" if event["previous"] else ""
    return [_estimate(event["failure"]), f"Moving {speed}{before}."]


def _for_trigger(event: Record, limits: Record) -> list[str]:
    amount, span = figure(event["figure"]), how_long(event["span_s"])
    if event["rule"] == words.DRAWDOWN:
        limit = f"{limits['drawdown_m_per_day']:g} m/day"
        if not event["value"]:
            return [f"The reservoir is no longer falling near {limit}."]
        return [f"The reservoir has fallen {amount} m/day over {span}; the limit is {limit}."]
    storm_mm = limits["rain_alpha"] * (event["span_s"] / HOUR) ** (1 - limits["rain_beta"])
    if event["rule"] == words.FORECAST_RAIN:
        if not event["value"]:
            return ["The time of the storm that was forecast has passed."]
        return [
            f"The forecast has {amount} mm of rain in the {span} to {when(event['last_time'])}; "
            f"the threshold is {figure(storm_mm)} mm."
        ]
    if not event["value"]:
        what = "storm" if event["rule"] == words.INTENSE_RAIN else f"rain of the last {span}"
        return [f"The {what} has eased well below its threshold."]
    limit_mm = storm_mm if event["rule"] == words.INTENSE_RAIN else limits["antecedent_mm"]
    return [f"{amount} mm of rain in {span}; the threshold is {figure(limit_mm)} mm."]


def _for_health(event: Record, names: list[str], level: int, step_s: float) -> list[str]:
    """One sentence for all the stations `names`, with the figures of the first."""
    condition = HEALTH[event["rule"]]
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    who = ", ".join(names[:MOST_NAMED]) + more
    if not event["value"]:
        return [f"{who}: {ENDED[condition]}."]
    said = [f"{who}: {_condition(condition, event, step_s)}."]
    if level >= YELLOW and condition in ("silent", "stuck", "possible_loss"):
        said.append(f"The level stays {LEVELS[level]}, and the slope may have taken the sensor.")
    return said


def _condition(condition: str, event: Record, step_s: float) -> str:
    size, last_time = figure(event["figure"]), event["last_time"]
    match condition:
        case "silent" if math.isinf(last_time):
            return "silent, with no valid reading ever"
        case "silent":
            return f"silent, with no valid reading since {when(last_time)}"
        case "stuck":
            return "stuck, repeating one value exactly"
        case "noisy":
            return f"noisy, at {size} mm, over three times the usual"
        case "jumpy":
            return f"jumping by {figure(event['step']['returned_mm'])} mm and back, again and again"
        case "possible_loss":
            return "possibly lost, after a drop to zero, the end of its range or a flat line"
        case "clock_wrong":
            return f"clock wrong by {how_long(event['figure'])}; its readings are set aside"
        case "too_sparse":
            return (
                f"a reading every {how_long(event['span_s'])} is too sparse for forecasts every "
                f"{how_long(step_s)}; a step of {step_for(event['span_s'])} would serve. "
                "Alerts go on"
            )
        case "rezeroed":
            return f"re-zeroed by {size} mm; the series is corrected"
        case "stepped_back":
            return (
                f"stepped {size} mm against its direction of movement, and may have been disturbed"
            )
        case "conflict":
            return f"sent a second value ({event['figure']:g} mm) for one time; the first stands"
        case "shared_fault":
            return "all jumped against their direction at once; check the base station or logger"
    return "not in the settings, so judged by defaults; is a name misspelt?"


def _estimate(failure: Record) -> str:
    return (
        f"Inverse velocity points to failure about {when(failure['failure_time'])} "
        f"(earliest {when(failure['earliest'])}, latest {when(failure['latest'])})."
    )
