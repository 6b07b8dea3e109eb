import numpy as np
import pytest
from models.made_windows import varied

from model_registry.bundle import read_bundle
from model_registry.runtime import Predictor


def test_the_starter_can_be_rebuilt(tmp_path):
    pytest.importorskip("torch")
    from daemon.offline.starter import rebuild_starter

    rebuild_starter(tmp_path, seed=1, effort=0.01)
    bundle = read_bundle(tmp_path)
    scores = bundle.manifest.scores
    assert scores["simulated_6h_mae_mm"] < scores["simulated_6h_no_movement_mae_mm"]
    assert np.isfinite(Predictor(bundle, "cpu").predict(varied(), 12)[0]).all()
    assert not any(b"network.py" in graph for graph in bundle.graphs.values())
    assert f"{bundle.manifest.data.windows:,} origins" in bundle.card
