"""Finds, for each name of an intent, the words that stand for it. Only whole texts are labelled."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from viraal_pipeline.models.features import Features
from viraal_pipeline.runtime.chances import chance
from viraal_pipeline.runtime.spotter import SOFTNESS, Spotter, standardised

_MOST_WORDS = 40_000
_STEPS = 40
_PENALTY = 0.003
_USUAL_BIAS, _BIAS_PENALTY = -8.0, 0.3
_VARIANCE_FLOOR = 1e-4
_HIGHEST = 60.0  # whose exponential still fits a float32


def fit_spotter(texts: Features, targets: np.ndarray) -> Spotter:
    """A logistic regression for each of the (N, I) targets' names."""
    order = np.random.default_rng(0).permutation(len(texts))
    kept = order[: max(1, np.searchsorted(texts.lengths[order].cumsum(), _MOST_WORDS, "right"))]
    texts, targets = texts.take(kept), targets[kept]
    words = texts.table.astype(np.float32)
    mean, scale = words.mean(0), (words.var(0) + _VARIANCE_FLOOR) ** -0.5
    words = standardised(words, mean, scale)  # (W, D)
    owned = csr_array((np.ones(len(words), np.float32), texts.word_rows, texts.starts))  # (N, W)

    def parts(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = flat.reshape(-1, targets.shape[1]).astype(np.float32)
        return table[:-1], table[-1]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = parts(flat)
        pulls = np.exp((words @ weights / SOFTNESS).clip(-_HIGHEST, _HIGHEST))  # (W, I)
        totals, spread = owned @ pulls, bias - bias.mean()
        logits = SOFTNESS * np.log(totals) + bias + _USUAL_BIAS
        errors = chance(logits) - targets
        loss = np.sum(np.logaddexp(0, logits) - targets * logits, dtype=float)
        loss += (_PENALTY * np.sum(weights**2) + _BIAS_PENALTY * spread @ spread) / 2
        of_weights = words.T @ (pulls * (owned.T @ (errors / totals))) + _PENALTY * weights
        return loss, np.append(of_weights, errors.sum(0) + _BIAS_PENALTY * spread).astype(float)

    start = np.zeros((words.shape[1] + 1) * targets.shape[1])
    found = minimize(loss_and_gradient, start, (), "L-BFGS-B", True, options={"maxiter": _STEPS})
    weights, bias = parts(found.x)
    return Spotter(mean, scale, weights, bias + _USUAL_BIAS)
