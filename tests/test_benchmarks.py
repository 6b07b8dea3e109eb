"""The speed benchmark still runs. What it measures is judged by its reader, not here."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.services
def test_a_part_prints_its_rows_of_the_table():
    command = [sys.executable, "-m", "benchmarks.speed", "mqtt", "--scale", "0.01", "--seed", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    header, _, row = done.stdout.splitlines()[:3]
    assert row.count("|") == header.count("|")
    assert "readings per CPU-second" in row
