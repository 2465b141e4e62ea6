"""A second opinion on the intent, which unlike a softmax's fades far from the labelled texts."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

_PREFIX = "ridge."


@dataclass(frozen=True)
class Ridge:
    """A regression on a text's meaning and spelling. It keeps weights, and no labelled row."""

    centre: np.ndarray  # (D,)
    meaning_weights: np.ndarray  # (D, I)

    def scores(self, sentences: np.ndarray, spellings: np.ndarray | None) -> np.ndarray:
        """(B, I) near 1 for a text's intents, and near 0 for all others."""
        return unit(sentences.astype(np.float32) - self.centre) @ self.meaning_weights

    def arrays(self) -> dict[str, np.ndarray]:
        return {_PREFIX + each.name: np.asarray(getattr(self, each.name)) for each in fields(self)}

    @classmethod
    def taken_from(
        cls, arrays: Mapping[str, np.ndarray]
    ) -> tuple["Ridge | None", dict[str, np.ndarray]]:
        """The ridge among a network's weights, if it has one, and the other weights."""
        others = {name: each for name, each in arrays.items() if not name.startswith(_PREFIX)}
        own = {name.removeprefix(_PREFIX): arrays[name] for name in arrays.keys() - others.keys()}
        return cls(**own) if own else None, others


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
