"""Progress bars with the time left."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from rich import progress as bars

Report = Callable[[float], None]  # is told the share done, from 0 to 1

logger = logging.getLogger(__name__)

_SHORTEST_GAP, _LONGEST_GAP = 15, 300  # seconds between logged lines


def ignore_progress(share: float) -> None:
    """The Report for work that nobody watches."""


@contextmanager
def progress_bar(title: str) -> Iterator[Report]:
    with bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        refresh_per_second=2,
        speed_estimate_period=3600,
    ) as display:
        task = display.add_task(title, total=1.0)
        is_drawn = display.console.is_interactive or display.console.is_jupyter
        log = ignore_progress if is_drawn else _occasional_lines(title)

        def report(share: float) -> None:
            display.update(task, completed=share)
            log(share)

        yield report
        display.update(task, completed=1.0)


def _occasional_lines(title: str) -> Report:
    """For a file or a pipe, where the bar appears only once it is full."""
    started, due = monotonic(), float(_SHORTEST_GAP)

    def report(share: float) -> None:
        nonlocal due
        elapsed = monotonic() - started
        if elapsed >= due:
            due = elapsed + min(elapsed, _LONGEST_GAP)
            left = timedelta(seconds=round(elapsed * (1 - share) / share)) if share else None
            logger.info("%s: %d%%%s", title, 100 * share, f", about {left} left" if left else "")

    return report
