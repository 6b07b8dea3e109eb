"""The real command, in other processes."""

import os
import re
import subprocess
import sys
import time

import httpx

COMMAND = [sys.executable, "-m", "daemon"]


def slopewatch(*arguments, **environment):
    command = [*COMMAND, *map(str, arguments)]
    env = os.environ | {"COLUMNS": "200"} | environment
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)


def eventually(probe, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, folder, *options, token=None, command="run"):
        folder.mkdir(exist_ok=True)
        self.log = folder / f"{command}.log"
        command = [*COMMAND, command, "--data-dir", folder, *options, "--listen", "127.0.0.1:0"]
        with self.log.open("w") as log:
            env = os.environ | {"SLOPEWATCH_TOKEN": token or ""}
            self.process = subprocess.Popen(command, stderr=log, env=env)
        self.url = eventually(self._address, 300)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Listening on (\S+),", self.log.read_text())
        return found and found[1]

    def alerts(self):
        found, url = [], "/alerts"
        while url:
            page = self.http.get(url)
            found += page.json()
            url = page.links.get("next", {}).get("url")
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait(60)
