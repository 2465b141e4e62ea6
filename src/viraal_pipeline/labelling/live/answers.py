"""Answers as they are sent, and what they add to the store."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats.native import read_span
from viraal_pipeline.corpus.intents import JOINER, joined
from viraal_pipeline.corpus.utterance import Span, Utterance, clean_name, clean_spans
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import PAGE, Answer, now, parse_row_id, row_id

Via = Literal["label", "group", "search", "review"]

LONGEST_NAME = 200
_PAGE_REVIEW = 0  # review sheets count from 1


def _checked_name(name: str) -> str:
    if not 0 < len(name := clean_name(name)) <= LONGEST_NAME:
        raise ValueError(f"a name takes 1 to {LONGEST_NAME} characters")
    if any(letter < " " for letter in name):
        raise ValueError("a name cannot hold a control character")
    return name


def _checked_intent(intent: str) -> str:
    return JOINER.join(map(_checked_name, intent.split(JOINER)))


def _checked_span(slot: Any) -> Span:
    span = slot if isinstance(slot, Span) else read_span(slot)
    return replace(span, label=_checked_name(span.label))


Name = Annotated[str, AfterValidator(_checked_name)]


class Given(BaseModel):
    """Other keys are passed over, so that a question can be sent back with its labels mended."""

    id: Annotated[str, Field(max_length=100)]
    key: Annotated[str, Field(pattern=r"^[ -~]{1,100}$")] | None = None  # its receipt
    intent: Annotated[str, Field(max_length=2000), AfterValidator(_checked_intent)] | None = None
    intents: Annotated[list[Name], Field(max_length=100)] | None = None
    slots: list[Annotated[Span, BeforeValidator(_checked_span)]] | None = None
    skip: bool = False
    withdraw: bool = False
    undo: bool = False


@dataclass
class Entries:
    """What one sending changes. Raises InputError on a bad answer, before anything is stored."""

    ledger: Ledger
    annotator: str
    via: Via
    find: Callable[[str], Utterance | None]  # a text, by its key
    is_drawn: Callable[[str], bool]
    answers: list[Answer] = field(default_factory=list)
    undone: dict[int, Answer] = field(default_factory=dict)  # by number
    erased: list[str] = field(default_factory=list)  # ids
    keys: list[str] = field(default_factory=list)  # of the texts whose questions it answers
    _places: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # in `answers`

    def take(self, sent: Sequence[Given]) -> None:
        # Of several answers to a text, the earlier ones would be news each time they came again.
        last = {given.id: given for given in sent if not given.key}
        for number, given in enumerate(sent, 1):
            try:
                if given.key or last[given.id] is given:
                    self._take(given)
            except ValueError as error:
                raise InputError(f"answer {number}: {error}. Nothing was saved") from None

    def _take(self, given: Given) -> None:
        key = parse_row_id(given.id)[0]
        if key in self.ledger.forgotten:
            self.erased.append(given.id)
        elif not (key and (row := self.find(key))):
            raise ValueError("no text has this id; give the one that came with the question")
        elif given.undo:
            self._undo(key, given.key)
        else:
            answer = self._answer(key, row.text, given)
            if given.key and self._has_come(key, given.key):
                return
            self.keys.append(key)
            if given.key or not self._was_said(answer):
                self._places[key].append(len(self.answers))
                self.answers.append(answer)

    def _answer(self, key: str, text: str, given: Given) -> Answer:
        is_review = self.via == "review"
        row = Utterance(row_id(key, _PAGE_REVIEW if is_review else None), text)
        if not (given.skip or given.withdraw):
            intent = given.intent or (None if given.intents is None else joined(given.intents))
            slots = None if given.slots is None else clean_spans(text, given.slots)
            if not (row := replace(row, intent=intent, slots=slots)).is_labelled:
                raise ValueError("it has neither an intent nor slots, and is no skip")
        is_first = self.via == "label" and row.is_labelled and key not in self.ledger.labels
        time = self._time(key)
        return Answer(
            *(row, self.annotator, PAGE, self.via, time, time),
            withdraws=given.withdraw and is_review,  # elsewhere, only one's own label goes
            receipt=given.key or uuid.uuid4().hex,
            held_out=is_first and self.is_drawn(key),
        )

    def _undo(self, key: str, receipt: str | None) -> None:
        if receipt is None:
            raise ValueError("an undo needs the `key` of the answer to take back")
        for place in self._places[key]:
            if self.answers[place].receipt == receipt:
                self.answers[place] = replace(self.answers[place], is_undone=True)
        stored = self.ledger.on_page.get((key, self.annotator, receipt))
        if stored and not stored.is_undone:
            self.undone[stored.number] = stored

    def _has_come(self, key: str, receipt: str) -> bool:
        unstored = (self.answers[place].receipt for place in self._places[key])
        return (key, self.annotator, receipt) in self.ledger.on_page or receipt in unstored

    def _was_said(self, answer: Answer) -> bool:
        """Whether this person's last word on the text was just this."""
        history = self.ledger.history.get(answer.key, [])
        own = [each for each in history if (each.annotator, each.source) == (self.annotator, PAGE)]
        renamed = replace(answer, utterance=self.ledger.scheme.renamed(answer.utterance))
        return any(
            last.opinion == renamed.opinion
            and (not answer.review or (last is history[-1] and last.review))
            for last in own[-1:]
        )

    def _time(self, key: str) -> str:
        """After all that was said on the text, whatever the clocks did."""
        before = [
            *self.ledger.history.get(key, [])[-1:],
            *(self.answers[i] for i in self._places[key]),
        ]
        times = [datetime.fromisoformat(each.labelled_at or each.received_at) for each in before]
        return max([now(), *((time + timedelta(microseconds=1)).isoformat() for time in times)])
