"""Training, replaying and comparing schedules on a monthly record, as a user would."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from reservoir.made_slope import readings
from typer.testing import CliRunner

from daemon.cli import app
from daemon.offline.trusted import trusted_windows
from daemon.settings import Settings
from model_registry.store import Registry
from model_registry.training.family import Recipe
from model_registry.training.history import collect
from model_registry.training.parity import checked_export
from model_registry.training.reservoir import choice, retrain
from model_registry.training.reservoir.examples import examples_until
from model_registry.training.reservoir.increments import IncrementNetwork
from model_registry.training.reservoir.pairing import PAIRINGS
from stream_ops.errors import UserError
from stream_ops.units import MONTH

MONTHLY = ("--step", "1mo", "--horizon", "1mo")
BAD_MONTH = "2019-03-31"

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def run(*words):
    return CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).output


@pytest.fixture(scope="module", autouse=True)
def less_work():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "PAIRINGS", PAIRINGS[:1])
        patch.setattr(retrain, "_SIMULATION_SHARE", 1 / 60)
        yield


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Five years, with a row in the last that repeats one of the first. Trained on four."""
    folder = tmp_path_factory.mktemp("monthly")
    file, registry, table = folder / "bank.csv", folder / "registry", readings(60)
    repeat = table.filter(time="2015-07-31").with_columns(time=pl.lit(BAD_MONTH))
    young = readings(10, site="young")
    pl.concat([table.filter(pl.col("time") != BAD_MONTH), repeat, young]).sort("time").write_csv(
        file
    )
    said = run("train", file, "--registry", registry, "--until", "2018-12-31", *MONTHLY)
    return SimpleNamespace(file=file, registry=registry, said=said, table=table)


def scenarios(site, *words, until="2018-12-31"):
    common = ("--registry", site.registry, "--site", "bank", "--until", until)
    return run("scenarios", site.file, *common, *words)


def replayed(site, out, file=None):
    run("replay", file or site.file, "--out", out, "--registry", site.registry, *MONTHLY)
    forecasts = pl.read_csv(out / "forecasts.csv").filter(site="bank")
    return forecasts.with_columns(pl.col("time").str.head(10))


def test_a_site_with_enough_history_gets_a_model_and_a_card(site):
    bundle = Registry(site.registry).load("v1")
    assert list(bundle.manifest.site_models) == ["bank"]
    assert "young: not tried" in site.said
    assert bundle.manifest.data.last.startswith("2018-12-31")
    assert "BPNN with MIC-PACF" in bundle.card


def test_the_next_year_is_forecast_well_through_a_bad_row(site, tmp_path):
    truth = site.table.with_columns(moved=pl.col("displacement_mm").diff().over("station"))
    year = replayed(site, tmp_path).join(truth, ["station", "time"]).filter(pl.col("time") > "2019")
    miss_mm = (year["p50_mm"] - year["displacement_mm"]).to_numpy()
    assert year["model"].str.starts_with("v1/").all()
    assert np.linalg.norm(miss_mm) < 0.55 * np.linalg.norm(year["moved"])
    assert np.abs(miss_mm[year["time"] == "2019-04-30"]).max() < 25
    assert year["displacement_mm"].is_between(year["p10_mm"], year["p90_mm"]).mean() > 0.6
    assert '"kind":"movement"' not in (tmp_path / "alerts.jsonl").read_text()


def test_a_plan_in_the_readings_reaches_the_forecast(site, tmp_path):
    table = site.table.filter(pl.col("time") < "2019")
    plan = {
        "site": "bank",
        "time": "2018-12-20",
        "valid_time": "2019-01-31",
        "reservoir_plan_m": 155,
    }
    table.write_csv(tmp_path / "plain.csv")
    pl.concat([table, pl.DataFrame(plan)], how="diagonal").write_csv(tmp_path / "planned.csv")
    plain, planned = (
        replayed(site, tmp_path / name, tmp_path / f"{name}.csv").filter(station="A")
        for name in ("plain", "planned")
    )
    assert planned[:-1].equals(plain[:-1])
    assert planned["p50_mm"][-1] > plain["p50_mm"][-1] + 1
    # The record has no fall like this one, so it is the interval that must allow for it.
    assert planned["p90_mm"][-1] > plain["p90_mm"][-1] + 60


