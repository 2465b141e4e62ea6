"""Writes that a kill or a full disk cannot leave half done."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from viraal_pipeline.basics.access import Access, make_folder

_PARTIAL = re.compile(r"\.partial-[0-9a-f]+(\.\w+)?")
_VERSION = re.compile(r"[\d-]+T[\d.]+Z")  # as Kedro names them
_TRIES = 20


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write a file or folder to, and rename it to `target` on success."""
    clear_partials(target.parent)
    with private_scratch(target.parent) as folder:
        draft = folder / f".draft{target.suffix}"
        yield draft
        for path in draft.rglob("*") if draft.is_dir() else [draft]:
            if path.is_file():
                with path.open("rb+") as written:
                    os.fsync(written.fileno())
        Access.inside(target.parent).apply_to_all(draft)
        draft.replace(target)


def write_whole(target: Path, content: bytes | str) -> None:
    with atomic_path(target) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def clear_partials(folder: Path) -> None:
    """Remove the drafts whose writers were killed."""
    for path in folder.glob(".partial-*"):
        with suppress(OSError):  # its writer is alive, has just finished, or is another user
            if not _PARTIAL.fullmatch(path.name):
                continue
            if path.is_symlink() or not path.is_dir():
                path.unlink()
                continue
            with _lock_of(path):
                shutil.rmtree(path, ignore_errors=True)
            path.rmdir()  # Windows and NFS keep a lock's file while it is held


def clear_partials_under(top: Path) -> None:
    for root, _, _ in os.walk(top):
        clear_partials(Path(root))
        if _VERSION.fullmatch(Path(root).name):
            with suppress(OSError):
                Path(root).rmdir()  # only an empty one, which would pass for a damaged one


@contextmanager
def private_scratch(parent: Path) -> Iterator[Path]:
    """The system lets go of a killed writer's lock, which is how others know its draft is dead."""
    for tries_left in reversed(range(_TRIES)):
        folder = parent / f".partial-{uuid.uuid4().hex}"
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            try:
                make_folder(folder)
                lock = Path(stack.enter_context(_lock_of(folder)).lock_file)
                lock.stat()
            except (Timeout, FileNotFoundError, FileExistsError):
                if tries_left:  # not yet locked, it was taken for dead
                    continue
                raise
            for path in (folder, lock):
                Access.inside(parent).apply(path)
            yield folder
            return


def _lock_of(folder: Path) -> BaseFileLock:
    return FileLock(folder / ".lock", blocking=False)
