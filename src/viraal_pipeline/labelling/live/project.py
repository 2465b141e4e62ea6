"""A project while people label: the threads behind it, and its questions and answers."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from time import monotonic, sleep
from typing import TYPE_CHECKING

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance, text_key
from viraal_pipeline.labelling.exchange.folders import read_labels
from viraal_pipeline.labelling.live.answers import Entries, Given, Via
from viraal_pipeline.labelling.live.book import Book
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.labelling.live.questions import Lease, Questions, Reason
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.labelling.live.spelling import spelt_as
from viraal_pipeline.labelling.live.stock import Stock
from viraal_pipeline.labelling.live.training import Training
from viraal_pipeline.labelling.live.trouble import Notices
from viraal_pipeline.labelling.round.answers import submit
from viraal_pipeline.labelling.round.desk import Busy
from viraal_pipeline.labelling.round.review import Check, to_check
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import parse_row_id, row_id

if TYPE_CHECKING:
    from viraal_pipeline.labelling.live.coach import Coach

_SECONDS_BETWEEN_LOOKS = 1  # at what other processes change
_MOST_DOUBTS = 100


@dataclass(frozen=True)
class Card:
    """A text as it is shown: with its label, or else with the guess, if it may have one."""

    row: Utterance
    labelled: bool = False
    held_out: bool = False
    second_opinion: bool = False
    ranking: list[tuple[str, float]] = field(default_factory=list)


class Project:
    """Any thread may call it."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.notices = setup, Notices()
        self._wake = {name: threading.Event() for name in ("stock", "coach", "training", "review")}
        self._is_closed = False
        self._until_closed = ExitStack()
        with closing(setup.new_desk()) as desk:
            try:
                self._until_closed.enter_context(desk.serving())
            except Busy:
                cause = "`viraal label` serves it already; share that address"
                raise InputError(f"{desk.store.path}: {cause}") from None
            desk.open()
            self.name = desk.store.name
        setup.read_scheme()  # a bad one is refused, where the next call would only tell of it
        self.take_in_files()
        self.book = Book(setup, self.notices, self._wake["coach"].set)
        self.stock = Stock(setup, self.book, self.notices, self._wake["coach"].set)
        self.questions = Questions(setup.labelling, self.book, self.stock, self._wake["coach"].set)
        self.training = Training(setup, self.book, self.stock)
        self.coach: Coach | None = None  # from its first lesson on
        self.seen_at: dict[str, float] = {}  # each annotator, last
        self.n_to_review = 0
        self._counted: tuple[Ledger | None, bool] = None, False  # and if with fresh doubts

    def start(self) -> None:
        self._run("stock", "New texts cannot be read.", self.stock.work)
        self._run("coach", "The guesses have stopped learning.", self._coach)
        self._run("training", "The model cannot be trained.", self.training.work)
        self._run("review", "The labels cannot be checked.", self._count_checks)

    def close(self) -> None:
        self._is_closed = True
        self.training.stop()
        self.book.take_snapshot()
        self._until_closed.close()

    def take_in_files(self) -> None:
        """Those in the labels folder, as a round would."""
        setup = self.setup
        with self.notices.instead_of_failing("The files of labels were not taken in."):
            handed_in = read_labels(setup.labels, setup.labelling.labels)
            intake = submit(setup.new_desk(), setup.read_scheme(), handed_in)
            for warning in intake.warnings if intake.n_new else ():
                self.notices.tell(warning, warning)

    def read_pool_again(self) -> None:
        self.stock.expect_files()
        self._wake["stock"].set()

    def train(self, save: bool) -> None:
        self.training.ask(save)
        self._wake["training"].set()

    def next(self, annotator: str, n: int) -> tuple[list[Card], Reason | None]:
        self.seen_at[annotator] = monotonic()
        leases, reason = self.questions.next(annotator, n)
        guessed = self._guessed([each.row for each in leases if self._may_guess(each)])
        return [self._question(lease, guessed.get(lease.row.text)) for lease in leases], reason

    def answer(self, annotator: str, sent: Sequence[Given], via: Via = "label") -> Entries:
        """All are on disk when it returns, or none. What was sent before counts once."""
        self.seen_at[annotator] = monotonic()
        self.stock.pool()  # not to wait for it under the store's lock
        with self.book.writing() as ledger:
            entries = Entries(ledger, annotator, via, self.find, self.questions.is_drawn)
            entries.take(sent)
            if entries.answers or entries.undone:
                self.book.add(entries.answers, list(entries.undone.values()))
            self.questions.answered(annotator, entries.keys)
            for undone in entries.undone.values():
                if undone.place == "label":
                    row = Utterance(row_id(undone.key), undone.utterance.text)
                    self.questions.reopen(annotator, row, undone.held_out)
        return entries

    def find(self, key: str) -> Utterance | None:
        """The text in the one spelling in which it is shown, and to which answers refer."""
        ledger = self.book.ledger
        if key in ledger.forgotten:
            return None
        if row := self.stock.pool().find(key):
            return row
        if history := ledger.history.get(key):
            return Utterance(row_id(key), min(history, key=lambda a: a.number).utterance.text)
        return lease.row if (lease := self.questions.lease(key)) else None

    def as_shown(self, row: Utterance) -> Utterance:
        found = self.find(text_key(row.text))
        return spelt_as(row, found.text) if found else row

    def with_ids(self, ids: Sequence[str]) -> list[Utterance]:
        keys = (parse_row_id(id_)[0] for id_ in ids)
        return [row for key in keys if key and (row := self.find(key))]

    def cards(self, rows: Sequence[Utterance], ledger: Ledger) -> list[Card]:
        """A text that may yet be asked as a held-out one has no guess."""
        by_key = {key_of(row): row for row in rows}
        hidden = ledger.labels, self.stock.reserve, self.book.handed_out
        guessed = self._guessed([r for k, r in by_key.items() if all(k not in h for h in hidden)])
        return [
            Card(label, labelled=True, held_out=ledger.is_held_out(key))
            if (label := ledger.labels.get(key))
            else guessed.get(row.text) or Card(row.without_labels())
            for key, row in by_key.items()
        ]

    def checks(self, ledger: Ledger, afresh: bool = True) -> list[Check]:
        """Unless `afresh`, with the doubts that were last found."""
        doubts = self.coach.doubts(afresh) if self.coach else []
        said = ((row, ledger.labels.get(key_of(row))) for row in doubts)
        differing = [a for a, b in said if b and (a.intent, a.slots) != (b.intent, b.slots)]
        checks = to_check(ledger, differing, _MOST_DOUBTS)
        self.n_to_review = len(checks)
        return checks

    def _count_checks(self) -> None:
        """Doubts are sought only in a pause, and it all takes a twentieth of the time at most."""
        ledger, started = self.book.current(), monotonic()
        if self.coach and self._counted != (ledger, True):
            is_quiet = self._counted[0] is ledger
            self.checks(ledger, afresh=is_quiet)
            self._counted = ledger, is_quiet
            sleep(20 * (monotonic() - started))

    def _may_guess(self, lease: Lease) -> bool:
        is_held_out = self.book.ledger.is_held_out(key_of(lease.row))
        return lease.kind in ("chosen", "to_resort") and not is_held_out

    def _question(self, lease: Lease, guessed: Card | None) -> Card:
        is_second, row = lease.kind == "second_opinion", lease.row.without_labels()
        card = guessed or Card(row, False, not (is_second or self._may_guess(lease)), is_second)
        if lease.kind == "to_resort" and lease.row.slots is not None:  # a person marked those
            return replace(card, row=replace(card.row, slots=lease.row.slots))
        return card

    def _guessed(self, rows: Sequence[Utterance]) -> dict[str, Card]:
        if not self.coach:
            return {}
        guesses = self.coach.present_guesser().guesses(rows)
        return {row.text: Card(row, ranking=ranking) for row, ranking in guesses}

    def _coach(self) -> None:
        self.book.current()
        if self.stock.vectors and not self.coach:
            from viraal_pipeline.labelling.live.coach import Coach

            self.coach = Coach(self.setup, self.book, self.stock, self.questions)
        if self.coach:
            self.coach.work()

    def _run(self, name: str, if_it_fails: str, work: Callable[[], object]) -> None:
        def loop() -> None:
            while not self._is_closed:
                self._wake[name].clear()
                has_more = False
                with self.notices.instead_of_failing(if_it_fails):
                    has_more = bool(work())
                if not has_more:
                    self._wake[name].wait(_SECONDS_BETWEEN_LOOKS)

        threading.Thread(target=loop, name=name, daemon=True).start()
