"""Against a real Alertmanager."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from duty.shift import Shift
from rig import HOUR, creep, messages
from running import eventually

pytestmark = pytest.mark.services


@contextmanager
def alertmanager(folder, port, inbox):
    route = {"receiver": "rota", "group_by": ["site"], "group_wait": "0s", "group_interval": "1s"}
    receivers = [{"name": "rota", "webhook_configs": [{"url": inbox.url}]}]
    (folder / "am.yml").write_text(json.dumps({"route": route, "receivers": receivers}))
    command = [
        shutil.which("prometheus-alertmanager") or "alertmanager",
        *(f"--config.file={folder}/am.yml", f"--storage.path={folder}/am"),
        *(f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="),
    ]

    def standing():
        with suppress(httpx.TransportError):
            found = httpx.get(f"http://127.0.0.1:{port}/api/v2/alerts", trust_env=False).json()
            return {(a["labels"]["level"], a["status"]["state"]) for a in found}

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: standing() is not None)
            yield standing
        finally:
            process.terminate()


def test_alertmanager_receives_keeps_silences_and_resolves(tmp_path, inbox):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    receiver = {"type": "alertmanager", "url": f"http://127.0.0.1:{port}", "kinds": ["site"]}
    # Alertmanager has the real clock, so the daemon's starts a little behind it.
    shift = Shift(tmp_path / "data", now=time.time() - 200, receivers={"am": receiver})

    def statuses():
        return [
            (a["status"], a["labels"]["level"]) for body in inbox.alerts for a in body["alerts"]
        ]

    with alertmanager(tmp_path, port, inbox) as standing:
        shift.post(messages(creep(20, speed=100), start=shift.now - 19 * 6 * HOUR))
        shift.deliver(after_s=5)
        assert standing() == {("orange", "active")}
        eventually(lambda: ("firing", "orange") in statuses())

    with alertmanager(tmp_path, port, inbox) as standing:
        assert standing() == set()
        shift.deliver(after_s=61)
        assert standing() == {("orange", "active")}
        shift.enter("acknowledge")
        assert standing() == {("orange", "suppressed")}
        shift.enter("minimum_level", level="red")
        assert standing() == {("red", "active")}
        eventually(lambda: ("firing", "red") in statuses())
        shift.enter("exclude", station="A", confirm=True)
        shift.enter("minimum_level", level="green", confirm=True)
        assert standing() == set()
        eventually(lambda: ("resolved", "red") in statuses())
    shift.daemon.stop()


def test_an_alarm_ends_though_our_clock_is_ahead_of_alertmanagers(tmp_path, inbox):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    receiver = {"type": "alertmanager", "url": f"http://127.0.0.1:{port}", "kinds": ["site"]}
    settings = {"receivers": {"am": receiver}, "sites": ["hill"]}
    with alertmanager(tmp_path, port, inbox) as standing:
        shift = Shift(tmp_path / "data", now=time.time() - HOUR, **settings)
        shift.enter("minimum_level", level="red")
        assert standing() == {("red", "active")}
        shift.now = time.time() + 3
        shift.enter("minimum_level", level="green", confirm=True)
        eventually(lambda: standing() == set(), 20)
    shift.daemon.stop()
