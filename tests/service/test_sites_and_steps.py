"""One daemon with several steps and bundles, and monthly forecasts beside short ones."""

import json

import numpy as np
import pytest
from kafka.test_partition import ONE, log_of, restored
from kafka.test_partition import live as as_taken
from kafka.undisturbed import new_partition, outputs_of
from live import Live
from rig import DAY, START, creep, messages

from daemon.service import listings
from daemon.settings import Settings
from daemon.times import iso
from model_registry.bundle import starter
from model_registry.store import Registry

HILL = messages(creep(100, DAY), DAY)
DAM = [row | {"reservoir_level_m": 170} for row in messages(creep(100, DAY, 2), DAY, site="dam")]
PLAN = {"site": "dam", "time": iso(START + 40 * DAY), "ahead_h": 2000, "reservoir_plan_m": 150}
MONTH_ENDS = ["2024-03-31T00:00:00Z", "2024-04-30T00:00:00Z", "2024-05-31T00:00:00Z"]
OWN = {"models": {}, "centroids": {}}


def latest(live, site, step=None):
    roster = live.daemon.roster
    with live.daemon.database.reading() as db:
        number = roster.station_numbers[roster.site_numbers[site]]["A"]
        return listings.latest_forecasts(db, number, step, 10)[::-1]


def promote(registry, step, site=None):
    own = OWN | {"site_models": {site: starter().manifest.models["constant"]}} if site else {}
    registry.promote(registry.publish(starter().amended(step=step, **own)))


def test_a_reservoir_site_gets_monthly_forecasts_beside_its_own_across_a_restart(tmp_path):
    live = Live(tmp_path, step="1d")
    for part in (slice(50), slice(50, None)):
        live.feed(HILL[part] + DAM[part])
        live.forecast()
        live.restart(step="1d")
    monthly = latest(live, "dam", "1mo")
    assert [each["origin"] for each in monthly] == MONTH_ENDS
    (lead,) = monthly[-1]["leads"]
    assert lead["time"] == "2024-06-30T00:00:00Z"
    assert lead["p50_mm"] == pytest.approx(100 + 2 * 122, abs=25)
    assert {each["step"] for each in latest(live, "dam")} == {"1d"}
    assert latest(live, "hill", "1mo") == []
    assert live.query("SELECT count(*) FROM state WHERE part = 'monthly'") == [(1,)]


@pytest.mark.parametrize("settings", [{"months_ahead": 0}, {"step": "1mo"}])
def test_there_is_no_second_grid_where_it_is_not_wanted(tmp_path, settings):
    live = Live(tmp_path, **{"step": "1d"} | settings)
    live.feed(DAM[:40])
    live.forecast()
    assert live.query("SELECT DISTINCT is_second FROM forecasts") == [(0,)]


def test_a_kafka_worker_takes_over_the_monthly_grid_and_the_plan():
    settings = Settings.model_validate({"step": "1d"})
    records = log_of(as_taken(sorted([*HILL, *DAM, PLAN], key=lambda row: row["time"])))
    whole = outputs_of(undisturbed := new_partition(ONE, 0, settings), records)["forecasts"]
    before = outputs_of(first := new_partition(ONE, 0, settings), records[:100])["forecasts"]
    after = outputs_of(second := restored(first), records[100:])["forecasts"]
    assert sorted(before + after) == sorted(whole)
    monthly = [each for each in map(json.loads, whole) if each["is_second"]]
    assert [each["origin"] for each in monthly] == MONTH_ENDS
    for part in ("site_ahead", "site_monthly_ahead"):
        ours, theirs = (each.forecasts.state[part] for each in (second, undisturbed))
        assert ours["told"]["reservoir"]["count"].tolist() == [1]
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("promotions", "live"),
    [
        ([("6h",), ("6h",)], ["v2"]),
        ([("6h",), ("1mo",), ("6h",)], ["v3", "v2"]),
        ([("1mo", "dam"), ("1mo", "weir"), ("1mo", "dam")], ["v3", "v2"]),
        ([("1mo",), ("1mo", "dam")], ["v2", "v1"]),
        ([("1mo", "dam"), ("1mo",)], ["v2"]),
    ],
)
def test_a_promotion_replaces_only_what_it_serves(tmp_path, promotions, live):
    registry = Registry(tmp_path)
    for each in promotions:
        before = registry.live_versions()
        promote(registry, *each)
    assert registry.live_versions() == live
    registry.rollback()
    assert registry.live_versions() == before


def test_each_site_and_step_is_served_by_its_own_bundle(tmp_path):
    registry = Registry(tmp_path / "registry")
    for each in (("1d",), ("1d",), ("1mo", "dam")):
        promote(registry, *each)
    pins = {"old": {"bundle": "v1"}, "new": {"bundle": "starter"}, "lost": {"bundle": "v9"}}
    live = Live(tmp_path / "data", registry=registry.path, step="1d", sites=pins)
    live.daemon.forecasting.follow_registry(live.now)
    live.feed([row | {"site": site} for site in ("dam", "weir", *pins) for row in DAM[:35]])
    live.forecast()

    def version(site, step=None):
        return latest(live, site, step)[-1]["model"].split("/")[0]

    own = [version(site) for site in ("dam", *pins)]
    assert own == ["v2", "v1", starter().version, "v2"]
    assert [version("dam", "1mo"), version("weir", "1mo")] == ["v3", starter().version]
    (alert,) = live.of(rule="missing_bundle")
    assert "v9" in alert.reasons[0]
