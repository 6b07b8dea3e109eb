import os

import pytest
from hypothesis import HealthCheck, settings
from live import Live

# As in `train`. Two test processes with a thread to every core slow each other over tenfold.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture
def live(tmp_path):
    live = Live(tmp_path / "data")
    yield live
    live.daemon.stop()
