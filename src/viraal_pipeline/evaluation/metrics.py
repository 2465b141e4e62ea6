"""Scores from 0 to 1. A score is None where the gold rows or the model lack its task."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viraal_pipeline.corpus.bio import OUTSIDE, spans_to_tags
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.intervals import Interval, share_interval

METRICS = {
    "intent_accuracy": "Intent accuracy",
    "slot_f1": "Slot F1 (spans)",
    "slot_token_f1": "Slot F1 (tokens)",
    "frame_accuracy": "Frame accuracy",
}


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


LabelResults = dict[str, dict[str, LabelResult]]  # by kind, "intent" or "slot", and name


def tallies(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> dict[str, np.ndarray]:
    """For each metric, (N, 2): what each row adds to its numerator and to its denominator."""
    counts = {metric: np.zeros((len(gold), 2), np.int64) for metric in METRICS}
    learnt_intents = any(guess.intent is not None for guess in predicted)
    for row, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        has_intent = learnt_intents and truth.intent is not None
        if has_intent:
            counts["intent_accuracy"][row] = truth.intent == guess.intent, 1
        if truth.slots is None or guess.slots is None:
            continue
        counts["slot_f1"][row] = _f1_terms(set(truth.slots), set(guess.slots))
        true_tags, guessed_tags = (
            {(i, tag) for i, tag in enumerate(spans_to_tags(truth.words, spans)) if tag != OUTSIDE}
            for spans in (truth.slots, guess.slots)
        )
        counts["slot_token_f1"][row] = _f1_terms(true_tags, guessed_tags)
        if has_intent:
            is_right = truth.intent == guess.intent and set(truth.slots) == set(guess.slots)
            counts["frame_accuracy"][row] = is_right, 1
    return counts


def score(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> dict[str, float | None]:
    totals = {metric: rows.sum(0) for metric, rows in tallies(gold, predicted).items()}
    return {metric: float(hits / n) if n else None for metric, (hits, n) in totals.items()}


def label_results(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> LabelResults:
    results: LabelResults = {kind: defaultdict(LabelResult) for kind in ("intent", "slot")}

    def compare(kind: str, true: dict[range, str], guessed: dict[range, str]) -> None:
        for place, name in true.items():
            result = results[kind][name]
            result.n_examples += 1
            if guessed.get(place) == name:
                result.n_found += 1
            elif place in guessed:
                result.taken_for[guessed[place]] += 1
        for place, name in guessed.items():
            results[kind][name].n_false += true.get(place) != name

    for truth, guess in zip(gold, predicted, strict=True):
        if truth.intent is not None and guess.intent is not None:
            whole = range(len(truth.text))
            compare("intent", {whole: truth.intent}, {whole: guess.intent})
        if truth.slots is not None and guess.slots is not None:
            true, guessed = (
                {range(span.start, span.end): span.label for span in spans}
                for spans in (truth.slots, guess.slots)
            )
            compare("slot", true, guessed)
    return {kind: dict(by_name) for kind, by_name in results.items()}


def label_scores(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> list[dict[str, Any]]:
    """Precision, recall, F1 and support of each intent and each slot."""
    return [
        {
            "kind": kind,
            "label": name,
            "precision": each.n_found / max(1, each.n_found + each.n_false),
            "recall": each.n_found / max(1, each.n_examples),
            "f1": 2 * each.n_found / (each.n_examples + each.n_found + each.n_false),
            "support": each.n_examples,
        }
        for kind, by_name in label_results(gold, predicted).items()
        for name, each in sorted(by_name.items())
    ]


def _f1_terms(true: set[Any], guessed: set[Any]) -> tuple[int, int]:
    return 2 * len(true & guessed), len(true) + len(guessed)
