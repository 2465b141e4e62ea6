"""Lines in batches, as they come down a pipe."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread

HUGE_LINE = 100_000  # characters. It ends its batch, so that such lines do not pile up.
_SECONDS_TO_REFILL = 0.001  # for a fast writer, once a read has emptied its pipe


def arrived_lines(source: Iterable[str], at_most: int) -> Iterator[list[str]]:
    """Batches of lines. One is short only when the stream has no more to give for now.

    Read them from an unbuffered stream: Python cannot exit while a thread waits inside a buffer.
    """
    arrivals: Queue[str | Exception | None] = Queue(at_most)

    def read() -> None:
        try:
            for line in source:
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
