"""With several intents, a name often hangs on one word, which a whole text's vector drowns."""

from dataclasses import dataclass

import numpy as np

SOFTNESS = 2.0  # of the maximum over a text's words


@dataclass(frozen=True)
class Spotter:
    """For each name, a line through the words' vectors. A text scores as its best words do."""

    mean: np.ndarray  # (D,)
    scale: np.ndarray  # (D,)
    weights: np.ndarray  # (D, I)
    bias: np.ndarray  # (I,)

    def logits(self, words: np.ndarray) -> np.ndarray:
        """(I,) from one text's (T, D) vectors."""
        scores = standardised(words, self.mean, self.scale) @ self.weights
        return SOFTNESS * np.logaddexp.reduce(scores / SOFTNESS) + self.bias


def standardised(words: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return unit((words - mean) * scale)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
