"""Intents by ridge regression on texts. Leave-one-out chooses all that there is to choose."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, softmax

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.learning.quick.ridge import Ridge, unit
from viraal_pipeline.models.labels import Example, LabelSet

_SHARPNESS, _RIDGE = 2.0, 0.1
_STEEPNESS = 12.0


class Classifier:
    def __init__(
        self,
        points: np.ndarray,
        intents: Sequence[str],
        names: Mapping[str, np.ndarray],
        multi_intent: bool,
    ) -> None:
        """`points` are the labelled texts' in a `TextSpace`. A name is one more example."""
        given = [*intents, *names]
        self.labels = LabelSet.of((Example(0, each, None) for each in given), multi_intent)
        points = np.concatenate([points, *(point[None] for point in names.values())])
        self._ridge = Ridge.fit(self.mixed(points), self.labels.targets(given), _SHARPNESS, _RIDGE)
        self.left_out = self._probs(self._ridge.left_out[: len(intents)])

    def mixed(self, points: np.ndarray) -> np.ndarray:
        return unit(points[:, 0] + points[:, 1])

    def probs(self, points: np.ndarray) -> np.ndarray:
        return self._probs(self._ridge(self.mixed(points)))

    def familiarity(self, points: np.ndarray) -> np.ndarray:
        in_scope = np.array(self.labels.intents) != OUT_OF_SCOPE
        best = self._ridge(self.mixed(points))[:, in_scope].max(1, initial=0)
        return expit(_STEEPNESS * (best - 0.3))

    def _probs(self, scores: np.ndarray) -> np.ndarray:
        if self.labels.multi_intent:
            return expit(_STEEPNESS * (scores - 0.3))
        return softmax(_STEEPNESS * scores, 1)
