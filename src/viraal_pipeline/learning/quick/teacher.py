"""Intents for a whole pool, for a network to learn from."""

from collections.abc import Mapping, Sequence

import numpy as np

from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet


def pool_intents(
    pool: Features,
    examples: Sequence[Example],
    names: Mapping[str, Features] | None = None,
    multi_intent: bool = False,
) -> tuple[tuple[str, ...], np.ndarray]:
    """The examples' intents, in a `LabelSet`'s order, and each text's (N, I) probabilities."""
    met = LabelSet.of(examples, multi_intent).intents
    names = {name: read for name, read in (names or {}).items() if name in met}
    model = QuickModel(pool, examples, names, multi_intent)
    if not model.classifier:
        return (), np.ones((len(pool), 1), np.float32)
    return model.labels.intents, model.classifier.probs(model.points(pool, np.arange(len(pool))))
