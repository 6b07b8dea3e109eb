"""A station's latest window as its model read it: attention over time, and variable weights."""

import numpy as np
from pydantic import BaseModel, Field

from daemon.explaining.labels import label_of
from daemon.forecasting.forecaster import Forecaster
from daemon.times import how_long, iso, when
from model_registry.devices import CPU
from model_registry.explanation import EVEN_ATTENTION, can_explain, explain_with
from stream_ops.compiled import Array, Record
from stream_ops.windows import WINDOW_STEPS

STEPS_TO_A_PERIOD = 4
_LATEST_PERIODS = 3


class Period(BaseModel):
    start_s_ago: float = Field(description="Before the origin.")
    end_s_ago: float
    attention: float = Field(description="Its share of the attention given to the past.")
    even_attention: float = Field(description="What a model with no preference would give it.")
    movement_mm: float | None
    rain_mm: float | None


class Weight(BaseModel):
    name: str
    label: str
    weight: float


class Account(BaseModel):
    site: str
    station: str
    origin: str | None = None
    model: str | None = None
    family: str | None = None
    summary: list[str] = Field(description="Sentences. They say why, if the lists are empty.")
    periods: list[Period] = Field(default=[], description="Oldest first.")
    static: list[Weight] = Field(default=[], description="Heaviest first. They add up to 1.")
    past: list[Weight] = []
    future: list[Weight] = []


def account_of(forecaster: Forecaster, number: int, site: str, station: str) -> Account:
    if not (latest := forecaster.latest(number)):
        return Account(site=site, station=station, summary=["There is no forecast to explain yet."])
    windows, predictor = latest
    window, index = windows.rows[0], int(predictor.models_of(windows)[0])
    graph, name = predictor.graphs[CPU][index], predictor.model_names[index]
    account = Account(
        site=site,
        station=station,
        origin=iso(window["time"]),
        model=name,
        family=graph.model.family,
        summary=[],
    )
    if forecaster.state["outlook"]["record"]["has_fallen_back"][number : number + 1].any():
        account.summary = [
            f"Extrapolation forecasts here, because {name} has done worse. It carries on the "
            "recent pace, and weighs nothing else."
        ]
    elif not can_explain(graph.session):
        account.summary = [
            f"{name} forecasts here, and is of the family {graph.model.family}. Only a Temporal "
            "Fusion Transformer (tft) reports what it weighed."
        ]
    else:
        found = explain_with(graph.session, windows)
        account.periods = _periods(window, found.attention[0], windows.step_s)
        account.static, account.past, account.future = (_ranked(each, window) for each in found[1:])
        account.summary = _summary(account, float(window["time"]))
    return account


def _periods(window: Record, attention: Array, step_s: float) -> list[Period]:
    levels_mm = window["displacement_mm"].astype(float)
    levels_mm[-1] += window["jump_mm"]
    series = attention, EVEN_ATTENTION, np.diff(levels_mm, prepend=np.nan), window["rain_mm"]
    starts = range(WINDOW_STEPS, 0, -STEPS_TO_A_PERIOD)
    parts = (each.reshape(-1, STEPS_TO_A_PERIOD) for each in series)
    return [
        Period(
            start_s_ago=start * step_s,
            end_s_ago=(start - STEPS_TO_A_PERIOD) * step_s,
            attention=round(float(shares.sum()), 4),
            even_attention=round(float(even.sum()), 4),
            movement_mm=_total(moves_mm),
            rain_mm=_total(rain_mm),
        )
        for start, shares, even, moves_mm, rain_mm in zip(starts, *parts, strict=True)
    ]


def _total(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return round(float(known.sum()), 3) if len(known) else None


def _ranked(weights: dict[str, Array], window: Record) -> list[Weight]:
    read = [
        Weight(name=name, label=label_of(name, window), weight=round(float(weight[0]), 4))
        for name, weight in weights.items()
        if weight[0] > 0
    ]
    return sorted(read, key=lambda each: -each.weight)


def _summary(account: Account, origin: float) -> list[str]:
    latest = account.periods[-_LATEST_PERIODS:]
    past, future, static = (
        f"{first.label} ({100 * first.weight:.0f} %)"
        for first, *_ in (account.past, account.future, account.static)
    )
    return [
        f"{account.model}, a Temporal Fusion Transformer, read the "
        f"{how_long(account.periods[0].start_s_ago)} up to {when(origin)}, and gave "
        f"{100 * sum(each.attention for each in latest):.0f} % of its attention to the last "
        f"{how_long(latest[0].start_s_ago)}. With no preference it would give "
        f"{100 * sum(each.even_attention for each in latest):.0f} %.",
        f"It weighed most: in the past, {past}; ahead, {future}; of the slope, {static}.",
        "Weights say what the model looked at. They do not show what moves the slope.",
    ]
