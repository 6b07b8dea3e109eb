"""Whether a slope is gathering or losing pace, and how smoothly, as features of a window.

These are ratios, so a surge that fades by the same share each day reads the same at its peak and
in its tail, where the increments themselves are lost beside the window's scale.
"""

import math

from stream_ops.compiled import Array, inner

_GROWTH_STEPS = (1, 2, 3, 5)
_STEADY_STEPS = (3, 6, 14)
_PACE_STEPS = (1, 3, 8)
MOMENTUM_COUNT = len(_GROWTH_STEPS) + 2 * len(_STEADY_STEPS) + len(_PACE_STEPS)


@inner
def describe_momentum(moved_mm: Array, noise_mm: float, scale_mm: float, out: Array) -> None:
    """`moved_mm` are the increments, newest first."""
    way, floor_mm = math.copysign(1.0, scale_mm), noise_mm + 0.01 * abs(scale_mm)
    column = 0
    for steps in _GROWTH_STEPS:
        lately_mm, before_mm = _total(moved_mm, 0, steps), _total(moved_mm, steps, 2 * steps)
        both_mm = abs(lately_mm) + abs(before_mm) + 2 * floor_mm
        out[column] = way * (lately_mm - before_mm) / both_mm
        column += 1
    for steps in _STEADY_STEPS:
        speed_mm = changes_mm = kinks_mm = 0.0
        for age in range(steps):
            speed_mm += abs(moved_mm[age])
            changes_mm += abs(moved_mm[age] - moved_mm[age + 1])
            kinks_mm += abs(moved_mm[age] - 2 * moved_mm[age + 1] + moved_mm[age + 2])
        # 1 if every change of pace was a gain.
        out[column] = way * (moved_mm[0] - moved_mm[steps]) / (changes_mm + 0.3 * floor_mm)
        roughness = (kinks_mm / steps + 0.1 * floor_mm) / (speed_mm / steps + floor_mm)
        out[column + 1] = math.log(roughness + 0.02)
        column += 2
    for steps in _PACE_STEPS:
        pace = 5 * _total(moved_mm, 0, steps) / (steps * scale_mm)
        out[column] = pace / math.sqrt(1 + abs(pace))
        column += 1


@inner
def _total(moved_mm: Array, young: int, old: int) -> float:
    total_mm = 0.0
    for age in range(young, old):
        total_mm += moved_mm[age]
    return total_mm
