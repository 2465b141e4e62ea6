"""A labelled corpus for experiments: where it comes from, and its pool, validation and test set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from pydantic import Field

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.intents import with_usual_intents
from viraal_pipeline.corpus.names import RESPELT, Spellings
from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.corpus.values import Values, each_value, gathered


class CorpusSettings(ReadOptions):
    source: Literal["demo", "snips", "atis"] = "demo"  # read when `train` is not given
    name: str | None = None
    train: str | None = None
    valid: str | None = None
    test: str | None = None
    out_of_scope: tuple[str, ...] = ()  # its other spellings
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.2

    @property
    def title(self) -> str:
        if self.name or not self.train:
            return self.name or self.source
        path = Path(self.train).absolute()
        return path.parent.name if path.name.partition(".")[0] == "train" else path.stem


@dataclass(frozen=True)
class Splits:
    train: list[Utterance]
    valid: list[Utterance]
    test: list[Utterance]
    is_official: bool = False  # published splits, which keep their sizes
    notices: dict[str, int] = field(default_factory=dict)
    values: Values = field(default_factory=dict)  # that the training file lists for its slots


class CorpusSummary(TypedDict):
    corpus: str
    hash: str
    sizes: dict[str, int]
    labelled_in_pool: dict[str, int]  # by task
    repeated_texts: int
    overlap_with_test: int
    notices: dict[str, int]
    labels: dict[str, dict[str, dict[str, int]]]


def prepare(raw: Splits, settings: CorpusSettings) -> tuple[Splits, CorpusSummary]:
    """The splits to run on, and their summary."""
    notices, spellings = Counter(raw.notices), Spellings()
    train, valid, test = (
        spellings.unify(with_usual_intents(rows, settings.out_of_scope))
        for rows in (raw.train, raw.valid, raw.test)
    )
    notices[RESPELT] += spellings.n_respelt
    valid, test = ([row for row in rows if row.is_labelled] for rows in (valid, test))
    notices["validation and test rows without labels, dropped"] += (
        len(raw.valid) + len(raw.test) - len(valid) - len(test)
    )
    if settings.test and not test:
        raise InputError(f"{settings.test}: holds no labelled row to test on")
    if not any(row.is_labelled for row in train):
        raise InputError(f"{settings.train}: holds no labelled row; for raw text, use label_round")
    n_repeated = len(train) - len({same_text(row.text) for row in train})
    if not raw.is_official:
        train = _distinct(train)
        notices["repeated texts dropped from the pool"] += n_repeated
    if not test:
        train, test = _hold_out(train, settings.test_share)
    test_texts = {same_text(row.text) for row in test}
    n_overlap = sum(same_text(row.text) in test_texts for row in train)
    if not raw.is_official:
        n_valid = len(valid)
        train, valid = (
            [row for row in rows if same_text(row.text) not in test_texts]
            for rows in (train, valid)
        )
        notices["test texts dropped from the pool"] += n_overlap
        notices["test texts dropped from the validation set"] += n_valid - len(valid)
    if not any(row.is_labelled for row in train):
        raise InputError(f"{settings.train}: no labelled row is left beside the test set")
    if len({row.id for row in train}) < len(train):
        train = [replace(row, id=str(number)) for number, row in enumerate(train, start=1)]
        notices["rows numbered afresh, since some ids repeat"] += len(train)

    summary: CorpusSummary = {
        "corpus": settings.title,
        "hash": digest([[astuple(row) for row in rows] for rows in (train, valid, test)]),
        "sizes": {"pool": len(train), "validation": len(valid), "test": len(test)},
        "labelled_in_pool": {
            "joint": sum(row.is_labelled for row in train),
            "intent": sum(row.intent is not None for row in train),
            "slot": sum(row.slots is not None for row in train),
        },
        "repeated_texts": n_repeated,
        "overlap_with_test": n_overlap,
        "notices": dict(+notices),
        "labels": {"pool": _label_counts(train), "test": _label_counts(test)},
    }
    values = gathered(
        (spellings.slot(slot), value, more) for slot, value, more in each_value(raw.values)
    )
    return Splits(train, valid, test, raw.is_official, values=values), summary


def _distinct(rows: Sequence[Utterance]) -> list[Utterance]:
    kept: dict[str, Utterance] = {}
    for row in rows:
        text = same_text(row.text)
        if text not in kept or (row.is_labelled and not kept[text].is_labelled):
            kept[text] = row
    return list(kept.values())


def _hold_out(rows: list[Utterance], share: float) -> tuple[list[Utterance], list[Utterance]]:
    """Ranked by a hash of the text, so the split is the same however the file is sorted."""
    labelled = sorted((row.text for row in rows if row.is_labelled), key=digest)
    chosen = set(labelled[: max(1, round(share * len(labelled)))])
    return [r for r in rows if r.text not in chosen], [r for r in rows if r.text in chosen]


def _label_counts(rows: Sequence[Utterance]) -> dict[str, dict[str, int]]:
    intents = Counter(row.intent for row in rows if row.intent is not None)
    slots = Counter(span.label for row in rows for span in row.slots or ())
    return {"intents": dict(intents.most_common()), "slots": dict(slots.most_common())}
