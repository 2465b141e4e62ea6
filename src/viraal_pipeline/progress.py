"""Progress bars with the time left."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars

Report = Callable[[float], None]  # is told the share done, from 0 to 1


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
        yield lambda share: display.update(task, completed=share)
        display.update(task, completed=1.0)
