"""Files that come and go through the page."""

import glob
import hashlib
import json
import re
import threading
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from viraal_pipeline.basics.access import make_folder
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path, private_scratch
from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances, write_corpus
from viraal_pipeline.corpus.formats.rows import Routine
from viraal_pipeline.corpus.formats.source import NoTextColumn
from viraal_pipeline.corpus.utterance import Utterance, text_key
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.labelling.exchange.folders import UPLOADED
from viraal_pipeline.labelling.live.project import Project
from viraal_pipeline.labelling.store.records import row_id
from viraal_pipeline.labelling.store.scheme_file import SchemeFile

_N_SHOWN = 8
_MOST_WAITING = 4
_KEY = slice(len('{"id": "t'), len('{"id": "t') + 16)  # in one of our lines
_ENDINGS = {"rasa": "yml"}


@dataclass
class Preview:
    upload: str = ""
    n_texts: int = 0
    n_distinct: int = 0
    n_labelled: int = 0
    n_intents: int = 0
    notices: list[str] = field(default_factory=list)
    sample: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)


@dataclass
class _Waiting:
    """Its files have no name, so the system frees them however this process ends."""

    stem: str
    texts: IO[bytes]  # as JSON Lines
    labelled: IO[bytes]
    values: ValueLists = field(default_factory=ValueLists)


class Uploads:
    """A file is read and shown first. Only its texts and labels are kept, and only once added."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._waiting: dict[str, _Waiting] = {}
        self._lock = threading.Lock()

    def scratch(self) -> IO[bytes]:
        """On the workspace's own disk."""
        make_folder(self._project.setup.pool)
        return TemporaryFile(dir=self._project.setup.pool, prefix=".")

    def preview(self, name: str, content: BufferedIOBase, options: ReadOptions) -> Preview:
        """For a table, a refusal too has the columns, since another choice of them may mend it."""
        path = Path(re.split(r"[/\\]", name)[-1])
        columns = _columns(path, content, options)
        content.seek(0)
        try:
            return replace(self._read(path, content, options), columns=columns)
        except InputError as error:
            raise NoTextColumn(error.message, columns) from None

    def _read(self, path: Path, content: BufferedIOBase, options: ReadOptions) -> Preview:
        stem = re.sub(r"[^\w-]+", "_", path.stem).strip("_")[:50]
        waiting = _Waiting(stem, self.scratch(), self.scratch())
        preview, digest = Preview(), hashlib.sha256()
        keys, intents = set[str](), set[str | None]()
        notices, forgotten = Counter[str](), self._project.book.current().forgotten
        for row in iter_utterances(path, options, notices, stream=content, values=waiting.values):
            if (key := text_key(row.text)) in forgotten:
                notices["texts left out, since they were erased from this workspace"] += 1
                continue
            line = _line(key, row.without_labels() if row.is_labelled else row)
            waiting.texts.write(line)
            if row.is_labelled:
                waiting.labelled.write(line := _line(key, row))
            digest.update(line)
            if key not in keys and len(keys) < _N_SHOWN:
                preview.sample.append(row.text)
            keys.add(key)
            intents.add(row.intent)
            preview.n_texts += 1
            preview.n_labelled += row.is_labelled
        preview.notices = [f"{k}: {n:,}" for k, n in notices.items() if not isinstance(k, Routine)]
        if not keys:
            raise InputError("; ".join([f"{path}: holds no text", *preview.notices]))
        preview.upload = digest.hexdigest()[:8]
        preview.n_distinct, preview.n_intents = len(keys), len(intents - {None})
        with self._lock:
            newest = [*self._waiting.items(), (preview.upload, waiting)][-_MOST_WAITING:]
            self._waiting = dict(newest)
        return preview

    def add(self, upload: str) -> None:
        """The files are named for their content, so to add one twice changes nothing."""
        setup = self._project.setup
        pool, labels = setup.pool / UPLOADED, setup.labels / UPLOADED
        with self._lock:
            if not any(pool.glob(f"*_{glob.escape(upload)}.jsonl")):
                if not (waiting := self._waiting.get(upload)):
                    raise InputError("That file is no longer at hand; choose it again")
                name = f"{waiting.stem or 'upload'}_{upload}.jsonl"
                if values := waiting.values.by_slot():
                    SchemeFile(setup.scheme).add_values(values)
                with self._project.book.writing() as ledger:  # so that no `forget` comes between
                    if waiting.labelled.tell():
                        _copy(waiting.labelled, labels / name, ledger.forgotten)
                    _copy(waiting.texts, pool / name, ledger.forgotten)
            self._waiting.pop(upload, None)
        self._project.take_in_files()
        self._project.read_pool_again()


def _columns(path: Path, content: BufferedIOBase, options: ReadOptions) -> list[str]:
    """A reader lists them when it is asked for one that is not there."""
    asking = options.model_copy(update={"text_column": "no such column", "intent_column": None})
    try:
        next(iter_utterances(path, asking, Counter(), stream=content), None)
    except InputError as error:
        return error.columns if isinstance(error, NoTextColumn) else []
    return []


def _copy(lines: IO[bytes], path: Path, forgotten: Collection[str]) -> None:
    lines.seek(0)
    with atomic_path(path) as draft, draft.open("wb") as file:
        file.writelines(line for line in lines if line[_KEY].decode() not in forgotten)


def _line(key: str, row: Utterance) -> bytes:
    """Under our id and in ASCII, so that no option for reading the project's own files applies."""
    record: dict[str, object] = {"id": row_id(key), "text": row.text}
    if row.is_labelled:
        record |= {"intent": row.intent, "slots": row.slots and list(map(asdict, row.slots))}
    return json.dumps(record).encode() + b"\n"


def exported(project: Project, format: str) -> tuple[str, bytes]:
    """A file name, and the label that counts for each text."""
    name = f"labels.{_ENDINGS.get(format, format)}"
    with private_scratch(project.setup.desk.store.path.parent) as folder:
        write_corpus(project.book.current().labels.values(), folder / name, format)
        return name, (folder / name).read_bytes()
