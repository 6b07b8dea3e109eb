"""A slope's ten static attributes, as the classes of the rainfall paper's Table 2."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

UNKNOWN = 0
"""The code of an attribute that was not given. The classes count from 1."""

_UNKNOWN_WORDS = {"", "unknown", "na", "none", "null"}


class Attribute(NamedTuple):
    classes: tuple[str, ...]
    bounds: tuple[float, ...] = ()
    """Between the classes. A value on a bound is in the upper class."""
    possible: tuple[float, float] = (0, math.inf)


ATTRIBUTES = {
    "thickness_m": Attribute(
        ("shallow", "mid_depth", "deep", "ultra_deep"), (6, 20, 50), (0, 2000)
    ),
    "elevation_m": Attribute(
        ("low", "medium", "high", "ultra_high"), (500, 1500, 2500), (-500, 9000)
    ),
    "volume_m3": Attribute(
        ("ultra_small", "small", "medium", "large", "mega"), (5e4, 1e5, 1e6, 1e7), (0, 1e13)
    ),
    "slope_angle_deg": Attribute(
        ("gentle", "inclined", "steep", "precipitous", "cliff"), (15, 30, 45, 60), (0, 90)
    ),
    "aspect_deg": Attribute(("north", "east", "south", "west"), (45, 135, 225, 315), (0, 360)),
    "lithology": Attribute(("soil", "rock", "soil_rock_mixture")),
    "planar_shape": Attribute(("funnel", "tongue", "armchair", "irregular_semicircular")),
    "profile_shape": Attribute(("convex", "concave", "arc", "linear", "stepped")),
    "climate": Attribute(
        (
            "temperate_monsoon",
            "subtropical_humid_monsoon",
            "tropical_monsoon",
            "plateau_temperate_monsoon",
            "continental_plateau",
        )
    ),
    "annual_rainfall_mm": Attribute(
        ("low", "medium", "high", "ultra_high"), (500, 1000, 1500), (0, 30_000)
    ),
}
CODE_COUNTS = tuple(len(attribute.classes) + 1 for attribute in ATTRIBUTES.values())


def codes_of(given: Mapping[str, str | float]) -> list[int]:
    return [code_of(name, given[name]) if name in given else UNKNOWN for name in ATTRIBUTES]


def code_of(name: str, value: str | float) -> int:
    """From a number or a class name. Raises ValueError for what is neither."""
    attribute = ATTRIBUTES[name]
    try:
        number = float(value)
    except ValueError:
        return _code_of_class(name, str(value))
    if math.isnan(number):
        return UNKNOWN
    if not attribute.bounds:
        return _code_of_class(name, str(value))
    lowest, highest = attribute.possible
    if not lowest <= number <= highest:
        raise ValueError(f"{name} {value} is not from {lowest:g} to {highest:g}")
    if name == "aspect_deg":  # It goes round, and the paper puts its bounds in the lower class.
        return sum(number > bound for bound in attribute.bounds) % 4 + 1
    return bisect_right(attribute.bounds, number) + 1


def _code_of_class(name: str, text: str) -> int:
    attribute = ATTRIBUTES[name]
    spelt, classes = _plain(text), [*map(_plain, attribute.classes)]
    if spelt in classes:
        return classes.index(spelt) + 1
    if spelt in _UNKNOWN_WORDS:
        return UNKNOWN
    allowed = ("a number, " if attribute.bounds else "") + ", ".join(attribute.classes)
    raise ValueError(f"{name} {text!r:.60} is not {allowed} or unknown")


def _plain(text: str) -> str:
    """The paper writes `Arc-shaped` and `Tropical Monsoon Climate`."""
    return re.sub(r"[\W_]|shaped|climate", "", text.lower())
