"""For the programs that are ours, not for one that imports us."""

import atexit
import gc
import os
import signal
import threading
from collections.abc import Callable


def collect_garbage_rarely() -> None:
    """Walking the objects of torch, transformers and MLflow takes a fifth of a start and exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def start_as_child(wait_for_parent: Callable[[], object]) -> None:
    """The process ends when that call returns, as it must once its parent is gone."""

    def end() -> None:
        wait_for_parent()
        os._exit(1)

    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end, daemon=True).start()
