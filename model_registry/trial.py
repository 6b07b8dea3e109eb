"""The trial of a shadow bundle: its live scores against the serving one's, and the verdict.

Each holder of stations, the embedded daemon or a Kafka partition, leaves its tally in the registry.
The verdict is on all of them together, so any worker comes to the same one.
"""

import math
import zlib
from typing import NamedTuple

import msgspec
import numpy as np

from model_registry.bundle import Bundle, starter
from stream_ops.compiled import Array
from stream_ops.track_record import FEWEST_SCORED

TRIAL_ORIGINS = 100
"""Scored at the average station: 25 days at the default step."""
LEAST_GAIN = 0.01
"""A smaller fall in pinball loss is not worth a change of model."""


class Tally(msgspec.Struct, frozen=True):
    """Sums over stations of the log of the shadow's loss to the live bundle's."""

    contest: int
    stations: int
    origins: int
    pinball: float
    error: float


class Standing(NamedTuple):
    stations: int
    origins: float
    """At the average station."""
    pinball_ratio: float
    error_ratio: float

    def __str__(self) -> str:
        return (
            f"over {self.origins:.0f} origins at each of {self.stations} stations, its pinball "
            f"loss is {self.pinball_ratio:.3f} and its mean error {self.error_ratio:.3f} "
            "of the live bundle's"
        )


def contest_of(live: str, shadow: str) -> int:
    return zlib.crc32(f"{live} {shadow}".encode()) | 1


def contest_with(shadow: Bundle, live: list[Bundle]) -> int:
    """A shadow's rivals are the bundles that serve its step, or else the starter."""
    step = shadow.manifest.step
    rivals = [each.version for each in live if step is None or each.serves(step)]
    return contest_of("+".join(rivals) or starter().version, shadow.version)


def tally_of(trials: Array, contest: int) -> Tally:
    """From each station's `TRIAL` record."""
    counted = trials[(trials["contest"] == contest) & (trials["origins"] >= FEWEST_SCORED)]
    pinball, error = (
        float(np.diff(np.log(counted[name] + 1e-3)).sum()) for name in ("pinball_mm", "error_mm")
    )
    return Tally(contest, len(counted), int(counted["origins"].sum()), pinball, error)


def standing_of(tallies: list[Tally], contest: int) -> Standing | None:
    """None until some station has enough scores."""
    own = [tally for tally in tallies if tally.contest == contest]
    if not (stations := sum(tally.stations for tally in own)):
        return None
    return Standing(
        stations,
        sum(tally.origins for tally in own) / stations,
        math.exp(sum(tally.pinball for tally in own) / stations),
        math.exp(sum(tally.error for tally in own) / stations),
    )


def shortfall(pinball_ratio: float, error_ratio: float) -> str | None:
    """Why a bundle with these losses against another's should not replace it."""
    if not pinball_ratio <= 1 - LEAST_GAIN:
        return f"pinball loss must fall by at least {LEAST_GAIN:.0%}"
    if error_ratio > 1:
        return "the mean error must not rise"
    return None
