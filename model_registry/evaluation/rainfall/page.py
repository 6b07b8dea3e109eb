"""The sections of the study's report. Tables and figures have the paper's numbers."""

from typing import NamedTuple

import polars as pl

from model_registry.evaluation.rainfall import figures, interpretation
from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.comparisons import ALL
from model_registry.evaluation.rainfall.fits import SEARCH
from model_registry.evaluation.rainfall.forecasters import (
    BASELINES,
    FULL,
    GROUPED,
    SINGLE,
    STATIC,
    TFT,
    Forecaster,
)
from model_registry.evaluation.rainfall.periods import Periods
from model_registry.evaluation.rainfall.scoring import Forecasts, averages
from model_registry.evaluation.rainfall.tables import errors_table, tests_table
from model_registry.evaluation.report import Block, Section, Table
from stream_ops.grouping import GROUPS

_CELLS = (
    "The ratio of the errors, with the Wilcoxon test's p in brackets. Where p is below 0.01, the "
    "word is the test's side: it goes by ranks, so the ratio can lean the other way."
)
_RELATIVE = (
    "The same as a ratio to no movement: the geometric mean, in which every site counts alike."
)


class Results(NamedTuple):
    periods: Periods
    forecasts: Forecasts
    paired: pl.DataFrame
    """The scores that the tests pair: by spell, if sites are few."""
    findings: pl.DataFrame
    averages: pl.DataFrame
    scores: pl.DataFrame
    tests: pl.DataFrame
    attention: pl.DataFrame
    importance: pl.DataFrame
    fits: pl.DataFrame

    def trained(self, *ways: str) -> list[Forecaster]:
        wanted = (Forecaster(model, way) for model in names.FAMILIES for way in ways)
        return [one for one in wanted if one in self.forecasts]


def sections(results: Results) -> list[Section]:
    return [
        Section("Findings", _findings(results)),
        Section("Grouped training", _grouping(results)),
        Section("Families and attributes", _attributes(results)),
        Section("By group", _by_group(results)),
        Section("Inside the TFT", _interpretation(results)),
        Section("Method", _method(results)),
    ]


def _findings(results: Results) -> list[Block]:
    rows = results.findings.rename(lambda name: name.replace("_", " "))
    caption = (
        "The paper's claims and ours. The last three columns count paired tests at p below 0.01, "
        "one for each model, measure and lead. An error ratio below 1 favours the claim. Where "
        "the control differs as much as a claim does, chance in training can explain the claim."
    )
    return [Table(caption, rows)]


def _grouping(results: Results) -> list[Block]:
    shown = [*results.trained(SINGLE, FULL, GROUPED), *BASELINES]
    means, periods = averages(results.scores, shown), results.periods
    # Each station as it last stood while in the group that it is reported under.
    origins = periods.outcomes.origins.with_row_index()
    origins = origins.filter(pl.col("group") == pl.Series(GROUPS).gather(periods.groups))
    last = origins.unique(["site", "station"], keep="last", maintain_order=True)["index"].to_numpy()
    curves_mm = periods.scored.curves[periods.scored.rows["curve"][last]]
    tests = results.tests.filter(pl.col("claim").str.contains("training beats"))
    unit = "site and spell" if "spell" in results.paired.columns else "site"
    boxes = f"by {unit}. Boxes hold the middle half, and whiskers nine in ten."
    return [
        figures.group_curves(curves_mm, periods.groups[last]),
        errors_table(
            "Table 7. Mean error over sites in mm, without attributes. Each model's best is bold.",
            means,
            "model",
        ),
        errors_table(_RELATIVE, means, "model", relative=True),
        tests_table(f"Table 8. {_CELLS}", tests, ["forecaster", "against"]),
        figures.box_plots(f"Figure 5. RMSE {boxes}", results.paired, shown, "rmse_mm"),
        figures.box_plots(f"Figure 6. MERDP {boxes}", results.paired, shown, "merdp_mm"),
    ]


def _attributes(results: Results) -> list[Block]:
    means = averages(results.scores, [*results.trained(GROUPED, STATIC), *BASELINES])
    tests = results.tests.filter(
        pl.col("forecaster").str.contains_any([STATIC, names.RESEEDED])
        | pl.col("claim").str.starts_with("The TFT"),
        group=ALL,
    )
    best = results.trained(GROUPED, STATIC)[-1]
    lines = [
        best,
        *(one for one in results.trained(SINGLE, FULL, GROUPED) if one.model == names.LSTM),
        names.STARTER,
        names.CONSTANT_VELOCITY,
    ]
    return [
        errors_table("Table 9. Mean error over sites in mm. The best is bold.", means, None),
        errors_table(_RELATIVE, means, None, relative=True),
        tests_table(f"Table 10. {_CELLS}", tests, ["forecaster", "against"]),
        figures.course(results.periods.outcomes, results.forecasts, lines),
    ]


def _by_group(results: Results) -> list[Block]:
    shown = [
        *(one for one in results.trained(FULL, GROUPED, STATIC) if one.model == TFT),
        *BASELINES,
    ]
    means = pl.concat(
        averages(results.scores.filter(group=group), shown).with_columns(group=pl.lit(group))
        for group in GROUPS
    )
    caption = "Table 11. Mean error over sites in mm. A station is in the group it had longest."
    blocks: list[Block] = [
        errors_table(caption, means, "group"),
        errors_table(_RELATIVE, means, "group", relative=True),
    ]
    if len(tests := results.tests.filter(pl.col("group") != ALL)):
        caption = f"Table 12. The TFT with attributes against the TFT without. {_CELLS}"
        blocks.append(tests_table(caption, tests, ["group"]))
    return blocks


def _interpretation(results: Results) -> list[Block]:
    captions = {
        interpretation.STATIC: "Figure 9. The TFT's selection among the attributes.",
        interpretation.PAST: "The TFT's selection among its past inputs.",
    }
    return [
        "These are the network's weights, and not causes. They can change with the seed.",
        figures.attention_lines(results.attention),
        *(
            figures.importance_bars(caption, weights)
            for kind, caption in captions.items()
            if len(weights := results.importance.filter(kind=kind))
        ),
    ]


def _method(results: Results) -> list[Block]:
    spent = results.fits.group_by("model", "training", maintain_order=True).agg(
        fits=pl.len(),
        **{"CPU-seconds": pl.sum("cpu_s")},
        settings=pl.when(pl.first("training") == SEARCH)
        .then(pl.first("settings"))
        .otherwise(pl.lit("")),
    )
    return [
        "After Short-Term Displacement Prediction of Rainfall-Induced Landslides Through the "
        "Integration of Static and Dynamic Factors: A Case Study of China (Water 17, 2882).",
        "Every forecast is made from the window that the daemon would have had. Models, tuning, "
        "denoising and the groups' centroids see nothing after the split. The middle forecast is "
        "scored against readings that are cleaned of faults, but neither denoised nor filled. A "
        "site's error is the mean of its stations'.",
        "MERDP is the RMSE of the forecasts during which a station moved at a speed v or faster, "
        "averaged over v from the station's 10th percentile to its highest. Constant velocity "
        "keeps the pace of the last horizon. The starter is the bundle that slopewatch ships, "
        "which was trained on simulated slopes.",
        Table("What was fitted. Each family's settings were searched once, on all sites.", spent),
    ]
