"""What was studied and what was left out, in sentences."""

import numpy as np
import polars as pl

from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.fits import Fits
from model_registry.evaluation.rainfall.forecasters import Forecaster
from model_registry.evaluation.rainfall.periods import Periods
from model_registry.training.history import iso
from stream_ops.grid import Span
from stream_ops.grouping import GROUPS


def summary(
    periods: Periods, fits: Fits, averages: pl.DataFrame, step: Span, spell: Span | None
) -> list[str]:
    origins, training = periods.outcomes.origins, periods.training.windows.rows
    sites, stations = origins["site"].n_unique(), origins.n_unique(["site", "station"])
    sentences = [
        f"Models learnt from {len(training):,} origins up to {iso(periods.split_s)}, at a step of "
        f"{step}, in {sum(fit.cpu_s for fit in fits.log) / 60:.1f} minutes of CPU. They were "
        f"scored on {len(origins):,} later ones, up to {iso(periods.scored.rows['time'].max())}. "
        f"Sites scored: {sites:,}. Stations: {stations:,}.",
        _best(averages, list(periods.outcomes.leads)[-1]),
    ]
    if absent := len(periods.scored.stations) - stations:
        sentences.append(
            f"Stations not scored: {absent:,}. They have too few readings after the split, or "
            "are not on this step."
        )
    if not fits.sites:
        sentences.append(
            "Single-slope training was left out: it needs records from two sites before the split, "
            "and one of them after it."
        )
    elif len(fits.sites) < sites:
        sentences.append(
            f"Single-slope models were fitted for {len(fits.sites):,} of the {sites:,} sites, and "
            "are compared there. The others have too short a record, or were not drawn in the "
            "time given."
        )
    for group in GROUPS:
        if group not in fits.groups:
            sentences.append(f"No scored origin is in the {group} group.")
        elif not fits.groups[group].is_enough:
            sentences.append(
                f"The {group} group has too few examples, so a model of all origins serves it."
            )
    if not fits.has_attributes:
        sentences.append(
            "Static attributes were left out: none is given that differs between sites."
        )
    if np.isnan(training["rain_mm"]).all():
        sentences.append("There is no rain on record, so the models did without it.")
    elif np.isnan(periods.scored.rows["rain_ahead_mm"]).all():
        sentences.append(
            "There are no rain forecasts on record, and observed rain did not stand in for them."
        )
    if spell:
        sentences.append(
            f"There are too few sites to pair, so the tests pair each site's spells of {spell}. "
            "Spells of one slope are not independent: read p as a guide."
        )
    return sentences


def _best(averages: pl.DataFrame, lead: str) -> str:
    whole = averages.filter(~pl.col("training").is_in([names.SINGLE, names.RESEEDED]), lead=lead)
    ratios = {
        Forecaster(*who): ratio
        for *who, ratio in whole.select(*Forecaster._fields, "rmse_ratio").rows()
    }
    best = min((who for who in ratios if who not in names.BASELINES), key=ratios.__getitem__)
    return (
        f"RMSE at {lead} at a typical site, as a share of that of no movement: {ratios[best]:.2f} "
        f"for the best model ({best}), {ratios[names.CONSTANT_VELOCITY]:.2f} for constant velocity "
        f"and {ratios[names.STARTER]:.2f} for the starter bundle."
    )
