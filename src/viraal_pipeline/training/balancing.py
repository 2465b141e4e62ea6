"""Guards for rare intents, which a common one would swallow. `counts` are of their labels."""

import numpy as np

_LIFT = 0.6  # 1 would answer as if all intents were equally common


def pool_weights(counts: np.ndarray) -> np.ndarray:
    """(I,) how much an unlabelled text's intent counts: less, if it has over its even share."""
    return np.minimum(1, counts.mean() / counts)


def lifts(counts: np.ndarray) -> np.ndarray:
    """(I,) to add to a trained network's logits (Menon et al., 2021)."""
    return -_LIFT * np.log(counts / counts.mean())
