"""Replay with a Temporal Fusion Transformer for every group. How well it fits changes no cost."""

from benchmarks.speed.replay import inference_row, readings_in
from benchmarks.speed.rig import DAYS, SITES, Row, both, rounded
from benchmarks.tft_bundle import trained
from model_registry.store import Registry


def rows(run):
    folder, sizes = run.new_folder(), run.sizes(SITES)
    registry = Registry(folder)
    registry.promote(version := registry.publish(trained().bundle))
    (usual, _), (whole, out) = (run.replayed(n, DAYS, "--registry", folder) for n in sizes)
    assert f'"bundle":"{version}"' in (out / "alerts.jsonl").read_text()
    readings = readings_in(out)
    note = f"{rounded(readings / whole.cpu_s)} readings per CPU-second"
    said = f"{both(sizes, 'sites')} by {DAYS} days"
    yield Row("`replay` with a TFT", said, "CPU-s", [usual.cpu_s, whole.cpu_s], note)
    yield inference_row("the TFT", run, registry.load(version), readings, whole.cpu_s)
