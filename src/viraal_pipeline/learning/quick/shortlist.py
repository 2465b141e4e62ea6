"""The candidates that a strategy gets to see, whose number does not grow with the pool."""

import numpy as np
from numpy.random import Generator

from viraal_pipeline.learning.quick.model import QuickModel

_SHOWN, _SHOWN_A_PICK = 1000, 10
_STRANGERS = 2000


def shortlist(model: QuickModel, rows: np.ndarray, k: int, rng: Generator) -> np.ndarray:
    """A third with the closest calls on intents, which are cheap to find, and the rest by lot."""
    size = max(_SHOWN, _SHOWN_A_PICK * k)
    is_anchor = np.isin(rows, model.spaces.texts.anchors, kind="table")
    strangers = rows[~is_anchor]
    drawn = rng.choice(strangers, min(len(strangers), max(_STRANGERS, size)), replace=False)
    rows = rng.permutation(np.concatenate([rows[is_anchor], drawn]))
    if len(rows) <= size or not model.classifier or model.labels.n_intents < 2:
        return rows[:size]
    probs = np.sort(model.classifier.probs(model.points(model.pool, rows)), 1)
    closest = np.argsort(probs[:, -1] - probs[:, -2], kind="stable")[: size // 3]
    return np.concatenate([rows[closest], np.delete(rows, closest)])[:size]
