"""From a network's own confidence to the chance that its whole parse is right."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_RESOLUTION = 1e-6  # closer to 0 or 1, a confidence in float32 is rounding noise
_UNCHANGED = np.array([1.0, 0.0])  # the slope and intercept that the prior pulls towards
_PRIOR_SPREAD = np.array([0.5, 1.5])
_LEAST_SLOPE = 0.05  # a few unlucky rows must not flatten or reverse the order of answers


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling: a rising line in the log-odds. A few dozen rows can fit its two numbers."""

    slope: float
    intercept: float

    def __post_init__(self) -> None:
        if not (0 < self.slope < math.inf and math.isfinite(self.intercept)):
            raise ValueError("its calibration is not a rising line")

    def __call__(self, confidences: ArrayLike) -> np.ndarray:
        return _chance(self.slope * _log_odds(confidences) + self.intercept)

    @classmethod
    def fit(cls, confidences: np.ndarray, right: np.ndarray) -> "Calibration":
        """On rows that the network never saw. `right` is boolean."""
        from scipy.optimize import minimize  # slow to import, and predicting never needs it

        inputs = np.column_stack([_log_odds(confidences), np.ones(len(right))])
        # Platt's targets stop short of 0 and 1, so that 20 right answers promise no certainty.
        n_right, n_wrong = right.sum(), (~right).sum()
        targets = np.where(right, (n_right + 1) / (n_right + 2), 1 / (n_wrong + 2))

        def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
            scores, strain = inputs @ line, (line - _UNCHANGED) / _PRIOR_SPREAD
            loss = np.sum(np.logaddexp(0, scores) - targets * scores) + strain @ strain / 2
            return loss, (_chance(scores) - targets) @ inputs + strain / _PRIOR_SPREAD

        bounds = [(_LEAST_SLOPE, None), (None, None)]
        return cls(*minimize(loss_and_gradient, _UNCHANGED, jac=True, bounds=bounds).x.tolist())


def _log_odds(confidences: ArrayLike) -> np.ndarray:
    confidences = np.asarray(confidences, np.float64)
    return np.log((confidences + _RESOLUTION) / (1 - confidences + _RESOLUTION))


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
