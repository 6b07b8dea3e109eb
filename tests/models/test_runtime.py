import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from models.made_windows import creeping, varied, windows_ending

from model_registry import graph as graph_module
from model_registry.bundle import starter
from model_registry.devices import CPU, CUDA, open_session
from model_registry.runtime import NoGpuError, Predictor
from stream_ops.errors import UserError
from stream_ops.grouping import GROUPS
from stream_ops.habits import STAYED

WINDOWS = varied()


@pytest.fixture(scope="module")
def cpu():
    return Predictor(starter(), "cpu")


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def predictor(request):
    try:
        return Predictor(starter(), request.param)
    except NoGpuError as error:
        pytest.skip(str(error))


class Faulty:
    """A session that works until it is given a fault."""

    def __init__(self, graph):
        self.session, self.fault = open_session(graph, CPU), None

    def __getattr__(self, name):
        return getattr(self.session, name)

    def run(self, names, feeds):
        outputs = self.session.run(names, feeds)
        if self.fault == "raises":
            raise RuntimeError("CUDA failure 700")
        return [outputs[0] * np.nan] if self.fault == "nan" else outputs


@pytest.mark.parametrize("leads", [1, 3, 12, 72, 1000])
def test_forecasts_are_finite_and_never_cross(predictor, leads):
    quantiles, models = predictor.predict(WINDOWS, leads)
    assert (quantiles.shape, quantiles.dtype) == ((len(WINDOWS.rows), leads, 3), np.float32)
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles, axis=2) >= 0).all()
    expected = [f"{starter().version}/{GROUPS[curve]}" for curve in WINDOWS.rows["curve"]]
    assert [predictor.model_names[model] for model in models] == expected


@pytest.mark.parametrize("size", [1, 2, 3, 5, 17, 100, 333])
def test_a_forecast_is_the_same_to_the_bit_in_any_batch(predictor, size):
    whole = predictor.predict(WINDOWS, 20)[0]
    order = np.random.default_rng(size).permutation(len(whole))
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        part = predictor.predict(replace(WINDOWS, rows=WINDOWS.rows[rows]), 20)[0]
        assert part.tobytes() == whole[rows].tobytes()


def test_every_device_agrees_with_the_cpu_at_any_horizon(predictor, cpu):
    longer = predictor.predict(WINDOWS, 40)[0]
    np.testing.assert_allclose(longer[:, :12], cpu.predict(WINDOWS, 12)[0], rtol=1e-3, atol=0.05)


def test_no_windows_give_no_forecasts(cpu):
    quantiles, models = cpu.predict(replace(WINDOWS, rows=WINDOWS.rows[:0]), 12)
    assert (quantiles.shape, len(models)) == ((0, 12, 3), 0)


@pytest.mark.parametrize("value", [np.nan, np.inf, -3e38, 1e8, 1e-40])
def test_absurd_inputs_harm_neither_their_own_row_nor_another(cpu, value):
    fields = ["displacement_mm", "rain_mm", "reservoir_m", "jump_mm", "noise_mm"]
    rows = WINDOWS.rows[:6].copy()
    for row, field in enumerate(fields):
        rows[field][row] = value
    quantiles = cpu.predict(replace(WINDOWS, rows=rows), 12)[0]
    assert np.isfinite(quantiles).all()
    assert np.array_equal(quantiles[5], cpu.predict(WINDOWS, 12)[0][5])


@pytest.mark.parametrize("leads", [0, 1001])
def test_leads_are_limited(cpu, leads):
    with pytest.raises(UserError, match="1 to 1000"):
        cpu.predict(WINDOWS, leads)


@pytest.mark.parametrize("fault", ["raises", "nan"])
def test_a_gpu_fault_falls_back_to_the_cpu_and_says_so(cpu, monkeypatch, fault):
    on_gpu = []

    def open_faulty(graph, provider):
        if provider == CPU:
            return open_session(graph, CPU)
        on_gpu.append(Faulty(graph))
        return on_gpu[-1]

    monkeypatch.setattr(graph_module, "open_session", open_faulty)
    predictor = Predictor(starter(), "cuda")
    predictor.predict(WINDOWS, 12)
    assert (predictor.provider, predictor.fault) == (CUDA, None)
    on_gpu[-1].fault = fault
    assert np.array_equal(predictor.predict(WINDOWS, 12)[0], cpu.predict(WINDOWS, 12)[0])
    assert predictor.provider == CPU
    assert "GPU failed" in predictor.fault


def test_a_graph_that_gives_nan_is_refused_at_the_start(monkeypatch):
    def open_broken(graph, provider):
        session = Faulty(graph)
        session.fault = "nan"
        return session

    monkeypatch.setattr(graph_module, "open_session", open_broken)
    with pytest.raises(UserError, match=r"stepwise\.onnx.*not finite"):
        Predictor(starter(), "cpu")


def test_without_a_gpu_auto_is_silent_cuda_is_an_error_and_training_is_not_imported(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = """
import sys
import model_registry.store
from model_registry.bundle import starter
from model_registry.runtime import NoGpuError, Predictor
print(Predictor(starter(), "auto").provider)
try:
    Predictor(starter(), "cuda")
except NoGpuError:
    print("refused")
offline = {"torch", "onnx", "model_registry.simulation", "model_registry.training"}
print(offline & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == ([CPU, "refused", "set()"], "")


@pytest.mark.parametrize(
    ("support", "is_believed"), [(None, False), ("rain", True), ("past", True)]
)
def test_a_held_jump_lifts_the_median_only_if_something_speaks_for_it(cpu, support, is_believed):
    calm, jumped = (windows_ending(creeping(0.5, 1, noise_mm=0.1), jump_mm=mm) for mm in (0, 5))
    for rows in (calm.rows, jumped.rows):
        rows["rain_mm"], rows["habits"]["rain_mm"] = 2, 3
        rows["rain_mm"][:, -2:] = 40 if support == "rain" else 2
        rows["filled"][:, -1] = rows["jump_mm"] != 0
        if support == "past":
            rows["habits"]["jumps"][:, STAYED], rows["habits"]["log_jump_mm"] = 4, np.log(5)
    (_, calm_p50, calm_p90), (_, p50, p90) = (cpu.predict(w, 3)[0][0, -1] for w in (calm, jumped))
    assert (p50 > calm_p50 + 0.01) == is_believed
    assert p90 > calm_p90 + 2
