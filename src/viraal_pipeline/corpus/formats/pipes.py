"""Input that can be read only once: standard input, `<(command)`, a named pipe."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from io import BufferedIOBase
from pathlib import Path
from queue import Empty, Queue
from tempfile import TemporaryFile
from threading import Thread
from typing import BinaryIO

from viraal_pipeline.corpus.formats import decoding
from viraal_pipeline.corpus.formats.source import MAX_STREAMED_SIZE, Source

HUGE_LINE = 100_000  # characters. It ends its batch, so that such lines do not pile up.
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
    # It has no name, so the system frees it however this process ends.
    with TemporaryFile() as source.copy:
        with source.path.open("rb") if stream is None else nullcontext(stream) as pipe:
            while chunk := pipe.read1(_BYTES_AT_ONCE):
                source.copy.write(chunk)
                source.limit_size(MAX_STREAMED_SIZE, source.copy.tell(), "the input")
        yield


def arrived_lines(stream: BinaryIO, encoding: str, name: Path, at_most: int) -> Iterator[list[str]]:
    """Batches of lines. One is short only when the stream has no more to give for now.

    Give it an unbuffered stream: Python cannot exit while a thread waits inside a buffer.
    """
    arrivals: Queue[str | Exception | None] = Queue(at_most)

    def read() -> None:
        try:
            for line in decoding.lines(stream, encoding, name):
                arrivals.put(line.rstrip("\r\n"))
                if len(line) > HUGE_LINE:
                    arrivals.join()
            arrivals.put(None)
        except Exception as error:
            arrivals.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        batch = [arrivals.get()]
        with suppress(Empty):
            while len(batch) < at_most and isinstance(batch[-1], str):
                batch.append(arrivals.get(timeout=_SECONDS_TO_REFILL))
        if lines := [line for line in batch if isinstance(line, str)]:
            yield lines
        if isinstance(batch[-1], Exception):
            raise batch[-1]
        if batch[-1] is None:
            return
        for _ in batch:
            arrivals.task_done()
