"""A folder of parallel files: words in `seq.in`, tags in `seq.out`, intents in `label`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from viraal_pipeline.corpus.formats import tagged
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import MAX_WHOLE_SIZE, Labels, Source
from viraal_pipeline.runtime.words import Bounds

_NAMES = ("seq.in", "seq.out", "label")


def recognises(path: Path) -> bool:
    return (path.is_dir() or path.name in _NAMES) and files_of(path)[0].is_file()


def files_of(path: Path) -> list[Path]:
    return [(path if path.is_dir() else path.parent) / name for name in _NAMES]


def read(source: Source) -> Iterator[Row]:
    paths = files_of(source.path)
    if not paths[0].is_file():
        raise source.refusal("is a folder without a `seq.in`; name a file in it")
    files = {}
    for path in paths if source.options.labels else paths[:1]:
        if path.is_file():
            part = source.part(path)
            part.limit_size(MAX_WHOLE_SIZE)
            files[path.name] = list(enumerate(part.lines(), 1))
    if len(set(map(len, files.values()))) > 1:
        files = {name: [x for x in lines if x[1].strip()] for name, lines in files.items()}
    if len(set(map(len, files.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(lines)}" for name, lines in files.items())
        raise source.refusal(f"the files must have as many lines, but {lengths}")
    count = 0
    for position, (number, line) in enumerate(files.pop("seq.in")):
        text, bounds = tagged.join_words(line.split())
        labels = partial(_labels, bounds, {name: x[position][1] for name, x in files.items()})
        count += source.keep_unusable or bool(text)
        yield from source.row_or_fault(f"line {number}", str(count), text, labels, bounds)


def _labels(words: tuple[Bounds, ...], lines: dict[str, str]) -> Labels:
    tags = lines.get("seq.out")
    return lines.get("label"), None if tags is None else tagged.read_tags(words, tags.split())
