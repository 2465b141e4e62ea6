"""Intents for a pool's texts, for a network to learn from."""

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
    rows: np.ndarray | None = None,
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The examples' intents in a `LabelSet`'s order, (N, I) probabilities and (N,) familiarity."""
    rows = np.arange(len(pool)) if rows is None else np.asarray(rows, np.int64)
    met = LabelSet.of(examples, multi_intent).intents
    names = {name: read for name, read in (names or {}).items() if name in met}
    model = QuickModel(pool, examples, names, multi_intent)
    if not (classifier := model.classifier):
        return (), np.ones((len(rows), 1), np.float32), np.zeros(len(rows), np.float32)
    parts = [(classifier.probs(each), each.familiarity) for each in model.scores(pool, rows)]
    probs, familiarity = map(np.concatenate, zip(*parts, strict=True))
    return classifier.labels.intents, probs, familiarity
