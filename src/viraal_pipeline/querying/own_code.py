"""What a user's strategy is made of, so that an edit never meets stale picks."""

import ast
import importlib.metadata
import importlib.util
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from viraal_pipeline.basics.hashing import PACKAGE, digest, files_digest, source_digest, syntax_of

_distributions = cache(importlib.metadata.packages_distributions)


@dataclass(frozen=True)
class OwnCode:
    sources: str = ""  # a hash of its module and those that it imports, in turn
    libraries: str = ""  # of the versions of the installed libraries among them


def own_code(strategy: str) -> OwnCode:
    """Reads the import statements, since one inside a function runs only with the query."""
    if ":" not in strategy:
        return OwnCode()
    start = strategy.partition(":")[0]
    sources: dict[str, str] = {}
    versions: dict[str, str] = {}
    waiting, seen = [start], set()
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or top in ("", PACKAGE.name) or top in sys.stdlib_module_names:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])  # its package runs first
        if not (path := _file_of(name)):
            continue
        if top != start.partition(".")[0] and (libraries := _libraries(top, path)):
            versions |= {each: importlib.metadata.version(each) for each in libraries}
            continue
        try:
            sources[name] = source_digest(path)
            waiting += _imports(name, path)
        except (SyntaxError, ValueError):  # compiled code
            sources[name] = files_digest([path])
    return OwnCode(digest(sources), digest(versions))


def _libraries(top: str, path: Path) -> list[str]:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    is_installed = any(path.is_relative_to(folder) for folder in folders)
    return _distributions().get(top, []) if is_installed else []


def _file_of(name: str) -> Path | None:
    """Found without running any module. None for a name that is no module."""
    top, *inner = name.split(".")
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(top):
            if not inner:
                return Path(spec.origin) if spec.origin and spec.has_location else None
            for folder in spec.submodule_search_locations or ():
                stem = Path(folder, *inner)
                for path in (stem / "__init__.py", stem.with_suffix(".py")):
                    if path.is_file():
                        return path
    return None


def _imports(name: str, path: Path) -> Iterator[str]:
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(syntax_of(path)):
        with suppress(ImportError):  # a relative import from no package
            match node:
                case ast.Import(names):
                    yield from (each.name for each in names)
                case ast.ImportFrom(module, names, level):
                    base = importlib.util.resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{each.name}" for each in names)
                case ast.Call(
                    ast.Name("import_module") | ast.Attribute(attr="import_module"),
                    [ast.Constant(str(target)), *_],
                ):
                    yield importlib.util.resolve_name(target, package)
