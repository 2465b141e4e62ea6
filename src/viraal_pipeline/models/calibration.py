"""Fits the line from a model's own probabilities to the chances that they stand for."""

import numpy as np

from viraal_pipeline.runtime.chances import Calibration, chance, log_odds

_UNCHANGED = np.array([1.0, 0.0])  # the slope and intercept that the prior pulls towards
_PRIOR_SPREAD = np.array([0.3, 1.0])
_LEAST_SLOPE = 0.05  # a few unlucky rows must not flatten or reverse the order of answers
_GAIN_BY_LUCK = 2.0  # in log-likelihood; right probabilities pass it about one time in ten


def fit_calibration(
    confidences: np.ndarray, right: np.ndarray, weights: np.ndarray | float = 1.0
) -> Calibration:
    """On rows that the network never saw. `right` is boolean.

    Two free numbers fit any few rows better than none. So the line leaves the unchanged one only
    by the share of its gain that luck does not explain, as in James and Stein's estimate.
    """
    from scipy.optimize import minimize  # slow to import, and predicting never needs it

    inputs = np.column_stack([log_odds(confidences), np.ones(len(right))])

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        scores, strain = inputs @ line, (line - _UNCHANGED) / _PRIOR_SPREAD
        loss = np.sum(weights * (np.logaddexp(0, scores) - right * scores)) + strain @ strain / 2
        return loss, (weights * (chance(scores) - right)) @ inputs + strain / _PRIOR_SPREAD

    bounds = [(_LEAST_SLOPE, None), (None, None)]
    best = minimize(loss_and_gradient, _UNCHANGED, jac=True, bounds=bounds)
    gain = loss_and_gradient(_UNCHANGED)[0] - best.fun
    trust = 1 - (_GAIN_BY_LUCK / max(gain, _GAIN_BY_LUCK)) ** 2
    return Calibration(*(_UNCHANGED + trust * (best.x - _UNCHANGED)).tolist())
