"""VirAAL: intent and slot models from few labels."""

import os
import pkgutil
from typing import TYPE_CHECKING, Any

# These libraries report home by default, and read the switches when they are first imported.
os.environ.setdefault("KEDRO_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

if TYPE_CHECKING:
    from viraal_pipeline.corpus.formats import read_corpus
    from viraal_pipeline.export.loading import load_model
    from viraal_pipeline.learning.learner import Learner

__all__ = ["Learner", "load_model", "read_corpus"]
_HOMES = {
    "Learner": "learning.learner",
    "load_model": "export.loading",
    "read_corpus": "corpus.formats",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
