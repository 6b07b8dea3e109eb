import os
import subprocess
import sys


def test_onnx_runtime_starts_no_telemetry(tmp_path):
    """When it does, it keeps a device identifier in the user's cache."""
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "HOME": str(tmp_path)}
    serving = (
        "from model_registry import bundle, devices;"
        "devices.open_session(bundle.starter().graph('constant'), devices.CPU)"
    )
    subprocess.run([sys.executable, "-c", serving], env=environment, check=True)
    assert not [*tmp_path.rglob("onnxruntime*"), *tmp_path.rglob("Microsoft")]
