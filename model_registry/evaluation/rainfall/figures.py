"""The paper's Figures 4 to 9."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, PercentFormatter

from model_registry.evaluation.plots import COLOURS, GREY, picture
from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.forecasters import Forecaster
from model_registry.evaluation.rainfall.scoring import (
    MEASURES,
    NEGLIGIBLE_MM,
    Forecasts,
    Outcomes,
    site_means,
)
from model_registry.evaluation.report import Picture
from stream_ops.compiled import Array
from stream_ops.grouping import GROUPS

_MOST_CURVES = 40
_COURSE_ORIGINS = 120
_COLOUR_OF = {
    names.BASELINE: GREY,
    **dict(zip((names.SINGLE, names.FULL, names.GROUPED, names.STATIC), COLOURS, strict=False)),
}


def group_curves(curves_mm: Array, groups: Array) -> Picture:
    """`curves_mm` has a weekly curve for each station."""

    def draw(panels: list[Axes]) -> None:
        for index, (panel, group) in enumerate(zip(panels, GROUPS, strict=True)):
            members = curves_mm[groups == index]
            shown = members[:: len(members) // _MOST_CURVES + 1]
            for curve_mm in shown:
                week = np.flatnonzero(np.isfinite(curve_mm))
                rising_mm = curve_mm[week] * np.copysign(1, -curve_mm[week[0]])
                share = (rising_mm - rising_mm.min()) / max(np.ptp(rising_mm), NEGLIGIBLE_MM)
                faint = 0.35 if len(shown) > 10 else 0.9
                panel.plot(week - len(curve_mm) + 1, share, color=COLOURS[index], alpha=faint, lw=1)
            panel.set(title=f"{group} ({len(members):,})", xlabel="Weeks before the origin")
            panel.set(xlim=(-curves_mm.shape[1], 1), ylim=(-0.03, 1.03))
        panels[0].set_ylabel("Displacement, scaled")

    caption = (
        f"Figure 4. The stations of each group, up to {_MOST_CURVES} of them: the year before an "
        "origin that was scored, turned to rise and not denoised."
    )
    return picture(caption, draw, columns=len(GROUPS))


def box_plots(
    caption: str, scores: pl.DataFrame, shown: Sequence[Forecaster], measure: str
) -> Picture:
    means = site_means(scores, shown).with_columns(pl.col(measure).clip(NEGLIGIBLE_MM))
    leads = means["lead"].unique(maintain_order=True)
    models = list(dict.fromkeys(one.model for one in shown))
    places = [place + 0.8 * models.index(one.model) for place, one in enumerate(shown)]
    centres = [
        np.mean([x for x, one in zip(places, shown, strict=True) if one.model == model])
        for model in models
    ]

    def draw(panels: list[Axes]) -> None:
        for panel, lead in zip(panels, leads, strict=True):
            for place, one in zip(places, shown, strict=True):
                panel.boxplot(
                    means.filter(lead=lead, **one._asdict())[measure].to_numpy(),
                    positions=[place],
                    widths=0.75,
                    whis=(5, 95),
                    showfliers=False,
                    patch_artist=True,
                    boxprops={"facecolor": _COLOUR_OF[one.training]},
                    medianprops={"color": "black"},
                    label=one.training,
                )
            panel.set(yscale="log", ylabel=f"{MEASURES[measure]} at {lead}, mm")
            panel.set_xticks(centres, [model.replace(" ", "\n") for model in models])
            panel.grid(False, axis="x")
            _plain_log_labels(panel)

    return picture(caption, draw, rows=len(leads), row_inches=2.1)


def _plain_log_labels(panel: Axes) -> None:
    low, high = panel.get_ylim()
    marks = (1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
    panel.yaxis.set_major_locator(LogLocator(subs=marks))
    panel.yaxis.set_major_formatter("{x:g}")
    panel.minorticks_off()


def course(outcomes: Outcomes, forecasts: Forecasts, shown: Sequence[Forecaster]) -> Picture:
    """The station that moved most, around the time that it did."""
    lead, moved_mm = list(outcomes.leads)[-1], outcomes.moved_mm[:, -1]
    origins = outcomes.origins.with_row_index().with_columns(mm=np.nan_to_num(np.abs(moved_mm)))
    busiest = origins.filter(pl.sum("mm").over("site", "station").pipe(lambda mm: mm == mm.max()))
    site, station = busiest.select("site", "station").row(0)
    own = busiest.filter(site=site, station=station).sort("time_s")
    peak = int(own["mm"].to_numpy().argmax())
    own = own.slice(
        max(min(peak - _COURSE_ORIGINS // 2, len(own) - _COURSE_ORIGINS), 0), _COURSE_ORIGINS
    )
    index, time = own["index"].to_numpy(), own["time_s"].to_numpy().astype("M8[s]")

    def draw(panels: list[Axes]) -> None:
        [panel] = panels
        panel.plot(time, moved_mm[index], "k.-", lw=1, ms=4, label="Measured", zorder=3)
        for one in shown:
            panel.plot(time, forecasts[one][index, -1, 1], lw=1.2, label=str(one))
        panel.set(xlabel="Origin, UTC", ylabel=f"Movement in the next {lead}, mm")

    caption = f"Figure 7. Forecasts for the station that moved most: {site}, {station}."
    return picture(caption, draw, row_inches=3.6)


def attention_lines(attention: pl.DataFrame) -> Picture:
    def draw(panels: list[Axes]) -> None:
        [panel] = panels
        for (group,), own in attention.group_by("group", maintain_order=True):
            colour = COLOURS[GROUPS.index(group)]
            panel.plot(own["days_before"], own["times_even"], color=colour, label=group)
        panel.axhline(1, color=GREY, lw=1, ls="--")
        panel.set(xlabel="Days before the origin", ylabel="Attention, as a multiple of even")
        panel.set_ylim(0, 1.2 * attention["times_even"].to_numpy().max())

    return picture("Figure 8. Where each group's TFT looks, averaged over origins.", draw)


def importance_bars(caption: str, importance: pl.DataFrame) -> Picture:
    groups = importance.sort("weight", maintain_order=True).partition_by("group", as_dict=True)
    present = [group for group in GROUPS if (group,) in groups]

    def draw(panels: list[Axes]) -> None:
        for panel, group in zip(panels, present, strict=True):
            own = groups[group,]
            panel.barh(own["variable"], own["weight"], color=COLOURS[GROUPS.index(group)])
            panel.set(title=group, xlim=(0, 1.05 * importance["weight"].to_numpy().max()))
            panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            panel.grid(False, axis="y")

    height = 0.7 + 0.2 * importance["variable"].n_unique()
    return picture(caption, draw, columns=len(present), row_inches=height)
