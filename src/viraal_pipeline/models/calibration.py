"""Fits the line from a network's own confidence to the chance that its whole parse is right."""

import numpy as np

from viraal_pipeline.runtime.chances import Calibration, chance, log_odds

_UNCHANGED = np.array([1.0, 0.0])  # the slope and intercept that the prior pulls towards
_PRIOR_SPREAD = np.array([0.5, 1.5])
_LEAST_SLOPE = 0.05  # a few unlucky rows must not flatten or reverse the order of answers


def fit_calibration(confidences: np.ndarray, right: np.ndarray) -> Calibration:
    """On rows that the network never saw. `right` is boolean."""
    from scipy.optimize import minimize  # slow to import, and predicting never needs it

    inputs = np.column_stack([log_odds(confidences), np.ones(len(right))])
    # Platt's targets stop short of 0 and 1, so that 20 right answers promise no certainty.
    n_right, n_wrong = right.sum(), (~right).sum()
    targets = np.where(right, (n_right + 1) / (n_right + 2), 1 / (n_wrong + 2))

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        scores, strain = inputs @ line, (line - _UNCHANGED) / _PRIOR_SPREAD
        loss = np.sum(np.logaddexp(0, scores) - targets * scores) + strain @ strain / 2
        return loss, (chance(scores) - targets) @ inputs + strain / _PRIOR_SPREAD

    bounds = [(_LEAST_SLOPE, None), (None, None)]
    return Calibration(*minimize(loss_and_gradient, _UNCHANGED, jac=True, bounds=bounds).x.tolist())
