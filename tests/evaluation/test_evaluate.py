import numpy as np
import polars as pl
import pytest
from evaluation.made_readings import DAYS, network
from report.conftest import chromium  # noqa: F401
from typer.testing import CliRunner

from daemon.cli import app
from stream_ops.errors import UserError

SPLIT = "2020-05-19"  # Day 139.
NAME = '=1+1 <img src=x onerror="alert(1)"> $滑坡$'


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


def evaluate(readings, folder, *options):
    folder.mkdir(exist_ok=True)
    readings.write_csv(folder / "in.csv")
    arguments = ["evaluate", folder / "in.csv", "--out", folder / "out", *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output, {path.stem: pl.read_csv(path) for path in folder.glob("out/*.csv")}


THREE = network({"a": 0.5, "b": -0.8, NAME: 1.0})
# A site that was set up after the split, with an attribute that no other has.
READINGS = pl.concat([THREE, network({"late": 0.6}).tail(50)])


def study_of(readings, folder):
    sites = folder / "sites.csv"
    sites.write_text("site,lithology\na,soil\nb,rock\nlate,soil-rock mixture\n")
    return evaluate(readings, folder, "--sites", sites, "--split", SPLIT, "--budget", "10s")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return *study_of(READINGS, folder), folder / "out"


def test_every_family_is_trained_in_each_of_the_papers_ways(study):
    said, files, _ = study
    sites = {(model, way): n for model, way, n in files["averages"][:, [0, 1, 3]].rows()}
    for model in ("SVR", "XGBoost", "LSTM", "TFT"):
        assert [sites[model, way] for way in ("full", "grouped", "grouped + static")] == [4] * 3
        assert model == "TFT" or 1 <= sites[model, "single-slope"] <= 3
    assert files["scores"].filter(site="late", training="single-slope").is_empty()
    assert files["averages"].filter(training="full", lead="3d")["rmse_ratio"].max() < 0.6
    assert "at a step of 1d" in said
    assert "observed rain did not stand in" in said
    static = files["importance"].filter(kind="static", group="constant")
    assert (len(static), static["weight"].sum()) == (10, pytest.approx(1, abs=1e-3))


def test_baselines_are_scored_against_the_readings_as_they_are_in_the_file(study):
    mm = READINGS.filter(site="b")["displacement_mm"].to_numpy()
    origins = np.arange(140, DAYS - 2)
    moved_mm, pace_mm = mm[origins + 2] - mm[origins], (mm[origins] - mm[origins - 3]) / 3
    for model, forecast_mm in {"No movement": 0, "Constant velocity": 2 * pace_mm}.items():
        [score] = study[1]["scores"].filter(site="b", model=model, lead="2d").to_dicts()
        expected_mm = np.sqrt(np.mean((moved_mm - forecast_mm) ** 2))
        assert (score["origins"], score["rmse_mm"]) == (58, pytest.approx(expected_mm, rel=1e-3))


def test_what_one_site_does_after_the_split_changes_no_forecast_at_another(study, tmp_path):
    is_changed = (pl.col("site") == "a") & (pl.col("time") > pl.lit(SPLIT).str.to_date())
    changed = READINGS.with_columns(
        pl.col("displacement_mm") + (0.02 * is_changed.cum_sum() ** 2) * is_changed,
        pl.col("rainfall_mm") + 20 * is_changed,
    )
    before, after = study[1]["scores"], study_of(changed, tmp_path)[1]["scores"]
    assert not before.filter(site="a").equals(after.filter(site="a"))
    assert before.filter(pl.col("site") != "a").equals(after.filter(pl.col("site") != "a"))


def test_the_report_draws_its_figures_offline_and_keeps_names_as_text(study, chromium):  # noqa: F811
    _, files, out = study
    assert f"'{NAME}" in files["scores"]["site"]
    page, trouble, url = chromium.new_page(), [], (out / "report.html").as_uri()
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda sent: sent.url == url or trouble.append(sent.url))
    page.goto(url)
    text = page.inner_text("main")
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    page.close()
    assert (trouble, len(widths), min(widths) > 0) == ([], 7, True)
    assert f"moved most: {NAME}, P1" in text
    assert all(f"Table {number}." in text for number in range(7, 13))


def test_one_still_site_with_no_rain_or_attributes_is_studied_and_told_what_is_missing(tmp_path):
    still = THREE.filter(site="a").drop("rainfall_mm").with_columns(displacement_mm=12.5)
    said, files = evaluate(still, tmp_path, "--budget", "10s", "--horizon", "1d")
    for missing in ("Single-slope", "Static attributes", "no rain", "the stepwise group"):
        assert missing in said
    assert "yes" not in files["findings"]["here"].head(6)
    assert files["scores"]["rmse_mm"].max() < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--step", "1h"], "do not fill a grid of 1h"),
        (["--until", "2019-01-01"], "Check --until"),
        (["--until", "2020-01-25"], r"too few data .* \d+ origins to fit"),
        (["--split", "2021-01-01"], "leaves nothing on one side"),
        (["--split", "soon"], "--split: "),
        (["--protocol", "paper"], "--protocol: only for a step of 1mo"),
        (["--budget", "ages"], "--budget: "),
        (["--out", "."], "could overwrite"),
    ],
)
def test_what_cannot_be_studied_is_refused_with_its_cause(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        evaluate(THREE, tmp_path, *options)
