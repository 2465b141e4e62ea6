"""Threads that do not crawl on a busy machine.

Torch's own threads meet after every operation, so all wait whenever one of them has no core.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from viraal_pipeline.basics.machine import cpu_count

A = TypeVar("A")
B = TypeVar("B")
_MOST_BY_DEFAULT = 8  # each holds a batch's states in memory


@contextmanager
def torch_threads(n: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(n)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def side_by_side(function: Callable[[A], B], items: Iterable[A], n: int | None) -> Iterator[B]:
    """`map` on n threads. Each item has one to itself, so its result does not depend on n."""
    n = n or min(torch.get_num_threads(), cpu_count(), _MOST_BY_DEFAULT)
    pending: deque[Future[B]] = deque()
    with torch_threads(1), ThreadPoolExecutor(n, "", torch.set_num_threads, (1,)) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > n:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
