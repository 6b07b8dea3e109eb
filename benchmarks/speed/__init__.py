"""Every feature through every interface, timed at a usual size and at ten times it.

    python -m benchmarks.speed [PART...] [--seed N] [--scale F]

Run it from the repository's root, on Linux, with the tests' tools installed.
"""

import sys
from pathlib import Path

# Servers are driven with the tests' own harness.
sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
