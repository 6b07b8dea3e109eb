"""Every site turns red in one request. Alertmanager is given the same storm, ready-made."""

import json
import shutil
import subprocess
import time
from contextlib import closing, suppress

import httpx
from duty.inbox import Inbox
from kafka.broker import free_ports
from rig import HOUR, creep, messages, speeds
from running import eventually


def through_daemon(client, inbox, sites):
    """Seconds until the webhook has the first red, and the last."""
    values = creep(22, speed=speeds((20, 0.5), (2, 900)))
    start = time.time() - 21 * 6 * HOUR
    each = [messages(values, start=start, site=f"storm-{n}") for n in range(sites)]
    *calm, last = zip(*each, strict=True)
    for moment in calm:
        client.post("/readings", json=moment).raise_for_status()
    return _arrivals(inbox, client, "/readings", last)


def alertmanager():
    return shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")


def through_alertmanager(command, folder, sites):
    """Seconds until the webhook has the last."""
    inbox, address = Inbox(), f"127.0.0.1:{free_ports(1)[0]}"
    route = {"receiver": "hook", "group_by": ["site"], "group_wait": "0s"}
    receivers = [{"name": "hook", "webhook_configs": [{"url": inbox.url}]}]
    (folder / "am.yml").write_text(json.dumps({"route": route, "receivers": receivers}))
    options = [f"--config.file={folder}/am.yml", f"--storage.path={folder}/am"]
    options += [f"--web.listen-address={address}", "--cluster.listen-address="]

    def is_ready():
        with suppress(httpx.TransportError):
            return client.get("/-/ready").is_success

    with (
        closing(inbox),
        httpx.Client(base_url=f"http://{address}", trust_env=False) as client,
        subprocess.Popen([command, *options], stderr=subprocess.DEVNULL) as process,
    ):
        try:
            eventually(is_ready)
            alerts = [{"labels": {"alertname": "Red", "site": str(n)}} for n in range(sites)]
            return _arrivals(inbox, client, "/api/v2/alerts", alerts)[1]
        finally:
            process.terminate()


def _arrivals(inbox, client, path, posted):
    times = []
    inbox.before_answer = lambda _: times.append(time.perf_counter())
    began = time.perf_counter()
    client.post(path, json=posted).raise_for_status()
    eventually(lambda: len(times) >= len(posted))
    return [times[0] - began, times[len(posted) - 1] - began]
