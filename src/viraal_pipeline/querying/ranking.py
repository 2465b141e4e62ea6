"""What the strategies that score each candidate alone share."""

import numpy as np
from numpy.random import Generator


def highest(scores: np.ndarray, k: int, rng: Generator) -> list[int]:
    # Ties fall at random, or they would go to the shortest utterances, which come first.
    return np.lexsort((rng.random(len(scores)), -scores))[:k].tolist()
