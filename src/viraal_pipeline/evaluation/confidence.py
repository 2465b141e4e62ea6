"""How far a confidence can be trusted, and what each hand-over threshold would bring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.intervals import Interval, share_interval
from viraal_pipeline.evaluation.metrics import same_intent
from viraal_pipeline.models.calibration import fit_calibration
from viraal_pipeline.runtime.chances import Calibration

if TYPE_CHECKING:
    from viraal_pipeline.models.inference import Guess

MIN_ROWS = 10
_N_FOLDS = 10
# With more bins, a few dozen rows show mostly noise. With fewer, a fitted line hides its own error.
_N_BINS = 5
_THRESHOLDS = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Cutoff(NamedTuple):
    threshold: float
    coverage: float  # the share of rows with at least this confidence
    accuracy: Interval  # of their whole parses


@dataclass(frozen=True)
class Calibrated:
    """A map fitted on all the rows. Its error and curve judge each row by a fit without it."""

    calibration: Calibration
    n_rows: int
    raw_error: float
    error: float
    curve: list[Cutoff]


def judge(gold: Sequence[Utterance], guesses: "Sequence[Guess]") -> tuple[np.ndarray, np.ndarray]:
    predicted = [guess.applied_to(truth) for truth, guess in zip(gold, guesses, strict=True)]
    return judge_rows(gold, predicted, [guess.confidence for guess in guesses])


def judge_rows(
    gold: Sequence[Utterance], predicted: Sequence[Utterance], said: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's confidence, and whether all that the model answers is right.

    A row that lacks one of those labels could prove a parse wrong but never right: it is left out.
    """
    has_intents = any(guess.intent is not None for guess in predicted)
    confidences, right = [], []
    for truth, guess, confidence in zip(gold, predicted, said, strict=True):
        slots = guess.slots
        if (has_intents and truth.intent is None) or (slots is not None and truth.slots is None):
            continue
        confidences.append(confidence)
        right.append(
            (not has_intents or same_intent(truth.intent, guess.intent))
            and (slots is None or set(slots) == set(truth.slots or ()))
        )
    return np.array(confidences, float), np.array(right, bool)


def calibrate(confidences: np.ndarray, right: np.ndarray) -> Calibrated | None:
    """None if the rows are too few."""
    if len(right) < MIN_ROWS:
        return None
    folds, cross_fitted = np.arange(len(right)) % _N_FOLDS, np.empty(len(right))
    for fold in range(_N_FOLDS):
        out = folds == fold
        cross_fitted[out] = fit_calibration(confidences[~out], right[~out])(confidences[out])
    return Calibrated(
        fit_calibration(confidences, right),
        len(right),
        calibration_error(confidences, right),
        calibration_error(cross_fitted, right),
        coverage_curve(cross_fitted, right),
    )


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of equally many rows."""
    edges = np.quantile(confidences, np.arange(1, _N_BINS) / _N_BINS)
    gaps = np.bincount(np.searchsorted(edges, confidences), confidences - right)
    return float(np.abs(gaps).sum() / len(right))


def coverage_curve(confidences: np.ndarray, right: np.ndarray) -> list[Cutoff]:
    """For each threshold that some row reaches."""
    curve = []
    for threshold in _THRESHOLDS:
        kept = confidences >= threshold
        if accuracy := share_interval(right[kept].sum(), kept.sum()):
            curve.append(Cutoff(threshold, float(kept.mean()), accuracy))
    return curve
