"""Scheduled training: its files, read by the programs that would run them."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from running import slopewatch

from model_registry.bundle import starter
from model_registry.store import Registry

ROOT = Path(__file__).parents[2]


def systemd_arguments():
    unit = (ROOT / "deploy/systemd/slopewatch-train.service").read_text()
    return shlex.split(re.search(r"ExecStart=\S+ (.*)", unit)[1])


def compose_arguments():
    script = YAML().load(ROOT / "docker-compose.yml")["services"]["trainer"]["command"][0]
    return shlex.split(re.search(r"slopewatch (train[^;]*)", script)[1])


@pytest.mark.parametrize("arguments", [systemd_arguments, compose_arguments])
def test_a_scheduled_run_leaves_a_trial_to_finish(arguments, tmp_path, live):
    registry = Registry(tmp_path / "models")
    registry.begin_trial(registry.publish(starter()))
    places = {
        "slopewatch.sqlite": live.daemon.database.path,
        "slopewatch.yaml": ROOT / "deploy/slopewatch.yaml",
        "models": registry.path,
    }
    result = slopewatch(*(places.get(Path(each).name, each) for each in arguments()))
    assert result.returncode == 0, result.stderr
    assert "v1 is still on trial" in result.stdout


@pytest.mark.services
def test_composes_trainer_publishes_where_the_workers_look():
    secrets = {"SLOPEWATCH_TOKEN": "t" * 32, "GRAFANA_PASSWORD": "chosen by the user"}
    command = ["docker-compose", "--profile", "training", "config", "--format", "json"]
    found = subprocess.check_output(command, cwd=ROOT, env=os.environ | secrets)
    services = json.loads(found)["services"]
    registry = YAML().load(ROOT / "deploy/slopewatch.yaml")["registry"]
    assert registry in compose_arguments()
    for name in ("trainer", "worker-1", "worker-2"):
        assert ("models", registry) in {
            (m["source"], m["target"]) for m in services[name]["volumes"]
        }
