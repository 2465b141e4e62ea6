"""Erasing texts from all that we wrote.

Each step erases every text that was ever forgotten, so a second go finishes a killed one.
"""

import csv
import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from viraal_pipeline.basics.files import atomic_path, clear_partials_under
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.formats import cells
from viraal_pipeline.labelling.erasure.search import UNREADABLE
from viraal_pipeline.labelling.exchange.folders import files_in
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import parse_row_id, text_key
from viraal_pipeline.models.provenance import erase_made_from


@dataclass(frozen=True)
class Experiments:
    """What they saved of their corpora: each path is a dataset's file or folder of versions."""

    cache: Path
    corpora: Sequence[Path]
    corpus_hash: Path
    corpus_summary: Path
    corpus_values: Path | None = None  # some were marked within its texts

    def files(self) -> list[Path]:
        return [
            file
            for path in self.corpora
            for file in ([path] if path.is_file() else sorted(path.glob(f"*/{path.name}")))
        ]

    def texts(self) -> Iterator[str]:
        return (text for path in self.files() for _, text in _lines(path))

    def outdate(self, version: str) -> None:
        """A corpus that lost a row is another, so that no stage goes on with its old trials."""
        new_hash = digest(version, "without forgotten texts")
        if (values := self.corpus_values) and (path := values / version / values.name).exists():
            with _rewritten(path) as draft:
                draft.write_text("{}", encoding="utf-8")
        for dataset in (self.corpus_summary, self.corpus_hash):
            if (path := dataset / version / dataset.name).exists():
                saved = json.loads(path.read_bytes())
                with _rewritten(path) as draft:
                    content = saved | {"hash": new_hash} if isinstance(saved, dict) else new_hash
                    draft.write_text(json.dumps(content, indent=2), encoding="utf-8")


def forget(
    texts: Collection[str],
    desk: Desk,
    experiments: Experiments,
    uploads: Sequence[Path] = (),
    groups: Sequence[Path] = (),
) -> tuple[int, int]:
    """Returns how many answers were erased, and how many files were rewritten.

    `uploads` are the folders that the page fills, and `groups` those that `discover` does.
    """
    with desk.writing():
        n_answers = desk.snapshots.forget({text_key(text) for text in texts})
        keys = desk.store.forgotten()
        tables = [desk.to_label, desk.to_review, *groups]
        for folder in (*tables, experiments.cache, *experiments.corpora, *uploads):
            clear_partials_under(folder)
        erase_made_from(experiments.cache, keys)
        n_files, uploaded = 0, [path for each in uploads for path in each.glob("*.jsonl")]
        for path in _holding([*experiments.files(), *uploaded], keys):
            if path not in uploaded:
                experiments.outdate(path.parent.name)
            with _rewritten(path) as draft, draft.open("wb") as file:
                file.writelines(line for line, text in _lines(path) if text_key(text) not in keys)
            if path in uploaded and not path.stat().st_size:
                path.unlink()
            n_files += 1
        erasers = {".xlsx": _erase_from_workbook, ".csv": _erase_from_csv}
        sheets = ([each] if each.is_file() else files_in(each) for each in tables)
        for path in chain.from_iterable(sheets):
            if erase := erasers.get(path.suffix.lower()):
                with suppress(*UNREADABLE):  # as when Excel holds it open; the search will name it
                    n_files += erase(path, keys)
    return n_answers, n_files


def stored_texts(desk: Desk) -> Iterator[str]:
    for store in map(LabelStore, [desk.store.path, *desk.snapshots.folder.glob("*.sqlite")]):
        with suppress(*UNREADABLE):
            yield from (q.utterance.text for batch in store.batches() for q in batch.questions)
            yield from (answer.utterance.text for answer in store.answers())


def _lines(corpus: Path) -> Iterator[tuple[bytes, str]]:
    with corpus.open("rb") as file:
        for line in file:
            text = ""
            with suppress(ValueError, KeyError, TypeError):  # not ours; the search will judge it
                text = json.loads(line)["text"]
            yield line, text


def _holding(paths: Iterable[Path], keys: Collection[str]) -> Iterator[Path]:
    """One by one, so that an unreadable file spares none before it."""
    return (path for path in paths if any(text_key(text) in keys for _, text in _lines(path)))


def _erase_from_workbook(path: Path, keys: Collection[str]) -> bool:
    """Somebody may have filled it in where it lies, so all else stays as it is."""
    workbook, has_changed = load_workbook(path), False
    for sheet in workbook.worksheets:
        for index in reversed(_rows_to_erase(list(sheet.values), keys)):
            sheet.delete_rows(index + 1)
            has_changed = True
    if has_changed:
        with _rewritten(path) as draft:
            workbook.save(draft)
    return has_changed


def _erase_from_csv(path: Path, keys: Collection[str]) -> bool:
    """The other rows keep their bytes, whatever separator or encoding it was saved with."""
    as_is: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}
    with path.open(**as_is) as file:
        lines = file.readlines()
    reader = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count))
    rows, ends = [], [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    doomed = _rows_to_erase(rows, keys)
    for index in reversed(doomed):
        del lines[ends[index] : ends[index + 1]]
    if doomed:
        with _rewritten(path) as draft:
            draft.write_text("".join(lines), **as_is)
    return bool(doomed)


def _rows_to_erase(rows: Sequence[Sequence[Any]], keys: Collection[str]) -> list[int]:
    """By our id or the `text` column only, since an intent or an `x` may read like a message."""
    doomed, column = [], None
    for index, row in enumerate(rows):
        texts = [cells.restore(cell) if isinstance(cell, str) else "" for cell in row]
        named = {parse_row_id(text)[0] for text in texts}
        if column is None:
            column = texts.index("text") if "text" in texts else None
        elif column < len(texts):
            named.add(text_key(texts[column].encode(errors="replace").decode()))
        if any(key in keys for key in named):
            doomed.append(index)
    return doomed


@contextmanager
def _rewritten(path: Path) -> Iterator[Path]:
    """Keeps the file's time, which tells a draft from a later answer."""
    before = path.stat()
    with atomic_path(path.resolve()) as draft:
        yield draft
        os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
