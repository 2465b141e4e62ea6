"""Finding the files that hold a text, in any column, sheet or longer message."""

import csv
import html
import json
import os
import re
import sqlite3
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from xml.etree import ElementTree

from viraal_pipeline.corpus.formats import ReadOptions, iter_rows, workbooks
from viraal_pipeline.corpus.utterance import same_text
from viraal_pipeline.labelling.store.database import connect, is_store
from viraal_pipeline.models.encoder_files import files_of
from viraal_pipeline.runtime.words import MAX_TEXT_LENGTH, split_words

# The libraries' errors for a file that is not what its name says. XML's is a SyntaxError.
UNREADABLE = (
    ValueError,
    KeyError,
    OSError,
    SyntaxError,
    csv.Error,
    sqlite3.Error,
    zipfile.BadZipFile,
    zlib.error,
)
_WITHOUT_TEXT = re.compile(
    r".*\.(safetensors|png|lock|vec|pyc)|text_keys\.v\d+|mlflow\.db.*|\.DS_Store"
)
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt"\\/])+')
_BLOCK = 10**6


class Wanted:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = {same_text(text) for text in texts}

    def is_in(self, text: str) -> bool:
        """As whole words, so that `Ann` is not found in `annual`."""
        text = same_text(text)
        return any(_holds_words(text, wanted) for wanted in self._texts if wanted in text)

    def is_spelt_from(self, words: Iterable[str]) -> bool:
        known = set(map(same_text, words))
        return any({text[a:b] for a, b in split_words(text)} <= known for text in self._texts)


def files_holding(
    wanted: Wanted, folders: Iterable[Path], options: Sequence[ReadOptions]
) -> Iterator[tuple[Path, bool]]:
    """Each file that holds one of the texts (True), or that could not be searched (False)."""
    tops = {folder.absolute() for folder in folders}
    paths = {path for top in tops for path in _files(top)}
    for path in sorted(paths - {top for top in tops if top.is_symlink()}):
        was_read = is_found = False
        for reading in _whole_readings(path, options):
            with suppress(*UNREADABLE):
                is_found |= any(map(wanted.is_in, reading)) or wanted.is_spelt_from(_words(path))
                was_read = True
        if is_found or (path.is_file() and any(map(wanted.is_in, texts_in(path, options)))):
            yield path, True
        elif not was_read:
            yield path, False


def texts_in(path: Path, options: Sequence[ReadOptions]) -> Iterator[str]:
    """Its texts as a corpus, which undoes markup and tags, as far as any of the options reads."""
    every_row = {"keep_column": None, "keep_value": None}
    for each in {each.model_copy(update=every_row) for each in (*options, ReadOptions())}:
        with suppress(*UNREADABLE):
            rows = iter_rows(path, each.without_labels(), Counter(), keep_unusable=True)
            yield from (row.utterance.text for row in rows)


def _holds_words(text: str, wanted: str) -> bool:
    for match in re.finditer(f"(?={re.escape(wanted)})", text):
        before = text[max(0, match.start() - 1) : match.start()]
        window = before + text[match.start() : match.start() + len(wanted) + 1]
        starts, ends = zip(*split_words(window), strict=True)
        if len(before) in starts and len(before) + len(wanted) in ends:
            return True
    return False


def _files(folder: Path) -> Iterator[Path]:
    """Also each folder that cannot be searched: git's history, a link, or another user's."""
    closed: list[OSError] = []
    for root, subfolders, names in os.walk(folder, onerror=closed.append):
        if "pyvenv.cfg" in names or "conda-meta" in subfolders:
            subfolders.clear()
            continue
        unsearched = [sub for sub in subfolders if sub == ".git" or Path(root, sub).is_symlink()]
        subfolders[:] = set(subfolders) - set(unsearched)
        paths = {Path(root, name) for name in names if not _WITHOUT_TEXT.fullmatch(name)}
        if "config.json" in names and any(name.endswith(".safetensors") for name in names):
            paths -= {*files_of(Path(root))}  # an encoder, whose vocabulary has every common name
        yield from filter(Path.is_file, paths)  # a named pipe would never end
        yield from (Path(root, name) for name in unsearched)
    yield from (Path(error.filename) for error in closed if isinstance(error, PermissionError))


def _whole_readings(path: Path, options: Sequence[ReadOptions]) -> Iterator[Iterator[str]]:
    readers = {
        ".xlsx": _workbook,
        ".xlsm": _workbook,
        ".parquet": _parquet,
        ".sqlite": _database,
        ".ipynb": _notebook,
    }
    if reader := readers.get(path.suffix.lower()):
        yield reader(path)
    else:
        yield from (_blocks(path, name) for name in {o.encoding for o in (*options, ReadOptions())})


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    if is_store(path):  # a backup may have any name
        yield from _database(path)
        return
    overlap = ""
    with path.open(encoding=encoding) as file:
        while block := file.read(_BLOCK):
            block = overlap + block
            overlap = block[-12 * MAX_TEXT_LENGTH :]  # an escaped emoji takes 12 characters
            yield block
            if "\\" in block or '""' in block or "&" in block:
                yield html.unescape(_unescaped(block).replace('""', '"'))
            if "\0" in block:
                raise ValueError("not text in this encoding")


def _words(path: Path) -> Iterator[str]:
    """A `paper` model lists its pool's words, names included."""
    return map(str, json.loads(path.read_bytes()) if path.match("encoder/words.json") else [])


def _notebook(path: Path) -> Iterator[str]:
    """Jupyter cuts an output into lines, and pandas shows a table as HTML."""
    content = re.sub(r'(?<=\\n)",\s*"', "", path.read_text(encoding="utf-8"))
    yield html.unescape(_unescaped(content))
    yield _unescaped(_unescaped(content)).replace("\\'", "'")  # a string's repr


def _unescaped(text: str) -> str:
    return _JSON_ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), text)


def _workbook(path: Path) -> Iterator[str]:
    with path.open("rb") as file, workbooks.opened(file) as tabs:
        yield from (cell for tab in tabs for row in workbooks.grid(tab) for cell in row)
    with zipfile.ZipFile(path) as parts:
        for name in (name for name in parts.namelist() if re.search(r"(?i)comment.*xml$", name)):
            notes = ElementTree.fromstring(parts.read(name)).iterfind(".//{*}text")
            yield from ("".join(note.itertext()) for note in notes)


def _parquet(path: Path) -> Iterator[str]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        for batch in file.iter_batches():
            yield from (str(cell) for column in batch.columns for cell in column.to_pylist())


def _database(path: Path) -> Iterator[str]:
    with closing(connect(path)) as db:
        yield from (statement.replace("''", "'") for statement in db.iterdump())
