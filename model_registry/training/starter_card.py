"""The starter's model card."""

from model_registry.manifest import Manifest
from model_registry.training.card import table
from model_registry.training.curriculum import CURRICULUM

_USE = """\
Forecasts of p10, p50 and p90 of a sensor's displacement, at any step from a minute to a month, for
a network that has no history to train on. They read each station's recent displacement, rain and
reservoir level, and where given, a rain forecast. Each group of stations has one small network."""
_LIMITS = """\
- No weight was fitted to a real slope. The simulator's mechanisms were chosen with three real
  sites' errors in view, so expect somewhat worse elsewhere than was measured there.
- It does not say whether a slope will fail, and no measured alert depends on it. Close to a
  collapse the median falls short, as most surges that look the same do stop.
- It takes a rain forecast to be about as good as a weather service's.
- It does not read static attributes, planned reservoir levels, piezometers or other stations."""


def starter_card(manifest: Manifest) -> str:
    data, scores = manifest.data, manifest.scores
    error = scores["simulated_6h_mae_mm"] / scores["simulated_6h_no_movement_mae_mm"]
    sections = [
        "# Model card",
        _USE,
        "## Validation",
        f"On other simulated slopes, six-hourly and to three days ahead, mean error was "
        f'{error:.3f} of that of "no movement". Before the daemon calibrates the intervals, '
        f"{scores['simulated_6h_coverage']:.0%} of readings were within p10 to p90.",
        "## Data",
        f"Simulation only: {data.windows:,} origins of {data.stations:,} stations, with sensor "
        f"faults, through the daemon's own cleaning. Seed {manifest.seed}.",
        table(("Step", "Sites", "Readings a station"), (course[:3] for course in CURRICULUM)),
        "## Limits",
        _LIMITS,
    ]
    return "\n\n".join(sections) + "\n"
