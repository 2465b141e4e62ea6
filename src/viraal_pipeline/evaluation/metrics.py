"""Scores from 0 to 1. A score is None where the gold rows or the model lack its task."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from viraal_pipeline.corpus.bio import OUTSIDE, spans_to_tags
from viraal_pipeline.corpus.utterance import Utterance

METRICS = {
    "intent_accuracy": "Intent accuracy",
    "slot_f1": "Slot F1 (spans)",
    "slot_token_f1": "Slot F1 (tokens)",
    "frame_accuracy": "Frame accuracy",
}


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


def label_scores(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> list[dict[str, Any]]:
    """Precision, recall, F1 and support of each intent and each slot."""
    true: Counter[tuple[str, str]] = Counter()
    guessed: Counter[tuple[str, str]] = Counter()
    right: Counter[tuple[str, str]] = Counter()
    for truth, guess in zip(gold, predicted, strict=True):
        if truth.intent is not None and guess.intent is not None:
            true["intent", truth.intent] += 1
            guessed["intent", guess.intent] += 1
            right["intent", truth.intent] += truth.intent == guess.intent
        if truth.slots is not None and guess.slots is not None:
            true.update(("slot", span.label) for span in truth.slots)
            guessed.update(("slot", span.label) for span in guess.slots)
            right.update(("slot", span.label) for span in set(truth.slots) & set(guess.slots))
    return [
        {
            "kind": key[0],
            "label": key[1],
            "precision": right[key] / max(1, guessed[key]),
            "recall": right[key] / max(1, true[key]),
            "f1": 2 * right[key] / (true[key] + guessed[key]),
            "support": true[key],
        }
        for key in sorted(true + guessed)
    ]


def _f1_terms(true: set[Any], guessed: set[Any]) -> tuple[int, int]:
    return 2 * len(true & guessed), len(true) + len(guessed)
