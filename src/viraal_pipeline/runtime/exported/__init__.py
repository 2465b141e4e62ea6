"""An exported model: ONNX Runtime, tokenizers and NumPy, and nothing else of ours."""

import os

# ONNX Runtime reports home by default, and reads the switch when it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
