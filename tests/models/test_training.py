import importlib.util
import json
import time

import numpy as np
import polars as pl
import pytest
from models.made_windows import DAY, windows_ending
from running import Server, eventually, slopewatch

from daemon.commands.history import load_history
from daemon.commands.train import train
from daemon.progress import progress_bar
from daemon.service.database import reading_file
from daemon.settings_file import load_settings
from daemon.times import parse_time
from model_registry.bundle import starter
from model_registry.store import Registry
from model_registry.training import retrain as retraining
from model_registry.training.candidates import Plan
from model_registry.training.denoising import Denoiser
from model_registry.training.history import collect
from stream_ops.attributes import codes_of
from stream_ops.errors import UserError

SETTINGS = load_settings(None, step="1d")


def quarry(days, seed=0):
    """A quarry face that moves once a week, which no simulated slope does."""
    rng = np.random.default_rng(seed)
    time = np.datetime64("2020-01-01") + np.arange(days)
    tables = [
        pl.DataFrame({"site": "quarry", "station": f"P{n}", "time": time}).with_columns(
            displacement_mm=(np.arange(days) + n) // 7 * 1.5 + rng.normal(0, 0.1, days)
        )
        for n in range(4)
    ]
    return pl.concat(tables).sort("time", "station")


def written(table, path):
    table.write_csv(path)
    return path


def retrained(folder, table, families, budget_s, until=None, **plan):
    """With the effort of that budget but no deadline, so that a busy machine changes nothing."""
    folder.mkdir(exist_ok=True)
    until_s = until and parse_time(until)
    history = load_history([written(table, folder / "q.csv")], SETTINGS, until_s, 10**6, 0)
    registry, plan = Registry(folder / "registry"), Plan(families, budget_s, **plan)
    task = history, registry, SETTINGS.step, SETTINGS.horizon
    return registry, retraining.retrain(*task, plan, Denoiser(folder / "cache"), progress_bar)


def one_station(cells):
    """Each origin reads ten times its cell."""
    windows = windows_ending([[10.0 * cell] for cell in cells])
    windows.rows["station"], windows.rows["cell"] = 0, cells
    windows.rows["time"] = np.array(cells) * DAY
    return windows


def test_outcomes_skip_gaps_and_never_reach_beyond_their_period():
    history = collect([one_station([0, 1]), one_station([3, 4])], DAY, 100, 0)
    nan = np.nan
    expected = [[10, nan], [nan, 20], [10, nan], [nan, nan]]
    np.testing.assert_array_equal(history.outcomes_mm([1, 2]), expected)
    np.testing.assert_array_equal(history.period(0, 2 * DAY).outcomes_mm([2]), [[nan]])


