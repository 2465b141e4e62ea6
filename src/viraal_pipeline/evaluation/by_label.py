"""How each intent and slot fared, and what was taken for what.

A text with several intents counts for each of them, and `out_of_scope` counts as one more intent.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE, names_of
from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.evaluation.intervals import Interval, share_interval

KINDS = ("intent", "slot")
_MOST_CONFUSIONS, _MOST_EXAMPLES = 20, 3


class Mark(NamedTuple):
    """An intent's name on a whole text, or a slot's on a part of it."""

    kind: str
    span: Span


@dataclass
class LabelResult:
    """How one intent or slot fared."""

    n_examples: int = 0
    n_found: int = 0
    n_false: int = 0  # given where it does not belong
    taken_for: Counter[str] = field(default_factory=Counter)

    @property
    def found(self) -> Interval | None:
        return share_interval(self.n_found, self.n_examples)

    @property
    def f1(self) -> float:
        return 2 * self.n_found / max(1, self.n_examples + self.n_found + self.n_false)


LabelResults = dict[str, dict[str, LabelResult]]  # by kind and name


def marks(
    gold: Sequence[Utterance], predicted: Sequence[Utterance]
) -> Iterator[tuple[set[Mark], set[Mark]]]:
    """Each row's true marks and its guessed ones, of the kinds that it and the model both have."""
    learnt_intents = any(guess.intent is not None for guess in predicted)
    for truth, guess in zip(gold, predicted, strict=True):
        both: tuple[set[Mark], set[Mark]] = set(), set()
        for row, found in zip((truth, guess), both, strict=True):
            if learnt_intents and truth.intent is not None and row.intent is not None:
                names = names_of(row.intent) or [OUT_OF_SCOPE]
                found |= {Mark("intent", Span(0, len(truth.text), name)) for name in names}
            if truth.slots is not None and guess.slots is not None:
                found |= {Mark("slot", span) for span in row.slots or ()}
        yield both


def label_results(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> LabelResults:
    results: LabelResults = {kind: defaultdict(LabelResult) for kind in KINDS}
    for true, guessed in marks(gold, predicted):
        false = sorted(guessed - true)
        for mark in sorted(true):
            result = results[mark.kind][mark.span.label]
            result.n_examples += 1
            if mark in guessed:
                result.n_found += 1
            else:
                instead = (each for each in false if _place(each) == _place(mark))
                result.taken_for.update(each.span.label for each in instead)
        for kind, span in false:
            results[kind][span.label].n_false += 1
    return {kind: dict(by_name) for kind, by_name in results.items()}


def label_scores(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> list[dict[str, Any]]:
    """Precision, recall, F1 and support of each intent and each slot."""
    return [
        {
            "kind": kind,
            "label": name,
            "precision": each.n_found / max(1, each.n_found + each.n_false),
            "recall": each.n_found / max(1, each.n_examples),
            "f1": each.f1,
            "support": each.n_examples,
        }
        for kind, by_name in label_results(gold, predicted).items()
        for name, each in sorted(by_name.items())
    ]


def confusions(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> list[dict[str, Any]]:
    """The commonest errors, with their first examples.

    `true` is None for a label that was made up, and `guessed` for one that was missed. A slot
    that is taken for itself had the wrong bounds.
    """
    examples: dict[tuple[str, str | None, str | None], list[dict[str, Any]]] = defaultdict(list)
    for row, (true, guessed) in zip(gold, marks(gold, predicted), strict=True):
        for kind, missed, false in _errors(sorted(true - guessed), sorted(guessed - true)):
            example: dict[str, Any] = {"id": row.id, "text": row.text}
            if kind == "slot":
                for key, span in ("true_value", missed), ("guessed_value", false):
                    example[key] = row.text[span.start : span.end] if span else None
            names = missed.label if missed else None, false.label if false else None
            examples[kind, *names].append(example)
    commonest = sorted(examples.items(), key=lambda item: -len(item[1]))[:_MOST_CONFUSIONS]
    return [
        dict(zip(("kind", "true", "guessed"), key, strict=True))
        | {"count": len(rows), "examples": rows[:_MOST_EXAMPLES]}
        for key, rows in commonest
    ]


def _errors(
    missed: list[Mark], false: list[Mark]
) -> Iterator[tuple[str, Span | None, Span | None]]:
    """Each missed mark with each false one that it overlaps, and those that overlap none."""
    for mark in missed:
        spans: list[Span | None] = [each.span for each in false if _overlap(mark, each)]
        for instead in spans or [None]:
            yield mark.kind, mark.span, instead
    for mark in false:
        if not any(_overlap(mark, each) for each in missed):
            yield mark.kind, None, mark.span


def _place(mark: Mark) -> tuple[str, int, int]:
    return mark.kind, mark.span.start, mark.span.end


def _overlap(a: Mark, b: Mark) -> bool:
    return a.kind == b.kind and a.span.start < b.span.end and b.span.start < a.span.end
