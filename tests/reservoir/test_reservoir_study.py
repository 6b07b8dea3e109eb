"""The reservoir study, and which of its protocols looks ahead."""

import numpy as np
import polars as pl
import pytest
from reservoir.made_slope import readings
from typer.testing import CliRunner

from daemon.cli import app
from daemon.offline.history import windows_of_table
from daemon.settings import Settings
from daemon.times import parse_time
from model_registry.evaluation.reservoir import study
from model_registry.evaluation.reservoir.cases import cases_of
from model_registry.evaluation.reservoir.protocols import PROTOCOLS
from model_registry.training.family import Recipe
from model_registry.training.history import collect
from model_registry.training.reservoir import networks
from stream_ops.errors import UserError
from stream_ops.units import MONTH

SPLIT = parse_time("2017-12-31")


def cases(table, names=("A",), split=SPLIT):
    table = table.with_columns(pl.col("time").str.to_datetime(time_zone="UTC"))
    windows = collect(windows_of_table(table, Settings(step="1mo")), MONTH, 999, 0).windows
    return cases_of(windows, split, list(names))


@pytest.mark.parametrize(("protocol", "looks_ahead"), [("causal", False), ("paper", True)])
def test_only_the_papers_protocol_is_changed_by_the_future(protocol, looks_ahead):
    table = readings(60)
    values = pl.col("displacement_mm", "rainfall_mm", "reservoir_level_m")
    other = table.with_columns(values + 5 * (pl.col("time") >= "2018-06-30"))
    first, second = (PROTOCOLS[protocol].pose(cases(each)[0][0]) for each in (table, other))
    for part in (lambda p: p.sample.periodic, lambda p: p.factors[:6], lambda p: p.trend_mm[:6]):
        assert np.array_equal(part(first), part(second), equal_nan=True) != looks_ahead


def test_a_spike_is_bridged_and_not_scored():
    is_bad = pl.col("time") == "2019-03-31"
    (case,), _ = cases(readings(60).with_columns(pl.col("displacement_mm") - 500 * is_bad))
    assert len(case.tested) == 23
    assert np.diff(case.displacement_mm).min() > -10


@pytest.mark.parametrize(
    ("names", "split", "message"),
    [(["C"], SPLIT, "no monthly readings of C"), ([], 0, "needs 24"), ([], 2e9, "and 6 after")],
)
def test_a_study_with_nothing_to_score_is_refused(names, split, message):
    with pytest.raises(UserError, match=message):
        cases(readings(60), names, split)


def test_evaluate_writes_the_table_and_the_factors_under_both_protocols(tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "DRILL", networks.DRILL._replace(batches=30))
    monkeypatch.setattr(study, "Recipe", lambda seed: Recipe(seed, effort=10))
    readings(60, site="<b>bank").write_csv(tmp_path / "bank.csv")
    words = [tmp_path / "bank.csv", "--out", tmp_path / "out", "--runs", 2, "--station", "B"]
    said = CliRunner().invoke(app, ["evaluate", *map(str, words)], catch_exceptions=False).output
    assert "looks ahead" in said
    scores = pl.read_csv(tmp_path / "out/scores.csv")
    for protocol in PROTOCOLS:
        own = scores.filter(protocol=protocol)
        twelve, still = own.filter(runs=2), own.filter(algorithm="No movement")["rmse_mm"].item()
        assert len(twelve) == 12
        assert twelve["rmse_mm"].median() < 0.8 * still
        assert twelve["rmse_cov"].max() > 0
    assert len(pl.read_csv(tmp_path / "out/factors.csv")) == 24
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<img") == 5
    assert "<b>bank" not in page
