"""The formats by name, and which one a file is in."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import did_you_mean
from viraal_pipeline.corpus.formats import (
    conll,
    delimited,
    iob,
    json_files,
    native,
    parquet,
    plain,
    platforms,
    seq_folder,
    tables,
    xlsx,
)
from viraal_pipeline.corpus.formats.platforms import rasa_writer
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Utterance

Reader = Callable[[Source], Iterator[Row]]
Writer = Callable[[Iterable[Utterance], Path, Counter[str]], None]


READERS: dict[str, Reader] = {
    "lines": plain.read,
    "csv": delimited.read,
    "tsv": delimited.read,
    "xlsx": xlsx.read,
    "parquet": parquet.read,
    **dict.fromkeys(("jsonl", "json", "doccano", "label_studio", "prodigy"), json_files.read),
    "iob": iob.read,
    "seq": seq_folder.read,
    "conll": conll.read,
    **dict.fromkeys(platforms.NAMES, platforms.read),
}
WRITERS: dict[str, Writer] = {
    "jsonl": native.write,
    "csv": partial(tables.write_utterances, delimited.write),
    "tsv": partial(tables.write_utterances, partial(delimited.write, delimiter="\t")),
    "xlsx": partial(tables.write_utterances, xlsx.write),
    "iob": iob.write,
    "conll": conll.write,
    "rasa": rasa_writer.write,
}
# Suffixes, and other names that people give a format.
_ALIASES = {
    **dict.fromkeys(("", "txt", "text", "log"), "lines"),
    **dict.fromkeys(("native", "ndjson"), "jsonl"),
    **dict.fromkeys(("yml", "yaml"), "rasa"),
    "xlsm": "xlsx",
    "bio": "conll",
}


def reader_for(source: Source) -> Reader:
    given = source.options.format
    if not given and seq_folder.recognises(source.path):
        return seq_folder.read
    if not given and platforms.recognises(source.path):
        return platforms.read
    name = named_format(source.path, given)
    if not given and name in ("lines", "tsv", "iob"):
        name = _by_content(source) or name
    return READERS[name]


def files_of(path: Path) -> list[Path]:
    """What reading `path` reads."""
    if seq_folder.recognises(path):
        return seq_folder.files_of(path)
    return platforms.files_in(path) if path.is_dir() else [path]


def named_format(path: Path, given: str | None) -> str:
    """The format to read, before any look at the content."""
    return _format_name(path, given, list(READERS), "--from (format)")


def writer_for(path: Path, format: str | None) -> Writer:
    return WRITERS[_format_name(path, format, list(WRITERS), "--to")]


def _format_name(path: Path, given: str | None, known: list[str], option: str) -> str:
    name = (given or path.suffix[1:]).lower().replace("-", "_")
    name = _ALIASES.get(name, name)
    if name in known:
        return name
    if given:
        raise InputError(f"{path}: cannot use the format {given!r}; {did_you_mean(name, known)}")
    if name in ("ods", "xls", "numbers"):
        raise InputError(f"{path}: .{name} is not supported; save the sheet as xlsx or CSV")
    raise InputError(
        f"{path}: the name's ending is not that of a supported format; "
        f"choose one of {', '.join(known)} with {option}"
    )


def _by_content(source: Source) -> str | None:
    """People give these endings to several formats."""
    top = [line for _, _, line in islice(source.filled_lines(), 20)]
    if not top:
        return None
    if json_files.recognises(top[0]):
        return "jsonl"
    if iob.recognises(top[0]):
        return "iob"
    if delimited.recognises(source):
        return "csv"
    return "conll" if conll.recognises(top) else None
