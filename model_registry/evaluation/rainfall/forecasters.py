"""The names of what the study compares."""

from typing import NamedTuple

SVR, XGBOOST, LSTM, TFT = FAMILIES = ("SVR", "XGBoost", "LSTM", "TFT")
PLAIN_FAMILIES = (SVR, XGBOOST, LSTM)

SINGLE, FULL, GROUPED, STATIC = "single-slope", "full", "grouped", "grouped + static"
RESEEDED = "grouped, other seed"
"""A control: what differs between two fits by chance is no evidence for a way of training."""
BASELINE = "baseline"


class Forecaster(NamedTuple):
    model: str
    training: str

    def __str__(self) -> str:
        return self.model if self.training == BASELINE else f"{self.model}, {self.training}"


NO_MOVEMENT, CONSTANT_VELOCITY, STARTER = (
    Forecaster(name, BASELINE) for name in ("No movement", "Constant velocity", "Starter")
)
BASELINES = {
    NO_MOVEMENT: "no movement",
    CONSTANT_VELOCITY: "constant velocity",
    STARTER: "the starter",
}
