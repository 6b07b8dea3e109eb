import numpy as np
import polars as pl
import pytest

from model_registry.evaluation.rainfall.comparisons import Claim, Comparison, findings, paired_tests
from model_registry.evaluation.rainfall.forecasters import NO_MOVEMENT, Forecaster
from model_registry.evaluation.rainfall.periods import reported_leads
from model_registry.evaluation.rainfall.scoring import Outcomes, averages, scores_by
from stream_ops.grid import Span

OURS, THEIRS = Forecaster("A", "grouped"), Forecaster("A", "full")


def scored(sites, moved_mm, ours_mm, theirs_mm):
    """A station for each of `sites`, with one origin and one lead."""
    origins = pl.DataFrame({"site": list(map(str, sites)), "group": "constant"})
    origins = origins.with_columns(station=pl.row_index().cast(str))
    forecasts = {
        who: np.multiply(middle_mm, np.ones((3, 1, len(sites)))).T
        for who, middle_mm in {OURS: ours_mm, THEIRS: theirs_mm, NO_MOVEMENT: 0}.items()
    }
    return scores_by([], Outcomes(origins, {"1d": 1}, np.reshape(moved_mm, (-1, 1))), forecasts)


def test_a_site_counts_once_and_only_where_every_forecaster_answered():
    scores = scored("aabc", [2.0, 6, 100, 1000], [1, 3, 92, 0], [0, 0, 0, np.nan])
    ours = averages(scores, [OURS, THEIRS]).row(0, named=True)
    # Site a errs by (1 + 3) / 2 of 4 mm, and site b by 8 of 100.
    assert (ours["sites"], ours["rmse_mm"]) == (2, 5)
    assert ours["rmse_ratio"] == pytest.approx((0.5 * 0.08) ** 0.5)


SIZES = np.arange(1.0, 13)


@pytest.mark.parametrize(
    ("ours_mm", "answer"),
    [
        (0.9 * SIZES, "yes"),
        (1.1 * SIZES, "no, worse"),
        (SIZES * np.resize([0.9, 1.1], 12), "not shown"),
        (SIZES, "not shown"),
        (0.1 * SIZES[:7], "too few data"),
        (np.nan * SIZES, "not tested"),
    ],
)
def test_a_claim_holds_only_if_its_tests_are_significant_in_its_favour(ours_mm, answer):
    sites = range(len(ours_mm))
    scores = scored(sites, np.zeros(len(sites)), ours_mm, SIZES[sites])
    claimed = [Claim("Ours is better", "yes", [Comparison(OURS, THEIRS)])]
    assert findings(paired_tests(scores, claimed), claimed)["here"].item() == answer


@pytest.mark.parametrize(
    ("step", "leads", "expected"),
    [
        ("6h", 12, {"1d": 4, "2d": 8, "3d": 12}),
        ("1d", 7, {"1d": 1, "2d": 2, "3d": 3, "7d": 7}),
        ("1h", 6, {"2h": 2, "4h": 4, "6h": 6}),
        ("7d", 1, {"7d": 1}),
        ("3mo", 2, {"3mo": 1, "6mo": 2}),
    ],
)
def test_the_leads_are_the_papers_where_the_grid_has_them(step, leads, expected):
    assert reported_leads(Span.parse(step), leads) == expected
