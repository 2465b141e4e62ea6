"""The cold start: a first batch spread over the pool, with no label at all."""

import warnings

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits


def cover(sentences: np.ndarray, k: int, rng: Generator) -> list[int]:
    """The most typical utterance of each of k clusters of (N, D) sentence vectors."""
    # These take seconds to import, and only a cold start needs them.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize

    if not 0 < k < len(sentences):
        return list(range(min(k, len(sentences))))
    points = sentences.astype(np.float32)
    points = normalize(points - points.mean(0))
    # Threads would add up the centres in an order that changes from run to run.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated texts; made up for below
        clusters = KMeans(k, max_iter=20, random_state=rng.integers(2**32)).fit(points)
    distances = np.linalg.norm(points - clusters.cluster_centers_[clusters.labels_], axis=1)
    nearest_first = np.argsort(distances, kind="stable")
    picked = nearest_first[np.unique(clusters.labels_[nearest_first], return_index=True)[1]]
    others = rng.permutation(np.setdiff1d(nearest_first, picked))
    return [*picked.tolist(), *others[: k - len(picked)].tolist()]
