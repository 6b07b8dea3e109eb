"""Running the reservoir study, and writing it up."""

from itertools import product

import numpy as np
import polars as pl

from model_registry.evaluation.metrics import mae, rmse
from model_registry.evaluation.report import Block, Report, Section, Table, lowest
from model_registry.evaluation.reservoir.cases import Case, cases_of, default_split_s
from model_registry.evaluation.reservoir.pictures import (
    forecast_picture,
    record_picture,
    selection_picture,
)
from model_registry.evaluation.reservoir.protocols import PROTOCOLS, whole_trend_mm
from model_registry.evaluation.reservoir.results import INCREMENTS, NO_MOVEMENT, Result
from model_registry.training.family import Progress, Recipe
from model_registry.training.history import History, iso
from model_registry.training.networks import FittedNetwork
from model_registry.training.reservoir.examples import by_site, examples_until
from model_registry.training.reservoir.increments import IncrementNetwork
from model_registry.training.reservoir.pairing import PAIRINGS
from model_registry.training.reservoir.selection import SELECTIONS
from stream_ops.errors import UserError
from stream_ops.monthly.factors import FACTORS

_HEADINGS = {
    "algorithm": "Model",
    "selection": "Selection",
    "rmse_mm": "RMSE, mm",
    "rmse_cov": "CoV of RMSE",
    "mae_mm": "MAE, mm",
    "mae_cov": "CoV of MAE",
    "r2": "R²",
    "r2_cov": "CoV of R²",
}


def run_study(
    history: History,
    *,
    split_s: float | None,
    runs: int,
    protocols: tuple[str, ...],
    stations: list[str],
    seed: int,
    progress: Progress,
) -> Report:
    if not len(history):
        raise UserError("too few data to study: no station gave a monthly forecast origin")
    split_s = default_split_s(history.windows) if split_s is None else split_s
    cases, notes = cases_of(history.windows, split_s, stations)
    sites, results = by_site(history.windows), []
    for case, protocol in product(cases, protocols):
        problem, forecasts_mm = PROTOCOLS[protocol].pose(case), {}
        with progress(f"{case.name}, {PROTOCOLS[protocol].label}", len(PAIRINGS)) as show:
            for pairing in PAIRINGS:
                forecasts_mm[pairing] = problem.forecasts_mm(pairing, runs, seed)
                show(len(forecasts_mm))
            if protocol == "causal":
                network = IncrementNetwork(examples_until(sites[case.site], split_s), Recipe(seed))
                moved_mm = FittedNetwork({}, network).predict(case.origins)[None, :, 0, 1]
                forecasts_mm[INCREMENTS] = case.origins.rows["base_mm"] + moved_mm
        forecasts_mm[NO_MOVEMENT] = case.displacement_mm[None, case.tested - 1]
        results.append(Result(case, protocol, problem, forecasts_mm))

    opening = (
        f"Forecasts a month ahead, learnt up to {iso(split_s)[:10]} and scored after it. "
        f"Figures are means of {runs} runs. Readings that the cleaner set aside are not scored."
    )
    sections = [_section(case, [each for each in results if each.case is case]) for case in cases]
    legend = pl.DataFrame({"Factor": list(FACTORS), "Meaning": list(FACTORS.values())})
    return Report(
        "Reservoir study",
        [opening, *map(_headline, results), *notes],
        [*sections, Section("Factors", [Table("The twelve candidates.", legend)])],
        {
            table.__name__: pl.concat(map(table, results), how="vertical_relaxed")
            for table in (Result.scores, Result.factors, Result.forecasts)
        },
    )


def _headline(result: Result) -> str:
    errors_mm = dict(zip(result.forecasts_mm, result.scores()["rmse_mm"], strict=True))
    best = min(PAIRINGS, key=errors_mm.__getitem__)
    others = ", ".join(
        f"{each.algorithm.lower()} {errors_mm[each]:.1f}"
        for each in (INCREMENTS, NO_MOVEMENT)
        if each in errors_mm
    )
    return (
        f"{result.case.name}, {PROTOCOLS[result.protocol].label}: the lowest RMSE of the twelve is "
        f"{errors_mm[best]:.1f} mm, by {best}; {others}."
    )


def _section(case: Case, results: list[Result]) -> Section:
    blocks: list[Block] = [record_picture(case)]
    for result in results:
        protocol, sample = PROTOCOLS[result.protocol], result.problem.sample
        scores = result.scores().select(*_HEADINGS).rename(_HEADINGS)
        selected = [", ".join(sample.selected(selection)) for selection in SELECTIONS]
        blocks += [
            Table(
                f"Cumulative displacement over {len(case.tested)} test months: {protocol.label}. "
                f"{protocol.meaning}",
                scores,
                lowest(scores.select("RMSE, mm", "MAE, mm")),
            ),
            *([_trend_sentence(result)] if result.protocol == "paper" else []),
            forecast_picture(result),
            Table(
                f"Factors selected on {len(sample.month)} training months: {protocol.label}. "
                "Where two ways select alike, their results above are the same.",
                pl.DataFrame({"Selection": SELECTIONS, "Factors": selected}),
            ),
            selection_picture(sample),
        ]
    return Section(case.name, blocks)


def _trend_sentence(result: Result) -> str:
    pair = np.stack([whole_trend_mm(result.case)[result.case.tested], result.problem.trend_mm])
    return (
        f"Double exponential smoothing followed the trend with an RMSE of {rmse(*pair):.2f} mm "
        f"and an MAE of {mae(*pair):.2f} mm."
    )
