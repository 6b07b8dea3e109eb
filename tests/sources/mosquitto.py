"""A real Mosquitto on loopback, with TLS and a password."""

import getpass
import shutil
import socket
import subprocess

from paho.mqtt import publish
from running import eventually

USER, PASSWORD = "slopewatch", "a password for tests"


class Mosquitto:
    def __init__(self, folder):
        self.folder, self.certificate = folder, folder / "broker.pem"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        naming = (
            "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out broker.pem"
        )
        for command in (
            f"{certify} {naming}".split(),
            ["mosquitto_passwd", "-c", "-b", "passwords", USER, PASSWORD],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        (folder / "broker.conf").write_text(
            f"user {getpass.getuser()}\npassword_file passwords\nmax_queued_messages 0\n"
            f"persistence true\npersistence_location {folder}/\n"
            f"listener {self.port} 127.0.0.1\ncertfile broker.pem\nkeyfile key.pem\n"
        )
        self.start()

    def start(self):
        program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        assert program, "scripts/install_test_tools.sh installs Mosquitto"
        log = self.folder / "broker.log"
        with log.open("w") as output:
            command = [program, "-c", "broker.conf"]
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=output)
        eventually(lambda: " running" in log.read_text(), 30)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def subscription(self, **keys):
        address = {"broker": f"127.0.0.1:{self.port}", "ca_file": str(self.certificate)}
        return {**address, "username": USER, "topics": "up/#", **keys}

    def publish(self, payloads, topic="up/hill/A", retain=False):
        """Returns once the broker has them all."""
        publish.multiple(
            [(topic, payload, 1, retain) for payload in payloads],
            "127.0.0.1",
            self.port,
            auth={"username": USER, "password": PASSWORD},
            tls={"ca_certs": str(self.certificate)},
        )
