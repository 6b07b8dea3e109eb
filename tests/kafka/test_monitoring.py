"""The demo feed through a worker and the console, watched by a real Prometheus."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from kafka.broker import ROOT, free_ports
from kafka.cluster import Cluster
from ruamel.yaml import YAML
from running import eventually

from daemon.kafka.records import Message
from daemon.times import iso, parse_time
from model_registry.simulation.demo import FAILING_SITE, STATIONS

pytestmark = pytest.mark.services

DEPLOY = ROOT / "deploy"


@pytest.fixture(scope="module")
def demo(broker, tmp_path_factory):
    sites = YAML(typ="safe").load(DEPLOY / "slopewatch.yaml")["sites"]
    folder = tmp_path_factory.mktemp("demo")
    with Cluster(broker, folder, kafka={"checkpoint_s": 0.5}, sites=sites) as cluster:
        cluster.ensure_topics()
        worker, console = cluster.worker(), cluster.console()
        feed = [ROOT / "examples/demo_feed.py", broker, cluster.topics.name("readings")]
        with subprocess.Popen([sys.executable, *feed]) as feeding:
            try:
                two_days_short = (60 - 2) * 4 * sum(STATIONS.values())
                eventually(lambda: worker.total("messages_total") == two_days_short)
                eventually(lambda: worker.total("forecast_backlog") == 0)
            finally:
                feeding.kill()
        yield cluster, worker, console


@contextmanager
def prometheus(folder, worker, console):
    """With the deployed configuration, but for the addresses and the pace."""
    config = YAML(typ="safe").load(DEPLOY / "prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    del config["alerting"]
    for job, target in zip(config["scrape_configs"], (worker, console), strict=True):
        del job["authorization"]
        job["static_configs"] = [{"targets": [target.url.removeprefix("http://")]}]
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_ports(1)[0]}"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    transport = httpx.HTTPTransport(retries=8)
    with (
        subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=folder) as server,
        httpx.Client(base_url=f"http://{address}", transport=transport, trust_env=False) as http,
    ):
        try:
            eventually(lambda: http.get("/-/ready").is_success)
            yield http
        finally:
            server.kill()


def dashboard_queries():
    for path in sorted((DEPLOY / "grafana/dashboards").glob("*.json")):
        dashboard = json.loads(path.read_text())
        for panel in dashboard["panels"]:
            yield from (target["expr"] for target in panel["targets"])
        for variable in dashboard["templating"].get("list", []):
            metric, label = re.fullmatch(
                r"label_values\((\w+), (\w+)\)", variable["query"]
            ).groups()
            yield f'{metric}{{{label}!=""}}'


def test_every_dashboard_query_returns_data(demo, tmp_path):
    cluster, worker, console = demo
    queries = {*dashboard_queries()}
    assert len(queries) > 40
    rules = (DEPLOY / "prometheus/rules.yml").read_text()
    waiting = queries | {*re.findall(r"\bslopewatch_\w+", rules)}

    with prometheus(tmp_path, worker, console) as http:

        def values(query):
            query = query.replace("$site", FAILING_SITE).replace("$__rate_interval", "1m")
            answer = http.get("/api/v1/query", params={"query": query}).json()
            assert answer["status"] == "success", (query, answer)
            return [each for each in answer["data"]["result"] if each["value"][1] != "NaN"]

        def all_answered():
            cluster.send({("readings", 0): [Message(None, b"[]")]})  # A rate needs traffic.
            waiting.difference_update([query for query in waiting if values(query)])
            return not waiting

        try:
            eventually(all_answered, 60)
        finally:
            assert not waiting
        assert not values('ALERTS{alertstate="firing"}')


def test_the_console_shows_what_the_worker_knows_and_files_a_repeat_once(demo):
    cluster, worker, console = demo

    def agree():
        def statuses(process, number):
            found = json.loads(process.get("/stations").text, parse_float=number)
            return {(each["site"], each["station"]): each | {"data_age_s": 0} for each in found}

        def nearly(text):
            return pytest.approx(float(text), abs=0.002)

        return statuses(console, float) == statuses(worker, nearly)

    place = {"site": FAILING_SITE, "station": "S1"}
    last_time = parse_time(worker.get("/stations").json()[0]["last_time"])
    aside = {"time": iso(last_time), "head_m": 3.5, "maintenance": "painted", "station": "S1"}
    cluster.produce([place | {"time": "yesterday"}, aside | {"site": "river-bank"}])
    eventually(lambda: console.get("/rejected").json())
    eventually(agree)
    assert worker.get("/explanation", **place).json()["model"].startswith("starter")
    assert "ask the worker" in console.get("/explanation", **place).text
    console.kill()

    for topic in ("cleaned", "forecasts", "rejected", "alerts"):
        again = {
            (topic, number): [*(Message(r.key, r.value) for r in records), Message(None, b"junk")]
            for number, records in cluster.records(topic).items()
        }
        cluster.send(again)
    console = cluster.console()
    junk = 4 * cluster.topics.partitions
    eventually(lambda: console.log.read_text().count("which no worker wrote") == junk)
    eventually(agree)

    def sent(topic):
        values = (r.value for some in cluster.records(topic).values() for r in some)
        found = {each["id"]: each for each in map(json.loads, filter(b"junk".__ne__, values))}
        return [
            each for each in found.values() if topic == "alerts" or place.items() <= each.items()
        ]

    eventually(
        lambda: (
            sorted(a["id"] for a in console.get("/alerts").json())
            == sorted(a["id"] for a in sent("alerts"))
        )
    )
    (rejected,) = console.get("/rejected").json()
    assert "yesterday" in rejected["message"]
    readings = console.get("/readings", **place).json()
    assert [r["clean_mm"] for r in readings] == [each["clean_mm"] for each in sent("cleaned")]
    forecasts = console.get("/forecasts", **place, limit=1000).json()
    assert [[lead["p50_mm"] for lead in each["leads"]] for each in reversed(forecasts)] == [
        each["p50_mm"] for each in sent("forecasts")
    ]
    console.stop()
