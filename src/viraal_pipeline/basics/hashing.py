"""Content hashes, which name everything in the caches."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]


def digest(*parts: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def files_digest(paths: Iterable[Path]) -> str:
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)


@cache
def code_digest(*patterns: str) -> str:
    """A hash of this package's source files, so that edited code never meets a stale result."""
    paths = [path for pattern in patterns for path in sorted(PACKAGE.glob(pattern))]
    return digest([path.read_text(encoding="utf-8") for path in paths])
