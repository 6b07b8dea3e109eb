"""A real worker's clock, drain and watchdog, and its independence of inference."""

import json
import time

import pytest
from kafka.cluster import Cluster
from rig import HOUR, creep, messages, speeds
from running import eventually

pytestmark = pytest.mark.services


def test_alerts_outlive_hung_inference_and_the_next_worker_forecasts(broker, tmp_path):
    start = time.time() // (6 * HOUR) * 6 * HOUR - 40 * 6 * HOUR
    rows = messages(creep(40, speed=speeds((30, 0.5), (10, 30))), start=start)
    sites = {"hill": {"stations": {"A": {}, "dead": {"interval": "1min"}}}}
    with Cluster(broker, tmp_path, kafka={"checkpoint_s": 3600}) as cluster:

        def origins():
            return {each["origin"] for each in cluster.messages("forecasts")}

        hung = cluster.worker(fault="hung inference").ready()
        cluster.produce(rows[:5])
        eventually(lambda: hung.total("forecast_backlog"))
        cluster.produce(rows[5:])
        eventually(lambda: any(a["level"] == "yellow" for a in cluster.messages("alerts")))
        eventually(lambda: len(cluster.messages("cleaned")) == len(rows))
        assert hung.get("/healthz").status_code == 200
        hung.stop()
        assert not cluster.messages("forecasts")

        # Its settings differ, which must not change what was left to forecast.
        changed = json.loads(cluster.config.read_text()) | {"sites": sites, "horizon": "1d"}
        cluster.config.write_text(json.dumps(changed))
        worker = cluster.worker()
        eventually(lambda: rows[-1]["time"] in origins())
        assert origins() >= {row["time"] for row in rows[4:]}
        assert {len(each["times"]) for each in cluster.messages("forecasts")} == {12}
        eventually(lambda: len(worker.get("/stations").json()) == 2)
        worker.stop()
        assert sum(map(len, cluster.records("cleaned").values())) == len(rows), "SIGTERM repeats"


def test_a_worker_that_consumes_nothing_fails_healthz_and_exits(broker, tmp_path):
    with Cluster(broker, tmp_path, kafka={"stalled_s": 6}) as cluster:
        worker = cluster.worker(fault="consumes nothing")
        eventually(lambda: worker.get("/healthz").status_code == 503)
        assert worker.process.wait(120) == 1
        assert "has stalled" in worker.log.read_text()


def test_the_worker_that_has_a_site_explains_its_forecast(cluster):
    rows = messages(creep(20), start=time.time() // (6 * HOUR) * 6 * HOUR - 19 * 6 * HOUR)
    worker = cluster.worker().ready()
    cluster.produce(rows)
    eventually(lambda: rows[-1]["time"] in {m["origin"] for m in cluster.messages("forecasts")})
    account = worker.get("/explanation", site="hill", station="A").json()
    latest = cluster.messages("forecasts")[-1]
    assert (account["model"], account["origin"]) == (latest["model"], latest["origin"])
    assert worker.get("/explanation", site="hill", station="B").status_code == 404
