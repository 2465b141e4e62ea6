"""A saved model's answers to labelled rows, beside the right ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from viraal_pipeline.corpus.bio import spans_to_tags
from viraal_pipeline.corpus.names import Spellings
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import calibration_error, coverage_curve, judge
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.models.inference import Guess


class Answered(NamedTuple):
    truth: Utterance
    answer: Utterance  # cut into words as `predict` cuts it, whatever tokens the truth came with
    confidence: float

    @property
    def guess(self) -> Guess:
        words, slots = self.answer.words, self.answer.slots
        tags = None if slots is None else spans_to_tags(words, slots)
        return Guess(self.answer.intent, tags, self.confidence)


def sit_exam(
    model: Callable[[Sequence[Utterance]], list[Guess]],
    gold: Sequence[Utterance],
    renamings: Sequence[Callable[[Utterance], Utterance]],
) -> list[Answered]:
    """Both sides are renamed, since the file may be older than a renaming, or the model."""
    texts = [replace(row, tokens=None) for row in gold]
    guesses = model(texts)
    both = [*gold, *map(Guess.applied_to, guesses, texts)]
    for renamed in renamings:
        both = list(map(renamed, both))
    both = Spellings().unify(both)
    confidences = [guess.confidence for guess in guesses]
    return list(map(Answered, both[: len(gold)], both[len(gold) :], confidences))


def scores_of(rows: Sequence[Answered]) -> dict[str, Any]:
    return score([row.truth for row in rows], [row.answer for row in rows])


def reliability_of(rows: Sequence[Answered]) -> dict[str, Any] | None:
    """For JSON. None if no row has every kind of label that the model gives."""
    truths = [replace(row.truth, tokens=None) for row in rows]
    confidences, right = judge(truths, [row.guess for row in rows])
    if not len(right):
        return None
    curve = [
        {"threshold": threshold, "coverage": coverage}
        | dict(zip(("accuracy", "accuracy_low", "accuracy_high"), accuracy, strict=True))
        for threshold, coverage, accuracy in coverage_curve(confidences, right)
    ]
    return {"n_rows": len(right), "error": calibration_error(confidences, right), "curve": curve}
