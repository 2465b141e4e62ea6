"""Erasing texts from what the product stores, and finding the files that still hold them."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from viraal_pipeline.corpus.formats import ReadOptions, iter_rows
from viraal_pipeline.corpus.utterance import same_text
from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.folders import files_in
from viraal_pipeline.labelling.records import text_key
from viraal_pipeline.labelling.store import LabelStore

_WITHOUT_TEXT = {".safetensors", ".png", ".html", ".sqlite", ".lock", ".vec"}


def forget(texts: Collection[str], store: LabelStore, cache: Path) -> int:
    """Returns how many answers were erased. Safe to repeat after a kill."""
    n_erased = store.forget({text_key(text) for text in texts})
    if cache.exists():
        shutil.rmtree(cache)
    return n_erased


def files_holding(
    texts: Collection[str], folders: Iterable[Path], options: Sequence[ReadOptions]
) -> Iterator[tuple[Path, bool]]:
    """Each file that holds one of the texts (True), or that could not be searched (False)."""
    wanted = {same_text(text) for text in texts}
    for path in dict.fromkeys(path for folder in folders for path in files_in(folder.absolute())):
        if path.suffix not in _WITHOUT_TEXT:
            holds = _holds(path, wanted, options)
            if holds is not False:
                yield path, holds is True


def _holds(path: Path, wanted: set[str], options: Sequence[ReadOptions]) -> bool | None:
    """Reading it as a corpus undoes escapes and markup; reading it as lines finds the text in
    other columns, and inside longer messages."""
    every_row = {"keep_column": None, "keep_value": None}
    readings = [each.model_copy(update=every_row) for each in (*options, ReadOptions())]
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".parquet"):
        readings += [ReadOptions(format="lines", encoding=each.encoding) for each in readings]
    was_read = False
    for reading in dict.fromkeys(readings):
        with suppress(InputError):
            for row in iter_rows(path, reading.without_labels(), Counter(), keep_unusable=True):
                found = same_text(row.utterance.text)
                if found in wanted or any(text in found for text in wanted if " " in text):
                    return True
            was_read = True
    return False if was_read else None
