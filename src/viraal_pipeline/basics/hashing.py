"""Content hashes, which name everything in the caches."""

import ast
import hashlib
import json
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
_PARSING = threading.Lock()  # Python 3.11's parser fails if two threads use it at once


def digest(*parts: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    return digest([file_checksum(path) for path in paths])


def syntax_of(path: Path) -> ast.Module:
    with _PARSING:
        return ast.parse(path.read_bytes())


def source_digest(path: Path) -> str:
    """A hash of what a module does, in which comments, docstrings and layout play no part."""
    tree = syntax_of(path)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
    return digest(ast.dump(tree))


@cache
def code_digest(*patterns: str) -> str:
    """A hash of this package's source files, so that edited code never meets a stale result."""
    hashes: list[str] = []
    for pattern in patterns:
        if not (paths := sorted(PACKAGE.glob(pattern))):
            raise FileNotFoundError(f"{PACKAGE} has no {pattern}")
        hashes += map(source_digest, paths)
    return digest(hashes)
