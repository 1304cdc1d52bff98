"""Real-time driver-safety warnings. They advise; they never control the vehicle."""

import os

__version__ = "0.1.0"

# onnxruntime reads this once, on import, and otherwise reports home.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
