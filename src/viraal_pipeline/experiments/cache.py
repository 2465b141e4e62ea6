"""Finished jobs, by key. An entry appears whole or not at all."""

from pathlib import Path
from typing import Any

from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.models.packing import read_info


def checkpoint_in(folder: Path, key: str) -> Path:
    return folder / f"{key}.safetensors"


class TrialCache:
    def __init__(self, folder: Path) -> None:
        self.results, self.checkpoints = folder / "trials", folder / "checkpoints"

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def info(self, key: str) -> Any:
        return read_info(self._path(key))

    def read(self, key: str) -> bytes:
        return self._path(key).read_bytes() if key else b""

    def write(self, key: str, result: bytes) -> None:
        write_whole(self._path(key), result)
        checkpoint_in(self.checkpoints, key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.results / f"{key}.safetensors"
