"""The paper's findings, each as the paired tests that would bear it out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import rankdata

from model_registry.evaluation.metrics import SIGNIFICANCE, wilcoxon_p
from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.forecasters import FULL, GROUPED, SINGLE, STATIC, Forecaster
from model_registry.evaluation.rainfall.scoring import MEASURES, site_means, typical_ratio
from stream_ops.grouping import GROUPS

ALL, UNCLEAR = "all", "unclear"
FEWEST_PAIRS = 8
"""With fewer, even a win in every pair has p above 0.01."""


class Comparison(NamedTuple):
    ours: Forecaster
    theirs: Forecaster
    group: str = ALL


class Claim(NamedTuple):
    text: str
    paper_says: str
    comparisons: list[Comparison]


def _within(families: tuple[str, ...], ours: str, theirs: str) -> list[Comparison]:
    return [Comparison(Forecaster(name, ours), Forecaster(name, theirs)) for name in families]


def claims(has_attributes: bool) -> list[Claim]:
    """Without attributes, the grouped models stand for their families."""
    best = STATIC if has_attributes else GROUPED
    plain, tft = names.PLAIN_FAMILIES, Forecaster(names.TFT, best)
    [static_tft] = _within((names.TFT,), STATIC, GROUPED)
    return [
        Claim("Full training beats single-slope", "yes", _within(plain, FULL, SINGLE)),
        Claim("Grouped training beats single-slope", "yes", _within(plain, GROUPED, SINGLE)),
        Claim("Grouped training beats full", "yes", _within(names.FAMILIES, GROUPED, FULL)),
        Claim(
            "Attributes help SVR, XGBoost and LSTM", "not shown", _within(plain, STATIC, GROUPED)
        ),
        Claim("Attributes help the TFT", "yes", [static_tft]),
        Claim(
            "Attributes help the TFT in each group",
            "yes",
            [static_tft._replace(group=group) for group in GROUPS],
        ),
        Claim(
            "The TFT beats the other families",
            "yes",
            [Comparison(tft, Forecaster(name, best)) for name in plain],
        ),
        *(
            Claim(f"The TFT beats {words}", "", [Comparison(tft, rival)])
            for rival, words in names.BASELINES.items()
        ),
        Claim(
            "Control: the TFT beats itself with another seed",
            "",
            _within((names.TFT,), names.RESEEDED, GROUPED),
        ),
    ]


_TEST = {
    **dict.fromkeys(("claim", "forecaster", "against", "group", "measure", "lead"), pl.String),
    "pairs": pl.Int64,
    "error_ratio": pl.Float64,
    "p": pl.Float64,
    "result": pl.String,
}


def paired_tests(scores: pl.DataFrame, claimed: list[Claim]) -> pl.DataFrame:
    """A row for each comparison that has scores, at each measure and lead."""
    rows = [
        (claim.text, str(comparison.ours), str(comparison.theirs), comparison.group, *test)
        for claim in claimed
        for comparison in claim.comparisons
        for test in _tests(scores, comparison)
    ]
    return pl.DataFrame(rows, _TEST, orient="row")


def _tests(scores: pl.DataFrame, comparison: Comparison) -> Iterator[tuple[object, ...]]:
    if comparison.group != ALL:
        scores = scores.filter(group=comparison.group)
    means = site_means(scores, comparison[:2])
    ours, theirs = (means.filter(**one._asdict()).drop(one._fields) for one in comparison[:2])
    unit = [name for name in ours.columns if name not in MEASURES]
    paired = ours.join(theirs, unit, maintain_order="left")
    for measure, label in MEASURES.items():
        other = f"{measure}_right"
        for (lead,), pairs in paired.group_by("lead", maintain_order=True):
            p = wilcoxon_p(pairs[measure], pairs[other])
            ratio = pairs.select(typical_ratio(measure, other)).item()
            # The side is the test's own, which the ratio of the errors can contradict.
            excess_mm = (pairs[measure] - pairs[other]).to_numpy()
            side = "worse" if np.sign(excess_mm) @ rankdata(np.abs(excess_mm)) > 0 else "better"
            yield label, lead, len(pairs), ratio, p, side if p < SIGNIFICANCE else UNCLEAR


def findings(tests: pl.DataFrame, claimed: list[Claim]) -> pl.DataFrame:
    rows = []
    for claim in claimed:
        own = tests.filter(claim=claim.text)
        counts = [len(own.filter(result=result)) for result in ("better", UNCLEAR, "worse")]
        can_tell = bool((own["pairs"] >= FEWEST_PAIRS).any())
        answer = _answer(*counts) if can_tell else "too few data" if len(own) else "not tested"
        ratio = own.select(pl.col("error_ratio").log().mean().exp()).item()
        rows.append((claim.text, claim.paper_says, answer, ratio, *counts))
    columns = ["claim", "paper", "here", "error_ratio", "better", "unclear", "worse"]
    return pl.DataFrame(rows, columns, schema_overrides={"error_ratio": pl.Float64}, orient="row")


def _answer(better: int, unclear: int, worse: int) -> str:
    if better and worse:
        return "mixed"
    if better:
        return "yes" if better > unclear else "in part"
    if worse:
        return "no, worse" if worse > unclear else "worse in part"
    return "not shown"
