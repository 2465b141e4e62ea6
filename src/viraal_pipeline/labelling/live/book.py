"""The ledger, kept up with our own answers, with other processes' and with the label scheme."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.labelling.live.trouble import Notices
from viraal_pipeline.labelling.store.database import StoreFailure
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer
from viraal_pipeline.labelling.store.scheme import Scheme


class Book:
    def __init__(self, setup: Setup, notices: Notices, on_change: Callable[[], None]) -> None:
        self._setup, self._notices, self._on_change = setup, notices, on_change
        self._desk = setup.new_desk()
        self._turn = threading.Lock()  # for writers, who may wait long for another process
        self._lock = threading.RLock()  # only while the ledger changes
        self._files = self._look()
        self._scheme = setup.read_scheme()
        self._recorded_scheme: Scheme | None = None
        self._read()

    def current(self) -> Ledger:
        """As the files have it now. If they cannot be read, the last one stands, with a notice."""
        if self._look() != self._files:
            with self._lock, self._notices.instead_of_failing("Answers cannot be saved."):
                if self._look() != self._files:
                    self._catch_up()
        return self.ledger

    def is_taken(self, key: str) -> bool:
        """Answered, erased, or open in a sheet or in Label Studio."""
        return key in self.ledger.history or key in self.ledger.forgotten or key in self.handed_out

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        """No other write, and no `forget`, comes between this ledger and `add`."""
        with self._turn, self._desk.writing():
            with self._lock:
                self._catch_up()
            yield self.ledger

    def add(self, answers: Sequence[Answer], undone: Sequence[Answer] = ()) -> None:
        """Within `writing`. They are on disk when it returns."""
        with self._lock:
            scheme = None if self._scheme is self._recorded_scheme else self._scheme
            numbers = [answer.number for answer in undone]
            answers, self._stamp = self._desk.store.add_page_answers(answers, numbers, scheme)
            self._recorded_scheme = self._scheme
            if self._respells([answer.utterance for answer in answers]):
                self._read()
            else:
                self._publish(self.ledger.following(answers, undone))
            self._files = self._look()[0], self._files[1]

    def take_snapshot(self) -> None:
        failing = self._notices.instead_of_failing("No snapshot of the label store was taken.")
        with failing, self._turn, closing(self._desk):
            self._desk.open()

    def _respells(self, rows: Sequence[Utterance]) -> bool:
        """Whether they bring another spelling of a name, so that two names become one."""
        scheme = self.ledger.scheme
        brought = _by_name(map(scheme.renamed, rows))
        if brought.keys() <= self._examples.keys():
            return False
        self._examples |= brought
        return scheme.merging_spellings(self._examples.values()).renamings != scheme.renamings

    def _catch_up(self) -> None:
        files, scheme = self._look(), self._scheme
        if files[1] != self._files[1]:
            with self._notices.instead_of_failing("The label scheme stays as it was."):
                self._scheme = self._setup.read_scheme()
        stamp = self._desk.store.stamp()
        (name, now), (old_name, before) = stamp, self._stamp
        # Only `viraal restore` may put another store in its place.
        is_another = name != old_name or now["answers"] < before["answers"]
        if is_another and (fault := self._desk.fault()):
            raise StoreFailure(f"{fault}. Run `viraal restore`.")
        if stamp != self._stamp or scheme is not self._scheme:
            self._read()
        self._files = files

    def _read(self) -> None:
        with self._desk.store.at_one_moment() as still:
            stamp, ledger = still.stamp(), Ledger(still, self._scheme)
        self._stamp, self._examples = stamp, _by_name(each.utterance for each in ledger.answers())
        self.handed_out = {question.key for _, question in ledger.open_questions()}
        self._publish(ledger)

    def _publish(self, ledger: Ledger) -> None:
        self.ledger, self.version = ledger, uuid.uuid4().hex[:12]
        self._on_change()

    def _look(self) -> tuple[object, object]:
        return file_stamp(self._desk.store.path), file_stamp(self._setup.scheme)


def file_stamp(path: Path) -> tuple[int, ...] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _by_name(rows: Iterable[Utterance]) -> dict[tuple[str, str | None], Utterance]:
    """A row for each intent and each slot type."""
    found: dict[tuple[str, str | None], Utterance] = {}
    for row in rows:
        found["intent", row.intent] = row
        found.update((("slot", span.label), row) for span in row.slots or ())
    return found
