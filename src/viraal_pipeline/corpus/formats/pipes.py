"""Input that can be read only once: standard input, `<(command)`, a named pipe."""

import codecs
import select
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedIOBase, UnsupportedOperation
from pathlib import Path
from tempfile import TemporaryDirectory

from viraal_pipeline.corpus.formats.source import MAX_STREAMED_SIZE, Source

_BYTES_AT_ONCE = 2**16
_SECONDS_TO_REFILL = 0.001  # for a fast writer, once a read has emptied its pipe


def is_pipe(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def rereadable(source: Source, stream: BufferedIOBase | None) -> Iterator[None]:
    """Readers go over a file several times, so they get a private copy of a pipe or a stream."""
    if stream is None and not is_pipe(source.path):
        yield
        return
    with TemporaryDirectory(prefix="viraal-") as folder:
        source.copy = Path(folder, "input")
        opened = source.path.open("rb") if stream is None else nullcontext(stream)
        with opened as pipe, source.copy.open("wb") as copy:
            while chunk := pipe.read1(_BYTES_AT_ONCE):
                copy.write(chunk)
                source.limit_size(MAX_STREAMED_SIZE, copy.tell(), "the input")
        yield


def arrived_lines(stream: BufferedIOBase, encoding: str, at_most: int) -> Iterator[list[str]]:
    """Batches of lines. One is short only when the stream has no more to give for now."""
    decoder = codecs.getincrementaldecoder(encoding)()
    lines: list[str] = []
    unfinished: list[str] = []
    has_ended = False
    while not has_ended:
        chunk = stream.read1(_BYTES_AT_ONCE)
        has_ended = not chunk
        *ends, rest = decoder.decode(chunk, final=has_ended).split("\n")
        for end in ends:
            lines.append("".join([*unfinished, end]))
            unfinished.clear()
        unfinished.append(rest)
        if has_ended and any(unfinished):
            lines.append("".join(unfinished))
        while lines and (len(lines) >= at_most or has_ended or not _has_more(stream)):
            yield [line.rstrip("\r") for line in lines[:at_most]]
            del lines[:at_most]


def _has_more(stream: BufferedIOBase) -> bool:
    try:
        return bool(select.select([stream], [], [], _SECONDS_TO_REFILL)[0])
    except UnsupportedOperation:  # a stream in memory never keeps its reader waiting
        return True
    except OSError:  # Windows cannot tell for a pipe
        return False
