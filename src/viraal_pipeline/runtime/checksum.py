"""What seals a model's header."""

import hashlib
import json
from typing import Any


def content_checksum(header: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(header, sort_keys=True).encode()).hexdigest()
