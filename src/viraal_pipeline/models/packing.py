"""Arrays and a JSON description in one safetensors file, so that one rename stores both."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

Arrays = dict[str, np.ndarray]
_INFO = "info.json"


def pack(info: Any, arrays: Mapping[str, np.ndarray] | None = None) -> bytes:
    contiguous = {name: np.asarray(array, order="C") for name, array in (arrays or {}).items()}
    encoded = np.frombuffer(json.dumps(info).encode(), np.uint8)
    return safetensors.numpy.save({**contiguous, _INFO: encoded})


def unpack(packed: bytes | Path) -> tuple[Any, Arrays]:
    if isinstance(packed, Path):
        # Read as bytes, or mapped, a file is in memory twice while its arrays are copied out.
        arrays = safetensors.numpy.load_file(packed, backend="pread")
    else:
        arrays = safetensors.numpy.load(packed)
    return json.loads(arrays.pop(_INFO).tobytes()), arrays


def read_info(path: Path) -> Any:
    with safetensors.safe_open(path, "numpy") as file:
        return json.loads(file.get_tensor(_INFO).tobytes())
