"""Read and write corpus files."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from viraal_pipeline.corpus.formats import iob, native, plain
from viraal_pipeline.corpus.formats.rows import ReadOptions, Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import MAX_TEXT_LENGTH, Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.files import atomic_path

__all__ = ["ReadOptions", "Row", "iter_rows", "read_corpus", "write_corpus"]


def iter_rows(path: Path, options: ReadOptions, notices: Counter[str]) -> Iterator[Row]:
    source = Source(path, options, notices)
    reader = {"jsonl": native.read, "iob": iob.read}.get(options.format or path.suffix[1:])
    for row in (reader or plain.read)(source):
        if not row.utterance.text.strip():
            notices["blank texts skipped"] += 1
        elif len(row.utterance.text) > MAX_TEXT_LENGTH:
            notices["long texts skipped"] += 1
        else:
            yield row
    if source.faults:
        raise InputError("\n".join(source.faults))


def read_corpus(path: str | Path, **options: str | None) -> list[Utterance]:
    notices: Counter[str] = Counter()
    rows = list(iter_rows(Path(path), ReadOptions.parse(options), notices))
    for notice, count in notices.items():
        logging.getLogger(__name__).warning("%s: %s: %d", path, notice, count)
    return [row.utterance for row in rows]


def write_corpus(
    utterances: Iterable[Utterance], path: Path, format: str | None = None
) -> Counter[str]:
    notices: Counter[str] = Counter()
    with atomic_path(path) as draft:
        writer = {"jsonl": native.write, "iob": iob.write}[format or path.suffix[1:]]
        writer(utterances, draft, notices)
    return notices
