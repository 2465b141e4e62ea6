"""What every reader is given, and what it gives back."""

from dataclasses import dataclass
from typing import Literal

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.parameters import Parameters


class ReadOptions(Parameters):
    """What a file's name and header cannot tell."""

    format: str | None = None
    text_column: str | None = None
    intent_column: str | None = None
    encoding: str = "utf-8-sig"
    keep_column: str | None = None  # keep only the rows whose `keep_column` is `keep_value`
    keep_value: str | None = None
    labels: bool = True  # False for a pool: labels are not read, so a bad one is no fault


@dataclass(frozen=True, slots=True)
class Row:
    """One utterance of a file. Only a `done` row carries labels: a guess is never one."""

    utterance: Utterance
    place: str  # where a person finds it: "row 12", "line 3", "task 40"
    status: Literal["done", "open", "skipped"]
    annotator: str | None = None
    labelled_at: str | None = None  # ISO 8601, where the format records it
