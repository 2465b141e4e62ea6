"""The files that a round reads and adds to as it goes, and the lock that keeps a second one out."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.store import LabelStore


@dataclass
class Desk:
    store: LabelStore
    round_models: Path
    model: Path
    to_label: Path
    to_review: Path

    def open(self) -> None:
        """The system lets go of the lock if the process is killed."""
        try:
            if not self._lock.is_locked:
                self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{self.store.path}: another run is using it; try again after"
            ) from None
        self.store.create()

    def close(self) -> None:
        self._lock.release(force=True)

    def round_model(self, number: int) -> Path:
        return self.round_models / f"round_{number:03}.safetensors"

    @property
    def has_model(self) -> bool:
        return any(self.model.glob("*/[!.]*/model.json"))

    @cached_property
    def _lock(self) -> BaseFileLock:
        return FileLock(self.store.path.with_suffix(".lock"), thread_local=False)
