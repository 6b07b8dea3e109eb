"""What forecasts are scored against: readings less their faults, and never denoised."""

from dataclasses import replace

import numpy as np

from model_registry.training.history import History


def without_false_jumps(history: History) -> History:
    """Drop each reading that was held as a jump and that the station then came back from.

    MERDP runs up to a station's highest speed, so one spike would decide it. A jump stays unless
    the next trusted reading is nearer to what was expected without it.
    """
    is_kept = np.ones(len(history.readings), bool)
    for station in history.series():
        mm, jump_mm = (history.readings[name][station] for name in ("mm", "jump_mm"))
        trusted = np.flatnonzero(jump_mm == 0)
        held = np.flatnonzero(jump_mm[: trusted.max(initial=0)])
        onward_mm = mm[trusted[np.searchsorted(trusted, held)]] - mm[held]
        is_kept[station[held]] = np.abs(onward_mm) <= np.abs(onward_mm + jump_mm[held])
    return replace(history, readings=history.readings[is_kept])
