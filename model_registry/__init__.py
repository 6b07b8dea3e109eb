"""A model's whole life: the versioned store, the ONNX runtime, simulation and training."""

import os

# ONNX Runtime's own builds report to Microsoft over HTTPS, unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
