"""What can go wrong without being the caller's fault, and how it is told with no text quoted."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from viraal_pipeline.basics.errors import InputError

logger = logging.getLogger(__name__)

PATIENCE = 120  # seconds that a call waits for the first texts to be ready


class TooEarly(InputError):
    """It needs labels that nobody has given yet."""


class NotReady(InputError):
    """The same call may work later."""


def explained(error: Exception) -> str:
    """A sentence for people. Only our messages and the system's are known to quote no text."""
    if isinstance(error, InputError | OSError):
        return str(error)
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error(
        "%s, whose message is left out since it may quote a text:\n%s", type(error), frames
    )
    return f"VirAAL has a fault ({type(error).__name__}). Its terminal shows where."


class Notices:
    """What people should know, by topic. A topic's next success takes its notice away."""

    def __init__(self) -> None:
        self._by_topic: dict[str, str] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._by_topic.values()))

    def tell(self, topic: str, notice: str) -> None:
        if self._by_topic.get(topic) != notice:
            logger.warning("%s", notice)
        self._by_topic[topic] = notice

    def withdraw(self, topic: str) -> None:
        self._by_topic.pop(topic, None)

    @contextmanager
    def instead_of_failing(self, topic: str) -> Iterator[None]:
        """The topic is a sentence that says what a failure means."""
        try:
            yield
        except Exception as error:
            self.tell(topic, f"{topic} {explained(error)}")
        else:
            self.withdraw(topic)
