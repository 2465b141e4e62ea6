"""What every reader is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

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
    labels: ClassVar[bool] = True

    def without_labels(self) -> "ReadOptions":
        """For a pool: labels are not read, so a bad one is no fault."""
        return _TextOnly(**self.model_dump(include=set(ReadOptions.model_fields)))

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; try utf-8, cp1252 or utf-16") from None
        return name

    @field_validator("keep_value", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value  # YAML types 1 and true

    @model_validator(mode="after")
    def _keep_is_a_pair(self) -> Self:
        if (self.keep_column is None) != (self.keep_value is None):
            raise ValueError("keep_column and keep_value go together")
        return self


class _TextOnly(ReadOptions):
    labels: ClassVar[bool] = False


@dataclass(frozen=True, slots=True)
class Row:
    """One utterance of a file. Only a `done` row carries labels: a guess is never one."""

    utterance: Utterance
    place: str  # where a person finds it: "row 12", "line 3", "task 40"
    status: Literal["done", "open", "skipped", "withdrawn"]
    annotator: str | None = None
    labelled_at: str | None = None  # ISO 8601, where the format records it
    lacks_done: bool = False  # its table has a sheet's `annotated`, but not its `done`
