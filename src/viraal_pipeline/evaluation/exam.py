"""Saved models' answers to labelled rows, beside the right ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.names import Spellings
from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.evaluation.confidence import calibration_error, coverage_curve, judge_rows
from viraal_pipeline.evaluation.scope import THRESHOLDS, scope_scores
from viraal_pipeline.models.learnt import Learnt

Answer = Mapping[str, Any]  # as `predict` gives it


@dataclass(frozen=True)
class Exam:
    """One model's."""

    gold: list[Utterance]
    best: list[Utterance]  # before any threshold
    answers: list[Answer]
    threshold: float | None

    @property
    def predicted(self) -> list[Utterance]:
        return [
            replace(row, intent=OUT_OF_SCOPE)
            if row.intent is not None and answer["in_scope"] < (self.threshold or 0)
            else row
            for row, answer in zip(self.best, self.answers, strict=True)
        ]

    def only(self, rows: Sequence[int]) -> "Exam":
        gold, best = ([each[row] for row in rows] for each in (self.gold, self.best))
        return Exam(gold, best, [self.answers[row] for row in rows], self.threshold)

    def scope(self, advised: float | None = None) -> dict[str, Any] | None:
        """For JSON. `advised` is the threshold on the model's card."""
        in_scope = [answer["in_scope"] for answer in self.answers]
        thresholds = sorted({*THRESHOLDS, self.threshold or 0.0, advised or 0.0})
        scores = scope_scores(self.gold, self.best, in_scope, thresholds)
        return asdict(scores) | {"advised_threshold": advised} if scores else None

    def reliability(self) -> dict[str, Any] | None:
        """For JSON. None if no row has every kind of label that the model gives."""
        said = [answer["confidence"] for answer in self.answers]
        confidences, right = judge_rows(self.gold, self.best, said)
        if not len(right):
            return None
        curve = [
            {"threshold": threshold, "coverage": coverage}
            | dict(zip(("accuracy", "accuracy_low", "accuracy_high"), accuracy, strict=True))
            for threshold, coverage, accuracy in coverage_curve(confidences, right)
        ]
        error = calibration_error(confidences, right)
        return {"n_rows": len(right), "error": error, "curve": curve}


@dataclass(frozen=True)
class Sitting:
    """One model's, on a whole file."""

    exam: Exam
    learnt: Learnt | None
    is_calibrated: bool
    advised_threshold: float | None
    mark: Callable[[Sequence[list[Answer]]], list[Exam]]  # other models' answers, in the same way

    def learnt_rows(self) -> set[int]:
        texts = [row.text for row in self.exam.gold]
        return {i for i, yes in enumerate(self.learnt.among(texts) if self.learnt else ()) if yes}


def mark_exams(
    gold: Sequence[Utterance],
    of_each_model: Sequence[list[Answer]],
    renamings: Sequence[Callable[[Utterance], Utterance]],
    threshold: float | None = None,
) -> list[Exam]:
    """Every side is renamed, since the file may be older than a renaming, or a model."""
    rows = [*gold]
    for answers in of_each_model:
        rows += [_applied(answer, row) for answer, row in zip(answers, gold, strict=True)]
    for renamed in renamings:
        rows = list(map(renamed, rows))
    rows, n = Spellings().unify(rows), len(gold)
    return [
        Exam(rows[:n], rows[n * number : n * (number + 1)], answers, threshold)
        for number, answers in enumerate(of_each_model, start=1)
    ]


def _applied(answer: Answer, row: Utterance) -> Utterance:
    slots = answer["slots"]
    spans = None if slots is None else tuple(Span(s["start"], s["end"], s["label"]) for s in slots)
    return Utterance(row.id, row.text, answer["intent"], spans)
