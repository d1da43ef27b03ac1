"""Analysis, timbres, rendering and whole conversions, with trained models. No TensorFlow.

The names in `__init__.pyi` load on first use, so that a command starts quickly, and a batch's
first process never loads the kernels.
"""

import os

import lazy_loader

# ONNX Runtime would keep an identifier in the home folder, and report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
