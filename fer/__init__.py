"""Facial expression recognition: a data-versioned pipeline and the models it trains."""

import os

__version__ = "0.1.0"

# Set before any dependency is imported, and inherited by every stage and worker.
for _switch in (
    "DO_NOT_TRACK",
    "DVC_NO_ANALYTICS",
    "HF_HUB_DISABLE_TELEMETRY",
    "ORT_DISABLE_TELEMETRY",
):
    os.environ.setdefault(_switch, "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
