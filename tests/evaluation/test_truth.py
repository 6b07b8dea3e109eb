import numpy as np
import pytest
from models.made_windows import DAY, windows_ending

from model_registry.evaluation.truth import without_false_jumps
from model_registry.training.history import collect


@pytest.mark.parametrize(
    ("base_mm", "jump_mm", "kept_mm"),
    [
        pytest.param([0, 1, 2], [0, 50, 0], [0, 2], id="a spike goes"),
        pytest.param([0, 1, 2, 3], [0, -900, -900, 0], [0, 3], id="a re-zero goes"),
        pytest.param([0, 1, 2, 140], [0, 50, 90, 0], [0, 51, 92, 140], id="a surge stays"),
        pytest.param([0, 1, 2], [0, 0, 700], [0, 1, 702], id="a collapse's last reading stays"),
    ],
)
def test_only_jumps_that_came_back_leave_the_truth(base_mm, jump_mm, kept_mm):
    # A second station follows, which says nothing of the first one's last jump.
    windows = windows_ending([[float(mm)] for mm in [*base_mm, 0]])
    windows.rows["station"] = [0] * len(base_mm) + [1]
    windows.rows["cell"], windows.rows["jump_mm"] = np.arange(len(base_mm) + 1), [*jump_mm, 0]
    truth = without_false_jumps(collect([windows], DAY, 100, 0))
    assert truth.readings["mm"].tolist() == [*kept_mm, 0]
