"""What every reader is given, and what it gives back."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from viraal_pipeline.basics.parameters import Parameters
from viraal_pipeline.corpus.utterance import Utterance

Status = Literal["done", "open", "skipped", "withdrawn"]
Offsets = Literal["code_points", "utf16", "inclusive", "words", "words_inclusive"]
# These are compared with a file's own words, so `no` and `010` must stay as they were typed.
AS_TYPED = ("text_column", "intent_column", "slots_column", "keep_column", "keep_value", "records")


class Routine(str):
    """A notice that is no news in a round, such as that of a sheet's unfinished rows."""


class ReadOptions(Parameters):
    """What a file's name and header cannot tell."""

    format: str | None = None
    text_column: str | None = None
    intent_column: str | None = None
    encoding: str = "utf-8-sig"
    keep_column: str | None = None  # keep only the rows whose `keep_column` is `keep_value`
    keep_value: str | None = None
    records: str | None = None  # the path to the messages inside each JSON value
    columns: tuple[str, ...] = ()  # the header of a table that has none
    slots_column: str | None = None
    span_keys: tuple[str, ...] = ()  # of a slot's start, end and name
    offsets: Offsets | None = None
    overlaps: Literal["longest", "shortest"] | None = None  # which of two slots stays
    brackets: Literal["slots", "text"] | None = None
    one_hot: bool | None = None
    ignore_columns: tuple[str, ...] = ()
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

    @field_validator(*AS_TYPED, mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value

    @field_validator(
        "columns", "span_keys", "ignore_columns", "out_of_scope", mode="before", check_fields=False
    )
    @classmethod
    def _as_names(cls, value: Any, field: ValidationInfo) -> Any:
        """`--params` takes neither a list nor a comma, so a colon also parts names in order."""
        if isinstance(value, str) and field.field_name in ("columns", "span_keys"):
            value = re.split("[,:]", value)
        names = value if isinstance(value, list | tuple) else [] if value is None else [value]
        if field.field_name == "span_keys" and len(names) not in (0, 3):
            raise ValueError("name the keys of the start, the end and the label, as in from,to,tag")
        return [str(name).strip() for name in names]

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
    status: Status
    annotator: str | None = None
    labelled_at: str | None = None  # ISO 8601, where the format records it
    lacks_done: bool = False  # its table has a sheet's `annotated`, but not its `done`
