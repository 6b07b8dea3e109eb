"""The reservoir study's plots."""

import numpy as np
from matplotlib.axes import Axes

from model_registry.evaluation.plots import COLOURS, GREY, picture
from model_registry.evaluation.report import Picture
from model_registry.evaluation.reservoir.cases import Case
from model_registry.evaluation.reservoir.protocols import whole_trend_mm
from model_registry.evaluation.reservoir.results import INCREMENTS, Result
from model_registry.training.reservoir.pairing import FAMILIES, Pairing
from model_registry.training.reservoir.selection import (
    LEAST_GRADE,
    LEAST_MIC,
    SELECTIONS,
    Sample,
)
from stream_ops.compiled import Array
from stream_ops.monthly.factors import FACTORS, TRIGGERS

_HALF_MONTH = np.timedelta64(15, "D")
"""A month's total is drawn at its middle: at its last day, it would read as the next month's."""


def record_picture(case: Case) -> Picture:
    dates, trend_mm = _dates(case.time), whole_trend_mm(case)

    def draw(panels: list[Axes]) -> None:
        whole, level, periodic, rain = panels
        whole.plot(dates, case.displacement_mm, color="black", label="Readings")
        whole.plot(dates, trend_mm, color=COLOURS[1], label="Trend")
        periodic.plot(dates, case.displacement_mm - trend_mm, color="black")
        level.plot(dates, case.level_m)
        rain.bar(dates - _HALF_MONTH, case.rain_mm, width=np.timedelta64(24, "D"))
        titles = ("Displacement, mm", "Reservoir level, m", "Periodic part, mm", "Rain, mm")
        for panel, title in zip(panels, titles, strict=True):
            panel.set_title(title)
            panel.axvspan(dates[case.tested[0] - 1], dates[-1], color=GREY, alpha=0.15, lw=0)

    caption = "The record, split by the Hodrick-Prescott filter. The test months are shaded."
    return picture(caption, draw, 2, 2, 2.1)


def selection_picture(sample: Sample) -> Picture:
    triggers, states = list(FACTORS)[:TRIGGERS], list(FACTORS)[TRIGGERS:]
    tests = (
        ("Maximal information coefficient", triggers, sample.mics, LEAST_MIC),
        ("Grey relational grade", triggers, sample.grades, LEAST_GRADE),
        ("Partial autocorrelation", states, sample.pacf, sample.least_pacf),
    )

    def draw(panels: list[Axes]) -> None:
        for panel, (title, names, values, least) in zip(panels, tests, strict=True):
            panel.bar(names, values, color=np.where(np.abs(values) >= least, COLOURS[0], GREY))
            panel.axhline(least, color="black", linestyle="--", linewidth=1)
            panel.set(title=title, ylim=(0, 1))
        panels[-1].axhline(-sample.least_pacf, color="black", linestyle="--", linewidth=1)
        panels[-1].set_ylim(-1, 1)

    caption = "Selection on the training months. Blue factors pass the dashed threshold."
    return picture(caption, draw, 1, 3, 2.2)


def forecast_picture(result: Result) -> Picture:
    case = result.case
    dates, before_mm = (
        _dates(case.time[case.tested]) - _HALF_MONTH,
        case.displacement_mm[case.tested - 1],
    )

    def draw(panels: list[Axes]) -> None:
        for panel, algorithm in zip(panels, FAMILIES, strict=True):
            for selection, colour, style in zip(
                SELECTIONS, COLOURS, ("-", "--", "-"), strict=False
            ):
                moved_mm = result.forecasts_mm[Pairing(algorithm, selection)] - before_mm
                band = moved_mm.min(axis=0), moved_mm.max(axis=0)
                panel.fill_between(dates, *band, color=colour, alpha=0.15, lw=0)
                panel.plot(dates, moved_mm.mean(axis=0), style, color=colour, label=selection)
            if INCREMENTS in result.forecasts_mm:
                moved_mm = result.forecasts_mm[INCREMENTS][0] - before_mm
                panel.plot(dates, moved_mm, ":", color=COLOURS[3], label=INCREMENTS.algorithm)
            panel.plot(dates, case.observed_mm - before_mm, "k.-", label="Observed")
            panel.set(title=algorithm, ylabel="mm")
            if panel is not panels[0]:
                panel.sharey(panels[0])
        panels[0].autoscale(axis="y")

    caption = "Movement in each test month. A line is the mean of the runs, and a band their range."
    return picture(caption, draw, 2, 2, 2.4)


def _dates(times: Array) -> Array:
    return times.astype("datetime64[s]")