def test_a_long_history_is_thinned_evenly_and_keeps_every_outcome():
    batches = [one_station(range(start, start + 100)) for start in range(0, 2000, 100)]
    for number, batch in enumerate(batches):
        batch.curves[:] = number
    history = collect(batches, DAY, 200, 0)
    rows = history.windows.rows
    assert len(history) == 200
    assert 70 < (rows["cell"] < 1000).sum() < 130
    assert (history.outcomes_mm([1])[:-1] == 10).all()
    assert np.array_equal(history.windows.curves[rows["curve"], 0], rows["cell"] // 100)


def test_training_publishes_what_is_better_and_only_that(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    file, registry = written(quarry(500), tmp_path / "quarry.csv"), Registry(tmp_path / "r")
    options = {"step": "1d", "until": "2021-02-01", "families": "starter", "jobs": 1}
    train(registry.path, [file], **options)
    assert "Published v1, now live" in capsys.readouterr().out
    bundle = registry.load(registry.live_version())
    manifest = bundle.manifest
    assert (manifest.step, manifest.data.last) == ("1d", "2021-02-01T00:00:00Z")
    assert manifest.scores["mae_ratio"] < 0.9
    assert manifest.scores["constant_merdp_ratio"] <= 1
    assert bundle.graph("accelerating") == starter().graph("accelerating")
    assert "- constant: starter had 0." in bundle.card
    assert "| Validation | 2020-12-0" in bundle.card

    train(registry.path, [file], **options)
    assert "Not published" in capsys.readouterr().out
    assert registry.versions() == ["v1"]


def test_changing_data_after_the_split_changes_no_model(tmp_path):
    table, until = quarry(460), "2021-02-01"

    def graphs(name, changed_from):
        is_changed = pl.col("time") >= pl.lit(changed_from).str.to_date()
        changed = table.with_columns(pl.col("displacement_mm") + 0.4 * is_changed)
        registry, _ = retrained(tmp_path / name, changed, ("xgboost", "svr"), 3, until)
        return registry.load("v1").graphs

    original = graphs("original", "2030-01-01")
    assert original["constant.onnx"] != starter().graph("constant")
    assert graphs("after_until", "2021-02-02") == original
    assert graphs("in_validation", "2020-12-10") == original
    assert graphs("in_fitting", "2020-05-01") != original


def test_a_running_daemon_serves_a_new_tft_and_rolls_back_without_dropping_a_reading(tmp_path):
    table = quarry(460)
    days = iter(table.filter(pl.col("time") > pl.date(2021, 2, 1)).partition_by("time"))
    folder, sent = tmp_path / "registry", []
    config = tmp_path / "settings.yaml"
    config.write_text(f"step: 1d\ndevice: cpu\nregistry: {folder}\n")

    with Server(tmp_path / "daemon", "--config", config) as server:

        def stored(query):
            with reading_file(tmp_path / "daemon" / "slopewatch.sqlite") as db:
                return db.execute(query).fetchall()

        def serving():
            """Send one more day's readings. Returns the model of their forecasts."""
            day = next(days)
            sent.append(server.http.post("/readings", content=day.write_json()).status_code)
            due = [(len(day) * (len(sent) - 1),)]  # A station's first reading gives none.
            eventually(lambda: stored("SELECT count(*) FROM forecasts") == due)
            return {model for (model,) in stored("SELECT model FROM forecasts")[-len(day) :]}

        def switched(times):
            query = "SELECT count(*) FROM switches WHERE what = 'bundle'"
            eventually(lambda: stored(query)[0][0] >= times)

        serving()
        assert serving() == {f"{starter().version}/constant"}
        registry, verdict = retrained(tmp_path, table, ("tft",), 16, "2021-02-01")
        assert verdict.published == "v1", verdict.reason
        assert registry.load("v1").manifest.models["constant"].family == "tft"
        serving()
        switched(2)
        assert serving() == {"v1/constant"}
        assert slopewatch("models", "rollback", "--registry", folder).returncode == 0
        serving()
        switched(3)
        assert serving() == {f"{starter().version}/constant"}
        assert set(sent) == {200}
        assert stored("SELECT count(*) FROM inputs WHERE flag NOT NULL") == [(4 * len(sent),)]


def test_a_run_interrupted_as_it_publishes_leaves_the_registry_whole(tmp_path, monkeypatch):
    registry = Registry(tmp_path / "registry")
    registry.promote(registry.publish(starter()))

    def interrupt(path, content):
        path.write_bytes(content[:100])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("model_registry.bundle.write_durably", interrupt)
        with pytest.raises(KeyboardInterrupt):
            retrained(tmp_path, quarry(400), ("xgboost",), 3)
    assert registry.versions() == ["v1"]
    assert registry.load(registry.live_version()).version == "v1"

    (registry.path / "bundles/v1/manifest.json").write_text("nor does a damaged one stop the next")
    assert retrained(tmp_path, quarry(400), ("xgboost",), 3)[1].published == "v2"
    assert registry.serving("1d").version == "v2"


def test_large_groups_are_fitted_apart_in_other_processes(tmp_path):
    registry, _ = retrained(tmp_path, quarry(1800), ("xgboost",), 3, jobs=2)
    card = registry.load("v1").card
    assert "| constant | xgboost | all |" in card
    assert "| constant | xgboost | constant |" in card


def test_when_time_has_run_out_only_the_first_family_is_begun(tmp_path, caplog):
    began = time.monotonic() - 1000
    retrained(tmp_path, quarry(300), ("svr", "lstm"), 600, began=began)
    assert "lstm for all stations was left out" in caplog.text
    assert "svr for all" not in caplog.text


def test_exclusions_and_maintenance_are_not_learnt_from(live):
    live.restart(step="1d")
    for number, day in enumerate(quarry(30).partition_by("time")):
        live.feed(json.loads(day.write_json()))
        for when, station, action in (
            (10, 0, "exclude"),
            (15, 0, "include"),
            (20, 1, "exclude"),
            (12, 2, "maintenance"),
        ):
            if when == number:
                entry = {"action": action, "name": "duty", "note": "faulty"}
                place = {"site": "quarry", "station": f"P{station}", "time": str(day["time"][0])}
                assert live.post([place | {"entry": entry}], sender="operator").accepted
    history = load_history([live.daemon.database.path], SETTINGS, None, 10**6, 0)
    rows = history.windows.rows
    day = (rows["time"] - parse_time("2020-01-01")) / DAY
    missing = [sorted(set(range(1, 30)) - set(day[rows["station"] == n])) for n in range(4)]
    assert missing == [[*range(10, 16)], [*range(20, 30)], [11, 12, 13], []]
    assert np.isnan(history.outcomes_mm([1])[(rows["station"] == 0) & (day == 9)]).all()


def test_an_archive_gives_its_rain_forecasts_and_the_sites_files_attributes(live, tmp_path):
    live.restart(step="1d")
    for day in quarry(12).partition_by("time"):
        issued = {"site": "quarry", "time": str(day["time"][0]), "ahead_h": 24}
        live.feed(
            [issued | {"rainfall_forecast_mm": day["time"][0].day}, *json.loads(day.write_json())]
        )
    sites = tmp_path / "sites.csv"
    sites.write_text("site,lithology\nquarry,rock\n")
    settings = load_settings(None, step="1d", sites_file=sites)
    rows = load_history([live.daemon.database.path], settings, None, 10**6, 0).windows.rows
    assert rows["rain_ahead_mm"][rows["station"] == 0, 0] == pytest.approx(range(2, 13))
    assert (rows["attributes"] == codes_of({"lithology": "rock"})).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"step": "1d"}, "too few data.*each needs 30"),
        ({"step": "1d", "until": "2019-01-01"}, "too few data.*no station"),
        ({"until": "soon"}, "--until"),
        ({"budget": "10"}, "--budget.*such as 10min"),
        ({"budget": "1s"}, "--budget.*at least"),
        ({"families": "tft,arima"}, "'arima' is not one of"),
        ({"step": "1mo", "families": "svr"}, "models of its own"),
        ({"starter": True}, "simulated slopes"),
    ],
)
def test_what_cannot_be_trained_on_is_explained(tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        train(tmp_path / "r", [written(quarry(15), tmp_path / "q.csv")], **options)
    assert not (tmp_path / "r").exists()


def test_a_base_install_is_told_of_the_train_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"torch.*slopewatch\[train\]"):
        train(tmp_path, [written(quarry(15), tmp_path / "q.csv")])
