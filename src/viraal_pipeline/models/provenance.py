"""Which texts each cache entry was made from, so that forgetting one costs no other work."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.corpus.utterance import Utterance, text_key

_SOURCES, _KEYS = "sources", "text_keys.v1"


def record(cache: Path, source: str, texts: Iterable[Utterance], entries: Iterable[str]) -> None:
    """Call before writing the entries, once for each set of texts that they are made from.

    `source` names that set, and an entry is the stem of a file anywhere under `cache`.
    """
    folder = cache / _SOURCES / source
    if not (folder / _KEYS).exists():
        write_whole(folder / _KEYS, as_numbers(text_key(each.text) for each in texts).tobytes())
    for entry in entries:
        if not (folder / entry).exists():
            write_whole(folder / entry, b"")


def release(cache: Path, source: str) -> None:
    """Free the name of a source whose entries are gone."""
    (cache / _SOURCES / source / _KEYS).unlink(missing_ok=True)


def erase_made_from(cache: Path, text_keys: Collection[str]) -> int:
    """Delete each entry that one of these texts went into, or that has no record, and count them.

    The keys are the label store's. Safe to repeat after a kill.
    """
    wanted = as_numbers(text_keys)
    clean: set[str] = set()
    tainted: set[str] = set()
    spent = []
    sources = list(cache.glob(f"**/{_SOURCES}/*/"))
    for folder in sources:
        keys = folder / _KEYS
        is_clean = keys.exists() and not np.isin(wanted, np.fromfile(keys, wanted.dtype)).any()
        (clean if is_clean else tainted).update(path.name for path in folder.iterdir())
        if not is_clean:
            spent.append(folder)
    kept = clean - tainted
    files = [path for path in cache.rglob("*") if path.is_file() and path.parent not in sources]
    doomed = [path for path in files if path.stem not in kept]
    for path in doomed:
        path.unlink(missing_ok=True)
    for folder in spent:  # last, or an entry of two sources would look clean after a kill
        shutil.rmtree(folder)
    return len(doomed)


def as_numbers(keys: Iterable[str]) -> np.ndarray:
    return np.array([int(key, 16) for key in keys], "<u8")
