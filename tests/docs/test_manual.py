"""What the manual shows works as shown."""

import json
import re
import shutil

import polars as pl
import pytest
from docs.manual import PAGES, ROOT, Terminal, blocks, commands
from duty.inbox import Inbox
from kafka.broker import any_broker
from rig import replayed
from running import eventually

from daemon.settings_file import load_settings
from model_registry.simulation.network import simulate_network

WITH_COMMANDS = [
    pytest.param(name, marks=[pytest.mark.services] * (name == "kafka.md"))
    for name, page in PAGES.items()
    if any(commands(text) for language, text in blocks(page) if language == "sh")
    if name != "first-alert.md"
]


@pytest.fixture
def inbox():
    inbox = Inbox()
    yield inbox
    inbox.close()


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Terminal(tmp_path) as terminal:
        yield terminal


@pytest.fixture(scope="module")
def history():
    """One simulated network, whose first site is called quarry and has a station G1."""
    readings = simulate_network(4, 300, 0, collapse_share=0).readings
    first = readings.drop_nulls("station").row(0, named=True)
    names = (("site", "quarry"), ("station", "G1"))
    return readings.with_columns(pl.col(key).replace(first[key], name) for key, name in names)


def test_the_walk_from_a_file_to_a_first_alert(terminal, inbox):
    said = {}
    for language, text in blocks(PAGES["first-alert.md"]):
        if language == "yaml":
            with (terminal.folder / "slopewatch.yaml").open("a") as settings:
                settings.write(text.replace("http://127.0.0.1:9093", inbox.url))
        for arguments in commands(text):
            said[arguments[0]] = terminal.type(arguments)

    trial = pl.read_ndjson("trial/alerts.jsonl").filter(kind="movement", level="orange")
    assert trial["time"].to_list() == ["2024-06-25T00:00:00Z"]
    assert "WARNING" not in said["check"]
    assert said["alarms"].startswith("red")

    def heard():
        sent = [alert for _, body in inbox.requests if body for alert in json.loads(body)]
        return {(alert["labels"]["kind"], alert["labels"]["level"]) for alert in sent}

    eventually(lambda: ("site", "red") in heard())


@pytest.mark.parametrize("name", WITH_COMMANDS)
def test_a_pages_commands_run(name, terminal, history, inbox):
    folder = terminal.folder
    for file in ("history.csv", "readings.csv"):
        history.write_csv(folder / file, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    shutil.copy(ROOT / "examples/logger.csv", folder)
    pl.DataFrame({"site": history["site"].unique(), "lithology": "soil"}).write_csv("sites.csv")
    settings = {"receivers": {"rota": {"type": "alertmanager", "url": inbox.url}}}
    settings["velocity_mm_per_day"] = {"orange": 0.001}
    (folder / "settings.yaml").write_text(json.dumps(settings))
    if name == "kafka.md":
        terminal.broker = terminal.enter_context(any_broker(folder / "broker"))
    for language, text in blocks(PAGES[name]):
        for arguments in commands(text) if language == "sh" else ():
            terminal.type(arguments)


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_settings_and_messages_are_valid(name, tmp_path):
    for language, text in blocks(PAGES[name]):
        (file := tmp_path / f"shown.{language}").write_text(text)
        if language == "yaml":
            load_settings(file)
        elif language == "csv" and name == "settings.md":
            assert load_settings(None, sites_file=file).sites
        elif language == "json" and name == "messages.md":
            shown = json.loads(text)
            assert not replayed(shown if isinstance(shown, list) else [shown]).rejected


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_links_lead_somewhere(name):
    page = PAGES[name]
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"
