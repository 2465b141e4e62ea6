"""How well `in_scope` tells the texts that fit an intent from those that fit none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.metrics import same_intent

SCOPE_METRICS = {"in_scope_accuracy": "Accuracy in scope", "auroc": "AUROC of in_scope"}
THRESHOLDS = tuple(tenths / 10 for tenths in range(10))


@dataclass(frozen=True)
class AtThreshold:
    """What comes of rejecting the texts whose `in_scope` is under the threshold."""

    threshold: float
    accuracy: float  # over all rows: a rejected text is right if it is out of scope
    coverage: float  # the share of rows that are given an intent
    precision: float | None  # the share of those that are given the right one


@dataclass(frozen=True)
class ScopeScores:
    n_in_scope: int
    n_out_of_scope: int
    in_scope_accuracy: float | None  # with no threshold
    auroc: float | None  # it takes rows of both kinds
    curve: list[AtThreshold]


def scope_scores(
    gold: Sequence[Utterance],
    predicted: Sequence[Utterance],
    in_scope: Sequence[float] | np.ndarray,
    thresholds: Sequence[float] = THRESHOLDS,
) -> ScopeScores | None:
    """`predicted` are the best answers, before any threshold. None without intents to judge."""
    judged = [
        (bool(names_of(truth.intent)), bool(names_of(guess.intent or "")), is_right, score)
        for truth, guess, score in zip(gold, predicted, in_scope, strict=True)
        if truth.intent is not None
        for is_right in [same_intent(truth.intent, guess.intent)]
    ]
    if not judged or all(guess.intent is None for guess in predicted):
        return None
    belongs, is_named, is_right, scores = map(np.array, zip(*judged, strict=True))
    curve = []
    for threshold in thresholds:
        kept = is_named & (scores >= threshold)
        accuracy = float(np.where(kept, is_right, ~belongs).mean())
        curve.append(AtThreshold(threshold, accuracy, float(kept.mean()), _mean(is_right[kept])))
    inside, outside = scores[belongs], np.sort(scores[~belongs])
    auroc = None
    if len(outside):  # the share of pairs in the right order, a tie counting half
        below, up_to = (np.searchsorted(outside, inside, side) for side in ("left", "right"))
        auroc = _mean((below + up_to) / (2 * len(outside)))
    return ScopeScores(len(inside), len(outside), _mean(is_right[belongs]), auroc, curve)


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
