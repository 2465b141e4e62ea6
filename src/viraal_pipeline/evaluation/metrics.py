"""Scores from 0 to 1. A score is None where the gold rows or the model lack its task."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from viraal_pipeline.corpus.bio import spans_to_tags
from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.by_label import LabelResult, LabelResults, label_results  # noqa: F401
from viraal_pipeline.runtime.decoder import OUTSIDE

METRICS = {
    "intent_accuracy": "Intent accuracy",
    "intent_macro_f1": "Intent F1 (macro)",
    "intent_f1": "Intent F1 (names)",
    "slot_f1": "Slot F1 (spans)",
    "slot_token_f1": "Slot F1 (tokens)",
    "frame_accuracy": "Frame accuracy",
}
_MACRO = "intent_macro_f1"


def same_intent(true: str | None, guessed: str | None) -> bool:
    """The same names, in any order. No answer is a wrong one."""
    return true is not None and guessed is not None and names_of(true) == names_of(guessed)


def tallies(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> dict[str, np.ndarray]:
    """For each metric, (N, 2): what each row adds to its numerator and to its denominator.

    Macro-F1 is no such ratio. `intent_f1` is left out too, unless some row has several intents.
    """
    counts = _all_tallies(gold, predicted)
    if all(len(names_of(row.intent or "")) < 2 for row in gold):
        del counts["intent_f1"]
    return counts


def _all_tallies(
    gold: Sequence[Utterance], predicted: Sequence[Utterance]
) -> dict[str, np.ndarray]:
    counts = {name: np.zeros((len(gold), 2), np.int64) for name in METRICS if name != _MACRO}
    learnt_intents = any(guess.intent is not None for guess in predicted)
    for row, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        has_intent = learnt_intents and truth.intent is not None
        is_right = same_intent(truth.intent, guess.intent)
        if has_intent:
            counts["intent_accuracy"][row] = is_right, 1
            names = (set(names_of(each.intent or "")) for each in (truth, guess))
            counts["intent_f1"][row] = _f1_terms(*names)
        if truth.slots is None or guess.slots is None:
            continue
        counts["slot_f1"][row] = _f1_terms(set(truth.slots), set(guess.slots))
        true_tags, guessed_tags = (
            {(i, tag) for i, tag in enumerate(spans_to_tags(truth.words, spans)) if tag != OUTSIDE}
            for spans in (truth.slots, guess.slots)
        )
        counts["slot_token_f1"][row] = _f1_terms(true_tags, guessed_tags)
        if has_intent:
            counts["frame_accuracy"][row] = is_right and set(truth.slots) == set(guess.slots), 1
    return counts


def score(gold: Sequence[Utterance], predicted: Sequence[Utterance]) -> dict[str, float | None]:
    totals = {metric: rows.sum(0) for metric, rows in _all_tallies(gold, predicted).items()}
    scores = {metric: float(hits / n) for metric, (hits, n) in totals.items() if n}
    if intents := label_results(gold, predicted)["intent"]:
        scores[_MACRO] = fmean(each.f1 for each in intents.values())
    return {metric: scores.get(metric) for metric in METRICS}


def _f1_terms(true: set[Any], guessed: set[Any]) -> tuple[int, int]:
    return 2 * len(true & guessed), len(true) + len(guessed)
