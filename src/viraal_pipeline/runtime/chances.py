"""Between probabilities and log-odds, and the line through them that calibrates a confidence."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_RESOLUTION = 1e-6  # closer to 0 or 1, a confidence in float32 is rounding noise


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling: a rising line in the log-odds. A few dozen rows can fit its two numbers."""

    slope: float
    intercept: float

    def __post_init__(self) -> None:
        if not (0 < self.slope < math.inf and math.isfinite(self.intercept)):
            raise ValueError("its calibration is not a rising line")

    def __call__(self, confidences: ArrayLike) -> np.ndarray:
        return chance(self.slope * log_odds(confidences) + self.intercept)


def log_odds(confidences: ArrayLike) -> np.ndarray:
    confidences = np.asarray(confidences, np.float64)
    return np.log((confidences + _RESOLUTION) / (1 - confidences + _RESOLUTION))


def chance(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)
