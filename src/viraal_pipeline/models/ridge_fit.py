"""Fits the ridge that a network's intents are checked against."""

from collections.abc import Mapping, Sequence

import numpy as np

from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.runtime.ridge import Ridge, unit

_PENALTY = 0.3


def fit_ridge(
    pool: Features,
    examples: Sequence[Example],
    labels: LabelSet,
    names: Mapping[str, tuple[np.ndarray, np.ndarray | None]] | None = None,
) -> Ridge | None:
    """`names` has the sentence vector and the spelling of the words that describe an intent."""
    if not (examples := [each for each in examples if each.intent is not None]):
        return None
    sentences = pool.sentences[[each.index for each in examples]].astype(np.float32)
    centre = sentences.mean(0)
    inputs, targets = unit(sentences - centre), labels.targets([each.intent for each in examples])
    gram = inputs.T @ inputs + _PENALTY * np.eye(len(centre), dtype=np.float32)
    return Ridge(centre, np.ascontiguousarray(np.linalg.solve(gram, inputs.T @ targets)))
