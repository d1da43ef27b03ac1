"""Analysis, timbres, rendering and whole conversions, with trained models. No TensorFlow."""

import os

# ONNX Runtime would keep an identifier in the home folder, and report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
