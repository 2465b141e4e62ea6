"""The last trained network, as the starting point that the quick learner corrects."""

from collections.abc import Mapping, Sequence

import numpy as np

from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import chunks
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.network import Network


class Prior:
    """It is taken to answer as it was taught, so only later labels cost a pass through it."""

    def __init__(self, network: Network, learnt: Sequence[Example]) -> None:
        self.network, self.learnt = network, learnt
        self._by_index = {example.index: example for example in learnt}
        self._heard: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def freshness(self, n_labels: int) -> float:
        """1 until the labels have doubled, or if nobody said what it learnt. Then it fades."""
        return min(1, 2 * len(self.learnt) / max(1, n_labels)) if self.learnt else 1

    def news(self, examples: Sequence[Example]) -> list[Example]:
        """Those that it did not learn, or learnt otherwise."""
        learnt = map(self._by_index.get, (example.index for example in examples))
        return [
            new for new, old in zip(examples, learnt, strict=True) if not (new is old or new == old)
        ]

    def heard(
        self, pool: Features, examples: Sequence[Example]
    ) -> Mapping[int, tuple[np.ndarray, np.ndarray]]:
        """The (I,) and (T, S) probabilities that it gives these texts, among others."""
        rows = np.array([e.index for e in examples if e.index not in self._heard], np.int64)
        for positions, chunk in chunks(self.network, pool, rows):
            parts = rows[positions].tolist(), chunk.intent_probs.numpy(), chunk.slot_probs.numpy()
            for row, intents, tags in zip(*parts, strict=True):
                self._heard[row] = intents, tags[: pool.lengths[row]]
        return self._heard


def aligned(values: np.ndarray, theirs: Sequence[str], ours: Sequence[str]) -> np.ndarray:
    """In our columns. So a network has no say on a new class, and a retired one is dropped."""
    columns = {name: column for column, name in enumerate(theirs)}
    is_shared = np.array([name in columns for name in ours])
    return values[..., [columns.get(name, 0) for name in ours]] * is_shared
