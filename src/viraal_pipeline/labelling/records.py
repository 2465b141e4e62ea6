"""What the label store holds: questions put to people, and their answers."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from viraal_pipeline.corpus.utterance import Utterance, same_text

_ROW_ID = re.compile(r"(?:t|(?P<review>review\d+)-)(?P<key>[0-9a-f]{16})")


def text_key(text: str) -> str:
    """Names a text without holding it. Stores depend on it, so it can never change."""
    return hashlib.sha256(same_text(text).encode()).hexdigest()[:16]


def row_id(key: str, review: int | None = None) -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    return f"t{key}" if review is None else f"review{review}-{key}"


def parse_row_id(id_: str) -> tuple[str | None, str | None]:
    """The key and the review that one of our ids names."""
    match = _ROW_ID.fullmatch(id_)
    return (match["key"], match["review"]) if match else (None, None)


def now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True)
class Answer:
    """One person's word on one text. Without labels, it is a skip."""

    utterance: Utterance
    annotator: str | None
    source: str
    place: str
    labelled_at: str | None = None  # where the source records it
    received_at: str = ""
    number: int = 0  # its place in the store

    @property
    def key(self) -> str:
        return text_key(self.utterance.text)

    @property
    def review(self) -> str | None:
        return parse_row_id(self.utterance.id)[1]

    @property
    def voice(self) -> str:
        """Who speaks: the annotator, or else the file."""
        return self.annotator or self.source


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


@dataclass(frozen=True)
class Round:
    """A training whose model and report were saved."""

    number: int
    state: str  # a hash of all that it was trained from
