"""Explaining a forecast: over HTTP, on the command line and on the page."""

import json
import time

import pytest
from live import Live
from models.made_tft import bundle_of, soaking
from playwright.sync_api import expect
from rig import DAY, HOUR, START, creep, messages
from running import Server, eventually, slopewatch

from daemon.explaining.account import account_of
from model_registry.store import Registry
from model_registry.training.families import tft
from model_registry.training.family import Recipe

SITE = "<b>hill</b> & #?"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    examples = soaking(300, 0)
    # Taught these slopes, it would do badly on plain creep, and the daemon would set it aside.
    model = tft.fit(examples, examples, Recipe(effort=0))
    registry = Registry(tmp_path_factory.mktemp("registry"))
    registry.promote(registry.publish(bundle_of(model, examples.windows)))
    return registry


def record(site, step_s, start, count=70):
    """1 mm a day, and one storm ten steps before the end."""
    rows = messages(creep(count, step_s, speed=1), step_s, "G1", start, site)
    return [row | {"rainfall_mm": 30 * (n == count - 11)} for n, row in enumerate(rows)]


@pytest.fixture(scope="module")
def server(tmp_path_factory, registry):
    folder, today = tmp_path_factory.mktemp("explaining"), time.time() // DAY * DAY
    daily = {"step": "1d", "attributes": {"lithology": "rock"}, "stations": ["G1", "G2"]}
    settings = {"registry": str(registry.path), "sites": {SITE: daily}}
    (folder / "settings.yaml").write_text(json.dumps(settings))
    with Server(folder, "--config", folder / "settings.yaml") as server:
        for site, step_s in ((SITE, DAY), ("other", 6 * HOUR)):
            rows = record(site, step_s, today - 69 * step_s)
            server.http.post("/readings", json=rows).raise_for_status()
        other = {"site": "other", "station": "G1"}
        eventually(lambda: server.http.get("/forecasts", params=other).json())
        yield server


def ask(server, site=SITE, station="G1"):
    return server.http.get("/explanation", params={"site": site, "station": station})


def test_the_daemon_gives_attention_beside_what_happened_and_the_weights(server):
    account = ask(server).json()
    latest = server.http.get("/forecasts", params={"site": SITE, "station": "G1"}).json()[-1]
    assert (account["model"], account["origin"]) == ("v1/constant", latest["origin"])
    periods = account["periods"]
    assert sum(each["attention"] for each in periods) == pytest.approx(1, abs=1e-3)
    wet = [(p["start_s_ago"] / DAY, p["end_s_ago"] / DAY, p["rain_mm"]) for p in periods]
    assert [each for each in wet if each[2]] == [(12, 8, 30)]
    assert periods[-1]["movement_mm"] == pytest.approx(4, abs=0.5)
    for kind in ("static", "past", "future"):
        weights = [each["weight"] for each in account[kind]]
        assert weights == sorted(weights, reverse=True)
        assert sum(weights) == pytest.approx(1, abs=1e-3)
    labels = {each["label"] for each in account["static"] + account["future"]}
    assert {"lithology: rock", "rain forecast: none here"} <= labels
    assert not any("climate" in label for label in labels)


@pytest.mark.parametrize(
    ("site", "station", "code", "said"),
    [
        (SITE, "G1", 0, ["v1/constant, a Temporal", "12 days to 8 days", "lithology: rock"]),
        ("other", "G1", 0, ["starter", "Only a Temporal Fusion Transformer"]),
        (SITE, "G2", 0, ["no forecast to explain yet"]),
        (SITE, "G3", 1, ["there is no station 'G3'"]),
    ],
)
def test_the_command_explains_or_says_why_not(server, site, station, code, said):
    done = slopewatch("explain", site, station, "--url", server.url)
    assert done.returncode == code, done.stderr
    assert all(words in done.stdout + done.stderr for words in said), done.stdout


def test_the_page_shows_it_and_clears_it_for_another_station(server, visit):
    page = visit(server)
    page.locator("#sites tr").filter(has_text=SITE).get_by_role("link", name="G1").click()
    panel = page.locator("#explanation")
    expect(panel).to_contain_text("lithology: rock")
    expect(panel.get_by_role("img", name="12 days to 8 days before: 30 mm")).to_be_visible()
    page.evaluate("location.hash = 'site=other'")
    expect(panel).to_contain_text("Only a Temporal Fusion Transformer")
    expect(panel.locator("figure")).to_have_count(0)


def test_it_survives_a_restart_and_never_explains_a_model_that_was_set_aside(tmp_path, registry):
    settings = {"registry": registry.path, "step": "1d"}
    live = Live(tmp_path, now=START + 70 * DAY, **settings)

    def account():
        live.daemon.forecasting.follow_registry(live.now)
        live.forecast()
        return account_of(live.daemon.forecasting.forecaster, 0, "hill", "G1")

    live.post(record("hill", DAY, START, count=20))
    before = account()
    assert before.periods[0].movement_mm is None
    live.restart(**settings)
    assert account() == before

    live.daemon.forecasting.forecaster.state["outlook"]["record"]["has_fallen_back"] = True
    assert account().summary[0].startswith("Extrapolation forecasts here")
    assert not account().periods
    live.daemon.stop()
