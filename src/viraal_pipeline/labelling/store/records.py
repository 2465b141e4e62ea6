"""What the label store holds: questions put to people, and their answers."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

from viraal_pipeline.corpus.utterance import Span, Utterance, text_key

Opinion = tuple[str | None, tuple[Span, ...] | None, bool]  # intent, slots, and if it withdraws
RowName = tuple[str, str, str | None, str | None]  # source, key, annotator, review

PAGE = "labelling page"  # as a source
# Half a copy of such a file cannot be read at all.
_READ_WHOLE_OR_NOT = (".xlsx", ".xlsm", ".parquet", ".json", ".jsonl")
_ROW_ID = re.compile(r"(?:t|(?P<review>review\d+)-)(?P<key>[0-9a-f]{16})")


def row_id(key: str, review: int | None = None) -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    return f"t{key}" if review is None else f"review{review}-{key}"


def parse_row_id(id_: str) -> tuple[str | None, str | None]:
    """The key and the review that one of our ids names."""
    match = _ROW_ID.fullmatch(id_)
    return (match["key"], match["review"]) if match else (None, None)


def can_be_cut(source: str) -> bool:
    return not source.lower().endswith(_READ_WHOLE_OR_NOT)


def now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True)
class Answer:
    """One person's word on one text. Without labels, it is a skip or a withdrawal."""

    utterance: Utterance
    annotator: str | None
    source: str
    place: str
    labelled_at: str | None = None  # where the source records it
    received_at: str = ""
    number: int = 0  # its place in the store
    withdraws: bool = False  # everybody's label
    effect: Literal["counts", "agrees", "waits", "none"] = "counts"  # see voices.py
    agrees_with: int | None = None  # that answer's number
    may_be_cut: bool | None = False  # its file ended in mid-line here; None if format 1 cannot tell
    is_cut: bool = False  # the file has completed the row since, so it says nothing
    # On the page, where `place` is the screen:
    receipt: str | None = None  # by which its sender repeats it, or takes it back
    held_out: bool = False  # its text was drawn at random, and shown with no guess
    is_undone: bool = False

    @cached_property
    def key(self) -> str:
        return text_key(self.utterance.text)

    @cached_property
    def review(self) -> str | None:
        return parse_row_id(self.utterance.id)[1]

    @property
    def voice(self) -> str:
        """Who speaks: the annotator, or else the file."""
        return self.annotator or self.source

    @property
    def row(self) -> RowName:
        """What stays when its row is edited, or its sheet sorted."""
        return self.source, self.key, self.annotator, self.review

    @property
    def opinion(self) -> Opinion:
        return self.utterance.intent, self.utterance.slots, self.withdraws

    @property
    def gist(self) -> tuple[str | None, tuple[Span, ...]]:
        """The labels, however a reader takes a row with no slot marked."""
        return self.utterance.intent, self.utterance.slots or ()

    @property
    def is_skip(self) -> bool:
        return not (self.utterance.is_labelled or self.withdraws)

    @property
    def passes(self) -> bool:
        """A reviewer who cannot judge leaves everything as it is."""
        return self.is_skip and self.review is not None

    @property
    def settles(self) -> bool:
        """It replaces everybody's earlier answers."""
        is_verdict = self.withdraws or (self.review is not None and self.utterance.is_labelled)
        return is_verdict and self.effect == "counts"


@dataclass(frozen=True)
class Question:
    utterance: Utterance  # its labels are the model's guess
    held_out: bool
    annotator: str | None = None

    @property
    def key(self) -> str:
        return text_key(self.utterance.text)


@dataclass(frozen=True)
class Batch:
    number: int
    format: str
    last_answer: int  # the number of the newest answer when it was chosen
    questions: tuple[Question, ...]
    given_up: bool = False
    offers_slots: bool = False


@dataclass(frozen=True)
class Round:
    """A training whose model and report were saved."""

    number: int
    state: str  # a hash of all that it was trained from
