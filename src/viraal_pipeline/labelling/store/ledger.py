"""Where the labelling stands: what the store's history adds up to."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self, TypeVar

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store import voices
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import PAGE, Answer, Batch, Question, row_id
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.labelling.store.unasked_slots import without_unasked_slots

T = TypeVar("T")


class Ledger:
    """A snapshot, by text key, with the renamings applied and one spelling for each name.

    An intent that was split and retired is no label: its text is in `to_resort`.
    """

    def __init__(self, store: LabelStore, scheme: Scheme) -> None:
        with store.at_one_moment() as still:
            self.batches, self.rounds = still.batches(), still.rounds()
            self.forgotten, stored = still.forgotten(), still.answers()
        answers = [answer for answer in stored if not (answer.is_cut or answer.is_undone)]
        self._n_void = len(stored) - len(answers)
        self.scheme = scheme.merging_spellings(a.utterance for a in answers)
        self.on_page = _by_receipt(stored)  # the undone ones too
        self.history: dict[str, list[Answer]] = {}
        self.labels: dict[str, Utterance] = {}
        self.to_resort: dict[str, str] = {}  # the retired intent of each
        self._standing: dict[str, list[Answer]] = {}
        self._news: list[Answer] = []
        # A text that was given up and asked again is what its last question made it.
        self._held_out = {q.key: q.held_out for batch in self.batches for q in batch.questions}
        self.once_given_up = {q.key for b in self.batches if b.given_up for q in b.questions}
        self._hear(without_unasked_slots(answers, self.batches))

    def following(self, answers: Sequence[Answer], undone: Sequence[Answer] = ()) -> Self:
        """The ledger after these answers on the page, at a cost that hardly grows with the store.

        Their names must be new, or spelt as here.
        """
        later = copy.copy(self)
        vars(later).pop("offered", None)
        for name in ("on_page", "history", "labels", "to_resort", "_standing", "_news"):
            setattr(later, name, getattr(self, name).copy())
        for answer in undone:
            later._news = [each for each in later._news if each.number != answer.number]
            left = [each for each in later.history[answer.key] if each.number != answer.number]
            later._add_up(answer.key, left)
        void = [replace(answer, is_undone=True) for answer in undone]
        later.on_page |= _by_receipt([*answers, *void])
        later._n_void += len(undone) + sum(answer.is_undone for answer in answers)
        later._hear(answer for answer in answers if not answer.is_undone)
        return later

    def _hear(self, answers: Iterable[Answer]) -> None:
        by_key = defaultdict(list)
        for answer in answers:
            if (renamed := self.scheme.renamed(answer.utterance)) is not answer.utterance:
                answer = replace(answer, utterance=renamed)
            by_key[answer.key].append(answer)
            # Agreement and copies move no label, so they call for no training and no review.
            if answer.effect in ("counts", "waits"):
                self._news.append(answer)
        for key, said in by_key.items():
            self._add_up(key, [*self.history.get(key, ()), *said])

    def _add_up(self, key: str, answers: Sequence[Answer]) -> None:
        history = voices.in_order(sorted(answers, key=lambda answer: answer.number))
        words = voices.last_words(history)
        standing = [
            word if row is word.utterance else replace(word, utterance=row)
            for word in words
            if (row := self._unretired(word.utterance)).is_labelled
        ]
        label = _newest(key, standing) if standing else None
        intents = [word.utterance.intent for word in words if word.utterance.intent]
        retired = intents[-1] if intents and not (label and label.intent) else None
        _put(self.history, key, history)
        _put(self._standing, key, standing)
        _put(self.labels, key, label)
        _put(self.to_resort, key, retired)

    def _unretired(self, row: Utterance) -> Utterance:
        retired = self.scheme.retired
        is_retired = retired and row.intent and not retired.isdisjoint(names_of(row.intent))
        return replace(row, intent=None) if is_retired else row

    @cached_property
    def offered(self) -> Scheme:
        return self.scheme.with_names_of(self.labels.values())

    @property
    def last_answer(self) -> int:
        return self._news[-1].number if self._news else 0

    @property
    def state(self) -> list[object]:
        """Changes whenever a label does, and on the upgrade from format 1, which mends some."""
        intents, slots, *retired = self.scheme.renamings
        return [self.last_answer, len(self.forgotten), intents, slots, self._n_void, *retired]

    @property
    def training(self) -> list[Utterance]:
        return [row for key, row in self.labels.items() if not self.is_held_out(key)]

    @property
    def held_out(self) -> list[Utterance]:
        return [row for key, row in self.labels.items() if self.is_held_out(key)]

    @property
    def n_skipped(self) -> int:
        return len(self.history) - len(self.labels) - len(self.to_resort.keys() - self.labels)

    def is_held_out(self, key: str) -> bool:
        history = self.history.get(key, ())
        if any(answer.held_out for answer in history):
            return True
        if not self._held_out.get(key):
            return False
        # Once its batch is given up, the page may choose it, and stores no question to say so.
        first = next((each for each in history if each.utterance.is_labelled), None)
        return not (key in self.once_given_up and first and first.source == PAGE)

    def row(self, key: str) -> Utterance:
        """An answered text under our id, with the label that counts, if one does."""
        return self.labels.get(key) or Utterance(row_id(key), self.history[key][-1].utterance.text)

    def standing(self, key: str) -> list[Answer]:
        """The answers on this text that nothing has replaced, oldest first."""
        return self._standing.get(key, [])

    def open_questions(self) -> Iterator[tuple[Batch, Question]]:
        for batch in self.batches:
            for question in () if batch.given_up else batch.questions:
                if question.key not in self.history:
                    guess = self._unretired(self.scheme.renamed(question.utterance))
                    yield batch, replace(question, utterance=guess)

    def never_to_ask(self) -> set[str]:
        return {*self.history, *self.forgotten, *(q.key for _, q in self.open_questions())}

    def wants_batch(self, size: int) -> bool:
        """When nothing is open; or less than a batch is, and new texts were answered since."""
        n_open = sum(1 for _ in self.open_questions())
        if not n_open:
            return True
        return n_open < max(size, len(self.batches[-1].questions)) and any(
            min(answer.number for answer in history) > self.batches[-1].last_answer
            for history in self.history.values()
        )

    def answers(self) -> Iterator[Answer]:
        return (answer for history in self.history.values() for answer in history)

    def last_news(self) -> list[Answer]:
        """The answers of the last run that brought any."""
        return [each for each in self._news if each.received_at == self._news[-1].received_at]

    def last_heard(self, key: str) -> Answer:
        return max(self.history[key], key=lambda a: (a.effect in ("counts", "waits"), a.number))

    def waiting(self, key: str) -> list[Answer]:
        """The answers on this text that wait for a review, if they would change anything."""
        label, standing = self.labels.get(key), self.standing(key)

        def would_change(answer: Answer) -> bool:
            row = answer.utterance
            if not row.is_labelled:
                return any(answer.withdraws or each.voice == answer.voice for each in standing)
            return label is None or _disagree([row, label])

        return list(filter(would_change, voices.waiting(self.history[key])))

    def conflict(self, key: str) -> list[Answer]:
        """The answers on this text that still stand, if they disagree."""
        standing = self.standing(key)
        if len(standing) < 2:
            return []
        rows, newest = [answer.utterance for answer in standing], self.labels[key].intent
        # To move a text into a part of an intent that was split is not to disagree.
        wholes = {old for old, parts in self.scheme.splits.items() if newest in parts}
        rows = [replace(row, intent=newest) if row.intent in wholes else row for row in rows]
        return standing if _disagree(rows) else []


def _by_receipt(answers: Iterable[Answer]) -> dict[tuple[str, str | None, str], Answer]:
    return {(a.key, a.annotator, a.receipt): a for a in answers if a.receipt}


def _put(by_key: dict[str, T], key: str, value: T | None) -> None:
    if value:
        by_key[key] = value
    else:
        by_key.pop(key, None)


def _disagree(said: Sequence[Utterance]) -> bool:
    intents = {row.intent for row in said if row.intent is not None}
    slots = {_slot_values(row) for row in said if row.slots is not None}
    return len(intents) > 1 or len(slots) > 1


def _newest(key: str, standing: Sequence[Answer]) -> Utterance:
    rows = [answer.utterance for answer in reversed(standing)]
    intent = next((row.intent for row in rows if row.intent is not None), None)
    with_slots = next((row for row in rows if row.slots is not None), rows[0])
    return replace(with_slots, id=row_id(key), intent=intent)


def _slot_values(row: Utterance) -> tuple[tuple[str, str], ...]:
    return tuple(
        (span.label, row.text[span.start : span.end].casefold()) for span in row.slots or ()
    )
