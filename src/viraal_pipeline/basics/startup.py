"""For the programs that are ours, not for one that imports us."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Walking the objects of torch, transformers and MLflow takes a fifth of a start and exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
