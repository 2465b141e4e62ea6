"""Where the labelling stands: what the store's history adds up to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.records import Answer, Batch, Question, row_id
from viraal_pipeline.labelling.scheme import Scheme
from viraal_pipeline.labelling.store import LabelStore


class Ledger:
    """A snapshot, by text key, with the scheme's renamings applied."""

    def __init__(self, store: LabelStore, scheme: Scheme) -> None:
        self.scheme = scheme
        self.batches, self.rounds = store.batches(), store.rounds()
        self.forgotten = store.forgotten()
        answers = store.answers()
        self.last_answer = answers[-1].number if answers else 0
        self.history: dict[str, list[Answer]] = defaultdict(list)  # oldest first
        for answer in sorted(answers, key=lambda a: (a.labelled_at or a.received_at, a.number)):
            renamed = replace(answer, utterance=scheme.renamed(answer.utterance))
            self.history[answer.key].append(renamed)
        self._standing = {key: _standing(history) for key, history in self.history.items()}
        self.labels = {key: _newest(key, said) for key, said in self._standing.items() if said}
        # A text that was given up and asked again is what its last question made it.
        self._held_out = {q.key: q.held_out for batch in self.batches for q in batch.questions}
        self.once_given_up = {q.key for b in self.batches if b.given_up for q in b.questions}
        self.offered = scheme.with_names_of(self.labels.values())

    @property
    def state(self) -> list[object]:
        """Changes whenever a label does."""
        renamings = self.scheme.rename_intents, self.scheme.rename_slots
        return [self.last_answer, len(self.forgotten), *renamings]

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

    def is_reviewed(self, key: str) -> bool:
        return self.history[key][-1].review is not None

    def conflict(self, key: str) -> list[Answer]:
        """The answers on this text that still stand, if they disagree."""
        standing = self._standing[key]
        said = [answer.utterance for answer in standing]
        intents = {row.intent for row in said if row.intent is not None}
        slots = {_slot_values(row) for row in said if row.slots is not None}
        return standing if len(intents) > 1 or len(slots) > 1 else []


def _standing(history: Sequence[Answer]) -> list[Answer]:
    """A review replaces all earlier answers, and anybody's new answer their own earlier ones.

    A skip withdraws in the same way, but leaves what other people said.
    """
    standing: list[Answer] = []
    for answer in history:
        standing = [*(_what_remains(each, answer) for each in standing), answer]
        standing = [each for each in standing if each.utterance.is_labelled]
    return standing


def _what_remains(earlier: Answer, later: Answer) -> Answer:
    is_same_file = (later.source, later.received_at) == (earlier.source, earlier.received_at)
    if is_same_file or not (later.review or later.voice == earlier.voice):
        return earlier
    old, new = earlier.utterance, later.utterance
    if not new.is_labelled:
        return replace(earlier, utterance=old.without_labels())
    # An answer with only an intent leaves the earlier slots, and the other way round.
    intent = old.intent if new.intent is None else None
    slots = old.slots if new.slots is None else None
    return replace(earlier, utterance=replace(old, intent=intent, slots=slots))


def _newest(key: str, standing: Sequence[Answer]) -> Utterance:
    rows = [answer.utterance for answer in reversed(standing)]
    intent = next((row.intent for row in rows if row.intent is not None), None)
    with_slots = next((row for row in rows if row.slots is not None), rows[0])
    return replace(with_slots, id=row_id(key), intent=intent)


def _slot_values(row: Utterance) -> tuple[tuple[str, str], ...]:
    return tuple(
        (span.label, row.text[span.start : span.end].casefold()) for span in row.slots or ()
    )
