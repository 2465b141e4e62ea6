"""Where the labelling stands: what the store's history adds up to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store import voices
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import Answer, Batch, Question, row_id
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.labelling.store.unasked_slots import without_unasked_slots


class Ledger:
    """A snapshot, by text key, with the renamings applied and one spelling for each name."""

    def __init__(self, store: LabelStore, scheme: Scheme) -> None:
        with store.at_one_moment() as still:
            self.batches, self.rounds = still.batches(), still.rounds()
            self.forgotten, stored = still.forgotten(), still.answers()
        answers = [answer for answer in stored if not answer.is_cut]
        self._n_cut = len(stored) - len(answers)
        self.scheme = scheme = scheme.merging_spellings(a.utterance for a in answers)
        # Agreement and copies move no label, so they call for no training and no review.
        self._news = [answer for answer in answers if answer.effect in ("counts", "waits")]
        self.last_answer = self._news[-1].number if self._news else 0
        by_key = defaultdict(list)
        for answer in without_unasked_slots(answers, self.batches):
            by_key[answer.key].append(replace(answer, utterance=scheme.renamed(answer.utterance)))
        self.history = {key: voices.in_order(said) for key, said in by_key.items()}
        self._standing = {
            key: [word for word in voices.last_words(history) if word.utterance.is_labelled]
            for key, history in self.history.items()
        }
        self.labels = {key: _newest(key, said) for key, said in self._standing.items() if said}
        # A text that was given up and asked again is what its last question made it.
        self._held_out = {q.key: q.held_out for batch in self.batches for q in batch.questions}
        self.once_given_up = {q.key for b in self.batches if b.given_up for q in b.questions}
        self.offered = scheme.with_names_of(self.labels.values())

    @property
    def state(self) -> list[object]:
        """Changes whenever a label does, and on the upgrade from format 1, which mends some."""
        renamings = self.scheme.rename_intents, self.scheme.rename_slots
        return [self.last_answer, len(self.forgotten), *renamings, self._n_cut]

    @property
    def training(self) -> list[Utterance]:
        return [row for key, row in self.labels.items() if not self.is_held_out(key)]

    @property
    def held_out(self) -> list[Utterance]:
        return [row for key, row in self.labels.items() if self.is_held_out(key)]

    @property
    def n_skipped(self) -> int:
        return len(self.history) - len(self.labels)

    def is_held_out(self, key: str) -> bool:
        return self._held_out.get(key, False)

    def standing(self, key: str) -> list[Answer]:
        """The answers on this text that nothing has replaced, oldest first."""
        return self._standing.get(key, [])

    def open_questions(self) -> Iterator[tuple[Batch, Question]]:
        for batch in self.batches:
            for question in () if batch.given_up else batch.questions:
                if question.key not in self.history:
                    yield batch, question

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
        standing = self._standing[key]
        return standing if _disagree([answer.utterance for answer in standing]) else []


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