def test_a_live_model_is_not_replaced_on_months_that_it_has_seen(site):
    said = run("train", site.file, "--registry", site.registry, "--until", "2019-01-31", *MONTHLY)
    assert "v1 has seen all but 1 of these months" in said
    assert Registry(site.registry).versions() == ["v1"]


def test_a_short_record_or_a_long_horizon_is_refused(site, tmp_path):
    with pytest.raises(UserError, match=r"needs 24 months.*longest has 16"):
        run("train", site.file, "--registry", tmp_path, "--until", "2016-06-30", *MONTHLY)
    with pytest.raises(UserError, match="reach 12mo at most"):
        run("train", site.file, "--registry", tmp_path, "--step", "1mo", "--horizon", "13mo")


def test_a_pairing_that_wins_serves_its_months_and_hands_over_the_rest(site):
    windows = collect(
        trusted_windows([site.file], Settings(step="1mo"), None), MONTH, 999, 0
    ).windows
    examples, recipe = examples_until(windows), Recipe(effort=10)
    increments = IncrementNetwork(examples, recipe)
    own, paired = (
        choice.fit_site(examples, increments, pairing, 2, recipe) for pairing in (None, PAIRINGS[3])
    )
    checked_export(paired, windows)
    apart_mm = (paired.predict(windows) - own.predict(windows))[..., 1]
    assert np.abs(apart_mm[:, 0] - apart_mm[:, 1]).mean() > 1
    assert np.allclose(apart_mm[:, 1:], apart_mm[:, 1:2], atol=0.01)


def test_a_faster_drawdown_moves_the_slope_more(site, tmp_path):
    held, out = tmp_path / "held.csv", tmp_path / "out.csv"
    held.write_text("\ufeffTime;Reservoir level (m)\n2019-01-15;175,0\n2019-12-31;175,0\n", "utf-8")
    rates = ("--drawdown", "0.2:147", "--drawdown", "0.9:140")
    said = scenarios(site, *rates, "--schedule", held, "--out", out)
    table = pl.read_csv(out)
    for station in "AB":
        moved = dict(table.filter(station=station, months=4)["schedule", "moved_p50_mm"].rows())
        assert moved["held"] <= moved["as usual"] < moved["0.2 m/day to 147 m"]
        assert moved["0.2 m/day to 147 m"] + 10 < moved["0.9 m/day to 140 m"]
    assert (table["moved_p10_mm"] < table["moved_p90_mm"]).all()
    assert said.count("extrapolation") == 1
    assert "0.9 m/day to 140 m goes down to 140.0 m" in said


@pytest.mark.parametrize(
    ("words", "schedule", "message"),
    [
        ([], None, "give a --drawdown"),
        (["--drawdown", "fast"], None, "such as 0.6:145"),
        (["--drawdown", "nan:145"], None, "such as 0.6:145"),
        (["--drawdown", "0:145"], None, "above 0"),
        (["--drawdown", "1:180"], None, "already at 17"),
        (["--drawdown", "1:150:2018-01-01"], None, "begins before"),
        (["--drawdown", "1:150", "--drawdown", "1:150"], None, "two schedules"),
        (["--drawdown", "1:150", "--site", "other"], None, "one of bank, young"),
        (["--drawdown", "1:150", "--site", "young"], None, "no live monthly model of young"),
        ([], "day,level\n2019-02-01,150", "needs the columns"),
        ([], "time,reservoir_level_m\n2019-02-01,low", "line 2: 'low' is not a number"),
        ([], "time,reservoir_level_m\n2019-02-01,150\n2019-02-01,151", "line 3.*two levels"),
        ([], "time,reservoir_level_m\n2017-02-01,150", "ends before"),
        ([], "site,time,reservoir_level_m\nother,2019-02-01,150", "no level for bank"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_cause(site, tmp_path, words, schedule, message):
    if schedule:
        (tmp_path / "plan.csv").write_text(schedule)
        words = ["--schedule", tmp_path / "plan.csv"]
    with pytest.raises(UserError, match=message):
        scenarios(site, *words)
